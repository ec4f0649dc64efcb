package search

import (
	"slices"
	"strings"
)

// What a term is worth, by where it is found.
const (
	inName   = 10
	inAPI    = 8
	inParent = 4
)

// What it is worth that a query spells the whole of a type's name, or of its API's.
const (
	wholeName = 6
	wholeAPI  = 3
)

// What a type is worth, whatever the query.
const (
	ifCommon     = 9
	perRankBelow = -0.01 // among the common types
	ifCreatable  = 3
	ifTended     = 2
	ifOutsideAny = -1 // it lies in no project
	perParent    = -0.3
	ifSuperseded = -4
	ifPreview    = -2
)

// A query is lower-case terms. A type must have all the needed ones.
type query struct{ needed, fillers []string }

func parseQuery(text string) (q query) {
	for _, term := range strings.FieldsFunc(strings.ToLower(text), isSeparator) {
		if isFiller(term) {
			q.fillers = append(q.fillers, term)
		} else {
			q.needed = append(q.needed, term)
		}
	}
	if len(q.needed) == 0 {
		return query{needed: q.fillers}
	}
	return q
}

func (q query) asksForPreviews() bool { return slices.ContainsFunc(q.needed, isPreview) }

func isPreview(version string) bool {
	return strings.Contains(version, "alpha") || strings.Contains(version, "beta") || strings.Contains(version, "preview")
}

// score returns false for a type that does not answer the query.
func (q query) score(e *entry) (float64, bool) {
	var sum float64
	var named bool
	for _, term := range q.needed {
		asName := strongest(e.names, term)
		worth := max(inName*asName, inAPI*strongest(e.api.names, term), inParent*strongest(e.parents, term))
		if term == e.api.version || isPreview(term) && strings.Contains(e.api.version, term) {
			worth = inAPI
		}
		if worth == 0 {
			return 0, false
		}
		sum += worth
		named = named || asName > 0
	}
	// Most collections have a grant, which would otherwise follow each of them in every answer.
	if e.grant && !named {
		return 0, false
	}
	return sum/float64(len(q.needed)) + wholeName*q.spells(e.names) + wholeAPI*q.spells(e.api.names) + e.worth, true
}

func strongest(phrases []phrase, term string) (best float64) {
	for _, p := range phrases {
		strength, _ := p.match(term)
		best = max(best, strength)
	}
	return best
}

// spells returns the greatest share of one phrase that the query has.
func (q query) spells(phrases []phrase) (best float64) {
	for _, p := range phrases {
		var all uint64
		for _, term := range slices.Concat(q.needed, q.fillers) {
			_, spelt := p.match(term)
			all |= spelt
		}
		best = max(best, p.share(all))
	}
	return best
}
