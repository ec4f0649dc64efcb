package discover

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
)

const maxStem = 63

// A namer gives the config's resources names that differ. A resource's id is its name where no other has that id.
type namer struct {
	stems map[string]int
	taken map[string]bool
}

func newNamer(finds []*find) *namer {
	n := &namer{stems: map[string]int{}, taken: map[string]bool{}}
	for _, f := range finds {
		if f.collection.Kind() == binding.Resource {
			n.stems[stemOf(f)]++
		}
	}
	return n
}

func stemOf(f *find) string {
	id, _, _ := strings.Cut(f.Identity.ID, "@")
	if f.collection.Survey().ListedBy().Type != "" { // it has the id of what it is attached to
		return stemOf(f.parent) + "-" + dashed(f.collection.Survey().Noun())
	}
	if f.collection.Binding().Naming.Server {
		label, _ := f.Body["displayName"].(string)
		id = strings.ToLower(label)
		if id == "" && f.parent != nil {
			id = stemOf(f.parent) + "-" + dashed(f.collection.Survey().Noun())
		}
	}
	return cmp.Or(slug(id), dashed(f.collection.Survey().Noun()))
}

func (n *namer) resource(f *find) string {
	stem := stemOf(f)
	if n.stems[stem] == 1 {
		return n.take(stem)
	}
	withNoun := stem + "-" + dashed(f.collection.Survey().Noun())
	place := f.Identity.Location
	if parts := f.Identity.Parts; len(parts) > 0 {
		place = parts[len(parts)-1].ID
	}
	return n.take(withNoun, slug(withNoun+"-"+place))
}

func (n *namer) grant(b iam.Binding) string {
	_, address, _ := strings.Cut(b.Member, ":")
	member, _, _ := strings.Cut(cmp.Or(address, b.Member), "@")
	return n.take(slug(path.Base(member) + "-" + dashed(path.Base(b.Role))))
}

// take returns the first name that is free, or the first with a number.
func (n *namer) take(names ...string) string {
	for i := 0; ; i++ {
		name := names[0] + "-" + strconv.Itoa(i-len(names)+2)
		if i < len(names) {
			name = names[i]
		}
		if !n.taken[name] && name != "" {
			n.taken[name] = true
			return name
		}
	}
}

var (
	unfit     = document.LazyPattern(`[^A-Za-z0-9_]+`)
	wordStart = document.LazyPattern(`([a-z0-9])([A-Z])`)
)

// slug leaves only what a reference can have in a name.
func slug(text string) string {
	text = unfit().ReplaceAllString(text, "-")
	return strings.Trim(text[:min(len(text), maxStem)], "-")
}

func dashed(camelCase string) string {
	return strings.ToLower(wordStart().ReplaceAllString(camelCase, "$1-$2"))
}
