package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// Kind says how a deployment treats a type.
type Kind int

// The kinds of type.
const (
	Resource     Kind = iota
	Action            // one call of a method
	Grant             // one member of another resource's IAM policy
	Switch            // on or off, and shared between deployments; not found while off
	TypeProvider      // a provider declared in a config
)

func (k Kind) String() string {
	return [...]string{"resource", "action", "grant", "switch", "typeProvider"}[k]
}

// Verb is something that every type does in the same way.
type Verb string

// The verbs. All but IAM are also the keys of a methodMap.
const (
	Create    Verb = "create"
	Get       Verb = "get"
	List      Verb = "list"
	Update    Verb = "update"
	Delete    Verb = "delete"
	Undelete  Verb = "undelete"
	IAM       Verb = "IAM"
	GetPolicy Verb = "getIamPolicy"
	SetPolicy Verb = "setIamPolicy"
)

const defaultTimeout = 30 * time.Minute

// Type is a collection, a virtual type or an action, ready to be called. It is immutable.
type Type struct {
	provider   *Provider
	edition    *edition
	collection *discovery.Collection
	name       string
	kind       Kind
	rules      *rules

	api     string
	address *address
	verbs   map[Verb]*Method
	action  *Method
	methods sync.Map // *discovery.Method to *Method

	// resource is the schema of what a read returns.
	resource *discovery.Field
	field    *Field
	naming   naming
	// parameters are the properties that steer a call and are no part of a body.
	parameters   map[string]bool
	precondition Precondition
	// settings are the parameters that are compared like fields.
	settings []string

	steps func() []stepField
	// essentialRoutes are inferred at once, because they change what the schema says of their fields.
	essentialRoutes []*route
	routes          func() []*route
}

func newType(p *Provider, e *edition, name string, collection *discovery.Collection, kind Kind, action *discovery.Method) (*Type, error) {
	t := &Type{provider: p, edition: e, collection: collection, name: name, kind: kind}
	ruleNames := []string{name}
	if kind != Resource || e.OpenAPI {
		ruleNames = append(ruleNames, t.family()...)
	}
	var err error
	if t.rules, err = compileRules(p.layers, ruleNames...); err != nil {
		return nil, err
	}
	if kind == Resource {
		t.kind = map[string]Kind{"switch": Switch, "typeProvider": TypeProvider}[orZero(t.rules.Kind)]
	}
	chosen, err := t.chooseMethods()
	if err != nil {
		return nil, err
	}
	t.inferAddress(chosen, action)
	t.resource = t.inferResource(chosen)
	t.inferNaming(chosen[Create])
	t.bindVerbs(chosen)
	if action != nil {
		t.action = t.bind(action)
	}
	t.inferSources()
	t.precondition = t.inferPrecondition()
	t.settings = t.settingParameters()
	t.essentialRoutes = t.inferEssentialRoutes()
	t.field = t.newField()
	t.steps = sync.OnceValue(t.spellOutSteps)
	t.routes = sync.OnceValue(t.findRoutes)
	return t, nil
}

// current returns the type as the newest copy of its description has it.
func (t *Type) current() *Type {
	if e := t.provider.edition.Load(); e != t.edition {
		if newer, err := t.provider.typeIn(e, t.name); err == nil {
			return newer
		}
	}
	return t
}

// Name returns the full name, such as gcp-types/run-v2:projects.locations.services.
func (t *Type) Name() string { return t.provider.owner + "/" + t.provider.Name() + ":" + t.name }

// Collection returns the part of Name after the provider.
func (t *Type) Collection() string { return t.name }

// Provider returns the provider that the type belongs to.
func (t *Type) Provider() *Provider { return t.provider }

// Kind says how a deployment treats the type.
func (t *Type) Kind() Kind { return t.kind }

// Can reports whether the type has a verb.
func (t *Type) Can(verb Verb) bool {
	switch verb {
	case IAM:
		return t.verbs[GetPolicy] != nil && t.verbs[SetPolicy] != nil
	case Get:
		return t.verbs[Get] != nil || t.ReadsByList()
	case Update:
		return t.verbs[Update] != nil || len(t.routes()) > 0
	}
	return t.verbs[verb] != nil
}

// ReadsByList reports whether one resource can be read only by finding it in a list.
func (t *Type) ReadsByList() bool { return t.verbs[Get] == nil && t.verbs[List] != nil }

// Method returns the method behind a verb, or an *UnsupportedError.
func (t *Type) Method(verb Verb) (*Method, error) {
	if m := t.verbs[verb]; m != nil {
		return m, nil
	}
	if verb == GetPolicy || verb == SetPolicy {
		verb = IAM
	}
	return nil, &UnsupportedError{Type: t.Name(), Verb: verb}
}

// MethodByID returns any method of the type's API, or nil.
func (t *Type) MethodByID(id string) *Method {
	if described := t.edition.Method(id); described != nil {
		return t.bind(described)
	}
	return nil
}

// Action returns the method that an action calls; nil for other kinds.
func (t *Type) Action() *Method { return t.action }

// ActionFor returns the action that calls one of the collection's methods, such as a job's "run".
func (t *Type) ActionFor(verb string) (*Type, error) {
	described := t.collection.Methods[verb]
	if described == nil {
		nearest := document.Nearest(verb, slices.Sorted(maps.Keys(t.collection.Methods)))
		return nil, &NotFoundError{What: t.name + " method", Name: verb, Nearest: nearest}
	}
	return t.provider.typeIn(t.edition, described.Id)
}

// HasPrecondition reports whether an update can be made conditional on what was read.
func (t *Type) HasPrecondition() bool { return t.precondition.Field != "" }

// Warnings are what every user of the type should be told.
func (t *Type) Warnings() []string {
	warnings := slices.Clone(t.provider.warnings)
	if shutdown := t.Shutdown(); shutdown != nil {
		warnings = append(warnings, shutdown.Notice())
	}
	if t.createsAsAction() && t.Can(Get) && t.Can(Delete) {
		warnings = append(warnings, fmt.Sprintf(
			"%s names a method, so it runs as an action and what it makes is never updated or deleted; "+
				"write the collection %s as the type to manage it", t.name, t.collection.Name))
	}
	return warnings
}

func (t *Type) createsAsAction() bool { return t.action != nil && t.action == t.verbs[Create] }

// ReadOnly reports whether the type is an action that changes nothing.
func (t *Type) ReadOnly() bool { return t.action != nil && !t.action.Writes() }

// Repeatable reports whether the type's create or call may be sent again when its outcome is unknown.
func (t *Type) Repeatable() bool {
	m := cmp.Or(t.action, t.verbs[Create])
	return m != nil && (t.kind == Switch || !m.Writes() || m.requestIDParameter != "" ||
		m.Name == string(SetPolicy) || m.HttpMethod == http.MethodPut && m != t.verbs[Create])
}

// Timeout is the longest that one write may take to finish.
func (t *Type) Timeout() time.Duration {
	return cmp.Or(time.Duration(orZero(t.rules.TimeoutSeconds))*time.Second, defaultTimeout)
}

// SettleTime is how long after its creation a resource may still seem absent. It is zero for most types.
func (t *Type) SettleTime() time.Duration {
	return time.Duration(orZero(t.rules.SettleSeconds)) * time.Second
}

// PolicyVersion is the IAM policy version to read and write.
func (t *Type) PolicyVersion() int { return cmp.Or(orZero(t.rules.PolicyVersion), 3) }

// Each names the property, if any, that lets one declaration stand for a list of the type's resources.
func (t *Type) Each() string { return orZero(t.rules.Each) }

// DeletesSlowly reports whether a resource outlives the answer to its delete, as Kubernetes objects do.
func (t *Type) DeletesSlowly() bool { return t.resource.Child("metadata").Has("deletionTimestamp") }

func (t *Type) isGoogle() bool { return isGoogleHost(t.edition.root.Host) }

// apiOf names the API in a way that all its versions share.
func (t *Type) apiOf(prefix string) string {
	host := t.edition.root.Host
	if !t.isGoogle() {
		segments := strings.Split(host+t.edition.root.Path+prefix, "/")
		return strings.Join(filter(segments, func(s string) bool { return s != "" && !versionSegment().MatchString(s) }), "/")
	}
	if name := strings.TrimSuffix(host, googleDomain); name != "www" {
		return name
	}
	return t.edition.Name
}
