package config

import (
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// listedDependencies has the names under the node's own dependsOn. Its other dependencies are there because a
// dependsOn names, or stands on, a template instance.
func (n *Node) listedDependencies() map[string]bool {
	listed := map[string]bool{}
	value.Each(n.Metadata["dependsOn"], func(leaf any) {
		if name, ok := document.ScalarText(leaf); ok {
			listed[name] = true
		}
	})
	return listed
}

// yieldToResources drops the dependencies of instances where they would make a cycle. Deployment Manager ignored
// them, so a config that works there may have them against the direction of its references.
func (l *linker) yieldToResources(needed parallel.Graph) {
	for _, vertex := range l.Graph.Untangle(needed) {
		n := l.Nodes[vertex]
		n.warnAt(document.Path{}, "it does not wait for all that the dependsOn of or on a template instance asks, since some of that waits for it")
	}
}
