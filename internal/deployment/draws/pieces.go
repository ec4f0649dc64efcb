package draws

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// shortestPiece is the length below which a piece would turn up in other text by chance.
	shortestPiece = 4
	// longestGap is how many characters of one value may be alike in all versions, by chance or as "-4" is in a UUID.
	longestGap = 2
)

// drawnPieces cuts out of the versions of one text the parts in which they differ. Each piece has a string for
// each version. The first version is the actual one, which may differ for other reasons too.
func drawnPieces(versions []string) (pieces [][]string) {
	for _, line := range byLine(versions) {
		if !varies(line[1:]) {
			continue
		}
		for _, s := range differingSpans(line) {
			if piece := s.widened(line).cut(line); varies(piece[1:]) && !slices.ContainsFunc(piece[1:], isShort) {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

func isShort(text string) bool { return len(text) < shortestPiece }

// byLine gives the versions of each line, or of the whole text if their lines do not pair up.
func byLine(versions []string) [][]string {
	lines := make([][]string, strings.Count(versions[0], "\n")+1)
	for _, version := range versions {
		own := strings.Split(version, "\n")
		if len(own) != len(lines) {
			return [][]string{versions}
		}
		for i, line := range own {
			lines[i] = append(lines[i], line)
		}
	}
	return lines
}

// span is a part of a text, told by how many bytes lie before and after it, so that it fits versions of any length.
type span struct{ before, after int }

func differingSpans(versions []string) (spans []span) {
	size := len(versions[0])
	if slices.ContainsFunc(versions, func(version string) bool { return len(version) != size }) {
		return []span{betweenCommonEnds(versions)}
	}
	for at := range size {
		if !slices.ContainsFunc(versions, func(version string) bool { return version[at] != versions[0][at] }) {
			continue
		}
		if last := len(spans) - 1; last < 0 || at-(size-spans[last].after) > longestGap {
			spans = append(spans, span{before: at})
		}
		spans[len(spans)-1].after = size - at - 1
	}
	return spans
}

func betweenCommonEnds(versions []string) (s span) {
	shortest := len(slices.MinFunc(versions, func(a, b string) int { return len(a) - len(b) }))
	agree := func(at func(text string) int) bool {
		return !slices.ContainsFunc(versions, func(version string) bool { return version[at(version)] != versions[0][at(versions[0])] })
	}
	for s.before < shortest && agree(func(string) int { return s.before }) {
		s.before++
	}
	for s.before+s.after < shortest && agree(func(text string) int { return len(text) - 1 - s.after }) {
		s.after++
	}
	return s
}

// widened takes in the whole of a character and, for a short span, the rest of its word, which may be alike by chance.
func (s span) widened(versions []string) span {
	text := versions[0]
	short := slices.ContainsFunc(s.cut(versions), isShort)
	continues := func(c byte) bool { return short && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))) }
	for s.before > 0 && (continues(text[s.before-1]) || s.before < len(text) && !utf8.RuneStart(text[s.before])) {
		s.before--
	}
	for s.after > 0 && (continues(text[len(text)-s.after]) || !utf8.RuneStart(text[len(text)-s.after])) {
		s.after--
	}
	return s
}

func (s span) cut(versions []string) (piece []string) {
	for _, version := range versions {
		piece = append(piece, version[s.before:len(version)-s.after])
	}
	return piece
}
