package provider

import (
	"strings"
	"testing"
)

func TestMisplacedFieldsAreToldWhereTheyBelong(t *testing.T) {
	c := newCatalog(t, "")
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
		problems := resolve(t, c, row.typ).Checker().Misplaced(yaml(t, row.properties))
		switch {
		case row.path == "" && problems == nil:
		case len(problems) != 1 || problems[0].Path != row.path || !strings.Contains(problems[0].Message, "belongs at "+row.place):
			t.Errorf("%s %s: %v", row.typ, row.properties, problems)
		}
	}
}
