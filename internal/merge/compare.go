package merge

import (
	"math/big"
	"slices"
	"strings"
	"time"
)

// comparer knows when two values mean the same.
type comparer struct {
	project *projectAliases
	conceal func(declared, live any) any
	// loose also accepts the spellings that servers are only known to use at times.
	loose bool
}

func comparerOf(in Input) comparer {
	return comparer{project: &projectAliases{Project: in.Project}, conceal: in.Conceal}
}

func (c comparer) view(declared, live any) any {
	if c.conceal == nil || declared == nil || live == nil {
		return live
	}
	return c.conceal(declared, live)
}

// satisfies reports whether live is what a server might make of declared: respelled, reordered,
// without zero values and hidden fields, or with defaults.
func (c comparer) satisfies(f field, declared, live any) bool {
	switch {
	case declared == nil || f.outputOnly():
		return true
	case live == nil && (f.hidden() || isZero(declared) || declared == "0" && strings.HasSuffix(f.format(), "int64")):
		return true
	case live == nil && c.loose && !isObject(declared) && !isList(declared) && isUnset(spell(declared)):
		return true
	}
	switch declared := declared.(type) {
	case map[string]any:
		for key, value := range declared {
			if !c.satisfies(f.child(key), value, asObject(live)[key]) {
				return false
			}
		}
		return live == nil || isObject(live)
	case []any:
		return isList(live) && c.listSatisfies(f, declared, asList(live), f.isFreeText() && !f.unordered())
	}
	return live != nil && !isObject(live) && !isList(live) && c.sameScalar(f, declared, live)
}

func (c comparer) listSatisfies(f field, declared, live []any, inOrder bool) bool {
	if len(declared) != len(live) {
		return false
	}
	items := f.items()
	fits := func(declared, live any) bool { return c.satisfies(items, declared, live) }
	if inOrder {
		return slices.EqualFunc(declared, live, fits)
	}
	p := newPairing(declared, live)
	p.allOrNothing = true
	p.byContent(fits)
	return len(p.lonelyLeft()) == 0
}

// alike reports whether each value satisfies the other, so that neither has a field that the other lacks.
func (c comparer) alike(f field, a, b any) bool {
	if a == nil || b == nil {
		return isZero(a) && isZero(b)
	}
	return equal(a, b) || c.satisfies(f, a, b) && c.satisfies(f, b, a)
}

func (c comparer) sameScalar(f field, declared, live any) bool {
	a, b := spell(declared), spell(live)
	switch {
	case a == b || c.loose && respelt(f, a, b):
		return true
	case f.isQuantity():
		return sameQuantity(a, b)
	case f.isFreeText():
		return false
	case f.isTime():
		at, errA := time.Parse(time.RFC3339Nano, a)
		bt, errB := time.Parse(time.RFC3339Nano, b)
		return errA == nil && errB == nil && at.Equal(bt)
	case f.format() == "google-duration" || f.schema == nil && strings.HasSuffix(a, "s") && strings.HasSuffix(b, "s"):
		if x, y := decimal(strings.TrimSuffix(a, "s")), decimal(strings.TrimSuffix(b, "s")); x != nil && y != nil {
			return x.Cmp(y) == 0
		}
	}
	return sameLink(a, b) || c.project.same(a, b)
}

// decimal parses digits with an optional point, or returns nil.
func decimal(text string) *big.Rat {
	if len(text) > 40 || strings.Trim(text, "0123456789.") != "" {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func sameQuantity(a, b string) bool {
	x, y := quantity(a), quantity(b)
	return x != nil && y != nil && x.Cmp(y) == 0
}

// quantity parses Kubernetes' notation, such as 1000m or 512Mi, or returns nil.
func quantity(text string) *big.Rat {
	digits := strings.TrimRight(text, "mkKMGTi")
	number := decimal(digits)
	scale, known := map[string][2]int64{
		"": {1, 1}, "m": {1, 1e3}, "k": {1e3, 1}, "M": {1e6, 1}, "G": {1e9, 1}, "T": {1e12, 1},
		"Ki": {1 << 10, 1}, "Mi": {1 << 20, 1}, "Gi": {1 << 30, 1}, "Ti": {1 << 40, 1},
	}[text[len(digits):]]
	if number == nil || !known {
		return nil
	}
	return number.Mul(number, big.NewRat(scale[0], scale[1]))
}

// sameLink reports whether live is the full form of a declared link.
func sameLink(declared, live string) bool {
	full := resourceName(live)
	if full == "" || declared == "" {
		return false
	}
	if name := resourceName(declared); name != "" {
		return name == full
	}
	return strings.HasSuffix(full, "/"+declared)
}

// resourceName returns a link from "projects/" on, or "" if it is no link to a project's resource.
func resourceName(link string) string {
	if strings.HasPrefix(link, "projects/") {
		return link
	}
	address, isURL := strings.CutPrefix(link, "https://")
	host, _, _ := strings.Cut(address, "/")
	if i := strings.Index(address, "/projects/"); isURL && i >= 0 && strings.HasSuffix(host, ".googleapis.com") {
		return address[i+1:]
	}
	return ""
}

// recased reports whether live is declared in capitals or without any, as servers spell places and constants.
func recased(f field, declared, live any) bool {
	text, ok := declared.(string)
	return ok && !f.isFreeText() && (live == strings.ToUpper(text) || live == strings.ToLower(text))
}

// sameButForCase compares elements of a set, whose addresses a server may have put in other letters.
func sameButForCase(a, b any) bool {
	return strings.EqualFold(string(canonical(nil, a)), string(canonical(nil, b)))
}

// sameButForNumbers reports whether two objects have a field in common, and differ only in amounts, such as a share of traffic.
func sameButForNumbers(a, b any) bool {
	shared := false
	for _, key := range keysOf(nil, a, b) {
		x, y := asObject(a)[key], asObject(b)[key]
		if isNumber(x) && isNumber(y) {
			continue
		}
		if !equal(x, y) {
			return false
		}
		shared = true
	}
	return shared
}
