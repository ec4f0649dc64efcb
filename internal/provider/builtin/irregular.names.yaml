# Deployment Manager's type names that its rule (API.VERSION.singular) does not explain.
deploymentmanager.v2beta.typeProvider: gcp-types/deploymentmanager-v2beta:typeProviders
deploymentmanager.local.typeProvider: gcp-types/deploymentmanager-v2beta:typeProviders
deploymentmanager.v2.virtual.enableService: gcp-types/serviceusage-v1:virtual.enableService
gcp-types/servicemanagement-v1:servicemanagement.services.enable: gcp-types/serviceusage-v1:virtual.enableService
deploymentmanager.v2.virtual.projectBillingInfo: gcp-types/cloudbilling-v1:virtual.projectBillingInfo
compute.beta.xpnHost: gcp-types/compute-beta:virtual.xpnHost
compute.beta.xpnResource: gcp-types/compute-beta:virtual.xpnResource
container.v1.cluster: gcp-types/container-v1:projects.zones.clusters
container.v1.nodePool: gcp-types/container-v1:projects.zones.clusters.nodePools
