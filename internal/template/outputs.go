package template

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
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
		x.problems.addf(list.Position, "outputs must be a list of {name, value}, not %s", list.Describe())
	}
	if len(list.Items) == 0 {
		return nil
	}
	set := &outputSet{byName: map[string]*output{}}
	for _, item := range list.Items {
		name, named := item.Get("name").Text()
		value := item.Get("value")
		if !named || value == nil {
			x.problems.addf(item.Position, "an output needs a name and a value")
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
		x.problems.add(problems...)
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
	name, _ := splitReference(written)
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
	inside := written[len(referenceOpening):]
	if !strings.Contains(inside, referenceOpening) {
		return written, nil
	}
	if err := x.spend(len(inside)); err != nil {
		return "", err
	}
	resolved, err := replaceReferences(inside, x.resolveReference)
	return fmt.Sprint(referenceOpening, resolved), err
}

func (x *expansion) spend(size int) error {
	if x.substitutedSize += size; x.substitutedSize > MaxExpandedSize {
		return errors.New(expandedTooLarge(document.Position{}).Error())
	}
	return nil
}

func (x *expansion) lookUpOutput(outputs *outputSet, written string) (*document.Node, error) {
	reference, err := parseReference(written, nil)
	if err != nil {
		return nil, err
	}
	if len(reference.Path) == 0 {
		return nil, fmt.Errorf("%s names a template; add one of its outputs", written)
	}
	name, inside := reference.Path[0].Key, reference.Path[1:]
	out := outputs.byName[name]
	switch {
	case out == nil:
		return nil, fmt.Errorf("%s: the template has no output %q%s", written, name, document.Suggest(name, outputs.names))
	case out.resolving:
		return nil, fmt.Errorf("%s: the output refers to itself", written)
	}
	x.resolveOutput(out)
	if len(inside) == 0 && reference.Calls == nil {
		return out.final, nil
	}
	found, err := readOutput(out.plain, inside, reference.Calls)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", written, err)
	}
	return document.FromValue(found)
}

// readOutput follows a path and calls into an output. Where it meets a reference to a resource, that takes the rest.
func readOutput(output any, path document.Path, calls Calls) (any, error) {
	found, ok := value.At(output, path)
	if ok {
		path = nil
	} else {
		found = output
	}
	text, _ := found.(string)
	switch {
	case ok && calls == nil:
		return found, nil
	case IsReference(text) && strings.HasPrefix(text, referenceOpening):
		name, rest := splitReference(text)
		return joinReference(name, strings.TrimSpace(rest)+dotted(path)+calls.String()), nil
	case !ok:
		return nil, fmt.Errorf("the output has nothing at %s", path)
	case value.Any(found, Refers):
		return nil, errors.New("a function cannot take an output that has a secret, or a reference among other text")
	}
	return calls.Apply(found)
}

func (x *expansion) resolveOutput(out *output) {
	if out.final != nil {
		return
	}
	out.resolving = true
	out.final = x.resolve(out.written)
	out.resolving, out.plain = false, out.final.Value()
}
