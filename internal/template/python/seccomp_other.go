//go:build !linux || !(amd64 || arm64)

package python

// seccompFilter returns nil: this system cannot confine the worker.
func seccompFilter() []byte { return nil }
