package template

import (
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
)

// warnOfUndefined finds the fields of a template's result that such a place has left with no value.
func (r *renderer) warnOfUndefined(in *instance, body *document.Node, printed []python.Undefined) {
	names := map[document.Position]string{}
	for _, undefined := range printed[:min(len(printed), document.MaxProblems)] {
		// A schema that has the property, at any depth, says that it may be left out.
		if !undefined.IsKey || !hasWord(r.files[in.template+SchemaSuffix], undefined.Name) {
			names[undefined.Position] = undefined.Name
		}
	}
	if len(names) == 0 {
		return
	}
	var visit func(key string, n *document.Node)
	visit = func(key string, n *document.Node) {
		at := document.Position{File: n.File, Line: n.Line}
		if name, undefined := names[at]; undefined && n.IsNull() {
			r.checker.warnings.Addf(at, "%q is undefined, which leaves %s with no value%s", name, key, document.Suggest(name, in.given.Keys()))
		}
		for _, entry := range n.Entries {
			visit(entry.Key, entry.Value)
		}
		for _, item := range n.Items {
			visit("an item of "+key, item)
		}
	}
	visit("the result", body)
}
