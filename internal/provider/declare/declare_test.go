package declare_test

import (
	"fmt"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
)

func TestSensitivePaths(t *testing.T) {
	const secrets = `{collection: "*.secrets|*.versions", sensitive: []}, {collection: "*.secrets|*.versions", sensitive: [payload.data]}`
	for _, row := range []struct{ provider, collection, overrides, want string }{
		{"secretmanager-v1", "secretmanager.projects.secrets.addVersion", secrets, "[payload.data]"},
		{"secretmanager-v1", "secretmanager.projects.secrets.versions.access", secrets, "[payload.data]"},
		{"container-v1", "clusters", `{collection: "*", sensitive: []}, {collection: "*", sensitive: [masterAuth.*]}`, "[masterAuth[*] cluster.masterAuth[*]]"},
		{"pubsub-v1", "topics", `{collection: "*", sensitive: []}`, "[]"},
	} {
		if got := fmt.Sprint(providertest.WithFile(t, row.provider, row.collection, row.overrides).Properties().Sensitive()); got != row.want {
			t.Errorf("%s: %s; want %s", row.collection, got, row.want)
		}
	}
}
