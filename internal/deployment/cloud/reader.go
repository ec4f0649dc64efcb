// Package cloud is what one plan or operation sees of the world: types, resources, policies, and what other
// deployments own and claim. It has no way to write.
package cloud

import (
	"context"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/protection"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// Reader remembers what it has read, so that a plan reads each thing once. It is safe for concurrent use.
type Reader struct {
	Target  model.Target
	Types   *Types
	Secrets *secret.Vault
	// WasSent tells the sensitive values that any deployment has sent to the project. A resource may still have one
	// that its record does not know, as after it was abandoned.
	WasSent func(leaf any) bool

	client     *verbs.Client
	store      *store.Store
	objects    parallel.Memo[objectKey, *crud.Object]
	policies   parallel.Memo[string, *iam.Policy]
	departures parallel.Memo[struct{}, map[string][]store.Departure]
	numbers    parallel.Memo[string, string]
}

// objectKey has the type because one resource reads differently through each version of its API.
type objectKey struct {
	typ *provider.Type
	key string
}

// NewReader reads through a client that is held to the reach of the target's actor.
func NewReader(ctx context.Context, target model.Target, client *verbs.Client, s *store.Store, catalog *provider.Catalog) (*Reader, error) {
	if target.Actor.Untrusted || target.Actor.NeedsApproval() {
		client = client.ReadsOnly()
	}
	secrets, err := secret.NewVault(ctx, s, client.Secrets, target.Project)
	if err != nil {
		return nil, err
	}
	wasSent, err := secret.SentTo(ctx, s, target.Project)
	types := &Types{target: target, store: s, catalog: catalog, secrets: secrets}
	return &Reader{Target: target, Types: types, Secrets: secrets, WasSent: wasSent, client: client, store: s}, err
}

// Widen lets the reader's dry runs pass what a wider client passes. No read may be under way.
func (c *Reader) Widen(widen func(*verbs.Client) *verbs.Client) { c.client = widen(c.client) }

// Address is a resource of the deployment, as package crud takes it.
func (c *Reader) Address(t *provider.Type, name string, properties map[string]any) crud.Resource {
	return crud.Resource{Type: t, Project: c.Target.Project, Deployment: c.Target.Name, Name: name, Properties: properties}
}

// Recorded addresses a record's resource through its type as it was when last applied.
func (c *Reader) Recorded(ctx context.Context, r *state.Record) (crud.Resource, error) {
	t, err := c.Types.Recorded(ctx, r)
	if err != nil {
		return crud.Resource{}, err
	}
	resource := c.Address(t, r.Name, value.Plain(r.Properties))
	resource.Identity = r.Identity
	resource.Applied = value.Plain(r.Applied)
	// An action or a create sends its properties again, and a custom provider's mappings may. A version that was
	// destroyed since must not keep a resource from being deleted.
	sends := t.Action() != nil || !r.Identity.Known()
	if sends || r.Definition != "" || !r.Made() {
		if resource.Properties, err = c.Secrets.Reveal(ctx, r.Properties); err != nil && sends {
			return resource, err
		}
	}
	return resource, nil
}

// Read returns the live resource as this reader first saw it, or nil if there is none. The record may be nil.
func (c *Reader) Read(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	return c.objects.Get(objectKey{resource.Type, resource.Identity.Key()}, func() (*crud.Object, error) {
		return c.ReadFresh(ctx, resource, r)
	})
}

const (
	// A new resource may read as missing now and then for this long.
	newResourceTime = 2 * time.Minute
	// So it counts as gone only after this many reads in a row.
	newResourceReads = 4
	newResourcePause = 100 * time.Millisecond
	// For what this process made, crud waits by itself. A read that took this long has been through that.
	waitedAlready = 5 * time.Second
	settlingPause = time.Second
)

// ReadFresh is Read with a call of its own.
func (c *Reader) ReadFresh(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	if !resource.Type.Can(binding.Get) {
		// With no way to read it, it is taken to be as it was left.
		if !r.Made() {
			return nil, nil
		}
		return &crud.Object{Identity: r.Identity, Body: r.Observed, State: crud.Ready}, nil
	}
	began := time.Now()
	for attempt := 1; ; attempt++ {
		live, err := c.client.Reader.Get(ctx, resource)
		mayYetShow := r != nil && r.State() != state.Deleting && time.Since(r.Created) < newResourceTime &&
			attempt < newResourceReads && time.Since(began) < waitedAlready
		switch {
		case mayYetShow && (IsGone(err) || IsUnreadable(err)):
			if err := upstream.Pause(ctx, newResourcePause); err != nil {
				return nil, err
			}
		case IsGone(err):
			return nil, nil
		default:
			return live, err
		}
	}
}

// ReadSettled is Read for a caller that will forget a resource which is gone. One that is still in its type's
// settling time may only be late, and so is looked for until that is over.
func (c *Reader) ReadSettled(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	return c.readUntilAged(ctx, resource, r, resource.Type.Traits().SettleTime())
}

// ReadPatiently is Read for a caller that will report a resource which is gone, or make it again. Nothing is lost if
// that is wrong, so it waits out only the usual delay, which is about a tenth of the worst.
func (c *Reader) ReadPatiently(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	return c.readUntilAged(ctx, resource, r, resource.Type.Traits().SettleTime()/10)
}

func (c *Reader) readUntilAged(ctx context.Context, resource crud.Resource, r *state.Record, age time.Duration) (*crud.Object, error) {
	live, err := c.Read(ctx, resource, r)
	for err == nil && live == nil && r.State() == state.Present && time.Since(r.Created) < age {
		if err := upstream.Pause(ctx, settlingPause); err != nil {
			return nil, err
		}
		c.Forget(resource)
		live, err = c.Read(ctx, resource, r)
	}
	return live, err
}

// Policy returns the policy as this reader first saw it, or nil if its resource is gone.
func (c *Reader) Policy(ctx context.Context, resource crud.Resource) (*iam.Policy, error) {
	return c.policies.Get(resource.Identity.Key(), func() (*iam.Policy, error) {
		policy, err := c.client.Policies.Get(ctx, resource)
		if IsGone(err) {
			return nil, nil
		}
		return policy, err
	})
}

// glancePatience is short, since a refusal that follows a create is otherwise waited out for most of a minute.
const glancePatience = 8 * time.Second

// GlanceAtPolicy makes a fresh read for a caller that can do without the policy.
func (c *Reader) GlanceAtPolicy(ctx context.Context, resource crud.Resource) (*iam.Policy, error) {
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	return c.client.Policies.Get(ctx, resource)
}

// Forget makes the next Read of a resource a fresh one.
func (c *Reader) Forget(resource crud.Resource) {
	c.objects.Forget(objectKey{resource.Type, resource.Identity.Key()})
}

// ForgetPolicy makes the next read of a resource's policy a fresh one.
func (c *Reader) ForgetPolicy(id address.Identity) { c.policies.Forget(id.Key()) }

// ForgetFailures lets whatever could not be read be tried again. No read may be under way.
func (c *Reader) ForgetFailures() {
	c.objects.ForgetFailures()
	c.policies.ForgetFailures()
	c.departures.ForgetFailures()
	c.Types.custom.ForgetFailures()
	c.Secrets.ForgetFailures()
}

// ProjectNumber is that of the deployment's project, or "" if it cannot be read.
func (c *Reader) ProjectNumber(ctx context.Context) string {
	number, _ := c.numbers.Get(c.Target.Project, func() (string, error) { return c.client.Projects.Number(ctx, c.Target.Project) })
	return number
}

// Canonical names the deployment's own project by its id, even where the config gave its number.
func (c *Reader) Canonical(ctx context.Context, id address.Identity) address.Identity {
	if address.IsNumber(id.Project) && id.Project == c.ProjectNumber(ctx) {
		return id.InProject(c.Target.Project)
	}
	return id
}

// Owner names the resource, of any deployment, that owns a key, or returns nil.
func (c *Reader) Owner(ctx context.Context, key string) (*store.OwnedError, error) {
	return c.store.Owner(ctx, key)
}

// Departures returns the records that had a name in this deployment, and were moved to another.
func (c *Reader) Departures(ctx context.Context, name string) ([]store.Departure, error) {
	byName, err := c.departures.Get(struct{}{}, func() (map[string][]store.Departure, error) {
		all, err := c.store.Departures(ctx, c.Target.Project, c.Target.Name)
		byName := map[string][]store.Departure{}
		for _, departure := range all {
			byName[departure.Was] = append(byName[departure.Was], departure)
		}
		return byName, err
	})
	return byName[name], err
}

// Claims returns every deployment's claims on a key.
func (c *Reader) Claims(ctx context.Context, key string) ([]store.Claim, error) {
	return c.store.Claims(ctx, key)
}

// Protection says why some deployment forbids a resource's deletion, or returns "".
func (c *Reader) Protection(ctx context.Context, id address.Identity) (string, error) {
	return protection.Finder{Store: c.store}.Protection(ctx, c.client.Projects, c.Target.Actor, id)
}
