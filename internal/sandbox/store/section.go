package store

import (
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// View reads the records of one service, each by its path.
type View struct {
	store   *Store
	service string
}

// Entry is a record and its place.
type Entry struct {
	*Record
	Key, Path string
}

// Of returns a view of another service.
func (v View) Of(service string) View { return View{v.store, service} }

// Key tells a path from the same one in other services.
func (v View) Key(path string) string { return v.service + "/" + path }

func (v View) pathOf(key string) string { return key[len(v.service)+1:] }

// Get returns whatever is kept at path, even a tombstone, or nil.
func (v View) Get(path string) *Record { return v.store.records[v.Key(path)] }

// Resource returns the record of a resource that exists, or nil.
func (v View) Resource(path string) *Record { return v.store.resource(v.Key(path)) }

// Deleted reports whether a resource was deleted. One that the sandbox never saw was not.
func (v View) Deleted(path string) bool {
	r := v.Get(path)
	return r != nil && r.Gone
}

// Members returns the resources of a collection, in the order of their keys. In its path, "-" stands for any id.
func (v View) Members(collection string) []Entry {
	return v.entries(collection, func(r *Record) bool { return r.Body != nil })
}

// Operations does the same for a collection of operations.
func (v View) Operations(collection string) []Entry {
	return v.entries(collection, func(r *Record) bool { return r.Operation != nil })
}

func (v View) entries(collection string, wanted func(*Record) bool) []Entry {
	keys := v.store.keysIn(v.Key(collection))
	entries := make([]Entry, 0, len(keys))
	for _, key := range keys {
		if r := v.store.records[key]; r != nil && wanted(r) {
			entries = append(entries, Entry{r, key, v.pathOf(key)})
		}
	}
	return entries
}

// Bodies returns the bodies of a collection's members.
func (v View) Bodies(collection string) []obj.Map {
	var bodies []obj.Map
	for _, member := range v.Members(collection) {
		bodies = append(bodies, member.Body)
	}
	return bodies
}

// Ids returns each id in a collection at or below which something was ever kept.
func (v View) Ids(collection string) []string {
	ids := v.store.keysIn(v.Key(collection))
	for i, key := range ids {
		ids[i] = respath.Last(key)
	}
	return ids
}

// Walk visits the resources below path, at any depth and in no order.
func (v View) Walk(path string, visit func(path string, r *Record)) {
	v.store.walk(v.Key(path), func(key string, r *Record) { visit(v.pathOf(key), r) })
}

// MadeAnywhere yields what callers made and did not delete in every service, by key and in no order.
func (v View) MadeAnywhere(yield func(key string, r *Record) bool) { v.store.Made(yield) }

// CountUse counts one use of a resource that exists, and returns how many of that sort there have been.
// It is the one trace that a view leaves.
func (v View) CountUse(path, use string) int {
	count := obj.Int(v.Resource(path).Notes, use) + 1
	v.store.edit(v.Key(path), func(r *Record) { r.Notes = obj.With(r.Notes, obj.Map{use: obj.Number(count)}) })
	return count
}

// Section changes the records of one service. It can only view those of others.
type Section struct{ View }

// Put stores r, or forgets the path if r is nil.
func (s Section) Put(path string, r *Record) { s.store.put(s.Key(path), r) }

// Edit stores a changed copy of the record at path, or of an empty one.
func (s Section) Edit(path string, edit func(*Record)) { s.store.edit(s.Key(path), edit) }

// Amend changes top-level fields of a resource, if it exists.
func (s Section) Amend(path string, changes obj.Map) {
	if s.Resource(path) != nil {
		s.Edit(path, func(r *Record) { r.Body = obj.With(r.Body, changes) })
	}
}

// Remove deletes a resource, its policy and the resources below it.
func (s Section) Remove(path string) {
	s.store.walk(s.Key(path), func(below string, _ *Record) { s.store.put(below, nil) })
	s.Put(path, &Record{Gone: true})
}

// Note returns a fact that is not part of any resource, and so of no service.
func (v View) Note(kind, name string) any {
	if r := v.store.records[noteKey(kind, name)]; r != nil {
		return r.Notes["value"]
	}
	return nil
}

// SetNote keeps a fact for Note.
func (s Section) SetNote(kind, name string, value any) {
	s.store.put(noteKey(kind, name), &Record{Notes: obj.Map{"value": value}})
}

func noteKey(kind, name string) string { return kind + ":" + respath.Escape(name) }

// AddUser notes that the resource at user depends on the one at path.
func (s Section) AddUser(path, user string) {
	if key := noteKey("users", path) + "/" + respath.Escape(user); s.store.records[key] == nil {
		s.store.put(key, &Record{})
	}
}

// Users returns the paths that have ever depended on a resource.
func (v View) Users(path string) []string {
	users := v.store.keysIn(noteKey("users", path))
	for i, key := range users {
		users[i] = respath.Unescape(respath.Last(key))
	}
	return users
}
