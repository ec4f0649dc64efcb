package state

import (
	"sync"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/value"
)

// Index finds a deployment's records as they were when a plan began. It never changes.
type Index struct {
	records  []*Record
	declared func(name string) bool
	ids      map[string]bool

	byName, byKey, byRequestedKey map[string][]*Record
	// These are built only when something is new, and may have been renamed.
	byBody, byPlace func() map[string][]*Record
}

// NewIndex is given which names the config declares.
func NewIndex(records []*Record, declared func(name string) bool) *Index {
	x := &Index{
		records: records, declared: declared, ids: make(map[string]bool, len(records)),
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
	x.byBody = sync.OnceValue(func() map[string][]*Record {
		return groupBy(records, func(r *Record) string {
			if declared(r.Name) {
				return ""
			}
			if r.Kind == KindAction {
				return bodyKey(r.Family, r.Properties)
			}
			return bodyKey(r.Family, r.Applied)
		})
	})
	return x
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

func placeInProject(id provider.Identity) string { return id.InProject("-").Key() }

func bodyKey(family string, body map[string]any) string {
	if len(body) == 0 {
		return family + " "
	}
	return family + " " + string(value.Encode(body))
}

// All returns every record.
func (x *Index) All() []*Record { return x.records }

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
func (x *Index) InAnyProject(id provider.Identity) []*Record { return x.byPlace()[placeInProject(id)] }

// Renamed returns the records of a family whose names have left the config, and that have the body: what was
// applied or, for an action, its properties.
func (x *Index) Renamed(family string, body map[string]any) []*Record {
	byBody := x.byBody()
	if len(byBody) == 0 {
		return nil
	}
	return byBody[bodyKey(family, body)]
}
