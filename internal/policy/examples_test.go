package policy_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestExamples(t *testing.T) {
	set := must(policy.Load(t.Context(), filepath.Join(testenv.Root(t), "examples", "policy"), catalog()))
	const (
		jobs, vms, buckets, firewalls = "run-v2:projects.locations.jobs", "compute-v1:instances", "storage-v1:buckets", "compute-v1:firewalls"

		account    = `serviceAccount: web@shop-prod.iam.gserviceaccount.com`
		containers = `containers: [{image: us-docker.pkg.dev/shop-prod/images/web}]`
		uniform    = `iamConfiguration: {uniformBucketLevelAccess: {enabled: true}}`
		ssh        = `allowed: [{IPProtocol: tcp, ports: ["22"]}]`
	)
	for _, c := range [][3]string{
		{services, `template: {` + account + `, ` + containers + `}`, ""},
		{services, `invokerIamDisabled: true, template: {` + account + `, ` + containers + `}`, "no-public-access"},
		{services, `template: {` + containers + `}`, "no-default-service-account"},
		{services, `template: {serviceAccount: 123-compute@developer.gserviceaccount.com, ` + containers + `}`, "no-default-service-account"},
		{services, `template: {serviceAccount: $(ref.account.email), ` + containers + `}`, "?no-default-service-account"},
		{services, `template: {` + account + `, containers: [{image: nginx}]}`, "allowed-registries"},
		{services, `template: {` + account + `, containers: [{image: us-docker.pkg.dev/theirs/images/web}]}`, "allowed-registries"},
		{jobs, `template: {template: {` + account + `, ` + containers + `}}`, ""},
		{jobs, `template: {template: {containers: [{image: nginx}]}}`, "no-default-service-account allowed-registries"},
		{"run-v2:run.projects.locations.jobs.run", ``, ""},
		{vms, ``, ""},
		{vms, `serviceAccounts: [{email: default}]`, "no-default-service-account"},
		{buckets, `location: US-CENTRAL1, ` + uniform, ""},
		{buckets, ``, "no-public-access allowed-regions"},
		{firewalls, ssh + `, sourceRanges: [10.0.0.0/8]`, ""},
		{firewalls, ssh + `, sourceTags: [bastion]`, ""},
		{firewalls, ssh + `, direction: EGRESS`, ""},
		{firewalls, `denied: [{IPProtocol: all}], sourceRanges: [0.0.0.0/0]`, ""},
		{firewalls, ssh, "no-open-firewall"},
		{firewalls, ssh + `, sourceRanges: [10.0.0.0/8, "::/0"]`, "no-open-firewall"},
		{firewalls, ssh + `, sourceRanges: [0.0.0.0/1, 128.0.0.0/1]`, "no-open-firewall"},
		{"cloudresourcemanager-v1:virtual.projects.iamMemberBinding", `role: roles/run.admin, member: "user:a@example.com"`, ""},
		{"cloudresourcemanager-v1:virtual.projects.iamMemberBinding", `role: roles/editor, member: allUsers`, "no-public-access no-basic-roles"},
	} {
		want(t, set, write(t, c[0], "{"+c[1]+"}"), strings.Fields(c[2])...)
	}
	vm := write(t, vms, `{}`)
	vm.Name = "projects/shop-prod/zones/europe-west1-b/instances/vm"
	want(t, set, vm)
	vm.Name = "projects/shop-prod/zones/europe-west10-b/instances/vm"
	want(t, set, vm, "allowed-regions")
}
