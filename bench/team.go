package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	authorToken   = "the-token-of-a-plans-author"
	reviewerToken = "the-token-of-a-plans-reviewer"
	// The lab's own token is an admin's, and so needs no approval.
	accessFile = `tokens:
- {name: author, token: ` + authorToken + `}
- {name: reviewer, token: ` + reviewerToken + `}
grants:
- {role: editor, projects: [` + project + `], members: ["token:author", "token:reviewer"]}
projects:
  ` + project + `: {approvals: 1}
`
	ruleYAML = `- name: rule-%[1]d
  match: run-v2:projects.locations.services
  require: resource.template.containers.all(c, !c.image.startsWith("registry-%[1]d.example/"))
  message: That registry is not allowed.
`
	rules = 50
)

// measureTeamFeatures takes the features for teams through the CLI and REST at two sizes, ten times apart, once.
func measureTeamFeatures(l *lab) {
	stacks, deployments := l.shrunk(1000), l.shrunk(200)
	l.compareSizes("Stacks in one deployment", stacks/10, stacks, l.useOneDeployment)
	l.compareSizes(fmt.Sprintf("Stacks under %d rules", rules), stacks/10, stacks, l.usePolicy)
	l.compareSizes("Deployments that use one's output", deployments/10, deployments, l.useEstate)
}

// post returns how long a request took that is answered at once.
func (s *server) post(path string, body, into any) time.Duration {
	return timed(func() { s.lab.check(s.try(http.MethodPost, path, body, into)) })
}

// run returns how long an apply took, to the end of its operation.
func (s *server) run(name string, request map[string]any) time.Duration {
	return timed(func() { s.lab.check(s.operate(http.MethodPost, deploymentAt(name)+":apply", request)) })
}

var planID = regexp.MustCompile(`(?m)^  "id": "([^"]+)"`)

func (l *lab) useOneDeployment(stacks int, note func(string, time.Duration)) {
	gateway := l.serve(l.sandbox(), l.newSQLite(), "--access="+l.write("access.yaml", accessFile))
	author, reviewer := gateway.as(authorToken), gateway.as(reviewerToken)
	release := 0
	// Each release changes every service.
	next := func() string {
		release++
		config := strings.ReplaceAll(stacksConfig(stacks, 1), "hello:1", fmt.Sprint("hello:", release))
		l.write("stacks.yaml", config)
		return config
	}
	l.check(gateway.apply("app", next()))

	var saved struct{ ID string }
	note("REST: save a plan", author.post(deploymentAt("app")+"/plans", requestFor(next()), &saved))
	note("REST: read it", reviewer.get(deploymentAt("app")+"/plans/"+saved.ID))
	note("REST: approve it", reviewer.post(deploymentAt("app")+"/plans/"+saved.ID+":approve", struct{}{}, nil))
	note("REST: apply it", author.run("app", map[string]any{"plan": saved.ID}))

	next()
	cost, output := author.output("plan stacks.yaml -d app --save -o json")
	id := planID.FindStringSubmatch(output)
	if id == nil {
		l.Fatalf("the saved plan has no id:\n%.2000s", output)
	}
	note("CLI: plan --save", cost.took)
	note("CLI: plans ID", reviewer.cli("plans app "+id[1]))
	note("CLI: approve", reviewer.cli("approve "+id[1]+" -d app"))
	note("CLI: apply --plan", author.cli("apply -d app --plan "+id[1]))

	targeted := requestFor(next())
	targeted["targets"] = []string{"service-0"}
	note("REST: apply one target", gateway.run("app", targeted))
	next()
	note("CLI: apply --target", gateway.cli("apply stacks.yaml -d app --yes --target service-0"))

	half := repeat((stacks+1)/2, func(i int) string { return fmt.Sprintf("account-%[1]d service-%[1]d ", i) })
	note("REST: move half", gateway.post(deploymentAt("app")+":move", map[string]any{"resources": strings.Fields(half), "to": "other"}, nil))
	note("CLI: move it back", gateway.cli("move "+half+"--from other --to app"))

	gateway.get(ownAPI + "/deployments:discover") // descriptions are parsed on first use
	note("REST: discover, with all owned", gateway.get(ownAPI+"/deployments:discover"))
	gateway.cli("destroy app --yes --delete-policy=ABANDON")
	note("REST: discover, with none owned", gateway.get(ownAPI+"/deployments:discover"))
	note("CLI: discover, with none owned", gateway.cli("discover"))
}

func (l *lab) usePolicy(stacks int, note func(string, time.Duration)) {
	file := l.write("policy/rules.yaml", "rules:\n"+repeat(rules, func(i int) string { return fmt.Sprintf(ruleYAML, i) }))
	cloud, config := l.sandbox(), stacksConfig(stacks, 1)
	l.write("stacks.yaml", config)
	free, ruled := l.serve(cloud, l.newSQLite()), l.serve(cloud, l.newSQLite(), "--policy="+filepath.Dir(file))
	plan := func(gateway *server) time.Duration {
		gateway.post(deploymentAt("app")+":plan", requestFor(stacksConfig(1, 1)), nil) // descriptions are parsed on first use
		return gateway.post(deploymentAt("app")+":plan", requestFor(config), nil)
	}
	note("REST: plan a create, with no rules", plan(free))
	note("REST: plan a create", plan(ruled))
	note("CLI: plan a create", ruled.cli("plan stacks.yaml -d app"))
	note("CLI: apply it", ruled.cli("apply stacks.yaml -d app --yes"))
}

func (l *lab) useEstate(deployments int, note func(string, time.Duration)) {
	gateway, folder := l.serve(l.sandbox(), l.newSQLite()), fmt.Sprintf("estate-%d/", deployments)
	base := func(release int) string {
		config := "resources:\n" + topic("base", release, nil) + "outputs:\n- {name: release, value: $(ref.base.labels.release)}\n"
		l.write(folder+"base.yaml", "name: base\n"+config)
		return config
	}
	consumer := func(i int) string { return "resources:\n" + topic(fmt.Sprint("topic-", i), "$(out.base.release)", nil) }
	base(1)
	for i := range deployments {
		l.write(fmt.Sprintf("%sapp-%d.yaml", folder, i), fmt.Sprintf("name: app-%d\n%s", i, consumer(i)))
	}
	note("CLI: plan the folder", gateway.cli("plan "+folder))
	note("CLI: apply it", gateway.cli("apply "+folder+" --yes"))
	note("CLI: plan no change", gateway.cli("plan "+folder+" --exit-code"))
	base(2)
	note("CLI: apply a new output", gateway.cli("apply "+folder+" --yes"))
	note("REST: apply a new output", gateway.run("base", requestFor(base(3))))
	note("REST: list the stale deployments", gateway.getAll(ownAPI+"/deployments?pageSize=500"))
	note("REST: apply each of them", timed(func() {
		l.atOnce(deployments, func(i int) error { return gateway.apply(fmt.Sprint("app-", i), consumer(i)) })
	}))
	note("REST: drift of all", gateway.getAll(ownAPI+"/deployments:drift?pageSize=20"))
	note("CLI: drift --all", gateway.cli("drift --all"))
	note("CLI: destroy the folder", gateway.cli("destroy "+folder+" --yes"))
}
