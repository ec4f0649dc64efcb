package main

import (
	"fmt"
	"net/http"
	"time"
)

// measureShapes takes each shape through every feature at two sizes, ten times apart, once.
// There is no target: a ratio far above ten points at work that grows faster than its input.
func measureShapes(l *lab) {
	for _, each := range shapes() {
		if l.shape != "" && l.shape != each.name {
			continue
		}
		size := l.shrunk(each.size)
		l.compareSizes(fmt.Sprintf("%s: %s", each.name, each.what), size/10, size, func(size int, note func(string, time.Duration)) {
			if each.imports != nil {
				each.imports(l, size)
			}
			l.write("one.yaml", each.config(size, 1))
			l.write("two.yaml", each.config(size, 2))
			l.useEveryFeature(note)
		})
	}
}

func (l *lab) compareSizes(title string, few, many int, measure func(size int, note func(string, time.Duration))) {
	var small, large samples
	l.scope(func() { measure(few, small.addTime) })
	l.scope(func() { measure(many, large.addTime) })
	l.table(title, few, many, "Ratio")
	for _, step := range large.steps[:min(len(small.steps), len(large.steps))] {
		before, after := small.median(step).took, large.median(step).took
		l.row(step, before, after, ratioOf(after, before))
	}
}

func (l *lab) useEveryFeature(note func(string, time.Duration)) {
	cloud := l.sandbox()
	gateway, other := l.serve(cloud, l.newSQLite()), l.serve(cloud, l.newSQLite())
	note("expand", l.cli("expand one.yaml").took)
	note("plan a create", gateway.cli("plan one.yaml -d shape"))
	note("apply a create", gateway.cli("apply one.yaml -d shape --yes"))
	note("plan no change", gateway.cli("plan one.yaml -d shape --exit-code"))
	note("drift", gateway.cli("drift shape"))
	note("preview and apply an update", gateway.cli("apply two.yaml -d shape --yes --allow-data-loss"))
	note("describe", gateway.cli("describe shape"))
	note("console: the resources", gateway.get(deploymentAt("shape")+"/resources"))
	note("console: the last operation's steps", gateway.get(ownAPI+"/operations/"+gateway.lastOperation("shape")+"?steps=true"))
	note("REST: every page of resources", gateway.getAll(dmAPI+"/deployments/shape/resources?maxResults=100"))
	if l.peer && installed("gcloud") {
		note("gcloud describe", gateway.gcloud("deployments describe shape"))
	}
	note("rollback", gateway.cli("rollback shape --yes"))
	note("export", gateway.cli("export shape --file shape.json"))
	note("import", other.cli("import --file shape.json"))
	note("destroy", gateway.cli("destroy shape --yes"))
}

func (s *server) lastOperation(deployment string) string {
	var list struct{ Operations []struct{ Name string } }
	s.lab.check(s.try(http.MethodGet, deploymentAt(deployment)+"/operations?pageSize=1", nil, &list))
	return list.Operations[0].Name
}

// measureHistory uses a deployment of ten stacks after few updates, and after many.
func measureHistory(l *lab) {
	l.compareSizes("Updates so far", 10, l.shrunk(1000), func(updates int, note func(string, time.Duration)) {
		gateway := l.serve(l.sandbox(), l.newSQLite())
		release := 0
		update := func() {
			release++
			l.check(gateway.apply("old", stacksConfig(10, release)))
		}
		for range updates {
			update()
		}
		note("one more update", typical(l.runs, func() time.Duration { return timed(update) }))
		for _, line := range []string{"describe old", "list", "drift old", "rollback old --yes", "export old --file old.json"} {
			note(line, typical(l.runs, func() time.Duration { return gateway.cli(line) }))
		}
		note("console: every operation", gateway.getAll(deploymentAt("old")+"/operations?pageSize=500"))
		note("console: every manifest", gateway.getAll(deploymentAt("old")+"/manifests?pageSize=500"))
		note("REST: every manifest", gateway.getAll(dmAPI+"/deployments/old/manifests?maxResults=100"))
		note("destroy", gateway.cli("destroy old --yes"))
	})
}
