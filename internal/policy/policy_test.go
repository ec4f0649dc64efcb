package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

const rules = `
rules:
- name: no-public-access
  projects: ["*-prod"]
  match: grant
  require: '!(grant.member in ["allUsers", "allAuthenticatedUsers"])'
  message: Nothing in production is public.
- name: capped
  match: run-v2:services
  require: resource.template.scaling.maxInstanceCount <= 10
  message: At most ten.
- name: described
  match: run-v2:projects.locations.services
  require: has(resource.description)
  enforce: warn
waivers:
- {rule: no-public-access, resource: "projects/shop-prod/locations/*/services/storefront", until: 2027-06-30, reason: It is the shop.}
`

const sound = `{description: x, template: {scaling: {maxInstanceCount: 10}}}`

var public = []policy.Grant{{Role: "roles/run.invoker", Member: "allUsers"}}

func TestAllViolationsComeTogether(t *testing.T) {
	set := must(load(t, rules))
	want(t, set, write(t, services, sound))
	w := write(t, services, `{template: {scaling: {maxInstanceCount: 11}}}`)
	w.Grants = public
	verdict := want(t, set, w, "capped", "no-public-access", "~described")
	got := fmt.Sprint(verdict.Denials[0].Field, verdict.Denials)
	if got != "template.scaling.maxInstanceCount [POLICY_VIOLATION: it breaks the rule capped: At most ten. "+
		"POLICY_VIOLATION: roles/run.invoker for allUsers breaks the rule no-public-access: Nothing in production is public.]" {
		t.Error(got)
	}
}

func TestARuleThatCannotBeEvaluatedDenies(t *testing.T) {
	verdict := want(t, must(load(t, rules)), write(t, services, `{description: x, template: {}}`), "capped")
	if !strings.Contains(verdict.Denials[0].Message, "no such key: scaling") {
		t.Error(verdict.Denials)
	}
	costly := must(load(t, `rules: [{name: slow, match: "compute-v1:firewalls", require:
  "resource.targetTags.all(a, resource.targetTags.all(b, resource.targetTags.all(c, a == c)))"}]`))
	want(t, costly, write(t, "compute-v1:firewalls", `{targetTags: [a, a]}`))
	verdict = want(t, costly, write(t, "compute-v1:firewalls", `{targetTags: [`+strings.Repeat("a,", 2000)+`]}`), "slow")
	if !strings.Contains(verdict.Denials[0].Message, "cost limit") {
		t.Error(verdict.Denials)
	}
}

func TestProjectsAndWaivers(t *testing.T) {
	set := must(load(t, rules))
	w := write(t, services, sound)
	w.Grants = public
	for project, denials := range map[string][]string{
		"shop-dev": nil, "123456789012": {"no-public-access"}, "": {"no-public-access"}, "$(ref.p.id)": {"?no-public-access"},
	} {
		elsewhere := w
		elsewhere.Project = project
		want(t, set, elsewhere, denials...)
	}
	w.Name = "$(ref.service.name)"
	want(t, set, w, "?no-public-access")
	w.Name = "projects/shop-prod/locations/us-east1/services/storefront"
	want(t, set, w)
	if got := fmt.Sprint(set.Check(w, today.Add(time.Minute)).Denials); !strings.Contains(got, "waiver ended on 2027-06-30") {
		t.Errorf("the next day gave %s", got)
	}
}

func TestRulesSeeTheChangeAndTheCaller(t *testing.T) {
	set := must(load(t, `
rules:
- {name: kept, match: "run-v2:services", require: 'action != "DELETE" || caller == "boss" && deployment == "shop"'}
- {name: same-team, match: "run-v2:services", require: old == null || resource.labels.team == old.labels.team}
`))
	w := write(t, services, `{labels: {team: web}}`)
	want(t, set, w)
	w.Action, w.Old = policy.Update, object(`{labels: {team: db}}`)
	want(t, set, w, "same-team")
	w.Action, w.Resource, w.Old = policy.Delete, nil, object(`{}`)
	want(t, set, w, "kept")
	w.Caller = "boss"
	want(t, set, w)
}

func TestUnknownValuesDeferOnlyWhatDependsOnThem(t *testing.T) {
	set := must(load(t, `
rules:
- {name: images, match: "run-v2:services", require: 'resource.template.containers.all(c, c.image == "ours")'}
- {name: audience, match: "run-v2:services", require: '"shop" in resource.customAudiences'}
- {name: account, match: "run-v2:services", require: has(resource.template.serviceAccount)}
`))
	const rest = `serviceAccount: $(ref.a.email)}, customAudiences: [shop]}`
	want(t, set, write(t, services, `{template: {containers: [{image: ours}], `+rest))
	want(t, set, write(t, services, `{template: {containers: [{image: $(ref.b.image)}], `+rest), "?images")
	want(t, set, write(t, services, `{template: {containers: [{image: $(ref.b.image)}, {image: theirs}], `+rest), "images")
	w := write(t, services, `{template: $(ref.c.template), customAudiences: [$(ref.d.name)]}`)
	want(t, set, w, "?images", "?audience", "?account")
	w.Unknown = nil // as just before the write, where such text is only text
	want(t, set, w, "images", "audience", "account")
}

func TestNoWriteGetsRoundARule(t *testing.T) {
	set := must(load(t, rules))
	for _, typeName := range []string{
		"run-v1:namespaces.services", "run-v1:projects.locations.services",
		"run-v2:run.projects.locations.services.patch", "run-v1:run.namespaces.services.replaceService",
	} {
		want(t, set, write(t, typeName, sound), "capped", "~described")
	}
	for _, typeName := range []string{"run-v2:projects.locations.jobs", "run-v2:run.projects.locations.services.get", "pubsub-v1:projects.topics"} {
		want(t, set, write(t, typeName, `{}`))
	}
	removal := write(t, "run-v1:namespaces.services", `{}`)
	removal.Action = policy.Delete
	want(t, set, removal)

	onVMs := must(load(t, `
rules:
- {name: vm, match: "compute-v1:instances", require: "true"}
- {name: vm, match: "compute-v1:compute.instances.stop", require: "true"}
- {name: vm, match: "compute-beta:instances", require: "false", projects: [shop-dev]}
`))
	want(t, onVMs, write(t, "compute-v1:compute.instances.stop", `{}`))
	for _, typeName := range []string{"compute-beta:instances", "compute-v1:compute.instances.setServiceAccount", "compute-v1:compute.regionInstances.bulkInsert"} {
		want(t, onVMs, write(t, typeName, `{}`), "vm")
	}

	onRuns := must(load(t, `rules: [{name: as-is, match: "run-v2:run.projects.locations.jobs.run", require: "!has(resource.overrides)"}]`))
	want(t, onRuns, write(t, "run-v2:projects.locations.jobs", `{}`))
	want(t, onRuns, write(t, "run-v2:run.projects.locations.jobs.run", `{overrides: {}}`), "as-is")
	want(t, onRuns, write(t, "run-v1:run.namespaces.jobs.run", `{}`), "as-is")
}

func TestAProjectsOwnProviderGetsRoundNoRule(t *testing.T) {
	set := must(load(t, rules))
	for _, c := range []struct {
		api, collection string
		want            []string
	}{
		{"run.googleapis.com/$discovery/rest?version=v2", "services", []string{"capped", "~described"}},
		{"run.googleapis.com/$discovery/rest?version=v2", "jobs", []string{"capped", "~described"}}, // a methodMap could aim it at services
		{"pubsub.googleapis.com/$discovery/rest?version=v1", "projects.topics", nil},
	} {
		own := must(catalog().Compile(t.Context(), "shop-prod", &definition.Definition{Name: "own", DescriptorURL: "https://" + c.api}))
		w := write(t, services, sound)
		w.Type = must(own.Type(t.Context(), c.collection))
		want(t, set, w, c.want...)
	}
}

func TestGrantsAreFoundWhereverTheyAreWritten(t *testing.T) {
	set := must(load(t, rules))
	const setPolicy, open = "run-v2:run.projects.locations.services.setIamPolicy", `[{role: roles/run.invoker, members: ["user:a@example.com", allUsers]}]`
	want(t, set, write(t, setPolicy, `{policy: {bindings: `+open+`}}`), "no-public-access")
	want(t, set, write(t, setPolicy, `{gcpIamPolicyPatch: {add: `+open+`}}`), "no-public-access")
	want(t, set, write(t, setPolicy, `{gcpIamPolicyPatch: {remove: `+open+`}}`))
	want(t, set, write(t, setPolicy, `{policy: $(ref.read)}`), "?no-public-access")
	want(t, set, write(t, "storage-v1:bucketAccessControls", `{role: READER, entity: allUsers}`), "no-public-access")
	want(t, set, write(t, "bigquery-v2:datasets", `{access: [{role: READER, specialGroup: allAuthenticatedUsers}]}`), "no-public-access")

	w := write(t, services, `{bindings: `+open+`}`)
	w.Action = policy.SetPolicy
	want(t, set, w, "no-public-access")
	w.Old = w.Resource
	want(t, set, w)
}

// BenchmarkFiftyRules checks 100 stacks of an account, a topic and a service, each with one grant.
func BenchmarkFiftyRules(b *testing.B) {
	kinds := [][2]string{
		{"grant", `!(grant.member in ["allUsers", "user:%d@example.com"])`},
		{services, `resource.template.containers.all(c, !c.image.startsWith("registry-%d/"))`},
		{services, `resource.template.scaling.maxInstanceCount <= 10 + %d`},
		{"iam-v1:projects.serviceAccounts", `resource.?displayName.orValue("") != "%d"`},
		{"pubsub-v1:projects.topics", `name.matches("^projects/[a-z-]+/") && resource.labels.team != "%d"`},
	}
	text := "rules:\n"
	for i := range 50 {
		text += fmt.Sprintf("- {name: r%d, match: %q, require: %q}\n", i, kinds[i%5][0], fmt.Sprintf(kinds[i%5][1], i))
	}
	stack := []policy.Write{
		write(b, services, `{template: {containers: [{image: app, env: [{name: A, value: b}]}], scaling: {maxInstanceCount: 3}}}`),
		write(b, "iam-v1:projects.serviceAccounts", `{displayName: web}`),
		write(b, "pubsub-v1:projects.topics", `{labels: {team: web}}`),
	}
	stack[0].Grants = []policy.Grant{{Role: "roles/run.invoker", Member: "user:dev@example.com"}}
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			must(load(b, text))
		}
	})
	b.Run("check", func(b *testing.B) {
		set := must(load(b, text))
		for b.Loop() {
			for i := range 300 {
				if verdict := set.Check(stack[i%3], today); verdict.Denials != nil {
					b.Fatal(verdict)
				}
			}
		}
	})
}
