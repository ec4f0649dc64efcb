package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

// savedFiles are as Windows editors write them: each has a byte-order mark and CRLF.
func savedFiles() map[string]string {
	files := map[string]string{
		"config.yml": `imports: [{path: service.jinja}, {path: motto.txt}]
resources:
- name: web
  type: service.jinja
  properties: {owner: Zoë, port: 8080}
`,
		"config.json": `{
	"imports": [{"path": "service.jinja"}, {"path": "motto.txt"}],
	"resources": [{"name": "web", "type": "service.jinja", "properties": {"owner": "Zo\u00eb", "port": 8080}}]
}`,
		"service.jinja.schema": "properties:\n  public: {type: boolean, default: Yes}\n",
		"service.jinja": `resources:
- name: {{ env['deployment'] }}
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    invokerIamDisabled: {{ properties['public'] }}
    template:
      containers:
      - image: hello
        env:
        - {name: OWNER, value: {{ properties['owner'] }}}
        - {name: TARGET_PORT, value: {{ properties['port'] }}}
        - {name: MOTTO, value: {{ imports['motto.txt'] | tojson }}}
`,
		"motto.txt": "café\n\tthé\n",
	}
	for name, text := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	return files
}

func TestSavedFilesGiveTheSameService(t *testing.T) {
	s := gcloudStart(t, sandbox.Options{})
	files := savedFiles()
	for name, text := range files {
		s.write(name, text)
	}
	var imports []template.Import
	for _, name := range []string{"service.jinja", "service.jinja.schema", "motto.txt"} {
		imports = append(imports, template.Import{Name: name, Content: files[name]})
	}
	routes := map[string]func(name, config string){
		"gcloud": func(name, config string) {
			// gcloud reads the config too, and refuses JSON that is indented with tabs.
			s.write("spaced-"+config, strings.ReplaceAll(files[config], "\t", "  "))
			s.run("deployments create " + name + " --config spaced-" + config)
		},
		"rest": func(name, config string) { s.Deploy(name, files[config], imports...) },
		"cli": func(name, config string) {
			apply := exec.Command(gatewaytest.Binary(t), "apply", config, "--yes", "--server", s.URL, "--project", s.Project, "--deployment", name)
			apply.Dir, apply.Env = s.dir, append([]string{"GATEWAY_TOKEN=" + s.Token}, s.env...)
			if output, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("apply %s: %v\n%s", config, err, output)
			}
		},
	}
	for route, deploy := range routes {
		for _, extension := range []string{"yml", "json"} {
			name := route + "-" + extension
			deploy(name, "config."+extension)
			s.service("us-central1", name).Want(http.StatusOK).Has("properties.invokerIamDisabled", "true").
				Has("properties.template.containers[0].env[*].value", "Zoë,8080,café\n\tthé\n")
		}
	}
}
