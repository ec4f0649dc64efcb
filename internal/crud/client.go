// Package crud does the uniform verbs on one resource of any type: it sends what package provider builds,
// waits until the resource is ready, and edits IAM policies without losing others' changes.
package crud

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Options configure a Pool.
type Options struct {
	Upstream *upstream.Client
	Catalog  *provider.Catalog
	Log      *zap.Logger
}

// Pool is what the clients of one Google identity share: it batches their policy edits and remembers their recent writes.
type Pool struct {
	upstream *upstream.Client
	catalog  *provider.Catalog
	log      *zap.Logger

	recent   recentWrites
	policies policyQueues
	flights  singleflight.Group
	projects sync.Map // id or number to project
	accounts sync.Map // the Pool of each account that the gateway acts as
}

// NewPool returns a Pool.
func NewPool(opts Options) *Pool {
	if opts.Log == nil {
		opts.Log = zap.NewNop()
	}
	return &Pool{upstream: opts.Upstream, catalog: opts.Catalog, log: opts.Log}
}

// Client makes calls on behalf of one caller. It is safe for concurrent use.
type Client struct {
	*pool
	reach     Reach
	readsOnly bool
	judge     Judge
	// permitted are the values that a body may hold although they are another project's.
	permitted []permit
}

// pool lets a Client embed its Pool without giving it out.
type pool Pool

// For returns a client whose calls stay within the reach. There is no other way to a client.
func (p *Pool) For(reach Reach) *Client {
	return &Client{pool: (*pool)(p.as(reach.Account())), reach: reach}
}

func (p *Pool) as(account string) *Pool {
	if account == "" {
		return p
	}
	known, ok := p.accounts.Load(account)
	if !ok {
		known, _ = p.accounts.LoadOrStore(account, NewPool(Options{Upstream: p.upstream.As(account), Catalog: p.catalog, Log: p.log}))
	}
	return known.(*Pool)
}

// Resource is what a caller says about one resource.
type Resource struct {
	Type                            *provider.Type
	Project, Name, Location, Parent string
	// Properties feed mappings and per-call parameters. For Get and Delete they are the last applied ones.
	Properties map[string]any
	// Identity, when known, addresses the resource.
	Identity address.Identity
	// Deployment is the one that declares the resource; Name is then only the default for its id.
	// Without one, Name is the id.
	Deployment string
	// Applied is the last Declaration.Body that was applied. An update compares the fields that reads hide with it,
	// and a bundle's members in it are read and deleted with the present ones.
	Applied map[string]any
	// Spared, if set, names the members that a bundle must not delete: they have moved to another.
	Spared func(address.Identity) bool
}

func (r Resource) subject() address.Subject {
	return address.Subject{
		Project: r.Project, Name: r.Name, Location: r.Location, Parent: r.Parent,
		Properties: r.Properties, Identity: r.Identity, Deployment: r.Deployment, Applied: r.Applied,
	}
}

// Locate returns the identity of the existing resource that r addresses.
func (r Resource) Locate(ctx context.Context) (address.Identity, error) {
	r, err := r.located(ctx, address.ForExisting)
	return r.Identity, err
}

// located returns r with its identity.
func (r Resource) located(ctx context.Context, purpose address.Purpose) (Resource, error) {
	if r.isBundle() {
		return r.locatedBundle(ctx)
	}
	id, err := r.Type.Locator().Locate(ctx, r.subject(), purpose)
	if err == nil && r.Deployment == "" && !r.Identity.Known() && len(r.Properties) > 0 {
		id, err = r.asAddressed(ctx, id, purpose)
	}
	r.Identity = id
	return r, err
}

// asAddressed refuses properties that name another resource than the one that the caller addressed. A project
// number in them is taken for the addressed project's, as in a body that was read and is sent back.
func (r Resource) asAddressed(ctx context.Context, id address.Identity, purpose address.Purpose) (address.Identity, error) {
	if r.Type.Kind() != binding.Resource {
		return id, nil
	}
	r.Properties = nil
	addressed, _ := r.Type.Locator().Locate(ctx, r.subject(), purpose) // what it lacks, the properties may give
	if addressed.Project != "" && address.IsNumber(id.Project) {
		id = id.InProject(addressed.Project)
	}
	differs := func(given, found string) bool { return given != "" && given != found }
	if differs(addressed.ID, id.ID) || differs(addressed.Location, id.Location) || differs(addressed.Project, id.Project) ||
		len(addressed.Parts) > 0 && r.Parent != "" && !slices.Equal(addressed.Parts, id.Parts[:min(len(id.Parts), len(addressed.Parts))]) {
		return id, fault.Invalid("the properties name %s, but the request is for %s", id, addressed)
	}
	return id, nil
}

// State says whether a resource has caught up with its last write.
type State = readiness.State

// The states of an Object.
const (
	Ready  = readiness.Ready
	Failed = readiness.Failed
	// NotReady is the state PENDING.
	NotReady = readiness.Pending
)

// Object is a resource as the API returned it.
type Object struct {
	Identity address.Identity
	Body     map[string]any
	State    State
	// Reason says why the state is not Ready.
	Reason, ETag string
	// FromAnswer is set if Body is what a write answered with at once, and no read has shown it.
	FromAnswer bool
}

// WriteOptions apply to any write. ValidateOnly gives ErrNoValidation where the API cannot.
type WriteOptions = wire.WriteOptions

var (
	// ErrFailed marks an operation or rollout that ended badly. The resource may exist all the same.
	ErrFailed = errors.New("failed")
	// ErrTimeout marks a wait that outlasted the type's deadline. The write may still finish.
	ErrTimeout = errors.New("timed out")
	// ErrNoValidation means that the API cannot check a write without making it.
	ErrNoValidation = errors.New("the API cannot validate this write without making it")
	// ErrPrecondition means that the resource does not have the etag that the caller asked for.
	ErrPrecondition = errors.New("the resource has changed since it was read")
)

func isNotFound(err error) bool { return upstream.KindOf(err) == upstream.NotFound }
