package template

import (
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// Shared returns the outputs that other deployments can use: the config's by their names, and those of its own
// template instances as INSTANCE.OUTPUT.
func (l Layout) Shared() map[string]any {
	shared := map[string]any{}
	for _, instance := range l.Resources {
		for _, output := range instance.Outputs {
			shared[instance.Name+"."+output.Name] = output.FinalValue
		}
	}
	for _, output := range l.Outputs {
		shared[output.Name] = output.FinalValue
	}
	return shared
}

// BoundOutput is another deployment's output that a template was given as a value, and may have made anything of.
type BoundOutput struct {
	Name  reference.OutputName `json:"name"`
	Value any                  `json:"value"`
}

// bindOutputs gives a template the values of other deployments' outputs, so that it can loop over a list or take
// a name apart. One that is sensitive or not known yet stays a reference, as does text that would read as one.
func (x *expansion) bindOutputs(properties *document.Node) *document.Node {
	if x.env.Output == nil {
		return properties
	}
	return x.rewriteAfter(properties, reference.OutputOpening, func(written string) (any, bool, error) {
		parsed, err := reference.Parse(written)
		if err != nil {
			return nil, false, err
		}
		name := *parsed.Output
		found, err := x.env.Output(name)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", written, err)
		}
		if value.Any(found, value.IsTyped) || value.Any(found, reference.Refers) {
			return nil, false, nil
		}
		n, err := document.FromValue(found)
		if err != nil {
			return nil, false, err
		}
		if !slices.ContainsFunc(x.bound, func(b BoundOutput) bool { return b.Name == name }) {
			x.bound = append(x.bound, BoundOutput{Name: name, Value: found})
		}
		return n, true, x.spend(n.Size())
	})
}
