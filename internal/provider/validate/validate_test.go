package validate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func TestValidate(t *testing.T) {
	typ := providertest.Builtin(t, "gcp-types/run-v2:services")
	problems, warnings := typ.Checker().Validate(t.Context(), providertest.YAML(t, `{location: [a], uri: x, ingress: INGRESS_TRAFFIC_AL, validateOnly: true, labels: {a: 1},
		scaling: "`+tree.UnknownText()+`", template: {containers: [{imge: a, ports: [{containerPort: http}]}]}}`))
	want := `location: must be a string, not a list
template.containers[0].imge: unknown field; did you mean "image"?
template.containers[0].ports[0].containerPort: must be a whole number, not this string
validateOnly: unknown field`
	got := strings.Split(problems.Error(), "\n")
	if slices.Sort(got); strings.Join(got, "\n") != want {
		t.Errorf("problems:\n%s\nwant:\n%s", problems, want)
	}
	if len(warnings) != 2 || !strings.HasSuffix(warnings[0].Message, `"INGRESS_TRAFFIC_ALL"?`) || !strings.HasPrefix(warnings[1].String(), "uri: is ignored") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestADurationIsInSeconds(t *testing.T) {
	typ := providertest.Builtin(t, "gcp-types/run-v2:services")
	for timeout, valid := range map[string]bool{"300s": true, "0.5s": true, `"` + tree.UnknownText() + `s"`: true, "300": false, "5m": false, "500ms": false, "30sec": false} {
		problems, _ := typ.Checker().Validate(t.Context(), providertest.YAML(t, `{template: {timeout: `+timeout+`}}`))
		if valid != (problems == nil) || !valid && !strings.HasPrefix(problems.Error(), "template.timeout: must be a number of seconds") {
			t.Errorf("%s: %v", timeout, problems)
		}
	}
}

func TestATemplateNeedNotRepeatTheIdentity(t *testing.T) {
	typ := providertest.Builtin(t, "gcp-types/run-v1:services")
	body := providertest.YAML(t, `{spec: {template: {metadata: {annotations: {a: b}}, spec: {containers: [{}]}}}}`)
	if got, want := fmt.Sprint(typ.Checker().Missing(body)), "[spec.template.spec.containers[0].image]"; got != want {
		t.Errorf("missing %s, want %s", got, want)
	}
}

func TestValidationOptions(t *testing.T) {
	c := providertest.Catalog(t, "")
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

func TestMisplacedFieldsAreToldWhereTheyBelong(t *testing.T) {
	c := providertest.Catalog(t, "")
	for _, row := range []struct{ typ, properties, path, place string }{
		{"compute.v1.instance", `{subnetwork: s}`, "subnetwork", "networkInterfaces[*].subnetwork"},
		{"compute.v1.instance", `{enableSecureBoot: true}`, "enableSecureBoot", "shieldedInstanceConfig.enableSecureBoot"},
		{"compute.v1.instance", `{disks: [{sourceImage: i}]}`, "disks[0].sourceImage", "disks[*].initializeParams.sourceImage"},
		{"compute.v1.disk", `{kmsKeyName: k}`, "kmsKeyName", "diskEncryptionKey.kmsKeyName"},
		{"compute.v1.instanceTemplate", `{machineType: m}`, "machineType", "properties.machineType"},
		{"compute.v1.backendService", `{cdnPolicy: {enableCDN: true}}`, "cdnPolicy.enableCDN", "enableCDN"},
		{"compute.v1.instance", `{costCentre: 12}`, "", ""},
		{"compute.v1.instance", `{networkInterfaces: [{description: outside}]}`, "", ""},
		{"compute.v1.router", `{asn: 64512}`, "", ""},
		{"compute.v1.firewall", `{ports: [22]}`, "", ""}, // Validate refuses every stray of this type
	} {
		problems := providertest.Resolve(t, c, row.typ).Checker().Misplaced(providertest.YAML(t, row.properties))
		switch {
		case row.path == "" && problems == nil:
		case len(problems) != 1 || problems[0].Path != row.path || !strings.Contains(problems[0].Message, "belongs at "+row.place):
			t.Errorf("%s %s: %v", row.typ, row.properties, problems)
		}
	}
}

func TestAHarmlessStrayIsDroppedWithItsPlace(t *testing.T) {
	c := providertest.Catalog(t, "")
	for _, row := range []struct{ typ, properties, place string }{
		{"compute.v1.instance", `{disks: [{boot: true, diskType: stray}]}`, "disks[*].initializeParams.diskType"},
		{"compute.v1.instanceTemplate", `{properties: {disks: [{boot: true, diskType: stray}]}}`, "properties.disks[*].initializeParams.diskType"},
		{"compute.v1.regionHealthCheck", `{httpHealthCheck: {port: 80, timeoutSec: stray}}`, "timeoutSec"},
		{"compute.v1.healthCheck", `{tcpHealthCheck: {port: 80, healthyThreshold: stray}}`, "healthyThreshold"},
	} {
		typ, err := c.Resolve(t.Context(), row.typ)
		if err != nil {
			t.Fatal(err)
		}
		s := address.Subject{Properties: providertest.YAML(t, row.properties)}
		problems, warnings := typ.Checker().ValidateConfig(t.Context(), s.Properties)
		problems = append(problems, typ.Checker().Misplaced(s.Properties)...)
		if problems != nil || len(warnings) != 1 || !strings.HasSuffix(warnings[0].Message, "did you mean "+row.place+"?") {
			t.Errorf("%s: problems %v, warnings %q", row.typ, problems, warnings)
		}
		if body, err := typ.Properties().Desired(t.Context(), s); err != nil || strings.Contains(fmt.Sprint(body), "stray") {
			t.Errorf("%s sends %v (%v)", row.typ, body, err)
		}
	}
}
