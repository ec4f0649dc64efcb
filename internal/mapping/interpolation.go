package mapping

import "github.com/itchyny/gojq"

// interpolation is a text such as "projects/\(.identity.project)". Nearly every call has one, and
// filling it in costs a tenth of running it as jq.
type interpolation []piece

// piece is fixed text, or the keys of a path.
type piece struct {
	text string
	keys []string
}

// interpolationOf returns nil unless the query is a string with nothing but paths in it.
func interpolationOf(query *gojq.Query) (pieces interpolation) {
	whole := soleTerm(query)
	if whole == nil || whole.Type != gojq.TermTypeString || len(whole.SuffixList) > 0 {
		return nil
	}
	for _, part := range whole.Str.Queries {
		switch term := soleTerm(part); {
		case term != nil && term.Type == gojq.TermTypeString:
			pieces = append(pieces, piece{text: term.Str.Str})
		case term != nil && term.Type == gojq.TermTypeQuery && plainKeys(term.Query) != nil:
			pieces = append(pieces, piece{keys: plainKeys(term.Query)})
		default:
			return nil
		}
	}
	return pieces
}

// fill leaves any value but a string to jq.
func (pieces interpolation) fill(input any) (string, bool) {
	filled := make([]byte, 0, 128)
	for _, p := range pieces {
		value, _ := lookup(input, p.keys)
		text, isText := value.(string)
		if p.keys == nil {
			text = p.text
		} else if !isText {
			return "", false
		}
		filled = append(filled, text...)
	}
	return string(filled), pieces != nil
}
