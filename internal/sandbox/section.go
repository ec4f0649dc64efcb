package sandbox

// storeView reads the records of one service, each by its path.
type storeView struct {
	store   *store
	service string
}

// entry is a record and its place.
type entry struct {
	*record
	key, path string
}

// of returns a view of another service.
func (v storeView) of(service string) storeView { return storeView{v.store, service} }

// key tells a path from the same one in other services.
func (v storeView) key(path string) string { return v.service + "/" + path }

func (v storeView) pathOf(key string) string { return key[len(v.service)+1:] }

// get returns whatever is kept at path, even a tombstone, or nil.
func (v storeView) get(path string) *record { return v.store.records[v.key(path)] }

// resource returns the record of a resource that exists, or nil.
func (v storeView) resource(path string) *record { return v.store.resource(v.key(path)) }

// deleted reports whether a resource was deleted. One that the sandbox never saw was not.
func (v storeView) deleted(path string) bool {
	r := v.get(path)
	return r != nil && r.Gone
}

// members returns the resources of a collection, in the order of their keys. In its path, "-" stands for any id.
func (v storeView) members(collection string) []entry {
	return v.entries(collection, func(r *record) bool { return r.Body != nil })
}

// operations does the same for a collection of operations.
func (v storeView) operations(collection string) []entry {
	return v.entries(collection, func(r *record) bool { return r.Operation != nil })
}

func (v storeView) entries(collection string, wanted func(*record) bool) []entry {
	keys := v.store.keysIn(v.key(collection))
	entries := make([]entry, 0, len(keys))
	for _, key := range keys {
		if r := v.store.records[key]; r != nil && wanted(r) {
			entries = append(entries, entry{r, key, v.pathOf(key)})
		}
	}
	return entries
}

// bodies returns the bodies of a collection's members.
func (v storeView) bodies(collection string) []object {
	var bodies []object
	for _, member := range v.members(collection) {
		bodies = append(bodies, member.Body)
	}
	return bodies
}

// ids returns each id in a collection at or below which something was ever kept.
func (v storeView) ids(collection string) []string {
	ids := v.store.keysIn(v.key(collection))
	for i, key := range ids {
		ids[i] = lastSegment(key)
	}
	return ids
}

// walk visits the resources below path, at any depth and in no order.
func (v storeView) walk(path string, visit func(path string, r *record)) {
	v.store.walk(v.key(path), func(key string, r *record) { visit(v.pathOf(key), r) })
}

// madeAnywhere yields what callers made and did not delete in every service, by key and in no order.
func (v storeView) madeAnywhere(yield func(key string, r *record) bool) { v.store.made(yield) }

// countUse counts one use of a resource that exists, and returns how many of that sort there have been.
// It is the one trace that a view leaves.
func (v storeView) countUse(path, use string) int {
	count := integer(v.resource(path).Notes, use) + 1
	v.store.edit(v.key(path), func(r *record) { r.Notes = with(r.Notes, object{use: number(count)}) })
	return count
}

// section changes the records of one service. It can only view those of others.
type section struct{ storeView }

// put stores r, or forgets the path if r is nil.
func (s section) put(path string, r *record) { s.store.put(s.key(path), r) }

// edit stores a changed copy of the record at path, or of an empty one.
func (s section) edit(path string, edit func(*record)) { s.store.edit(s.key(path), edit) }

// amend changes top-level fields of a resource, if it exists.
func (s section) amend(path string, changes object) {
	if s.resource(path) != nil {
		s.edit(path, func(r *record) { r.Body = with(r.Body, changes) })
	}
}

// remove deletes a resource, its policy and the resources below it.
func (s section) remove(path string) {
	s.store.walk(s.key(path), func(below string, _ *record) { s.store.put(below, nil) })
	s.put(path, &record{Gone: true})
}

// note returns a fact that is not part of any resource, and so of no service.
func (v storeView) note(kind, name string) any {
	if r := v.store.records[noteKey(kind, name)]; r != nil {
		return r.Notes["value"]
	}
	return nil
}

func (s section) setNote(kind, name string, value any) {
	s.store.put(noteKey(kind, name), &record{Notes: object{"value": value}})
}

func noteKey(kind, name string) string { return kind + ":" + oneSegment(name) }

// addUser notes that the resource at user depends on the one at path.
func (s section) addUser(path, user string) {
	if key := noteKey("users", path) + "/" + oneSegment(user); s.store.records[key] == nil {
		s.store.put(key, &record{})
	}
}

// users returns the paths that have ever depended on a resource.
func (v storeView) users(path string) []string {
	users := v.store.keysIn(noteKey("users", path))
	for i, key := range users {
		users[i] = plainPath(lastSegment(key))
	}
	return users
}
