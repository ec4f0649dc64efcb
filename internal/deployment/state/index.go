package state

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/value"
)

// Index finds a deployment's records as they were when a plan began. It never changes.
type Index struct {
	declared func(name string) bool
	ids      map[string]bool

	byName, byKey, byRequestedKey map[string][]*Record
	// The rest are built only when they are asked for.
	byPlace func() map[string][]*Record
	// These have the records whose names have left the config.
	leftByBody, leftByKey, leftByFamily func() map[string][]*Record
	// byMention has each record under the last part of every text in what was applied.
	byMention func() map[string][]*Record
}

// NewIndex is given which names the config declares.
func NewIndex(records []*Record, declared func(name string) bool) *Index {
	x := &Index{
		declared: declared, ids: make(map[string]bool, len(records)),
		byName:         groupBy(records, func(r *Record) string { return r.Name }),
		byKey:          groupBy(records, func(r *Record) string { return r.Key }),
		byRequestedKey: groupBy(records, func(r *Record) string { return r.RequestedKey }),
	}
	x.byPlace = sync.OnceValue(func() map[string][]*Record {
		return groupBy(records, func(r *Record) string {
			if r.UID == "" {
				return ""
			}
			return placeInProject(r.Identity)
		})
	})
	for _, r := range records {
		x.ids[r.ID] = true
	}
	left := func(keyOf func(*Record) string) func() map[string][]*Record {
		return sync.OnceValue(func() map[string][]*Record {
			return groupBy(slices.DeleteFunc(slices.Clone(records), x.Declared), keyOf)
		})
	}
	x.leftByBody = left(renameKey)
	x.leftByKey = left(func(r *Record) string { return r.Key })
	x.leftByFamily = left(func(r *Record) string { return r.Family })
	x.byMention = sync.OnceValue(func() map[string][]*Record { return groupByMention(records) })
	return x
}

func groupByMention(records []*Record) map[string][]*Record {
	groups := map[string][]*Record{}
	for _, r := range records {
		value.Each(r.Applied, func(leaf any) {
			text, isText := leaf.(string)
			if group := groups[path.Base(text)]; isText && (len(group) == 0 || group[len(group)-1] != r) {
				groups[path.Base(text)] = append(group, r)
			}
		})
	}
	return groups
}

// renameKey is equal for records that only their names tell apart, and empty for one that cannot be renamed.
func renameKey(r *Record) string {
	switch {
	case r.Kind == KindAction && r.Intent().Action == "":
		return bodyKey(callFamily(r.Type, r.RuntimePolicy), r.Properties)
	case r.Kind != KindAction && r.Made():
		return bodyKey(r.Family, r.Applied)
	}
	return ""
}

func callFamily(typeName string, runtimePolicy []string) string {
	return "call " + typeName + " " + strings.Join(runtimePolicy, ",")
}

func groupBy(records []*Record, keyOf func(*Record) string) map[string][]*Record {
	groups := map[string][]*Record{}
	for _, r := range records {
		if key := keyOf(r); key != "" {
			groups[key] = append(groups[key], r)
		}
	}
	return groups
}

func placeInProject(id address.Identity) string { return id.InProject("-").Key() }

func bodyKey(family string, body map[string]any) string {
	if len(body) == 0 {
		return family + " "
	}
	return family + " " + string(value.Encode(body))
}

// Has reports whether a record is this deployment's.
func (x *Index) Has(recordID string) bool { return x.ids[recordID] }

// Declared reports whether the config still has the record's name.
func (x *Index) Declared(r *Record) bool { return x.declared(r.Name) }

// Named returns the records of a name. There are two while a replacement is unfinished.
func (x *Index) Named(name string) []*Record { return x.byName[name] }

// WithKey returns the records that stand for one thing.
func (x *Index) WithKey(key string) []*Record { return x.byKey[key] }

// RequestedAs returns the records that were asked for under a key, and that the server named otherwise.
func (x *Index) RequestedAs(key string) []*Record { return x.byRequestedKey[key] }

// InAnyProject returns the records with a UID whose identity is the same but for its project.
func (x *Index) InAnyProject(id address.Identity) []*Record { return x.byPlace()[placeInProject(id)] }

// Renamed returns the records of a family whose names have left the config, and that were made with the body.
func (x *Index) Renamed(family string, body map[string]any) []*Record {
	byBody := x.leftByBody()
	if len(byBody) == 0 {
		return nil
	}
	return byBody[bodyKey(family, body)]
}

// RenamedCalls returns the actions whose names have left the config, that make the same call, and are not in doubt.
func (x *Index) RenamedCalls(typeName string, runtimePolicy []string, properties map[string]any) []*Record {
	return x.Renamed(callFamily(typeName, runtimePolicy), properties)
}

// LeftIn returns the records of a family whose names have left the config.
func (x *Index) LeftIn(family string) []*Record { return x.leftByFamily()[family] }

// MayLinkTo returns the records that were applied with a text which ends as the id does.
func (x *Index) MayLinkTo(id address.Identity) []*Record { return x.byMention()[path.Base(id.ID)] }

// RenamedClaims returns the records that stand for one thing, and whose names have left the config.
func (x *Index) RenamedClaims(key string) []*Record { return x.leftByKey()[key] }
