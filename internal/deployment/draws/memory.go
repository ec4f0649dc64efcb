package draws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// memory is what one manifest drew.
type memory struct {
	streams map[template.Stream]bool
	// probes are the runs that showed something to be drawn.
	probes []string
	// leaves are by their place. Pieces are the drawn parts of their texts, the longest first.
	leaves map[string]drawn[any]
	pieces []drawn[string]
	// differs is set if the seed does not give all that the manifest has.
	differs bool
}

// drawn is a value as the manifest has it, and as the plain run and each probe give it.
type drawn[T any] struct {
	actual   T
	versions []T
}

// recall finds which leaves of a manifest were drawn. It is given the plain run of its config too.
func recall(ctx context.Context, then *runner, again, manifest *template.Manifest) (*memory, error) {
	m := &memory{streams: map[template.Stream]bool{}, leaves: map[string]drawn[any]{}}
	for _, stream := range again.Streams {
		m.streams[stream] = true
	}
	actual := leavesOf(alignedWith(again, manifest))
	runs, err := m.probe(ctx, then, leavesOf(again), actual)
	if err != nil {
		return nil, err
	}
	for at, l := range runs[0] {
		versions := versionsAt(runs, at)
		if had := actual[at].value; varies(versions) && isCounterpart(had, l.value) {
			m.remember(l.place, drawn[any]{had, versions})
		}
	}
	slices.SortFunc(m.pieces, longestFirst)
	m.pieces = slices.CompactFunc(m.pieces, func(a, b drawn[string]) bool { return longestFirst(a, b) == 0 })
	return m, nil
}

// isCounterpart is false where Deployment Manager's texts lack a leaf, or have resolved its references.
func isCounterpart(actual, expanded any) bool {
	return actual != nil && document.Refers(actual) == document.Refers(expanded)
}

func longestFirst(a, b drawn[string]) int {
	return cmp.Or(len(b.versions[0])-len(a.versions[0]), slices.Compare(a.versions, b.versions), strings.Compare(a.actual, b.actual))
}

// probe runs the config with other seeds until each leaf that differs from the manifest's has been seen to vary.
func (m *memory) probe(ctx context.Context, then *runner, plain, actual map[position]leaf) ([]map[position]leaf, error) {
	unexplained := map[position]bool{}
	for at, l := range plain {
		if had := actual[at].value; isCounterpart(had, l.value) && !value.Equal(had, l.value) {
			unexplained[at] = true
		}
	}
	runs := []map[position]leaf{plain}
	for i := 0; i == 0 || i < maxProbes && len(unexplained) > 0; i++ {
		name := "/" + strconv.Itoa(i)
		leaves, err := then.probe(ctx, name, m.streams)
		if err != nil {
			return nil, err
		}
		before := len(unexplained)
		maps.DeleteFunc(unexplained, func(at position, _ bool) bool { return leaves[at].value != plain[at].value })
		if i == 0 || len(unexplained) < before {
			m.probes = append(m.probes, name)
			runs = append(runs, leaves)
		}
	}
	return runs, nil
}

func (m *memory) remember(place string, d drawn[any]) {
	m.leaves[place] = d
	m.differs = m.differs || d.actual != d.versions[0]
	if texts, ok := asTexts(append([]any{d.actual}, d.versions...)); ok {
		for _, piece := range drawnPieces(texts) {
			m.pieces = append(m.pieces, drawn[string]{piece[0], piece[1:]})
		}
	}
}

// forgetHidden keeps what a viewer may not read from being put in a new place. In its old one it stays as hidden
// as it was, since a place includes all that makes a value sensitive.
func (m *memory) forgetHidden(visible string) {
	m.pieces = slices.DeleteFunc(m.pieces, func(piece drawn[string]) bool { return !strings.Contains(visible, piece.actual) })
}

// valueFor gives a leaf of the new config, of which each run had a version, the values that were drawn before.
func (m *memory) valueFor(l leaf, versions []any) (kept any, certain bool) {
	if same, known := m.leaves[l.place]; known && slices.Equal(same.versions, versions) {
		return same.actual, true
	}
	texts, ok := asTexts(versions)
	if !ok {
		return l.value, false
	}
	for _, piece := range m.pieces {
		// What an import was not told may be shown as such, but never sent.
		if isIn(texts, piece.versions) && (!l.sent || !strings.Contains(piece.actual, value.Redacted)) {
			for i := range texts {
				texts[i] = strings.ReplaceAll(texts[i], piece.versions[i], piece.actual)
			}
		}
	}
	return texts[0], !varies(texts)
}

func isIn(texts, pieces []string) bool { return slices.EqualFunc(texts, pieces, strings.Contains) }

func asTexts(versions []any) (texts []string, ok bool) {
	for _, version := range versions {
		text, isText := version.(string)
		if !isText {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

func varies[T comparable](versions []T) bool {
	return slices.ContainsFunc(versions, func(version T) bool { return version != versions[0] })
}
