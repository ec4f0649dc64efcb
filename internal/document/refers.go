package document

import "strings"

// How a config begins a reference to a resource, to another deployment's output and to a secret.
const (
	ResourceOpening = "$(ref."
	OutputOpening   = "$(out."
	SecretOpening   = "$(secret."
)

// Refers reports whether a leaf, in a config, has a reference or a secret. Its value is known only when the deployment runs.
func Refers(leaf any) bool {
	text, _ := leaf.(string)
	return strings.Contains(text, ResourceOpening) || strings.Contains(text, OutputOpening) || strings.Contains(text, SecretOpening)
}
