package e2e

import (
	"regexp"
	"strings"
)

// corpusBlank matches what the configs' authors left for their readers, or their test scripts, to fill in.
var corpusBlank = regexp.MustCompile(`<FIXME:[^>]*>|\$\{[A-Z][A-Z_0-9]*\}|\$\(out\.[^)]*\)|\[MY_PROJECT\]|` +
	`\b(SPECIFY|YOUR)_[A-Z_]+|[A-Z_]*(ZONE|REGION)_TO_R[A-Z]*|\b(UNIQUE_SUFFIX|DEFAULT_NETWORK|REGION|ZONE\d|GROUP_NAME\d)\b`)

// corpusValues gives a blank the value of the first pattern that fits it.
var corpusValues = []struct{ pattern, value string }{
	{`ZONE_TO_RU?$|region`, "us-central1"}, // Templates cut a zone short to get its region.
	{`SECOND_ZONE|ZONE2`, "us-central1-b"},
	{`zone|location`, "us-central1-a"},
	{`project_number|orgid|organization_id|folder_?id`, "123456789012"},
	{`target_project`, "other-project"},
	{`project`, "my-project"},
	{`billing_account`, "012345-6789AB-CDEF01"},
	{`service.account.(email|example)`, "robot@my-project.iam.gserviceaccount.com"},
	{`email|address-example|user_account`, "someone@example.com"},
	{`domain-name`, "example.com"},
	{`\.internalIp`, "10.0.0.2"},
	{`DEFAULT_NETWORK|:network>|out\.my-networks`, "global/networks/default"},
	{`:subnet(work)?>`, "regions/us-central1/subnetworks/default"},
	{`rotation_time`, "2040-01-01T00:00:00Z"},
	{`timeout|duration|period`, "60s"},
	{`threshold|_count\}|port\}`, "80"},
	{`VARIABLE_2_VALUE`, "dGV4dA=="},
	{`dataset`, "some_dataset"},
	{`rand|suffix`, "x1"},
	{`comparison`, "COMPARISON_GT"},
	{`per_series`, "ALIGN_MEAN"},
	{`reducer`, "REDUCE_MEAN"},
	{`sourceArchiveUrl`, "gs://sources/function.zip"},
}

// corpusFill fills in the blanks. One that needs no special form becomes a name made of its own words.
func corpusFill(config string) string {
	return corpusBlank.ReplaceAllStringFunc(config, func(blank string) string {
		for _, v := range corpusValues {
			if regexp.MustCompile("(?i)" + v.pattern).MatchString(blank) {
				return v.value
			}
		}
		words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(strings.TrimPrefix(blank, "<FIXME:")), -1)
		return strings.Join(words, "-")
	})
}

const corpusTasksProvider = `{name: cloudtasks, type: deploymentmanager.v2beta.typeProvider,
  properties: {descriptorUrl: "https://cloudtasks.googleapis.com/$discovery/rest?version=v2beta3"}}`

// corpusGiven lists the resources that a config takes to exist.
var corpusGiven = map[string]string{
	"cft-cloud_tasks-examples-cloud_tasks_queue": corpusTasksProvider,
	"cft-cloud_tasks-examples-cloud_tasks_task": corpusTasksProvider + `, {name: mysupertestqueue,
  type: "gcp-types/cloudtasks-v2beta3:queues", properties: {location: us-east1}}`,
	"cft-dns_records-examples-dns_records": `{name: test-managed-zone, type: dns.v1.managedZone,
  properties: {dnsName: foobar.local., description: given}}`,
}

// corpusFailures gives a part of the error of each config that cannot go through its life cycle.
var corpusFailures = map[string]string{
	// These call the API inside a GKE cluster or a function, and the sandbox runs neither.
	"samples-gke-jinja-cluster":  "a host that the operator allows",
	"samples-gke-python-cluster": "a host that the operator allows",
	"samples-google-resource-snippets-container-v1beta1-gke_provider_cluster":          "a host that the operator allows",
	"samples-google-resource-snippets-functions-backed-type-cloud-sql-type-deployment": "a host that the operator allows",
	"samples-gke-jinja-deployment":     "typeProviders/<cluster-type>' is not found",
	"samples-gke-daemonsets-daemonset": "-extensions' is not found",
	// Cloud DNS takes no zone whose name has underscores, or whose domain lacks the final dot.
	"samples-google-resource-snippets-dns-v1-all_supported_record_types": "entity.managedZone",
	"samples-google-resource-snippets-dns-v1beta2-dns_private":           "entity.managedZone",
	// Key rings and keys are never deleted.
	"samples-cloudkms-python-config": "left behind: //cloudkms",
	"cft-kms-examples-kms":           "left behind: //cloudkms",
}
