package verbs

import (
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/crud/policies"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/crud/write"
)

// Client has the parts that make calls on behalf of one caller. It is safe for concurrent use.
type Client struct {
	Guard     *guard.Guard
	Reader    read.Reader
	Writer    *write.Writer
	Waiter    *await.Waiter
	Policies  policies.Editor
	Stateless stateless.Verbs
	Projects  *lookup.Projects
	Secrets   lookup.Secrets

	pool   *Pool
	limits guard.Limits
	judge  crud.Judge
}

func (p *Pool) client(limits guard.Limits, judge crud.Judge) *Client {
	c := &Client{Projects: p.projects, pool: p, limits: limits, judge: judge}
	c.Guard = guard.New(limits, p.projects, &c.Reader) // the guard's own reads are guarded too
	sender := p.sender.Guarded(c.Guard)
	c.Reader = read.New(sender)
	c.Waiter = await.New(sender, &p.recent, p.options.Log)
	c.Policies = policies.New(sender, &p.recent, &p.queues, judge)
	c.Writer = write.New(sender, c.Guard, c.Waiter, &c.Policies, judge)
	c.Stateless = stateless.Verbs{Reader: c.Reader, Writer: c.Writer, Projects: p.projects}
	c.Secrets = lookup.Secrets{Catalog: p.options.Catalog, Actions: c.Writer}
	return c
}

// ReadsOnly returns a client that sends no write through a project's own provider.
func (c *Client) ReadsOnly() *Client {
	limits := c.limits
	limits.ReadsOnly = true
	return c.pool.client(limits, c.judge)
}

// Permitting returns a client whose bodies may hold these values, where they name that project.
func (c *Client) Permitting(project string, values ...string) *Client {
	return c.pool.client(c.limits.Permitting(project, values...), c.judge)
}

// Judged returns a client that puts each write to the judge first.
func (c *Client) Judged(judge crud.Judge) *Client { return c.pool.client(c.limits, judge) }
