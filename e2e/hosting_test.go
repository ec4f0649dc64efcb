package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template/load"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const (
	hostingSecrets = "secretmanager.googleapis.com/v1/projects/my-host-project/secrets"
	hostedDeployer = "gateway-deployer@my-project.iam.gserviceaccount.com"
)

func hostingYAML(t *testing.T, name string) (content map[string]any) {
	t.Helper()
	mustSucceed(t, document.Unmarshal(name, []byte(checkoutFile(t, name)), &content))
	return content
}

// hostingValues returns the values at a field path, as text.
func hostingValues(t *testing.T, value any, path string) (texts []string) {
	t.Helper()
	parsed, err := document.ParsePath(path)
	mustSucceed(t, err)
	for _, found := range parsed.Lookup(value) {
		texts = append(texts, fmt.Sprint(found))
	}
	return texts
}

// hostingEnvironment returns a container's variables, each of those from a secret with the value given.
func hostingEnvironment(t *testing.T, service any, list, secret string) map[string]string {
	t.Helper()
	variables := map[string]string{"K_SERVICE": "gateway"}
	for i, name := range hostingValues(t, service, list+"[*].name") {
		variables[name] = append(hostingValues(t, service, fmt.Sprintf("%s[%d].value", list, i)), secret)[0]
	}
	return variables
}

// serveWith starts the gateway as a container would: by variables alone.
func (c *remoteCloud) serveWith(t *testing.T, variables map[string]string) *gatewayProcess {
	t.Helper()
	cmd := exec.Command(gatewaytest.Binary(t), "serve")
	cmd.Env = append(c.environment(), "GATEWAY_LISTEN=127.0.0.1:0")
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return startGatewayProcess(t, cmd)
}

func TestHostingTemplateBootstrapsTheGateway(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	cloud, state := startRemoteCloud(t, sandbox.Options{}), filepath.Join(t.TempDir(), "bootstrap.db")
	callDirectly(t, cloud.Sandbox, http.MethodPost, hostingSecrets+"?secretId=gateway-database-password", `{"replication": {"automatic": {}}}`)
	callDirectly(t, cloud.Sandbox, http.MethodPost, hostingSecrets+"/gateway-database-password:addVersion",
		`{"payload": {"data": "`+base64.StdEncoding.EncodeToString([]byte(password))+`"}}`)

	// The last two are the way back from a lost state.
	var seen []byte
	lost := " --state " + state + ".new"
	for _, command := range []string{"apply --yes", "plan --exit-code", "apply --yes --create-policy=ACQUIRE" + lost, "plan --exit-code" + lost} {
		cmd := exec.Command(gatewaytest.Binary(t), strings.Fields(command+" deploy/config.yaml -d gateway --project my-host-project")...)
		cmd.Dir = testenv.Root(t)
		cmd.Env = append(cloud.signedIn(t), "GATEWAY_STATE="+state, "PATH="+os.Getenv("PATH"), "GATEWAY_PYTHON="+os.Getenv("GATEWAY_PYTHON"))
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("gateway %s: %v\n%s", command, err, output)
		}
		seen = append(seen, output...)
	}
	stored, err := os.ReadFile(state)
	mustSucceed(t, err)
	if !strings.Contains(string(stored), "gateway-database-password/versions/1") || strings.Contains(string(seen)+string(stored), password) {
		t.Error("the state should name the password's version, and neither it nor the output hold the password")
	}
	for _, call := range cloud.Calls() {
		if strings.HasSuffix(call.MethodID, "users.insert") && !strings.Contains(string(call.Body), password) {
			t.Errorf("the database's user is made without the password: %s", call.Body)
		}
	}

	instance := callDirectly(t, cloud.Sandbox, http.MethodGet, "sqladmin.googleapis.com/v1/projects/my-host-project/instances/gateway", "")
	service := callDirectly(t, cloud.Sandbox, http.MethodGet, "run.googleapis.com/v2/projects/my-host-project/locations/us-central1/services/gateway", "")
	for path, want := range map[string]string{
		"instance.settings.backupConfiguration.pointInTimeRecoveryEnabled": "true",
		"service.template.serviceAccount":                                  "gateway@my-host-project.iam.gserviceaccount.com",
		"service.template.scaling.minInstanceCount":                        "1",
		"service.template.containers[0].resources.limits.cpu":              "1",
		"service.template.containers[0].resources.cpuIdle":                 "", // false, once resources are set
	} {
		got := strings.Join(hostingValues(t, map[string]any{"instance": instance, "service": service}, path), ",")
		if strings.TrimSuffix(got, "false") != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	policy := callDirectly(t, cloud.Sandbox, http.MethodPost, "iam.googleapis.com/v1/projects/my-project/serviceAccounts/"+hostedDeployer+":getIamPolicy", "")
	if got := hostingValues(t, policy, "bindings[0].members[*]"); fmt.Sprint(got) != "[serviceAccount:gateway@my-host-project.iam.gserviceaccount.com]" {
		t.Errorf("the project's account can be impersonated by %v", got)
	}
	policy = callDirectly(t, cloud.Sandbox, http.MethodPost, "cloudresourcemanager.googleapis.com/v1/projects/my-project:getIamPolicy", "{}")
	if got := fmt.Sprint(hostingValues(t, policy, "bindings[*].members[*]")); !strings.Contains(got, hostedDeployer) || strings.Contains(got, "gateway@") {
		t.Errorf("the managed project's roles are held by %s", got)
	}
	hostedGatewayStarts(t, cloud, hostingEnvironment(t, service, "template.containers[0].env", password))
}

// hostedGatewayStarts runs the service's settings, with a database and a file in the place of its two volumes.
func hostedGatewayStarts(t *testing.T, cloud *remoteCloud, variables map[string]string) {
	database, err := pgconn.ParseConfig(variables["GATEWAY_STATE"])
	mustSucceed(t, err)
	if got := fmt.Sprint(database.User, " ", database.Host, " ", database.Database); got != "gateway /cloudsql/my-host-project:us-central1:gateway gateway" {
		t.Errorf("the state's user, socket and database are %s", got)
	}
	version := callDirectly(t, cloud.Sandbox, http.MethodGet, hostingSecrets+"/gateway-access/versions/latest:access", "")
	access, err := base64.StdEncoding.DecodeString(hostingValues(t, version, "payload.data")[0])
	mustSucceed(t, err)
	if !strings.Contains(string(access), `"my-project": {"actAs": "`+hostedDeployer+`"}`) {
		t.Errorf("the access file does not name the project's account: %s", access)
	}
	variables["GATEWAY_STATE"], variables["GATEWAY_ACCESS"] = testenv.Postgres(t), filepath.Join(t.TempDir(), "access.json")
	mustSucceed(t, os.WriteFile(variables["GATEWAY_ACCESS"], access, 0o600))
	g := cloud.serveWith(t, variables).As(t, "")
	g.OK(http.MethodGet, "/health", nil)
	g.Call(http.MethodGet, "/v1/projects/my-project/deployments", nil).Want(http.StatusUnauthorized)
}

func TestHostingTheUniformAPIAlone(t *testing.T) {
	t.Parallel()
	cloud, service := startRemoteCloud(t, sandbox.Options{}), hostingYAML(t, "deploy/uniform-only.yaml")
	body, err := json.Marshal(service)
	mustSucceed(t, err)
	callDirectly(t, cloud.Sandbox, http.MethodPost, "us-central1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/test-project/services", string(body))

	g := cloud.serveWith(t, hostingEnvironment(t, service, "spec.template.spec.containers[0].env", processToken))
	g.OK(http.MethodGet, "providers/run-v2/services/gateway?location=us-central1", nil).Has("state", "READY")
}

func TestHostingWithCompose(t *testing.T) {
	t.Parallel()
	compose := hostingYAML(t, "deploy/compose.yaml")
	value := func(path string) string { return strings.Join(hostingValues(t, compose, "services."+path), ",") }
	database, err := pgconn.ParseConfig(value("gateway.environment.GATEWAY_STATE"))
	mustSucceed(t, err)
	// The image names its database after the user.
	if user := value(database.Host + ".environment.POSTGRES_USER"); user != database.User || user != database.Database ||
		value(database.Host+".environment.POSTGRES_PASSWORD") != value("gateway.environment.PGPASSWORD") {
		t.Errorf("the gateway does not sign in as the service %q expects", database.Host)
	}
	if secret := value("gateway.secrets[0]"); value("gateway.environment.GOOGLE_APPLICATION_CREDENTIALS") != "/run/secrets/"+secret {
		t.Errorf("the gateway does not read the secret %q", secret)
	}
}

// dockerfileLines returns the arguments of each use of an instruction.
func dockerfileLines(t *testing.T, instruction string) (arguments []string) {
	text := strings.ReplaceAll(checkoutFile(t, "Dockerfile"), "\\\n", "")
	for _, match := range regexp.MustCompile(`(?m)^`+instruction+` (.*)$`).FindAllStringSubmatch(text, -1) {
		arguments = append(arguments, match[1])
	}
	if len(arguments) == 0 {
		t.Fatalf("the Dockerfile has no %s", instruction)
	}
	return arguments
}

// The builder's image downloads no other Go, so it must be the one that go.mod asks for.
func TestHostingImageIsBuiltWithTheModulesGo(t *testing.T) {
	t.Parallel()
	needed := regexp.MustCompile(`(?m)^go (\S+)$`).FindStringSubmatch(checkoutFile(t, "go.mod"))[1]
	if builder := dockerfileLines(t, "FROM")[0]; !strings.HasPrefix(builder, "golang:"+needed+"-") {
		t.Errorf("go.mod needs Go %s, and the Dockerfile builds with %s", needed, builder)
	}
}

// The linker ignores -X for a variable that does not exist, so a rename would silently leave releases without a version.
func TestHostingReleasesSetTheVersion(t *testing.T) {
	t.Parallel()
	stamp := regexp.MustCompile(`-X github.com/dm-gateway/gateway/(\S+)\.(\w+)=\$+VERSION`)
	for _, recipe := range []string{"Makefile", "Dockerfile"} {
		match := stamp.FindStringSubmatch(checkoutFile(t, recipe))
		if match == nil {
			t.Fatalf("the %s sets no version", recipe)
		}
		if !strings.Contains(checkoutFile(t, match[1]+"/version.go"), "\nvar "+match[2]+" string\n") {
			t.Errorf("the %s sets %s.%s, which does not exist", recipe, match[1], match[2])
		}
	}
}

// dockerfileBuild runs the build command on just the files that are copied for it, and returns the program.
// Compiling takes a minute, so without GATEWAY_TEST_IMAGE go only lists its steps, and the tests' own binary stands in.
func dockerfileBuild(t *testing.T) string {
	source, ignored := t.TempDir(), checkoutFile(t, ".dockerignore")
	var built string
	for _, line := range dockerfileLines(t, "COPY") {
		words := strings.Fields(line)
		if words[0] == "--from=build" {
			built = filepath.Join(source, strings.TrimPrefix(words[1], dockerfileLines(t, "WORKDIR")[0]))
			continue
		}
		for _, name := range words[:len(words)-1] {
			if !strings.Contains(ignored, "\n!"+name+"\n") {
				t.Errorf(".dockerignore keeps %s from the builder", name)
			}
			mustSucceed(t, exec.Command("cp", "-R", filepath.Join(testenv.Root(t), name), filepath.Join(source, words[len(words)-1])).Run())
		}
	}
	flags := "-n"
	if os.Getenv("GATEWAY_TEST_IMAGE") != "" {
		flags = ""
	}
	build := exec.Command("sh", "-c", dockerfileLines(t, "RUN")[1])
	build.Dir, build.Env = source, append(os.Environ(), "GOFLAGS="+flags)
	output, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output[max(0, len(output)-2000):])
	}
	if flags == "" {
		return built
	}
	if target := strings.TrimPrefix(built, source+"/"); !strings.Contains(string(output), " "+target+"\n") {
		t.Errorf("the build does not write %s, which the image copies", target)
	}
	return gatewaytest.Binary(t)
}

func TestHostingImageRunsAsItsUser(t *testing.T) {
	t.Parallel()
	if exec.Command("/usr/bin/python3", "-c", "import jinja2, six, yaml").Run() != nil {
		testenv.Missing(t, "Debian's python3 with Jinja2, PyYAML and six")
	}
	var entrypoint, arguments []string
	var user uint32
	mustSucceed(t, json.Unmarshal([]byte(dockerfileLines(t, "ENTRYPOINT")[0]), &entrypoint))
	mustSucceed(t, json.Unmarshal([]byte(dockerfileLines(t, "CMD")[0]), &arguments))
	if mustSucceed(t, json.Unmarshal([]byte(dockerfileLines(t, "USER")[0]), &user)); user == 0 {
		t.Fatal("the image runs as root")
	}
	// Not t.TempDir, whose parent another user cannot enter.
	home, err := os.MkdirTemp("", "gateway-image-")
	mustSucceed(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	program := filepath.Join(home, entrypoint[0])
	mustSucceed(t, exec.Command("cp", dockerfileBuild(t), program).Run())

	cloud, cmd := startRemoteCloud(t, sandbox.Options{}), exec.Command(program, arguments...)
	variables := strings.ReplaceAll(dockerfileLines(t, "ENV")[0], "=/data", "="+home)
	cmd.Dir, cmd.Env = "/", append(cloud.environment(), strings.Fields(variables+" GATEWAY_LISTEN=127.0.0.1:0")...)
	if os.Geteuid() == 0 {
		mustSucceed(t, os.Chown(home, int(user), int(user)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	}
	g := startGatewayProcess(t, cmd)
	token, err := os.ReadFile(filepath.Join(home, "dm-gateway", "token"))
	mustSucceed(t, err)
	for _, example := range []string{"jinja", "python"} {
		found, err := load.Read(filepath.Join(testenv.Root(t), "examples", example, "config.yaml"), "")
		mustSucceed(t, err)
		g.As(t, strings.TrimSpace(string(token))).Deploy(example, found.Source.Config, found.Source.Imports...)
	}
	if g.signal(syscall.SIGTERM); !g.cmd.ProcessState.Success() {
		t.Errorf("on SIGTERM the gateway ended with %s", g.cmd.ProcessState)
	}
}
