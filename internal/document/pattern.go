package document

import (
	"regexp"
	"sync"
)

// LazyPattern compiles a regular expression at its first use, so that a package-level one does not slow the start.
func LazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
