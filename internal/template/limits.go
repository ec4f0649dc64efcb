package template

import "github.com/dm-gateway/gateway/internal/document"

// Limits on one expansion, beside python.Limits. Deployment Manager allowed 1 MB of source, 1 MB expanded and 10,000 resources.
const (
	MaxSourceSize = 10 << 20 // bytes of config and imports together
	MaxResources  = 50_000   // template instances included

	maxExpandedSize  = document.MaxSize // of all templates' results, and of the manifest, as document.Node.Size counts
	maxDependencies  = 1_000_000        // dependsOn entries, with instances written out
	maxTemplateDepth = 32
	maxOutputChain   = 1000 // outputs that each refer to the next
)
