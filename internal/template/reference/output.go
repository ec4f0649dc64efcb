package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// OutputName is what a $(out.…) names: an output of another deployment.
type OutputName struct {
	// Project is empty for the deployment's own.
	Project    string `json:"project,omitempty"`
	Deployment string `json:"deployment"`
	// Output is the name of a config's output, or INSTANCE.OUTPUT.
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
	inside := strings.TrimSpace(written[len(document.OutputOpening) : len(written)-1])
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

// FindOutputs is Find for each $(out.…). Find reports the malformed ones.
func FindOutputs(v any) []Reference {
	found, _ := findAll(v)
	return slices.DeleteFunc(found, func(r Reference) bool { return r.Output == nil })
}

var outputPattern = document.LazyPattern(`\$\(out\.[^()]*\)`)

// OutputsNamedIn returns the outputs that any text, such as a template's source, names in full.
func OutputsNamedIn(text string) (names []OutputName) {
	for _, written := range outputPattern().FindAllString(text, -1) {
		if name, err := parseOutputName(written); err == nil {
			names = append(names, name)
		}
	}
	return names
}
