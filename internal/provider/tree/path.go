package tree

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// PathOf parses a path that is known to be well formed; any other text is one key.
func PathOf(text string) document.Path {
	if path, err := document.ParsePath(text); err == nil {
		return path
	}
	return document.Path{}.Field(text)
}

// KeysOnly cuts a path at its first list: masks and patches cannot reach inside one.
func KeysOnly(path document.Path) document.Path {
	for i, step := range path {
		if step.Kind != document.Field {
			return path[:i]
		}
	}
	return path
}

// Overlaps reports whether one path leads to the other, or into it.
func Overlaps(a, b document.Path) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}

// MatchesSoFar reports whether a pattern and a path agree for as long as both go on.
func MatchesSoFar(pattern, path document.Path) bool {
	for i := range min(len(pattern), len(path)) {
		if pattern[i] != path[i] && pattern[i].Kind != document.Any {
			return false
		}
	}
	return true
}

// PatternOf gives a step as FitsPattern takes it.
func PatternOf(step document.Step) string {
	if step.Kind == document.Any {
		return "*"
	}
	return step.Key
}

// FitsPattern takes each "*" for any text.
func FitsPattern(pattern, text string) bool {
	start, rest, isPattern := strings.Cut(pattern, "*")
	if !isPattern {
		return pattern == text
	}
	text, fits := strings.CutPrefix(text, start)
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		_, after, found := strings.Cut(text, piece)
		text = after
		fits = fits && found
	}
	return fits && strings.HasSuffix(text, pieces[len(pieces)-1])
}
