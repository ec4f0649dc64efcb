package container

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
)

func TestClusterUpdatesLandInAFieldOfTheirType(t *testing.T) {
	doc, err := discovery.Embedded("container", "v1")
	if err != nil {
		t.Fatal(err)
	}
	for name, path := range clusterUpdateTargets() {
		sent, stored := doc.Schema("ClusterUpdate").Child(name), doc.Schema("Cluster")
		for key := range strings.SplitSeq(path, ".") {
			stored = stored.Child(key)
		}
		if stored.Type() == "boolean" && sent.Has("enabled") {
			continue
		}
		if sent == nil || sent.Type() != stored.Type() || !strings.HasSuffix(sent.SchemaName(), stored.SchemaName()) {
			t.Errorf("%s (%s) does not fit %s (%s)", name, sent.SchemaName(), path, stored.SchemaName())
		}
	}
}
