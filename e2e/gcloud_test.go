package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// gcloudSession is the real gcloud, in a folder of its own, pointed at a gateway of its own.
type gcloudSession struct {
	*gatewaytest.Gateway
	t       *testing.T
	program string
	dir     string
	env     []string
}

func gcloudStart(t *testing.T, box sandbox.Options) *gcloudSession {
	return gcloudStartWith(t, box, app.Options{})
}

func gcloudStartWith(t *testing.T, box sandbox.Options, options app.Options) *gcloudSession {
	t.Parallel()
	program := testenv.Require(t, "gcloud")
	box.RequireToken = true
	g := gatewaytest.Start(t, gatewaytest.Options{Sandbox: box, App: options})
	// Whatever else gcloud might call ends here.
	elsewhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(elsewhere.Close)
	metadata := elsewhere.Listener.Addr().String()
	return &gcloudSession{Gateway: g, t: t, program: program, dir: t.TempDir(), env: []string{
		"PATH=" + os.Getenv("PATH"), "CLOUDSDK_PYTHON=" + os.Getenv("CLOUDSDK_PYTHON"),
		"HOME=" + t.TempDir(), "CLOUDSDK_CONFIG=" + t.TempDir(),
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_DEPLOYMENTMANAGER=" + g.URL + "/",
		"CLOUDSDK_CORE_PROJECT=" + g.Project, "CLOUDSDK_AUTH_ACCESS_TOKEN=" + g.Token,
		"CLOUDSDK_CORE_CHECK_GCE_METADATA=false", "CLOUDSDK_CORE_DISABLE_PROMPTS=1", "CLOUDSDK_SURVEY_DISABLE_PROMPTS=true",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true", "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true",
		"GCE_METADATA_HOST=" + metadata, "GCE_METADATA_ROOT=" + metadata, "GCE_METADATA_IP=" + metadata,
		"HTTPS_PROXY=" + elsewhere.URL, "NO_PROXY=127.0.0.1",
	}}
}

func (s *gcloudSession) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// run runs a command that must succeed and print something that matches each pattern.
func (s *gcloudSession) run(command string, patterns ...string) string {
	s.t.Helper()
	return s.expect(true, command, patterns)
}

func (s *gcloudSession) fail(command string, patterns ...string) {
	s.t.Helper()
	s.expect(false, command, patterns)
}

func (s *gcloudSession) expect(success bool, command string, patterns []string) string {
	s.t.Helper()
	process := exec.CommandContext(s.t.Context(), s.program, strings.Fields("deployment-manager "+command)...)
	process.Dir, process.Env = s.dir, s.env
	output, err := process.CombinedOutput()
	if (err == nil) != success || strings.Contains(string(output), "gcloud crashed") {
		s.t.Fatalf("%s ended with %v:\n%s", command, err, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(output) {
			s.t.Errorf("%s printed nothing like %q:\n%s", command, pattern, output)
		}
	}
	return string(output)
}

func (s *gcloudSession) service(region, name string) gatewaytest.Reply {
	s.t.Helper()
	return s.Call("GET", "providers/run-v2/services/"+name+"?location="+region, nil)
}

func (s *gcloudSession) hasLeft(count int) {
	s.t.Helper()
	if left := s.Sandbox.Resources(); len(left) != count {
		s.t.Errorf("want %d resources in the sandbox, not %v", count, left)
	}
}

const gcloudImage = "properties.template.containers[0].image"

func gcloudConfig(image string, services ...string) string {
	config := "outputs:\n- {name: url, value: $(ref." + services[0] + ".uri)}\nresources:\n"
	for _, name := range services {
		config += fmt.Sprintf(`- name: %s
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: %s}]}}
`, name, image)
	}
	return config
}

func TestGcloudCreatesDescribesAndDeletes(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	s.write("config.yaml", gcloudConfig("nginx", "web"))
	s.run("deployments create shop --config config.yaml --labels team=web,stage=dev --description Shop",
		`completed successfully`, `^web +gcp-types/run-v2:projects.locations.services +COMPLETED +\[\]`, `^url +https://web-`)
	s.run("deployments update shop --update-labels stage=prod --remove-labels team", `metadata completed successfully`)
	if shown := s.run("deployments describe shop", `description: Shop`, `value: prod`, `status: DONE`, `^url +https://`); strings.Contains(shown, "team") {
		t.Errorf("a removed label is still shown:\n%s", shown)
	}
	s.run("deployments list", `^shop +update +DONE +Shop +manifest-\d+ +\[\]`)
	s.run("resources list --deployment shop", `^web .* COMPLETED`)
	s.run("resources describe web --deployment shop", `finalProperties:`, `image: nginx`)
	s.run("manifests list --deployment shop", `^manifest-\d+ +\d+ +20`)
	s.run("manifests describe --deployment shop", `expandedConfig:`, `finalValue: https://`)
	s.run("deployments delete shop -q", `completed successfully`)
	s.hasLeft(0)
	s.fail("deployments describe shop", `code=404`, `The object 'projects/test-project/global/deployments/shop' is not found`)
}

func TestGcloudPreviews(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	s.write("one.yaml", gcloudConfig("nginx", "web", "old"))
	s.write("two.yaml", gcloudConfig("httpd", "web", "api"))
	s.run("deployments create shop --config one.yaml --preview", `^web .* IN_PREVIEW +\[\] +CREATE_OR_ACQUIRE`)
	s.hasLeft(0)
	s.run("deployments update shop", `^web .* COMPLETED`, `^url +https://`)
	s.run("deployments update shop --config two.yaml --preview",
		`^api .* IN_PREVIEW .* CREATE_OR_ACQUIRE`, `^old .* IN_PREVIEW .* DELETE`, `^web .* IN_PREVIEW .* UPDATE`)
	s.run("deployments cancel-preview shop", `completed successfully`, `^name: old`)
	s.service("us-central1", "web").Has(gcloudImage, "nginx")
	s.fail("deployments update shop --config two.yaml --fingerprint c3RhbGU=", `code=412`)
	s.run("deployments update shop --config two.yaml --delete-policy abandon", `^api .* COMPLETED`)
	s.service("us-central1", "web").Has(gcloudImage, "httpd")
	s.hasLeft(3)
}

func TestGcloudTemplatesAndPolicies(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	for _, language := range []string{"jinja/service.jinja", "python/service.py"} {
		for _, file := range []string{language, language + ".schema"} {
			text, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", file))
			if err != nil {
				t.Fatal(err)
			}
			s.write(filepath.Base(file), string(text))
		}
	}
	s.run("deployments create py --template service.py --properties image:nginx,region:europe-west1", `^url +https://py-service-py-`)
	s.run("deployments delete py -q --delete-policy abandon")
	s.hasLeft(2)

	// ACQUIRE takes ownership of what exists, and makes nothing.
	s.Deploy("py", "resources: []")
	s.fail("deployments update py --template service.jinja --properties image:nginx --create-policy acquire", `ACQUIRE`)
	s.run("deployments update py --template service.py --properties image:nginx,region:europe-west1 --create-policy acquire")
	s.run("deployments update py --template service.jinja --properties image:httpd", `^py-service-jinja .* COMPLETED`)
	s.service("us-central1", "py-service-jinja").Has(gcloudImage, "httpd")
	s.hasLeft(2)
}

func TestGcloudFollowsOperations(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	s.write("config.yaml", gcloudConfig("nginx", "web"))
	started := s.run("deployments create shop --config config.yaml --async", `^operation-\S+ +insert +(PENDING|RUNNING) +shop`)
	operation := regexp.MustCompile(`operation-\S+`).FindString(started)
	s.run("operations wait "+operation, `completed successfully`)
	s.run("operations describe "+operation, `status: DONE`, `progress: 100`, `user: token:gateway`)
	s.run("operations list", `^`+operation+` +insert +DONE +shop +\[\]`)
	s.run("types list", `^gcp-types/run-v2:projects.locations.services$`, `^gcp-types/compute-v1:instances$`)
}

func TestGcloudStopsAnOperation(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{Rollout: time.Hour})
	s.write("config.yaml", gcloudConfig("nginx", "web"))
	s.run("deployments create shop --config config.yaml --async")
	s.run("deployments stop shop", `completed successfully`, `ABORTED`)
	s.OK("GET", "deployments/shop", nil).Has("operation.status", "DONE").Want(200, "OPERATION_STOPPED")
}

func TestGcloudReportsFailures(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	s.write("missing.yaml", gcloudConfig("gcr.io/p/missing", "web"))
	s.write("typo.yaml", strings.Replace(gcloudConfig("nginx", "web"), "containers", "contaners", 1))
	s.fail("deployments create typo --config typo.yaml", `CONDITION_NOT_MET`, `config:6`, `did you mean\s+"containers"`)
	s.run("deployments describe typo", `CONDITION_NOT_MET`)
	s.run("deployments create shop --config missing.yaml --automatic-rollback-on-error", `RESOURCE_ERROR`, `/deployments/shop/resources/web`)
	s.hasLeft(0)
}

// The first of these templates could be created in Deployment Manager, and never updated.
func TestGcloudUpdatesTheCloudRunTemplatesThatPeopleWrote(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"cloudrun.jinja", "cloudrun-local.jinja"} {
		t.Run(file, func(t *testing.T) {
			path := testenv.Shared(t, "templates/"+file)
			s := gcloudStart(t, sandbox.Options{EventualConsistency: true})
			const policy = "providers/run-v2/services/demo-service:getIamPolicy?location=us-east1"
			s.run("deployments create demo --template "+path, `^demo-service .* COMPLETED`)
			uid := s.service("us-east1", "demo-service").Has(gcloudImage, "marketplace.gcr.io/google/nginx1").Text("properties.uid")
			s.OK("GET", policy, nil).Has("bindings[*].members[*]", "allUsers")

			// The template has no property for the image, so its users edit the file.
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s.write(file, strings.Replace(string(text), "google/nginx1", "google/nginx2", 1))
			s.run("deployments update demo --template "+file+" --properties invoker:allAuthenticatedUsers", `^demo-service .* COMPLETED`)
			s.service("us-east1", "demo-service").Has(gcloudImage, "marketplace.gcr.io/google/nginx2").Has("properties.uid", uid)
			s.OK("GET", policy, nil).Has("bindings[*].members[*]", "allAuthenticatedUsers")
			if !slices.Contains(s.Writes(), "run.projects.locations.services.replaceService") {
				t.Errorf("the service was not updated in place: %v", s.Writes())
			}

			s.run("deployments delete demo -q")
			lifecycleLeftNothing(t, s.Sandbox)
		})
	}
}

func TestGcloudIsHeldToApprovals(t *testing.T) {
	const author = "the-token-of-the-author"
	accessFile := tempFile(t, "access.yaml", `{tokens: [{name: author, token: `+author+`}], projects: {test-project: {approvals: 1}},
  grants: [{role: editor, projects: [test-project], members: ["token:author"]}]}`)
	s := gcloudStartWith(t, sandbox.Options{}, app.Options{AccessFile: accessFile})
	s.env = append(s.env, "CLOUDSDK_AUTH_ACCESS_TOKEN="+author)
	s.write("config.yaml", `resources: [{name: orders, type: "gcp-types/pubsub-v1:projects.topics"}]`)
	s.fail("deployments create shop --config config.yaml", `APPROVAL_REQUIRED: the change is saved as plan-\w+`)
	s.run("deployments create shop --config config.yaml --preview")
	preview := s.OK("GET", "deployments/shop", nil).Text("preview.plan")
	s.fail("deployments update shop", "APPROVAL_REQUIRED.*"+preview)
	if writes := s.Writes(); len(writes) > 0 {
		t.Fatalf("wrote %v", writes)
	}
	s.OK("POST", "deployments/shop/plans/"+preview+":approve", nil)
	s.run("deployments update shop", "orders .*COMPLETED")
}
