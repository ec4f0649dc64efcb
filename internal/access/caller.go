package access

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Role is what a caller may do in a project. Each includes those before it.
type Role int

// The roles.
const (
	None    Role = iota
	Viewer       // reads
	Planner      // plans and saves plans, and writes nothing to Google
	Editor       // writes, within the projects where the caller is an editor
	Admin        // writes wherever the gateway's own account can
)

var roleNames = [...]string{None: "none", Viewer: "viewer", Planner: "planner", Editor: "editor", Admin: "admin"}

func (r Role) String() string { return roleNames[r] }

// AnyProject stands for every project, in a grant and in the list that Reach returns.
const AnyProject = "*"

// parallelChecks is how many projects Reach asks Google about at once.
const parallelChecks = 8

// roles are one member's, by project.
type roles map[string]Role

// Caller is someone whose token was accepted.
type Caller struct {
	// Name is for logs and operations: an e-mail address, or token:NAME.
	Name string

	aliases []string
	roles   roles
	// permissions is nil unless the caller has one of Google's access tokens.
	permissions *permissionCheck
}

// The names of callers whose tokens have no e-mail address begin with these.
const (
	accountPrefix   = "account:"
	federatedPrefix = "federated:"
)

// Names returns what the caller is called, with this token or with one of theirs that has no e-mail address.
// It is empty if this token does not say who has it.
func (c *Caller) Names() []string {
	if strings.HasPrefix(c.Name, accountPrefix) || strings.HasPrefix(c.Name, federatedPrefix) {
		return nil
	}
	return append([]string{c.Name}, c.aliases...)
}

// Role returns the caller's role in a project. For AnyProject it is the role that they hold in all.
func (c *Caller) Role(ctx context.Context, project string) (Role, error) {
	granted := max(c.roles[project], c.roles[AnyProject])
	if c.permissions == nil {
		return granted, nil
	}
	return c.permissions.raise(ctx, project, granted)
}

// Reach says where the caller's configs and calls in a project may act. For an admin of that project it is
// everywhere: all projects, folders, organisations and new projects. For anyone else it is the projects
// where they are an editor, sorted, or AnyProject alone.
func (c *Caller) Reach(ctx context.Context, project string) (all bool, editable []string, err error) {
	role, err := c.Role(ctx, project)
	if err != nil || role == Admin {
		return err == nil, nil, err
	}
	editable, err = c.ProjectsWith(ctx, Editor)
	return false, editable, err
}

// ProjectsWith returns the projects where the caller has at least a role, sorted, or AnyProject alone.
func (c *Caller) ProjectsWith(ctx context.Context, least Role) (projects []string, err error) {
	if c.roles[AnyProject] >= least {
		return []string{AnyProject}, nil
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelChecks)
	for _, candidate := range c.candidates() {
		group.Go(func() error {
			role, err := c.Role(ctx, candidate)
			if err == nil && role >= least {
				mu.Lock()
				defer mu.Unlock()
				projects = append(projects, candidate)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(projects)
	return projects, nil
}

// candidates are the projects in which the caller could have a role.
func (c *Caller) candidates() []string {
	var projects []string
	for project := range c.roles {
		projects = append(projects, project)
	}
	if c.permissions != nil {
		for project := range c.permissions.google.policy.permissions {
			projects = append(projects, project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
