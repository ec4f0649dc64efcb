package recording

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// A write is a recorded change with what followed it.
type write struct {
	*Exchange
	polls, reads []*Exchange
}

// Life is what a log shows of one resource.
type Life struct {
	// path is the resource's, as Exchange.target gives it.
	path   string
	create *write
	// completion sets what the create asked for and did not get.
	completion *write
	updates    []*write
	deletion   *write
}

// Lives finds the resources that a log creates and then reads.
func Lives(log []*Exchange) []*Life {
	var lives []*Life
	owners := map[*Exchange]*Life{}
	for i, e := range log {
		life := ownerOf(lives, e)
		switch {
		case e.method == nil || e.is("getIamPolicy", "setIamPolicy") || e.Query.Get("validateOnly") == "true":
		case !e.writes():
			if life != nil && e.is("get", "list") {
				life.addRead(e, owners[log[i-1]] == life)
				owners[e] = life
			}
		case !e.succeeded():
		case e.is("create", "insert"):
			born := &Life{create: newWrite(e, log[i+1:])}
			if born.path = born.findPath(log[i+1:]); born.path != "" && born.create.last().succeededInTheEnd() {
				lives = append(lives, born)
			}
		case life == nil:
		case e.Method == http.MethodDelete:
			life.deletion = newWrite(e, log[i+1:])
		default:
			life.updates = append(life.updates, newWrite(e, log[i+1:]))
		}
	}
	for _, life := range lives {
		life.findCompletion()
	}
	return slices.DeleteFunc(lives, func(l *Life) bool { return l.create.state() == nil })
}

func (l *Life) findCompletion() {
	if len(l.updates) == 0 || l.isGeneral(l.updates[0].Exchange) || l.updates[0].state() == nil {
		return
	}
	asked := leavesOf(l.updates[0].Request)
	maps.DeleteFunc(asked, func(path, _ string) bool { return perCall.MatchString(path) })
	if len(asked) > 0 && len(asked.beyond(leavesOf(l.create.Request))) == 0 {
		l.completion, l.updates = l.updates[0], l.updates[1:]
	}
}

// firstState is the resource once it has been created.
func (l *Life) firstState() map[string]any { return cmp.Or(l.completion, l.create).state() }

// ownerOf takes the newest living resource that a call addresses: scrubbing can give several the same name.
func ownerOf(lives []*Life, e *Exchange) *Life {
	for _, l := range slices.Backward(lives) {
		if l.deletion == nil && l.isAddressedBy(e) {
			return l
		}
	}
	return nil
}

func (l *Life) collection() *discovery.Collection { return l.create.method.Collection }

func (l *Life) isKin(e *Exchange) bool {
	return e.method != nil && e.api.Name == l.create.api.Name && e.method.Collection.Name == l.collection().Name
}

func (l *Life) isAddressedBy(e *Exchange) bool {
	if !l.isKin(e) {
		return false
	}
	if e.is("list") {
		return l.collection().Methods["get"] == nil
	}
	return e.target() == l.path || e.writes() && (strings.HasPrefix(e.target(), l.path+"/") || strings.HasPrefix(e.target(), l.path+":"))
}

// findPath takes the resource's path from the first later call that names what the create spoke of, else from
// the read that follows it.
func (l *Life) findPath(later []*Exchange) string {
	spoken := l.create.spoken() + text(l.create.Answer)
	for _, poll := range l.create.polls {
		spoken += text(poll.Answer)
	}
	next := ""
	for _, e := range later {
		if !l.isKin(e) || !e.succeeded() || !e.is("get", "delete") {
			continue
		}
		if strings.Contains(spoken, lastSegment(e.Path)) {
			return e.target()
		}
		next = cmp.Or(next, e.target())
	}
	return next
}

func (e *Exchange) spoken() string { return e.Path + text(e.Query) + text(e.Request) }

func newWrite(e *Exchange, later []*Exchange) *write {
	w := &write{Exchange: e}
	name := lastSegment(cmp.Or(text(e.Answer["name"]), text(e.Answer["id"])))
	for _, next := range later {
		if !w.last().unfinished() || next.writes() && lastSegment(text(next.Answer["name"])) == name {
			break
		}
		if !next.writes() && next.succeeded() && lastSegment(operationPath(next)) == name {
			w.polls = append(w.polls, next)
		}
	}
	return w
}

// operationPath is the same for a read of an operation and a wait for it.
func operationPath(poll *Exchange) string {
	return strings.TrimSuffix(strings.TrimSuffix(poll.target(), "/wait"), ":wait")
}

func (e *Exchange) succeededInTheEnd() bool { return e.Answer["error"] == nil }

// last is the latest word on the write's operation.
func (w *write) last() *Exchange {
	return slices.Concat([]*Exchange{w.Exchange}, w.polls)[len(w.polls)]
}

func (l *Life) writes() []*write { return slices.Concat([]*write{l.create}, l.updates) }

// addRead keeps the first run of reads after a write. Later ones may be of a namesake.
func (l *Life) addRead(e *Exchange, followsRead bool) {
	w := l.writes()[len(l.updates)]
	if followsRead || !slices.ContainsFunc(w.reads, (*Exchange).succeeded) {
		w.reads = append(w.reads, e)
	}
}

// state is the resource as it was last read after a write; nil if it was not.
func (w *write) state() map[string]any {
	for _, read := range slices.Backward(w.reads) {
		if read.succeeded() {
			return read.Answer
		}
	}
	return nil
}

// Type is the name that a config gives the resource's type.
func (l *Life) Type() string { return typeName(l.create.Exchange, l.collection().Name) }

func typeName(e *Exchange, collection string) string {
	return "gcp-types/" + e.api.Name + "-" + e.api.Version + ":" + collection
}

// schema describes what a read returns.
func (l *Life) schema() *discovery.Field {
	api := l.create.api
	return cmp.Or(api.ResponseSchema(l.collection().Methods["get"]), api.RequestSchema(l.create.method))
}

// resourceIn gives the part of a call's body that is the resource, or its own fields for a method that sets some.
func (l *Life) resourceIn(e *Exchange) map[string]any {
	request := e.api.RequestSchema(e.method)
	for _, name := range request.Names() {
		inner, ok := e.Request[name].(map[string]any)
		if held := request.Child(name).SchemaName(); ok && held == l.schema().SchemaName() && request.SchemaName() != held {
			return inner
		}
	}
	return e.Request
}

// maskOf lists the paths of an update's mask.
func maskOf(e *Exchange) []string {
	mask := cmp.Or(strings.Join(e.Query["updateMask"], ","), text(e.Request["updateMask"]), text(e.Request["fieldMask"]))
	return strings.FieldsFunc(camelCase(mask), func(r rune) bool { return r == ',' || r == ' ' })
}
