package sandbox_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

type exchange struct {
	method, url, request string
	status               int
	response             any
}

func readRecording(t *testing.T, path string) (exchanges []exchange) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	statusLine := regexp.MustCompile(`(?m)^(\d{3}) .*$`)
	for part := range strings.SplitSeq(fillPlaceholders(filepath.Base(path), string(data)), "\n---\n") {
		at := statusLine.FindStringSubmatchIndex(part)
		if at == nil {
			continue
		}
		var e exchange
		head, request, _ := strings.Cut(strings.TrimSpace(part[:at[0]]), "\n\n")
		_, response, _ := strings.Cut(part[at[0]:], "\n\n")
		e.method, e.url, e.request = strings.Fields(head)[0], strings.Fields(head)[1], request
		e.status, _ = strconv.Atoi(part[at[2]:at[3]])
		_ = json.Unmarshal([]byte(response), &e.response) // some bodies were scrubbed to plain text
		exchanges = append(exchanges, e)
	}
	return exchanges
}

// fillPlaceholders puts back what the recordings' scrubbing took out.
func fillPlaceholders(file, text string) string {
	job, network := "test-u1", "default"
	if file == "run-v2-job.log" {
		job = "runjob-u1"
	}
	if file == "compute-network.log" {
		network = "net"
	}
	text = strings.NewReplacer("${projectId}", "demo", "${projectNumber}", sandbox.ProjectNumber("demo"), "${uniqueId}", "u1",
		"${jobID}", job, "${networkID}", network, "${tagValueID}Name", "namespacedName", "${tagValueID}?alt=json&name", "namespaced?name",
		"${datasetID}", "bigquerydatasetsampleu1").Replace(text)
	return regexp.MustCompile(`\$\{(\w+)\}`).ReplaceAllStringFunc(text, func(name string) string { return strings.ToLower(name[2:len(name)-1]) + "x" })
}

// shape lists the paths in a JSON value with the type of each.
func shape(v any, path string, paths map[string]string) map[string]string {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			shape(value, path+"."+key, paths)
		}
	case []any:
		for _, item := range v {
			shape(item, path+"[]", paths)
		}
	case string:
		paths[path] = "string"
	case float64:
		paths[path] = "number"
	case bool:
		paths[path] = "boolean"
	}
	return paths
}

// replay sends recorded requests in order, with the names and versions that the sandbox gave out.
type replay struct {
	cloud
	names map[string]string // recorded, and the sandbox's
	last  map[string]reply  // by URL
}

func (r *replay) respell(text string) string {
	for recorded, ours := range r.names {
		text = strings.ReplaceAll(text, recorded, ours)
	}
	return text
}

func (r *replay) send(e exchange) reply {
	url, body := r.respell(e.url), r.respell(e.request)
	resource := regexp.MustCompile(`(\?|/set|:[gs]etIamPolicy).*`).ReplaceAllString(url, "")
	version := regexp.MustCompile(`"(etag|labelFingerprint|settingsVersion)": "[^"]*"`)
	body = version.ReplaceAllStringFunc(body, func(field string) string {
		name := strings.Split(field, `"`)[1]
		return `"` + name + `": "` + r.last[resource].at(strings.Replace(name, "settingsV", "settings settingsV", 1)) + `"`
	})
	got := r.cloud.send(e.method, url, body)
	if got.at("etag") != "" || got.at("labelFingerprint") != "" {
		r.last[resource] = got
	}
	recorded := reply{body: e.response}
	for _, field := range []string{"name", "response name"} {
		theirs, ours := recorded.at(field), got.at(field)
		numbered := strings.HasPrefix(theirs, "tagKeys/") || strings.HasPrefix(theirs, "tagValues/")
		if ours != "" && (numbered || e.method != "GET" && strings.Contains(theirs, "operation")) {
			if strings.Contains(theirs, "operation") {
				theirs, ours = path.Base(theirs), path.Base(ours)
			}
			r.names[theirs] = ours
		}
	}
	return got
}

// departure is where the sandbox does not follow a recording.
type departure struct {
	// skip lists exchanges that show eventual consistency, or whose scrubbed name stands for a second resource.
	skip []int
	// omitted matches the fields that the sandbox does not make up.
	omitted string
}

// Most of these describe the public image that the recorded disk was made from.
const computeOmissions = `architecture|archiveSize|CpuPlatforms|guestOs|license|rawDisk|rollout|public-image|storageLocations|sourceImageId|` +
	`Confidential|shielded|Pz[is]|resourceStatus|last\w+Timestamp|^\.(description|endTime|labelFingerprint|locked|multiWriter|subnetwork|users)`

func departures() map[string]departure {
	return map[string]departure{
		"bigquery-dataset.log":              {[]int{12, 13, 14, 15, 16, 17}, `LogicalBytes|^\.partitionDefinition|^\.schema`},
		"cloudscheduler-job.log":            {nil, `^\.scheduleTime`},
		"compute-firewall.log":              {nil, `^\.(enableLogging|subnetworks)`},
		"compute-instance.log":              {[]int{6, 7, 8, 13, 15, 24, 25, 26, 61, 62, 63, 69, 70, 71}, computeOmissions},
		"compute-network.log":               {nil, `^\.internalIpv6Range`},
		"iam-project-policy-conditions.log": {[]int{0}, `.`}, // its answers came from a mock
		"iam-serviceaccount.log":            {[]int{3, 5}, ""},
		"pubsub-topic-subscription.log":     {[]int{11}, ""},
		"run-v1-job.log":                    {nil, `conditions\[\]\.(message|reason|severity)`},
		"run-v1-service-list.log":           {nil, `client-name|template\.metadata\.name`},
		"sql-instance.log":                  {nil, `gemini|[vV]ersion(s|Upgrade)|maintenanceVersion|Pzi|serverCaCert|backupTier|LogStorageState|replicationLag|Architecture`},
		"tagbinding-location.log":           {nil, `lockedTime|satisfiesPZI`},
	}
}

// TestRecordedRequestsGetAnswersOfTheRecordedShape checks each answer's status, and that it has every
// recorded field with the recorded type.
func TestRecordedRequestsGetAnswersOfTheRecordedShape(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "recordings"), "*.log"))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			r := &replay{newCloud(t, sandbox.Options{}), map[string]string{}, map[string]reply{}}
			r.ok("POST", strings.Replace(runV1, "demo", "cloud-custodian", 1)+"/services", knative("", ""))
			lacking, known := map[string]bool{}, departures()[filepath.Base(file)]
			omitted := regexp.MustCompile(cmp.Or(known.omitted, "^$"))
			for i, e := range readRecording(t, file) {
				if slices.Contains(known.skip, i) {
					continue
				}
				got := r.send(e)
				if got.status != e.status {
					t.Errorf("%d %s: got %d %.300s, recorded %d", i, got.call, got.status, got.text, e.status)
					continue
				}
				ours := shape(got.body, "", map[string]string{})
				for path, kind := range shape(e.response, "", map[string]string{}) {
					if ours[path] != kind && !omitted.MatchString(path) {
						lacking[path] = true
					}
				}
			}
			if len(lacking) > 0 {
				t.Errorf("answers lack %v", slices.Sorted(maps.Keys(lacking)))
			}
		})
	}
}
