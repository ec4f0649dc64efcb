package template

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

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
func (x *expansion) readOutputs(list *document.Node) *outputSet {
	if list.IsNull() || list.Is(document.Map) && len(list.Entries) == 0 {
		return nil
	}
	if list.Shape != document.List {
		x.problems.Addf(list.Position, "outputs must be a list of {name, value}, not %s", list.Describe())
	}
	if len(list.Items) == 0 {
		return nil
	}
	set := &outputSet{byName: map[string]*output{}}
	for _, item := range list.Items {
		name, named := item.Get("name").Text()
		value := item.Get("value")
		if !named || value == nil {
			x.problems.Addf(item.Position, "an output needs a name and a value")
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
func (x *expansion) resolve(n *document.Node) *document.Node {
	resolved := x.rewrite(n, x.resolveReference)
	if resolved == nil {
		return nil
	}
	if problems := resolved.CheckLimits(); problems != nil {
		x.problems.Add(problems...)
		return document.NewScalar(n.Position, nil)
	}
	return resolved
}

func (x *expansion) resolveReference(written string) (any, bool, error) {
	x.outputChain++
	defer func() { x.outputChain-- }()
	if x.outputChain > maxOutputChain {
		return nil, false, fmt.Errorf("references lead through more than the limit of %d outputs", maxOutputChain)
	}
	written, err := x.resolveInner(written)
	if err != nil {
		return nil, false, err
	}
	name, _ := reference.Split(written)
	outputs := x.outputs[name]
	if outputs == nil {
		return plainReferences(written), true, nil
	}
	value, err := x.lookUpOutput(outputs, written)
	if err != nil {
		return nil, false, err
	}
	if err := x.spend(value.Size()); err != nil {
		return nil, false, err
	}
	return value, true, nil
}

// resolveInner resolves a reference within a reference, as when a resource is named after an output.
func (x *expansion) resolveInner(written string) (string, error) {
	inside := written[len(reference.ResourceOpening):]
	if !strings.Contains(inside, reference.ResourceOpening) {
		return written, nil
	}
	if err := x.spend(len(inside)); err != nil {
		return "", err
	}
	resolved, err := reference.Replace(inside, reference.ResourceOpening, x.resolveReference)
	return fmt.Sprint(reference.ResourceOpening, resolved), err
}

func (x *expansion) spend(size int) error {
	if x.substitutedSize += size; x.substitutedSize > maxExpandedSize {
		return errors.New(expandedTooLarge(document.Position{}).Error())
	}
	return nil
}

func (x *expansion) lookUpOutput(outputs *outputSet, written string) (*document.Node, error) {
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
	x.resolveOutput(out)
	if len(inside) == 0 && parsed.Calls == nil {
		return out.final, nil
	}
	found, err := reference.ReadOutput(out.plain, inside, parsed.Calls)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", written, err)
	}
	return document.FromValue(found)
}

func (x *expansion) resolveOutput(out *output) {
	if out.final != nil {
		return
	}
	out.resolving = true
	out.final = x.resolve(out.written)
	out.resolving, out.plain = false, out.final.Value()
}
