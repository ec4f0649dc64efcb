// Package document reads and writes what users type: YAML 1.1 as PyYAML reads it, JSON, draft-4 schemas and
// field paths. Mistakes come back as Problems, which name the file, the line and the cause.
//
// A JSON value, here and in every package above, is what encoding/json gives with UseNumber.
package document

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Position is a place in a user's file. Lines and columns start at 1; 0 means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives "file:line", or as much of it as is known.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	default:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
}

// Problem is one mistake in user input.
type Problem struct {
	Position
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// String gives "file:line: path: message", without the parts that are unknown.
func (p Problem) String() string {
	text := p.Message
	for _, prefix := range []string{p.Path, p.Position.String()} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	return text
}

// Problems is every mistake found in one piece of input.
type Problems []Problem

// Error gives one line for each problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Nearest returns the candidate that word is most likely a misspelling of, or "" if none is close.
func Nearest(word string, candidates []string) string {
	const longestWord = 256 // The distance is quadratic, and the word is the user's.
	if len(word) > longestWord {
		return ""
	}
	folded := strings.ToLower(word)
	best, bestDistance := "", min((len(word)+3)/4+1, len(word)/2, 4)+1
	for _, candidate := range candidates {
		if gap := len(candidate) - len(word); max(gap, -gap) > bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(folded, strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// IsTypo reports whether a word is within two letters of a candidate, case aside.
func IsTypo(word string, candidates []string) bool {
	nearest := Nearest(word, candidates)
	return nearest != "" && levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(nearest)) <= 2
}

// Suggest returns `; did you mean "x"?` for the nearest candidate, or "" if none is close.
func Suggest(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// ProblemAt makes a list of one problem.
func ProblemAt(at Position, format string, args ...any) Problems {
	return Problems{{Position: at, Message: fmt.Sprintf(format, args...)}}
}

// MaxProblems is how many problems a ProblemSet keeps.
const MaxProblems = 100

// ProblemSet gathers problems in order, each once, up to a limit.
type ProblemSet struct {
	list Problems
	seen map[Problem]bool
}

// Add keeps the problems that are new. At the limit it says that there may be more.
func (s *ProblemSet) Add(problems ...Problem) {
	if s.seen == nil {
		s.seen = map[Problem]bool{}
	}
	for _, problem := range problems {
		if s.seen[problem] || s.Full() {
			continue
		}
		s.seen[problem] = true
		if s.list = append(s.list, problem); len(s.list) == MaxProblems {
			s.list = append(s.list, Problem{Message: fmt.Sprintf("only the first %d are shown", MaxProblems)})
		}
	}
}

// Addf adds one problem.
func (s *ProblemSet) Addf(at Position, format string, args ...any) {
	s.Add(ProblemAt(at, format, args...)...)
}

// Full reports whether the set takes no more.
func (s *ProblemSet) Full() bool { return len(s.list) > MaxProblems }

// List returns the problems, or nil if there are none.
func (s *ProblemSet) List() Problems { return s.list }
