package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func newCatalog(t testing.TB, dir string) *Catalog {
	t.Helper()
	c, err := NewCatalog(Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func resolve(t *testing.T, c *Catalog, name string) *Type {
	t.Helper()
	typ, err := c.Resolve(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func yaml(t *testing.T, text string) (value map[string]any) {
	t.Helper()
	if err := document.Unmarshal("test", []byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// TestBuiltinFilesFitTheirAPIs catches a misspelt collection, field or method, which would do nothing.
func TestBuiltinFilesFitTheirAPIs(t *testing.T) {
	c := newCatalog(t, "")
	files, _ := filepath.Glob("builtin/*.yaml")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		if strings.HasSuffix(name, ".names") {
			continue
		}
		def := builtin.File(name)
		if err := (rules.Layer{Definition: def, Trust: mapping.Operator}).Check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, o := range def.CollectionOverrides {
			types := typesMatching(t, c, name, o)
			for pattern := range strings.SplitSeq(o.Collection, "|") {
				if !slices.ContainsFunc(types, func(typ *Type) bool { return (&definition.Override{Collection: pattern}).Matches(typ.bound.Name) }) {
					t.Errorf("%s: no collection matches %s", name, pattern)
				}
			}
			paths := slices.Concat(o.Immutable, o.OutputOnly, o.InputOnly, o.Unordered, o.Restate, o.Protection, slices.Collect(maps.Keys(o.ListKeys)))
			paths = append(paths, tree.Filter(o.Bookkeeping, func(path string) bool { return !strings.HasPrefix(path, definition.AccessControl) })...)
			paths = append(paths, tree.Filter(slices.Concat(o.Referable, o.Ephemeral, slices.Collect(maps.Keys(o.ServerDefaults))), func(path string) bool {
				return !strings.HasPrefix(path, definition.AccessControl) && !strings.HasPrefix(path, "*")
			})...)
			for _, step := range slices.Concat(o.Updates, o.StepsOfOtherKeys()) {
				fields := tree.Filter(step.Fields, func(field string) bool { return !strings.HasSuffix(field, "*") })
				paths = append(paths, fields...)
				for _, field := range fields {
					if step.Routes() && !slices.ContainsFunc(types, func(typ *Type) bool {
						return slices.ContainsFunc(typ.Routes().All(), func(r *routing.Route) bool {
							return r.Method == step.Method && slices.Equal(r.Field, tree.PathOf(field))
						})
					}) {
						t.Errorf("%s: %s cannot update %s as its step says", name, o.Collection, field)
					}
				}
			}
			for _, path := range paths {
				path = strings.TrimPrefix(path, definition.TakeBack)
				if !slices.ContainsFunc(types, func(typ *Type) bool { return typ.Field().At(tree.PathOf(path)) != nil }) {
					t.Errorf("%s: %s has no field %s", name, o.Collection, path)
				}
			}
		}
	}
}

func typesMatching(t *testing.T, c *Catalog, file string, o definition.Override) (types []*Type) {
	for _, entry := range discovery.List() {
		if name := entry.Name + "-" + entry.Version; name != file && entry.Name != file || strings.HasPrefix(name, "compute-") && name != "compute-v1" {
			continue
		}
		p, err := c.Builtin(t.Context(), entry.Name+"-"+entry.Version)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range tree.Filter(p.collectionNames(p.edition.Load()), o.Matches) {
			typ, err := p.Type(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			types = append(types, typ)
		}
	}
	return types
}

func TestDeploymentManagersNames(t *testing.T) {
	c := newCatalog(t, "")
	for prefix, kinds := range map[string]string{
		"compute.v1": "address addresses autoscaler backendService disk firewall forwardingRule globalAddress globalForwardingRule " +
			"healthCheck httpHealthCheck httpsHealthCheck image instance instanceGroup instanceGroupManager instanceTemplate network " +
			"regionAutoscaler regionBackendService regionInstanceGroupManager route router sslCertificate subnetwork targetHttpProxy " +
			"targetHttpsProxy targetInstance targetPool targetSslProxy targetVpnGateway urlMap vpnTunnel",
		"compute.beta": "backendBucket xpnHost xpnResource", "bigquery.v2": "dataset table", "dns.v1": "managedZone",
		"cloudresourcemanager.v1": "project", "sqladmin.v1beta4": "instance database user", "pubsub.v1": "topic subscription",
		"storage.v1": "bucket object bucketAccessControl objectAccessControl defaultObjectAccessControl",
		"iam.v1":     "serviceAccount serviceAccounts.key", "logging.v2": "metric sink", "spanner.v1": "instance",
		"bigtableadmin.v2": "instance instance.table", "runtimeconfig.v1beta1": "config variable waiter",
		"container.v1": "cluster nodePool", "dataproc.v1": "cluster", "appengine.v1": "version", "cloudfunctions.v1": "function",
		"deploymentmanager.v2.virtual": "enableService",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			typ, err := c.Resolve(t.Context(), prefix+"."+kind)
			if err != nil || !typ.Can(binding.Create) || !typ.Can(binding.Get) || !typ.Can(binding.Delete) {
				t.Errorf("%s.%s lacks create, get or delete: %v", prefix, kind, err)
			}
		}
	}
	for name, kind := range map[string]binding.Kind{
		"deploymentmanager.local.typeProvider": binding.TypeProvider, "gcp-types/deploymentmanager-v2beta:typeProviders": binding.TypeProvider,
		"gcp-types/servicemanagement-v1:servicemanagement.services.enable": binding.Switch, "gcp-types/compute-v1:compute.networks.addPeering": binding.Action,
		"gcp-types/cloudresourcemanager-v1:virtual.organizations.iamMemberBinding": binding.Grant, "deploymentmanager.v2.virtual.projectBillingInfo": binding.Resource,
	} {
		if got := resolve(t, c, name).Kind(); got != kind {
			t.Errorf("%s is a %s; want %s", name, got, kind)
		}
	}
}

func TestUnknownNamesGetTheNearestMatch(t *testing.T) {
	c := newCatalog(t, "")
	for name, want := range map[string]string{
		"gcp-types/run-v2:projects.locations.servces": `"projects.locations.services"`,
		"gcp-types/run-v2:servces":                    `"services"`,
		"gcp-types/rn-v2:services":                    `"run-v2"`,
		"compute.v1.instnce":                          `"compute.v1.instance"`,
		"comptue.v1.instance":                         `"compute.v1.instance"`,
		"gcp-types/compute-v1":                        "is not gcp-types/PROVIDER:COLLECTION",
		"my-project/composite:web":                    "import its template",
	} {
		_, err := c.Resolve(t.Context(), name)
		testenv.WantError(t, err, want)
	}
}

func FuzzParseName(f *testing.F) {
	for _, seed := range []string{
		"compute.v1.instance", "iam.v1.serviceAccounts.key", "gcp-types/run-v2:services", "p/k8s:/api/v1/namespaces/{namespace}/pods",
		"example.com:p/custom:things", "deploymentmanager.local.typeProvider", "gcp-types/:", "a.b.", "run.v2..", "",
	} {
		f.Add(seed)
	}
	c := newCatalog(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		name, err := c.ParseName(text)
		if err != nil {
			_, invalid := errors.AsType[*fault.InputError](err)
			if _, unknown := errors.AsType[*fault.NotFoundError](err); !invalid && !unknown {
				t.Fatalf("%q gave the untyped error %v", text, err)
			}
			return
		}
		if again, err := c.ParseName(name.String()); err != nil || again != name {
			t.Fatalf("%q is %+v, but its text reads as %+v, %v", text, name, again, err)
		}
	})
}

func TestValidate(t *testing.T) {
	typ := resolve(t, newCatalog(t, ""), "gcp-types/run-v2:services")
	problems, warnings := typ.Checker().Validate(t.Context(), yaml(t, `{location: [a], uri: x, ingress: INGRESS_TRAFFIC_AL, validateOnly: true, labels: {a: 1},
		scaling: "`+tree.UnknownText()+`", template: {containers: [{imge: a, ports: [{containerPort: http}]}]}}`))
	want := `location: must be a string, not a list
template.containers[0].imge: unknown field; did you mean "image"?
template.containers[0].ports[0].containerPort: must be a whole number, not this string
validateOnly: unknown field`
	got := strings.Split(problems.Error(), "\n")
	if slices.Sort(got); strings.Join(got, "\n") != want {
		t.Errorf("problems:\n%s\nwant:\n%s", problems, want)
	}
	if len(warnings) != 2 || !strings.HasSuffix(warnings[0], `"INGRESS_TRAFFIC_ALL"?`) || !strings.HasPrefix(warnings[1], "uri: is ignored") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestValidationOptions(t *testing.T) {
	c := newCatalog(t, "")
	for policy, want := range map[string]string{
		"FAIL": "1 0 true", "IGNORE": "0 0 false", "IGNORE_WITH_WARNINGS": "0 1 false", "INCLUDE": "0 0 true", "INCLUDE_WITH_WARNINGS": "0 1 true",
	} {
		p, err := c.Compile(t.Context(), "p", &definition.Definition{
			DescriptorURL: "https://pubsub.googleapis.com/$discovery/rest?version=v1",
			Options:       &definition.Settings{ValidationOptions: definition.ValidationOptions{UndeclaredProperties: policy}},
		})
		if err != nil {
			t.Fatal(err)
		}
		typ, _ := p.Type(t.Context(), "topics")
		s := address.Subject{Properties: map[string]any{"colour": "red"}}
		problems, warnings := typ.Checker().Validate(t.Context(), s.Properties)
		body, _ := typ.Properties().Desired(t.Context(), s)
		if got := fmt.Sprint(len(problems), len(warnings), body["colour"] != nil); got != want {
			t.Errorf("%s: problems, warnings, sent = %s; want %s", policy, got, want)
		}
	}
}

func TestWhatCannotChangeOrGo(t *testing.T) {
	c := newCatalog(t, "")
	for name, fixed := range map[string]map[string]bool{
		"compute.v1.instance":             {"networkInterfaces[0].network": true, "metadata.items[0].value": false},
		"storage.v1.bucket":               {"location": true, "storageClass": false},
		"compute.v1.address":              {"description": true, "labels.a": false},
		"gcp-types/run-v1:domainmappings": {"spec.routeName": true},
		"bigtableadmin.v2.instance":       {"clusters.a.serveNodes": false, "clusters.a.location": true, "displayName": false},
	} {
		for path, want := range fixed {
			if got := len(resolve(t, c, name).Routes().Unchangeable([]document.Path{tree.PathOf(path)})) > 0; got != want {
				t.Errorf("%s %s: unchangeable = %v", name, path, got)
			}
		}
	}
	key := resolve(t, c, "gcp-types/cloudkms-v1:cryptoKeys")
	_, err := key.Requests().Delete(t.Context(), address.Subject{}, "", wire.WriteOptions{})
	if testenv.WantError(t, err, "methodMap.delete"); !key.Traits().HoldsData() {
		t.Error("a key holds no data")
	}
}

func TestRequestsOfIrregularTypes(t *testing.T) {
	c := newCatalog(t, "")
	for _, row := range []struct{ typ, properties, create, delete string }{
		{"compute.beta.xpnHost", `{}`,
			"POST compute/beta/projects/p/enableXpnHost ", "POST compute/beta/projects/p/disableXpnHost "},
		{"compute.beta.xpnResource", `{project: host, xpnResource: {id: guest, type: PROJECT}}`,
			`POST compute/beta/projects/host/enableXpnResource {"xpnResource":{"id":"guest","type":"PROJECT"}}`,
			`POST compute/beta/projects/host/disableXpnResource {"xpnResource":{"id":"guest","type":"PROJECT"}}`},
		{"deploymentmanager.v2.virtual.projectBillingInfo", `{name: projects/other, billingAccountName: billingAccounts/1}`,
			`PUT v1/projects/other/billingInfo {"billingAccountName":"billingAccounts/1"}`, ""},
		{"gcp-types/spanner-v1:databases", `{parent: projects/p/instances/i, databaseId: orders}`,
			"POST v1/projects/p/instances/i/databases {\"createStatement\":\"CREATE DATABASE `orders`\"}", "DELETE v1/projects/p/instances/i/databases/orders "},
		{"bigtableadmin.v2.instance", `{instanceId: i, instance: {displayName: I}, clusters: {c: {serveNodes: 1}}}`,
			`POST v2/projects/p/instances {"clusters":{"c":{"serveNodes":1}},"instance":{"displayName":"I"},"instanceId":"i"}`, "DELETE v2/projects/p/instances/i "},
		{"sqladmin.v1beta4.user", `{instance: db, host: "%", name: ann}`,
			`POST sql/v1beta4/projects/p/instances/db/users {"host":"%","instance":"db","name":"ann","project":"p"}`,
			"DELETE sql/v1beta4/projects/p/instances/db/users?host=%25&name=ann "},
		{"runtimeconfig.v1beta1.variable", `{parent: projects/p/configs/c, variable: a/b, text: x}`,
			`POST v1beta1/projects/p/configs/c/variables {"name":"projects/p/configs/c/variables/a/b","text":"x"}`, "DELETE v1beta1/projects/p/configs/c/variables/a/b "},
		{"compute.v1.address", `{region: "https://www.googleapis.com/compute/v1/projects/p/regions/r1", address: 10.0.0.1}`,
			`POST compute/v1/projects/p/regions/r1/addresses {"address":"10.0.0.1","name":"thing"}`, "DELETE compute/v1/projects/p/regions/r1/addresses/thing "},
		{"bigquery.v2.table", `{datasetId: d, tableReference: {tableId: t}}`,
			`POST bigquery/v2/projects/p/datasets/d/tables {"tableReference":{"datasetId":"d","projectId":"p","tableId":"t"}}`,
			"DELETE bigquery/v2/projects/p/datasets/d/tables/t "},
		{"gcp-types/compute-v1:compute.instanceGroups.addInstances", `{zone: z1, instanceGroup: g, instances: [{instance: a}]}`,
			`POST compute/v1/projects/p/zones/z1/instanceGroups/g/addInstances {"instances":[{"instance":"a"}]}`, ""},
		{"gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.getIamPolicy", `{resource: other}`, `POST v1/projects/other:getIamPolicy {}`, ""},
		{"gcp-types/cloudresourcemanager-v1:cloudresourcemanager.projects.delete", `{}`, "", ""},
		{"gcp-types/compute-v1:compute.subnetworks.getIamPolicy", `{region: r1, resource: s}`, "GET compute/v1/projects/p/regions/r1/subnetworks/s/getIamPolicy ", ""},
		{"gcp-types/pubsub-v1:pubsub.projects.topics.getIamPolicy", `{resource: events}`, "GET v1/projects/p/topics/events:getIamPolicy ", ""},
		{"gcp-types/cloudbuild-v1:cloudbuild.projects.builds.create", `{timeout: 9s}`, `POST v1/projects/p/builds {"timeout":"9s"}`, ""},
		{"gcp-types/runtimeconfig-v1beta1:runtimeconfig.projects.configs.variables.watch", `{name: projects/p/configs/c/variables/a/b}`,
			`POST v1beta1/projects/p/configs/c/variables/a/b:watch {}`, ""},
	} {
		typ, s := resolve(t, c, row.typ), address.Subject{Project: "p", Deployment: "dep", Name: "thing", Properties: yaml(t, row.properties)}
		problems, _ := typ.Checker().Validate(t.Context(), s.Properties)
		identity, err := typ.Locator().Locate(t.Context(), s, address.ForCreate)
		if s.Identity = identity; err != nil || problems != nil {
			t.Errorf("%s: %v %v", row.typ, err, problems)
		}
		check := func(want string) func(*wire.Request, error) {
			return func(request *wire.Request, err error) {
				got := ""
				if err == nil {
					got = request.Method + " " + strings.SplitN(request.URL, "/", 4)[3] + " " + string(request.Body)
				}
				if got != want {
					t.Errorf("%s:\n got %s (%v)\nwant %s", row.typ, got, err, want)
				}
			}
		}
		check(row.create)(typ.Properties().CreateRequest(t.Context(), s, wire.WriteOptions{}))
		if typ.Kind() != binding.Action {
			check(row.delete)(typ.Requests().Delete(t.Context(), s, "", wire.WriteOptions{}))
		}
	}
}

func TestCallersMistakesAreReportedAtOnce(t *testing.T) {
	def, err := definition.Parse(yaml(t, `{descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2",
		options: {inputMappings: [{fieldName: a, location: QUERY, value: "[range(1e9)]"}]},
		collectionOverrides: [{collection: a, methodMap: {crate: x}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	_, err = newCatalog(t, "").Compile(t.Context(), "p", def)
	testenv.WantError(t, err, "options.inputMappings[0]")
	testenv.WantError(t, err, "collectionOverrides[0].methodMap")
	_, err = definition.Parse(yaml(t, `{descriptorURL: x}`))
	testenv.WantError(t, err, `did you mean "descriptorUrl"`)
}

func TestSecretsAreRedacted(t *testing.T) {
	def, _ := definition.Parse(yaml(t, `{descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2",
		credential: {basicAuth: {user: u, password: hunter2}},
		options: {inputMappings: [{fieldName: X-Api-Key, location: HEADER, value: '"hunter2"'}, {fieldName: key, location: QUERY, value: '"hunter2"'}]}}`))
	p, err := newCatalog(t, "").Compile(t.Context(), "p", def)
	if err != nil {
		t.Fatal(err)
	}
	typ, _ := p.Type(t.Context(), "services")
	request, _ := typ.Requests().Get(t.Context(), address.Subject{Identity: address.Identity{Project: "p", Location: "l", ID: "web"}})
	url, headers := request.Redacted()
	if shown, _ := json.Marshal([]any{def.Redacted(), typ.Describe(), url, headers}); strings.Contains(string(shown), "hunter2") {
		t.Error("a secret is shown")
	}
	if request.Header.Get("X-Api-Key") != "hunter2" || def.Credential.BasicAuth.Password != "hunter2" {
		t.Error("redaction changed what is sent")
	}
}

func TestOperatorsFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("run-v1.yaml", "collectionOverrides: [{collection: '*.services', holdsData: true}]")
	write("queues.yaml", "descriptorUrl: https://cloudtasks.googleapis.com/$discovery/rest?version=v2")
	c := newCatalog(t, dir)
	if service := resolve(t, c, "gcp-types/run-v1:services"); !service.Traits().HoldsData() || service.Describe().Host != "{location}-run.googleapis.com" {
		t.Error("a file named after a built-in provider does not add to it")
	}
	if !slices.Contains(c.Names(), "queues") || !resolve(t, c, "gcp-types/queues:queues").Can(binding.IAM) {
		t.Error("the operator's own provider is missing")
	}
	write("broken.yaml", "descriptorUrl: x\noptins: {}")
	_, err := NewCatalog(Options{Dir: dir})
	testenv.WantError(t, err, "broken.yaml:2")
}

func TestReachIsReadFromTheURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/p/services/a":        "p",
		"https://cloudresourcemanager.googleapis.com/v1/projects/p:setIamPolicy":                         "p",
		"https://cloudresourcemanager.googleapis.com/v1/projects/example.com%3Ap:setIamPolicy":           "example.com:p",
		"https://storage.googleapis.com/storage/v1/b?project=p":                                          "p",
		"https://storage.googleapis.com/storage/v1/b/theirs/o/v1/projects/p?project=p":                   "",
		"https://logging.googleapis.com/v2/folders/1/sinks/projects/p":                                   "",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts/a%40q.iam.gserviceaccount.com/keys":    "q",
		"https://iam.googleapis.com/v1/projects/-/serviceAccounts/p@appspot.gserviceaccount.com:disable": "p",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts/1234/keys":                             "",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts":                                       "p",
		"https://iam.googleapis.com/v1/projects/-/serviceAccounts/a":                                     "",
	} {
		if got := scope.ReachOf(url).Project; got != want {
			t.Errorf("%s reaches %q; want %q", url, got, want)
		}
	}
}

func TestASecretInAMappingStaysText(t *testing.T) {
	const secret = `a"b\(1)&c`
	reveal := func(text string, escape func(string) string) string {
		return strings.ReplaceAll(text, "$(secret.key)", escape(secret+"\n"))
	}
	for value, want := range map[string]string{
		`$(secret.key)`:                  secret,
		`Bearer $(secret.key)`:           "Bearer " + secret,
		`"x" + "$(secret.key)"`:          "x" + secret,
		`$.concat("x", "$(secret.key)")`: "x" + secret,
		`$.concat("x", $(secret.key))`:   "",
		`$.concat('$(secret.key)')`:      "",
	} {
		def := &definition.Definition{Options: &definition.Settings{InputMappings: []mapping.Spec{{Location: mapping.Header, FieldName: "X-Team", Value: value}}}}
		revealed, err := def.WithSecrets(reveal)
		if want == "" {
			testenv.WantError(t, err, "double quotes")
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		expression, err := mapping.CompileExpression(revealed.Options.InputMappings[0].Value, mapping.Caller)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := expression.Eval(t.Context(), nil); got != want || revealed.Redacted().Options.InputMappings[0].Value != "(redacted)" {
			t.Errorf("%s gives %q and %v; want %q, and redacted", value, got, err, want)
		}
	}
}
