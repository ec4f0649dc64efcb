package recording_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/e2e/recording"
)

const (
	secrets = "secretmanager.googleapis.com/v1/projects/example-project/secrets"
	log     = "POST https://" + secrets + `?secret_id=key

{"labels": {"team": "a"}, "ttl": ""}

200 OK

{"labels": {"team": "a"}}
---
GET https://` + secrets + `/key

200 OK

{"labels": {"team": "a"}}
---
PATCH https://` + secrets + `/key?updateMask=labels

{"labels": {"team": "b"}}

200 OK

{"labels": {"team": "b"}}
---
GET https://` + secrets + `/key

200 OK

{"labels": {"team": "b"}}
`
	create = "POST /" + secrets + `?secretId=key {"labels":{"team":"a"}}`
	update = "PATCH /" + secrets + `/key?updateMask=labels {"labels":{"team":"b"}}`
)

// A replay is worth only as much as what it refuses.
func TestUpstreamTellsCallsThatDiffer(t *testing.T) {
	for name, c := range map[string]struct{ old, changed, want string }{
		"as recorded":     {},
		"another host":    {"secretmanager.", "us-east1-secretmanager.", "the recorded call is"},
		"another id":      {"secretId=key", "secretId=other", "the parameter secretId"},
		"another body":    {`"a"`, `"c"`, "labels.team"},
		"another path":    {"/key?", "/other?", "the recorded call is"},
		"no mask":         {"?updateMask=labels", "", "the mask"},
		"another mask":    {"Mask=labels", "Mask=labels,ttl", "the mask"},
		"a change lost":   {`"b"`, `"a"`, "made the changes"},
		"a value made up": {`"b"}`, `"b"},"ttl":"1s"`, "ttl"},
	} {
		upstream := recording.Lives(recording.Parse(log))[0].Upstream(false)
		for _, call := range []string{create, update} {
			parts := strings.Fields(strings.Replace(call, c.old, c.changed, 1))
			upstream.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])))
		}
		if err := upstream.Verdict(); (err != nil) != (c.want != "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the verdict is %v, want %q", name, err, c.want)
		}
	}
}
