package discover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// An entry is one resource of the config.
type entry struct {
	*find
	name       string
	properties map[string]any
	// naming has the properties that say which resource it is.
	naming  map[string]any
	grants  []iam.Binding
	omitted []document.Path
	// follows are the entries that it refers to or depends on, and dependsOn those of them that no reference names.
	follows, dependsOn []*entry
}

// anyDeployment makes names be read as a deployment's are.
const anyDeployment = "discovered"

// declare gives each find a name and properties, and each of the project's grants an entry of its own.
func declare(ctx context.Context, project string, finds []*find, isSecret func(leaf any) bool, report *model.Discovery) (entries []*entry) {
	names := newNamer(finds)
	for _, f := range finds {
		if f.collection.Kind() == binding.Grant {
			entries = append(entries, projectGrants(f, project, names)...)
			continue
		}
		e := &entry{find: f, name: names.resource(f)}
		if err := e.declare(ctx, project, isSecret); err != nil {
			report.Unread = append(report.Unread, model.Unread{Type: f.collection.Name(), Place: f.Identity.String(), Message: err.Error()})
			continue
		}
		entries = append(entries, e)
	}
	return entries
}

func projectGrants(f *find, project string, names *namer) (entries []*entry) {
	for _, b := range f.bindings {
		properties := jsonOf(b)
		if !value.Any(properties, document.Refers) {
			entries = append(entries, &entry{find: f, name: names.grant(b), properties: properties, naming: map[string]any{"resource": project}})
		}
	}
	return entries
}

func jsonOf(b iam.Binding) map[string]any {
	decoded, _ := document.DecodeValue(value.Encode(b)) // it was just encoded
	return decoded.(map[string]any)
}

func (e *entry) declare(ctx context.Context, project string, isSecret func(leaf any) bool) error {
	t := e.collection.Type
	marked := value.HideWhere(sensitive.Rule(t.Properties().Sensitive()).Mark(t.Bodies().Chosen(e.Body)), isSecret)
	e.properties, _ = e.withoutHidden(marked, nil).(map[string]any)
	subject := address.Subject{Project: project, Deployment: anyDeployment, Name: e.name, Properties: e.properties}
	var named bool
	if e.naming, named = t.Locator().Naming(ctx, subject, e.Identity); !named || value.Any(e.naming, document.Refers) {
		return errors.New("no properties name it")
	}
	for _, b := range e.bindings {
		if value.Any(jsonOf(b), document.Refers) {
			e.omitted = append(e.omitted, document.Path{}.Field(definition.AccessControl).Field(b.Role))
		} else {
			e.grants = append(e.grants, b)
		}
	}

	troubled, err := e.troubled(ctx, project)
	for _, path := range troubled {
		if len(path) == 0 || e.naming[path[0].Key] != nil {
			return fmt.Errorf("its declaration would be refused at %s", path)
		}
		if e.properties[path[0].Key] != nil {
			e.omitted = append(e.omitted, path[:1])
			delete(e.properties, path[0].Key)
		}
	}
	return err
}

// all returns the properties as the config has them.
func (e *entry) all() map[string]any {
	all := maps.Clone(e.properties)
	for key, part := range e.naming {
		inner, isBlock := part.(map[string]any)
		if others, hasOthers := all[key].(map[string]any); isBlock && hasOthers {
			part = tree.Union(inner, others)
		}
		all[key] = part
	}
	return all
}

// troubled plans the entry as an apply will, and returns the paths at which that would be refused, or write.
func (e *entry) troubled(ctx context.Context, project string) ([]document.Path, error) {
	t := e.collection.Type
	properties := e.all()
	problems, _ := t.Checker().ValidateConfig(ctx, properties)
	var texts []string
	for _, problem := range problems {
		texts = append(texts, problem.Path)
	}
	paths := state.ParsePaths(texts)
	declared, err := crud.Resource{Type: t, Project: project, Deployment: anyDeployment, Name: e.name, Properties: properties}.Declare(ctx)
	if err != nil {
		return nil, err
	}
	in := merge.Input{Desired: declared.Body, Live: e.Body, Schema: crud.SchemaOf(t.Field()), Project: merge.Project{ID: project}}
	for _, change := range merge.Merge(in).Changes {
		paths = append(paths, change.Path)
	}
	return paths, nil
}

// credential matches what is secret under any name: a password in a URL, or a private key.
var credential = document.LazyPattern(`://[^/\s:@]*:[^/\s@]+@|PRIVATE KEY-----`)

// isHidden reports whether a leaf stays out of the config. An API's text must not get to name a reference, a secret
// or an output, so none that reads as one is declared.
func isHidden(leaf any) bool {
	text, _ := leaf.(string)
	return value.IsTyped(leaf) || document.Refers(leaf) || credential().MatchString(text)
}

// withoutHidden returns nil for a value that cannot be written. A list of plain values goes whole, since a
// shorter one would be a change.
func (e *entry) withoutHidden(v any, at document.Path) any {
	switch v := v.(type) {
	case map[string]any:
		kept := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if field := e.withoutHidden(v[key], at.Field(key)); field != nil {
				kept[key] = field
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			if kept[i] = e.withoutHidden(item, at.Item(i)); kept[i] == nil {
				return nil
			}
		}
		return kept
	}
	if isHidden(v) {
		e.omitted = append(e.omitted, at)
		return nil
	}
	return v
}
