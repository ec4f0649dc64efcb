package guard

import (
	"slices"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

func TestMentionsFindEveryWayToNameAProject(t *testing.T) {
	const outside, none = "", "none"
	for body, want := range map[string]string{
		`serviceAccount: runner@Theirs.iam.gserviceaccount.com`:                             "theirs",
		`serviceAccount: "serviceAccount:runner@theirs.iam.gserviceaccount.com"`:            "theirs",
		`serviceAccount: projects/mine/serviceAccounts/a%40theirs.iam.gserviceaccount.com`:  "theirs",
		`serviceAccount: a@theirs.example.com.iam.gserviceaccount.com`:                      "example.com:theirs",
		`serviceAccounts: [{email: theirs@appspot.gserviceaccount.com, role: x}]`:           "theirs",
		`email: 123456789012-compute@developer.gserviceaccount.com`:                         "123456789012",
		`email: service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com`:                 "123456789012",
		`serviceAccount: "104729104729104729104"`:                                           outside,
		`runAs: projects/-/serviceAccounts/104729104729104729104`:                           outside,
		`topic: projects/theirs/topics/t`:                                                   "theirs",
		`env: [{valueSource: {secretKeyRef: {secret: projects/123456789012/secrets/s}}}]`:   "123456789012",
		`annotations: {secrets: "a:projects/mine/secrets/a,b:projects/theirs/secrets/b"}`:   "theirs",
		`annotations: {networks: '[{"network": "projects\/theirs\/global\/networks\/n"}]'}`: "theirs",
		`source: https://www.googleapis.com/compute/v1/projects/theirs/zones/z/disks/d`:     "theirs",
		`secretEnvironmentVariables: [{project_id: theirs, secret: s}]`:                     "theirs",
		`instances: ["mine:us-east1:a,theirs:us-east1:b"]`:                                  "theirs",
		`table: theirs.sales.orders`:                                                        "theirs",
		"query: SELECT * FROM `theirs.sales.orders`":                                        "theirs",
		`image: us-docker.pkg.dev/theirs/images/app:1`:                                      "theirs",
		`shares: {projects/theirs: {}}`:                                                     "theirs",
		`destinationParent: folders/123`:                                                    outside,
		`parent: {type: folder, id: "123"}`:                                                 outside,

		`policy: {bindings: [{members: ["serviceAccount:a@theirs.iam.gserviceaccount.com"]}]}`: none,
		`reader: "serviceAccount:a@theirs.iam.gserviceaccount.com"`:                            none,
		`acl: [{entity: user-a@theirs.iam.gserviceaccount.com}]`:                               none,
		`env: [{name: TOPIC, value: projects/theirs/topics/t}]`:                                none,
		`{description: like projects/theirs, labels: {project: theirs}}`:                       none,
		`{host: theirs.example.com, startTime: "12:30:00", name: theirs}`:                      none,
	} {
		parsed, problems := document.Parse("test", []byte(body))
		if problems != nil {
			t.Fatal(problems)
		}
		var got []string
		for _, m := range mentionsIn(parsed.Value()) {
			got = append(got, m.project)
		}
		if want == none && got != nil || want != none && !slices.Contains(got, want) {
			t.Errorf("%s names %q, want %q", body, got, want)
		}
	}
}
