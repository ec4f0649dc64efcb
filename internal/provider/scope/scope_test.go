package scope_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/scope"
)

func TestReachIsReadFromTheURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/p/services/a":        "p",
		"https://cloudresourcemanager.googleapis.com/v1/projects/p:setIamPolicy":                         "p",
		"https://cloudresourcemanager.googleapis.com/v1/projects/example.com%3Ap:setIamPolicy":           "example.com:p",
		"https://storage.googleapis.com/storage/v1/b?project=p":                                          "p",
		"https://storage.googleapis.com/storage/v1/b/theirs/o/v1/projects/p?project=p":                   "",
		"https://logging.googleapis.com/v2/folders/1/sinks/projects/p":                                   "",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts/a%40q.iam.gserviceaccount.com/keys":    "q",
		"https://iam.googleapis.com/v1/projects/-/serviceAccounts/p@appspot.gserviceaccount.com:disable": "p",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts/1234/keys":                             "",
		"https://iam.googleapis.com/v1/projects/p/serviceAccounts":                                       "p",
		"https://iam.googleapis.com/v1/projects/-/serviceAccounts/a":                                     "",
	} {
		if got := scope.ReachOf(url).Project; got != want {
			t.Errorf("%s reaches %q; want %q", url, got, want)
		}
	}
}
