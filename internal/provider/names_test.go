package provider_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestDeploymentManagersNames(t *testing.T) {
	c := providertest.Catalog(t, "")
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
		if got := providertest.Resolve(t, c, name).Kind(); got != kind {
			t.Errorf("%s is a %s; want %s", name, got, kind)
		}
	}
}

func TestUnknownNamesGetTheNearestMatch(t *testing.T) {
	c := providertest.Catalog(t, "")
	for name, want := range map[string]string{
		"gcp-types/run-v2:projects.locations.servces": `"projects.locations.services"`,
		"gcp-types/run-v2:servces":                    `"services"`,
		"gcp-types/rn-v2:services":                    `"run-v2"`,
		"compute.v1.instnce":                          `"compute.v1.instance"`,
		"comptue.v1.instance":                         `"compute.v1.instance"`,
		"run-v2:services":                             `did you mean "gcp-types/run-v2:services"`,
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
	c := providertest.Catalog(f, "")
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
