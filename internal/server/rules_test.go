package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	rules = `rules:
- {name: private, projects: ["test-*"], match: grant, require: 'grant.member != "allUsers"', message: Nothing is public.}
- name: vetted
  projects: ["test-*"]
  match: run-v2:projects.locations.services
  require: resource.template.containers.all(c, c.image.startsWith("good"))
  message: Use a vetted image.
- name: unprivileged
  match: run-v2:projects.locations.services
  require: '!resource.template.?serviceAccount.orValue("").startsWith("all-powerful")'
  message: Use another account.
- {name: kept, match: "pubsub-v1:projects.topics", require: 'action != "DELETE" || !has(resource.labels)', message: Labelled topics stay.}
- {name: labelled, match: "pubsub-v1:projects.topics", require: has(resource.labels), message: Label it., enforce: warn}
waivers:
- {rule: private, resource: projects/*/locations/*/services/storefront, until: 2999-01-01, reason: It is the shop.}
- {rule: private, resource: projects/*/locations/*/services/fair, until: 2020-01-01, reason: It was open for a day.}
`
	webName    = "projects/test-project/locations/us-central1/services/web"
	zone       = `- {name: z, type: dns.v1.managedZone, properties: {dnsName: example.com., description: d}}`
	toEveryone = `[{"role": "roles/run.invoker", "members": ["allUsers"]}]`
	public     = `accessControl: {gcpIamPolicy: {bindings: ` + toEveryone + `}}`
)

func policyFolder(t testing.TB, text string) string {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "rules.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func publicService(name, image string) string {
	return strings.Replace(webRunning(image), "name: web,", "name: "+name+", "+public+",", 1)
}

func (w team) breaks(rule string, op *model.Operation) {
	w.t.Helper()
	if len(op.Errors) == 0 || op.Errors[0].Code != model.CodePolicyViolation || !strings.Contains(op.Errors.Error(), "the rule "+rule) {
		w.t.Errorf("want a violation of %s, got %v", rule, op.Errors)
	}
}

func TestNoConfigGetsRoundARule(t *testing.T) {
	base := newTeam(t, 0, app.Options{Policy: policyFolder(t, rules)})
	base.OK("POST", "providers/secretmanager-v1/projects.secrets", `{"name": "image", "properties": {"replication": {"automatic": {}}}}`)
	base.OK("POST", "providers/secretmanager-v1/projects.secrets/image:addVersion", `{"payload": {"data": "YmFkLWltYWdl"}}`)
	web := webRunning("good")
	base.deploy(web)
	const setPolicy = `- {name: x, action: "gcp-types/run-v2:run.projects.locations.services.setIamPolicy", `
	const provider = `- {name: mine, type: deploymentmanager.v2beta.typeProvider, properties: {descriptorUrl: "` + runDiscovery + `"}}`
	const bad = `template: {containers: [{image: bad}]}`
	for name, c := range map[string]struct {
		rule      string
		resources []string
	}{
		"an update":         {"vetted", []string{webRunning("bad")}},
		"a secret":          {"vetted", []string{webRunning("$(secret.image)")}},
		"accessControl":     {"private", []string{publicService("web", "good")}},
		"an expired waiver": {"private", []string{web, publicService("fair", "good")}},
		"a grant": {"private", []string{web, `- {name: x, type: "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding", ` +
			`properties: {resource: test-project, role: roles/browser, member: allUsers}}`}},
		"an access list's entry": {"private", []string{web, `- {name: x, type: storage.v1.bucketAccessControl, ` +
			`properties: {bucket: test-files, entity: allUsers, role: READER}}`}},
		"another version": {"vetted", []string{web, `- {name: x, type: "gcp-types/run-v1:namespaces.services", ` +
			`properties: {location: us-central1, spec: {template: {spec: {containers: [{image: bad}]}}}}}`}},
		"an action": {"vetted", []string{web, `- {name: x, action: "gcp-types/run-v2:run.projects.locations.services.patch", ` +
			`properties: {name: ` + webName + `, ` + bad + `}}`}},
		"a policy's action": {"private", []string{web, setPolicy + `properties: {resource: ` + webName + `, policy: {bindings: ` + toEveryone + `}}}`}},
		"a policy's patch":  {"private", []string{web, setPolicy + `properties: {resource: ` + webName + `, gcpIamPolicyPatch: {add: ` + toEveryone + `}}}`}},
		"a custom provider": {"vetted", []string{web, provider, `- {name: x, type: "test-project/mine:projects.locations.services", ` +
			`properties: {location: us-central1, ` + bad + `}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := base
			w.t = t
			op := w.As(t, w.Token).Apply("shop", declaring(c.resources...))
			w.breaks(c.rule, op)
			w.wroteNothing()
			if strings.Contains(op.Errors.Error(), "bad-image") {
				t.Errorf("the secret is shown: %v", op.Errors)
			}
		})
	}

	// An action that waits for its removal is judged then.
	base.deploy(web, setPolicy+`metadata: {runtimePolicy: [DELETE]}, properties: {resource: `+webName+`, policy: {bindings: `+toEveryone+`}}}`)
	base.breaks("private", base.Apply("shop", declaring(web)))
	target := map[string]any{"config": map[string]any{"content": declaring(publicService("other", "good")).Source.Config}}
	base.breaks("private", base.Wait(base.OK("POST", dmRoot+"deployments", map[string]any{"name": "dm", "target": target}).Text("name")))
	base.wroteNothing()
}

func TestAValueUnknownInThePlanIsJudgedBeforeItsWrite(t *testing.T) {
	w := newTeam(t, 0, app.Options{Policy: policyFolder(t, rules)})
	saved := w.robo.OK("POST", "deployments/shop/plans", declaring(
		`- {name: account, type: iam.v1.serviceAccount, properties: {accountId: all-powerful}}`,
		strings.Replace(webRunning("good"), "template: {", `template: {serviceAccount: "$(ref.account.email)", `, 1))).Has("state", "READY")
	w.breaks("unprivileged", w.Wait(applyPlan(w.ann, saved.Text("id")).Text("name")))
	w.Call("GET", webPath+at, nil).Want(404)
}

func TestAPlanHasEveryViolationWithItsPlace(t *testing.T) {
	w := newTeam(t, 1, app.Options{Policy: policyFolder(t, rules)})
	request := declaring(publicService("web", "bad"), publicService("storefront", "good"), `- {name: orders, type: "gcp-types/pubsub-v1:projects.topics"}`)
	saved := w.robo.OK("POST", "deployments/shop/plans", request).Has("state", "REFUSED").
		Has("changes[*].refusals[*].path", "properties.template.containers,accessControl").Has("warnings[*].resource", "orders").
		Want(200, `"position":"config.yaml:2`, "Use a vetted image.", "Nothing is public.", "Label it.")
	approve(w.bob, saved.Text("id")).Want(400, "no approval allows")
	w.ann.Call("POST", "deployments/shop:apply", request).Want(400, model.CodePolicyViolation)
	w.breaks("vetted", w.Wait(applyPlan(w.Client, saved.Text("id")).Text("name")))
	w.wroteNothing()
}

func TestRulesJudgeTheMergedBodyAndDeletions(t *testing.T) {
	w := newTeam(t, 0, app.Options{})
	const topic = `- {name: orders, type: "gcp-types/pubsub-v1:projects.topics", properties: {labels: {a: b}}}`
	w.deploy(webRunning("good"), topic)
	w.OK("PATCH", webPath+at, `{"template": {"containers": [{"image": "bad"}]}}`)
	w.Stop()
	w.Options.App.Policy = policyFolder(t, rules)
	w.Gateway = gatewaytest.Start(t, w.Options)
	w.Sandbox.ResetCalls()

	described := strings.Replace(webRunning("good"), "location:", "description: new, location:", 1)
	w.breaks("vetted", w.Apply("shop", declaring(described, topic)))
	w.Call("PATCH", webPath+at, `{"description": "new"}`).Want(400, model.CodePolicyViolation)
	w.breaks("kept", w.Apply("shop", declaring(webRunning("good"))))
	w.Call("DELETE", "providers/pubsub-v1/topics/orders", nil).Want(400, "Labelled topics stay.")
	w.wroteNothing()
	w.deploy(topic) // what breaks a rule can still be removed
}

func TestNoUniformRequestGetsRoundARule(t *testing.T) {
	w := newTeam(t, 0, app.Options{Policy: policyFolder(t, rules)})
	w.deploy(webRunning("good"))
	w.OK("POST", dmRoot+"typeProviders", map[string]any{"name": "mine", "descriptorUrl": runDiscovery})
	w.OK("POST", "providers/storage-v1/buckets", `{"name": "test-files", "properties": {}}`)
	w.Sandbox.ResetCalls()
	const (
		patch     = `{"template": {"containers": [{"image": "bad"}]}}`
		whole     = `{"properties": ` + patch + `}`
		elsewhere = "/v1/projects/other-project/"
	)
	for _, door := range [][3]string{
		{"POST", "providers/run-v2/services" + at, `{"name": "new", "properties": ` + patch + `}`},
		{"PUT", "providers/run-v2/services/new" + at, whole},
		{"PUT", webPath + at, whole},
		{"PATCH", webPath + at, patch},
		{"PATCH", webPath + at + "&dryRun", patch},
		{"POST", webPath + ":patch" + at, patch},
		{"POST", webPath + ":setIamPolicy" + at, `{"policy": {"bindings": ` + toEveryone + `}}`},
		{"POST", webPath + ":modifyIamPolicy" + at, `{"add": ` + toEveryone + `}`},
		{"PATCH", "providers/run-v1/namespaces.services/web" + at, `{"spec": {"template": {"spec": {"containers": [{"image": "bad"}]}}}}`},
		{"PATCH", "providers/mine/services/web" + at, patch},
		{"PATCH", elsewhere + webPath + "?parent=projects/test-project/locations/us-central1", patch},
		{"POST", elsewhere + "providers/storage-v1/bucketAccessControls?parent=b/test-files", `{"properties": {"entity": "allUsers", "role": "READER"}}`},
	} {
		if reply := w.Call(door[0], door[1], door[2]); reply.Status != 400 || !strings.Contains(string(reply.Body), model.CodePolicyViolation) {
			t.Errorf("%s %s: %d %s", door[0], door[1], reply.Status, reply.Body)
		}
	}
	w.wroteNothing()

	w.OK("PATCH", webPath+at, `{"template": {"containers": [{"image": "good-2"}]}}`)
	w.OK("PUT", elsewhere+webPath+at, whole)
	w.OK("POST", elsewhere+webPath+":modifyIamPolicy"+at, `{"add": `+toEveryone+`}`)
	if warning := w.OK("POST", "providers/pubsub-v1/topics", `{"name": "plain"}`).Header.Get("Warning"); !strings.Contains(warning, "Label it.") {
		t.Errorf("the warning is %q", warning)
	}
}

func TestRulesSeeTheFieldsThatNameAResource(t *testing.T) {
	w := newTeam(t, 0, app.Options{Policy: policyFolder(t, `rules:
- {name: prefixed, match: "storage-v1:buckets", require: resource.name.startsWith("acme-"), message: Use the prefix.}
- {name: lasting, match: "pubsub-v1:projects.topics", require: '!resource.?name.orValue("").endsWith("/tmp")', message: Name it.}
- {name: undelegated, match: "dns-v1:resourceRecordSets", require: 'resource.?type.orValue("") != "NS"', message: Do not delegate.}
`)})
	w.deploy(zone, `- {name: acme-files, type: storage.v1.bucket}`)
	w.deploy(zone, `- {name: acme-files, type: storage.v1.bucket, properties: {labels: {a: b}}}`)
	w.OK("PUT", "providers/storage-v1/buckets/acme-files", `{"properties": {}}`)
	w.Sandbox.ResetCalls()

	w.breaks("prefixed", w.Apply("other", declaring(`- {name: files, type: storage.v1.bucket}`)))
	w.breaks("lasting", w.Apply("other", declaring(`- {name: tmp, type: pubsub.v1.topic, properties: {topic: tmp}}`)))
	w.breaks("undelegated", w.Apply("other", declaring(`- {name: r, type: "gcp-types/dns-v1:resourceRecordSets", `+
		`properties: {managedZone: z, name: a.example.com., type: NS, ttl: 5, rrdatas: [ns.example.net.]}}`)))
	w.Call("PUT", "providers/pubsub-v1/topics/tmp", `{"properties": {}}`).Want(400, "Name it.")
	w.wroteNothing()
}

func TestRulesJudgeEachRecordOfAList(t *testing.T) {
	w := newTeam(t, 0, app.Options{Policy: policyFolder(t, `rules:
- {name: brief, match: "dns-v1:resourceRecordSets", require: resource.ttl <= 60, message: Lower the ttl.}
- {name: mail, match: "dns-v1:resourceRecordSets", require: 'action != "DELETE" || resource.type != "MX"', message: Keep the mail.}
`)})
	list := func(records ...string) string {
		return `- {name: r, type: "gcp-types/dns-v1:resourceRecordSets", ` +
			`properties: {managedZone: $(ref.z.name), name: a.example.com., records: [` + strings.Join(records, ",") + `]}}`
	}
	const (
		mail = `{type: MX, ttl: 5, rrdatas: [10 mail.example.net.]}`
		text = `{type: TXT, ttl: 5, rrdatas: [a]}`
		slow = `{type: TXT, ttl: 600, rrdatas: [a]}`
	)
	w.breaks("brief", w.Apply("shop", declaring(zone, list(mail, slow))))
	w.wroteNothing()
	w.deploy(zone, list(mail, text))

	refused := w.Apply("shop", declaring(zone, list(mail, slow)))
	w.breaks("brief", refused)
	if !strings.Contains(refused.Errors.Error(), "a.example.com./TXT") {
		t.Errorf("the record is not named: %v", refused.Errors)
	}
	w.breaks("mail", w.Apply("shop", declaring(zone, list(text))))
	w.breaks("mail", w.Apply("shop", declaring(zone)))
	w.wroteNothing()
	w.deploy(zone, list(mail))
}

func TestAMistakeInARuleStopsTheStart(t *testing.T) {
	folder := policyFolder(t, strings.Replace(rules, "template.containers", "template.contaners", 1))
	_, err := app.Open(t.Context(), app.Options{Sandbox: gatewaytest.NewSandbox(t, sandbox.Options{}), UniformOnly: true, Policy: folder})
	if err == nil || !strings.Contains(err.Error(), "rules.yaml:6") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkPlanWithRules plans 100 new stacks. All the rules apply and pass: 40 to each service, and 10 to each grant.
func BenchmarkPlanWithRules(b *testing.B) {
	var stacks []string
	for i := range 100 {
		stacks = append(stacks, fmt.Sprintf(`- {name: account-%[1]d, type: "gcp-types/iam-v1:projects.serviceAccounts", properties: {accountId: account-%[1]d}}`, i),
			strings.Replace(publicService(fmt.Sprint("service-", i), "good"), "template: {", fmt.Sprintf(`template: {serviceAccount: "$(ref.account-%d.email)", `, i), 1))
	}
	var fifty strings.Builder
	fifty.WriteString("rules:\n")
	for i := range 10 {
		for j, require := range []string{
			`resource.template.containers.all(c, !c.image.startsWith("registry-%d/"))`,
			`resource.template.?scaling.?maxInstanceCount.orValue(1) <= 1%d`,
			`!name.matches("/locations/region-%d/")`,
			`!has(resource.labels) || !("label-%d" in resource.labels)`,
		} {
			fmt.Fprintf(&fifty, "- {name: rule-%d-%d, match: 'run-v2:projects.locations.services', require: '%s', message: Mend it.}\n", i, j, fmt.Sprintf(require, i))
		}
		fmt.Fprintf(&fifty, "- {name: grant-%[1]d, match: grant, require: 'grant.role != \"roles/role%[1]d\"', message: Mend it.}\n", i)
	}
	for _, c := range [][2]string{{"none", ""}, {"fifty", policyFolder(b, fifty.String())}} {
		b.Run(c[0], func(b *testing.B) {
			g := gatewaytest.Start(b, gatewaytest.Options{App: app.Options{Policy: c[1]}})
			for b.Loop() {
				g.Sandbox.ResetCalls()
				if body := g.OK("POST", "deployments/shop:plan", declaring(stacks...)).Body; strings.Contains(string(body), "refusal") {
					b.Fatalf("%s", body)
				}
			}
		})
	}
}
