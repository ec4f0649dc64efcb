package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// resolver keeps track of the scopes that references are written in, and replaces those to outputs with their values.
type resolver struct {
	problems    *document.ProblemSet
	readForeign func(reference.OutputName) (any, error) // Env.Output

	scopes  map[string]bool
	outputs map[string]*outputSet // by the instance's scoped name
	bound   []BoundOutput

	substitutedSize, outputChain int
}

func newResolver(problems *document.ProblemSet, env Env) *resolver {
	return &resolver{problems: problems, readForeign: env.Output, scopes: map[string]bool{}, outputs: map[string]*outputSet{}}
}

// outputSet is the outputs of the config or of one template instance.
type outputSet struct {
	names  []string
	byName map[string]*output
}

type output struct {
	written   *document.Node
	resolving bool
	final     *document.Node // nil until resolved
	plain     any            // final as a JSON value
}

// readOutputs returns nil if there are none.
func (r *resolver) readOutputs(list *document.Node) *outputSet {
	if list.IsNull() || list.Is(document.Map) && len(list.Entries) == 0 {
		return nil
	}
	if list.Shape != document.List {
		r.problems.Addf(list.Position, "outputs must be a list of {name, value}, not %s", list.Describe())
	}
	if len(list.Items) == 0 {
		return nil
	}
	set := &outputSet{byName: map[string]*output{}}
	for _, item := range list.Items {
		name, named := item.Get("name").Text()
		value := item.Get("value")
		if !named || value == nil {
			r.problems.Addf(item.Position, "an output needs a name and a value")
			continue
		}
		if set.byName[name] == nil {
			set.names = append(set.names, name)
		}
		set.byName[name] = &output{written: value}
	}
	return set
}

// resolve substitutes templates' outputs in n, and takes the scope out of every other reference.
func (r *resolver) resolve(n *document.Node) *document.Node {
	resolved := r.rewrite(n, document.ResourceOpening, r.resolveReference)
	if resolved == nil {
		return nil
	}
	if problems := resolved.CheckLimits(); problems != nil {
		r.problems.Add(problems...)
		return document.NewScalar(n.Position, nil)
	}
	return resolved
}

func (r *resolver) resolveReference(written string) (any, bool, error) {
	r.outputChain++
	defer func() { r.outputChain-- }()
	if r.outputChain > maxOutputChain {
		return nil, false, fmt.Errorf("references lead through more than the limit of %d outputs", maxOutputChain)
	}
	written, err := r.resolveInner(written)
	if err != nil {
		return nil, false, err
	}
	name, _ := reference.Split(written)
	outputs := r.outputs[name]
	if outputs == nil {
		return plainReferences(written), true, nil
	}
	value, err := r.lookUpOutput(outputs, written)
	if err != nil {
		return nil, false, err
	}
	if err := r.spend(value.Size()); err != nil {
		return nil, false, err
	}
	return value, true, nil
}

// resolveInner resolves a reference within a reference, as when a resource is named after an output.
func (r *resolver) resolveInner(written string) (string, error) {
	inside := written[len(document.ResourceOpening):]
	if !strings.Contains(inside, document.ResourceOpening) {
		return written, nil
	}
	if err := r.spend(len(inside)); err != nil {
		return "", err
	}
	resolved, err := reference.Replace(inside, document.ResourceOpening, r.resolveReference)
	return fmt.Sprint(document.ResourceOpening, resolved), err
}

func (r *resolver) spend(size int) error {
	if r.substitutedSize += size; r.substitutedSize > maxExpandedSize {
		return errors.New(expandedTooLarge(document.Position{}).Error())
	}
	return nil
}

func (r *resolver) lookUpOutput(outputs *outputSet, written string) (*document.Node, error) {
	parsed, err := reference.Parse(written)
	if err != nil {
		return nil, err
	}
	if len(parsed.Path) == 0 {
		return nil, fmt.Errorf("%s names a template; add one of its outputs", written)
	}
	name, inside := parsed.Path[0].Key, parsed.Path[1:]
	out := outputs.byName[name]
	switch {
	case out == nil:
		return nil, fmt.Errorf("%s: the template has no output %q%s", written, name, document.Suggest(name, outputs.names))
	case out.resolving:
		return nil, fmt.Errorf("%s: the output refers to itself", written)
	}
	r.resolveOutput(out)
	if len(inside) == 0 && parsed.Calls == nil {
		return out.final, nil
	}
	found, err := reference.ReadOutput(out.plain, inside, parsed.Calls)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", written, err)
	}
	return document.FromValue(found)
}

func (r *resolver) resolveOutput(out *output) {
	if out.final != nil {
		return
	}
	out.resolving = true
	out.final = r.resolve(out.written)
	out.resolving, out.plain = false, out.final.Value()
}

// bindOutputs gives a template the values of other deployments' outputs, so that it can loop over a list or take
// a name apart. One that is sensitive or not known yet stays a reference, as does text that would read as one.
func (r *resolver) bindOutputs(properties *document.Node) *document.Node {
	if r.readForeign == nil {
		return properties
	}
	return r.rewrite(properties, document.OutputOpening, func(written string) (any, bool, error) {
		parsed, err := reference.Parse(written)
		if err != nil {
			return nil, false, err
		}
		name := *parsed.Output
		found, err := r.readForeign(name)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", written, err)
		}
		if value.Any(found, value.IsTyped) || value.Any(found, document.Refers) {
			return nil, false, nil
		}
		n, err := document.FromValue(found)
		if err != nil {
			return nil, false, err
		}
		if !slices.ContainsFunc(r.bound, func(b BoundOutput) bool { return b.Name == name }) {
			r.bound = append(r.bound, BoundOutput{Name: name, Value: found})
		}
		return n, true, r.spend(n.Size())
	})
}
