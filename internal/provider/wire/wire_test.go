package wire_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestANameStaysOneSegmentOfItsOwnHost(t *testing.T) {
	objects := []address.Part{{Kind: "b", ID: "bucket"}}
	for _, row := range []struct {
		typ  string
		id   address.Identity
		want string
	}{
		{"run-v1:services", address.Identity{Project: "p", Location: "US-east1", ID: "web"},
			"https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/p/services/web"},
		{"storage-v1:objects", address.Identity{Parts: objects, ID: "a/b c:d?"}, "https://storage.googleapis.com/storage/v1/b/bucket/o/a%2Fb%20c%3Ad%3F"},
		{"pubsub-v1:topics", address.Identity{Project: "example.com:p", ID: "t"}, "https://pubsub.googleapis.com/v1/projects/example.com:p/topics/t"},
		{"pubsub-v1:topics", address.Identity{Project: "p", ID: "t:publish"}, `may not hold ":"`},
		{"pubsub-v1:topics", address.Identity{Project: "p"}, "needs a name"},
		{"run-v1:services", address.Identity{Project: "p", Location: "us_east1", ID: "web"}, "is not a region or zone"},
	} {
		request, err := providertest.Builtin(t, "gcp-types/"+row.typ).Requests().Get(t.Context(), address.Subject{Identity: row.id})
		if !strings.HasPrefix(row.want, "https://") {
			testenv.WantError(t, err, row.want)
		} else if err != nil {
			t.Error(err)
		} else if request.URL != row.want {
			t.Errorf("got %s\nwant %s", request.URL, row.want)
		}
	}
}

func TestARequestIDLastsForOneCall(t *testing.T) {
	opts := wire.WriteOptions{RequestID: "0b6c1c0e-6f0e-4a53-9d4c-1f4c6c1f0001"}
	if next, again := opts.Next(), opts.Next(); next == opts || next != again {
		t.Errorf("the following call has %v, and %v when it is sent again", next, again)
	}
	s := address.Subject{Identity: address.Identity{Project: "p", Location: "z", ID: "a"}}
	request, err := providertest.Builtin(t, "compute.v1.disk").Requests().Delete(t.Context(), s, "", opts)
	if err != nil {
		t.Fatal(err)
	}
	renewed := request.Renewed()
	if !strings.HasSuffix(request.URL, "?requestId="+opts.RequestID) || renewed.URL == request.URL || !strings.Contains(renewed.URL, "?requestId=") {
		t.Errorf("%s is renewed as %s", request.URL, renewed.URL)
	}
}

func TestAPolicyIsSentAgainOnlyUnderAnEtag(t *testing.T) {
	requests := providertest.Builtin(t, "gcp-types/pubsub-v1:topics").Requests()
	s := address.Subject{Identity: address.Identity{Project: "p", ID: "t"}}
	for policy, want := range map[string]bool{`{etag: BwY=}`: true, `{}`: false} {
		if request, err := requests.SetPolicy(t.Context(), s, providertest.YAML(t, policy)); err != nil || request.Repeatable != want {
			t.Errorf("%s: %+v, %v", policy, request, err)
		}
	}
}
