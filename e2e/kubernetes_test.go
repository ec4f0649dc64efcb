package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// kubeObject is as much of an object as the server's rules need.
type kubeObject struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   map[string]any `json:"metadata"`
	Spec       map[string]any `json:"spec,omitempty"`
	Data       map[string]any `json:"data,omitempty"`
}

// kubeServer keeps objects by path, under Kubernetes' rules for resource versions and a service's address.
type kubeServer struct {
	t           *testing.T
	description []byte

	mu      sync.Mutex
	objects map[string]*kubeObject
	writes  []string
}

func (s *kubeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if all := fmt.Sprint(r.Header, r.URL); strings.Contains(all, "Bearer") {
		s.t.Errorf("Google's token was sent: %s", all)
	}
	status := func(code int, reason string) {
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"kind":"Status","status":"Failure","reason":%q,"message":%[1]q,"code":%d}`, reason, code)
	}
	path, stored := r.URL.Path, s.objects[r.URL.Path]
	var sent kubeObject
	_ = json.NewDecoder(r.Body).Decode(&sent)
	switch user, password, _ := r.BasicAuth(); {
	case user != "admin" || password != "hunter2" || r.Header.Get("X-Team") != gatewaytest.Project:
		status(http.StatusUnauthorized, "Unauthorized")
	case path == "/openapi":
		_, _ = w.Write(s.description)
	case r.Method != http.MethodPost && stored == nil:
		status(http.StatusNotFound, "NotFound")
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(stored)
	case r.Method == http.MethodDelete:
		delete(s.objects, path)
		s.writes = append(s.writes, "DELETE "+path)
		_, _ = io.WriteString(w, `{"kind":"Status","status":"Success"}`)
	case sent.Kind == "" || sent.Metadata["name"] == nil:
		status(http.StatusBadRequest, "BadRequest")
	case stored != nil && (sent.Metadata["resourceVersion"] != stored.Metadata["resourceVersion"] || sent.Spec["clusterIP"] != stored.Spec["clusterIP"]):
		status(http.StatusUnprocessableEntity, "Invalid")
	default:
		s.writes = append(s.writes, r.Method+" "+path)
		if stored == nil {
			path += fmt.Sprint("/", sent.Metadata["name"])
		}
		if sent.Kind == "Service" {
			sent.Spec["clusterIP"] = "10.0.0.7"
		}
		sent.Metadata["resourceVersion"], s.objects[path] = strconv.Itoa(len(s.writes)), &sent
		_ = json.NewEncoder(w).Encode(sent)
	}
}

func (s *kubeServer) wantWrites(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := s.writes[max(0, len(s.writes)-len(want)):]; !slices.Equal(got, want) {
		s.t.Errorf("the writes end with %q, want %q", s.writes, want)
	}
}

const kubeConfig = `
resources:
- name: cluster
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: %s/openapi
    credential: {basicAuth: {user: admin, password: hunter2}}
    customCertificateAuthorityRoots: [%q]
    options:
      inputMappings:
      - {fieldName: X-Team, location: HEADER, value: $.project}
- name: web
  type: test-project/cluster:/api/v1/namespaces/{namespace}/services/{name}
  properties:
    apiVersion: v1
    kind: Service
    namespace: default
    spec: {ports: [{port: 80, targetPort: %s}]}
- name: settings
  type: test-project/cluster:/api/v1/namespaces/{namespace}/configmaps
  properties:
    apiVersion: v1
    kind: ConfigMap
    metadata: {namespace: default}
    data: {address: $(ref.web.spec.clusterIP)}
`

func TestKubernetesProvider(t *testing.T) {
	for name, description := range testenv.KubernetesDescriptions(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := &kubeServer{t: t, description: description, objects: map[string]*kubeObject{}}
			server := httptest.NewTLSServer(cluster)
			defer server.Close()
			root := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
			g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AllowHosts: []string{server.Listener.Addr().String()}}})
			const namespace = "/api/v1/namespaces/default/"

			untrusting := strings.Replace(fmt.Sprintf(kubeConfig, server.URL, "", "80"), `[""]`, "[]", 1)
			if op := g.Apply("untrusting", model.Request{Source: &template.Source{Config: untrusting}}); !strings.Contains(op.Errors.Error(), "certificate") {
				t.Errorf("with no custom root: %v", op.Errors)
			}
			g.Destroy("untrusting")

			g.Deploy("app", fmt.Sprintf(kubeConfig, server.URL, root, "80"))
			cluster.wantWrites("POST "+namespace+"services", "POST "+namespace+"configmaps")
			g.OK(http.MethodGet, "deployments/app:drift", nil).Has("changes[*].resource", "")
			g.OK(http.MethodGet, "deployments/app/resources", nil).Has("resources[*].finalProperties.data.address", "10.0.0.7")

			for range 2 {
				g.Deploy("app", fmt.Sprintf(kubeConfig, server.URL, root, "http"))
				cluster.wantWrites("POST "+namespace+"configmaps", "PUT "+namespace+"services/web")
			}
			if ports := fmt.Sprint(cluster.objects[namespace+"services/web"].Spec["ports"]); ports != "[map[port:80 targetPort:http]]" {
				t.Errorf("the ports are %s", ports)
			}

			g.Destroy("app")
			cluster.wantWrites("DELETE "+namespace+"configmaps/settings", "DELETE "+namespace+"services/web")
		})
	}
}
