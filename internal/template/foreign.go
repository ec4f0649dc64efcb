package template

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

const outputOpening = "$(out."

// OutputName is what a $(out.…) names: an output of another deployment.
type OutputName struct {
	// Project is empty for the deployment's own.
	Project    string `json:"project,omitempty"`
	Deployment string `json:"deployment"`
	// Output is a key of Layout.Shared.
	Output string `json:"output"`
}

// In fills in the project that the name was written in.
func (n OutputName) In(project string) OutputName {
	if n.Project == "" {
		n.Project = project
	}
	return n
}

// String is the name as it may be written after "$(out.".
func (n OutputName) String() string {
	return strings.TrimPrefix(n.Project+"/"+n.Deployment+"."+n.Output, "/")
}

func parseOutputName(written string) (OutputName, error) {
	inside := strings.TrimSpace(written[len(outputOpening) : len(written)-1])
	project, rest, hasProject := strings.Cut(inside, "/")
	if !hasProject {
		project, rest = "", inside
	}
	parts := strings.Split(rest, ".")
	if !hasProject && len(parts) == 4 && parts[0] != "" { // as the Cloud Foundation Toolkit spells it
		project, parts = parts[0], parts[1:]
	}
	if len(parts) < 2 || slices.Contains(parts, "") || hasProject && project == "" || strings.ContainsAny(inside, "() \t\n") {
		return OutputName{}, fmt.Errorf("%.200s names no output; write $(out.DEPLOYMENT.OUTPUT) or $(out.PROJECT/DEPLOYMENT.OUTPUT)", written)
	}
	return OutputName{Project: project, Deployment: parts[0], Output: strings.Join(parts[1:], ".")}, nil
}

// OutputReferences is References for each $(out.…). References reports the malformed ones.
func OutputReferences(v any) []Reference {
	found, _ := allReferences(v)
	return slices.DeleteFunc(found, func(r Reference) bool { return r.Output == nil })
}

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
	Name  OutputName `json:"name"`
	Value any        `json:"value"`
}

// bindOutputs gives a template the values of other deployments' outputs, so that it can loop over a list or take
// a name apart. One that is sensitive or not known yet stays a reference, as does text that would read as one.
func (x *expansion) bindOutputs(properties *document.Node) *document.Node {
	if x.env.Output == nil {
		return properties
	}
	return x.rewriteAfter(properties, outputOpening, func(written string) (any, bool, error) {
		name, err := parseOutputName(written)
		if err != nil {
			return nil, false, err
		}
		found, err := x.env.Output(name)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", written, err)
		}
		if value.Any(found, value.IsTyped) || value.Any(found, Refers) {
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
