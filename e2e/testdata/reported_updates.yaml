# Edits from public bug reports, for TestReportedUpdates. What each must send follows the report, the API's description
# or what Terraform's provider and gcloud send. None was run against Google.

- report: https://github.com/GoogleCloudPlatform/cloud-foundation-toolkit/issues/448
  edit: a subscription's expiry
  type: pubsub-v1:projects.subscriptions
  beside: &topic [{name: events, type: pubsub.v1.topic, properties: {topic: events}}]
  before: {topic: $(ref.events.name), expirationPolicy: {ttl: 1664000s}}
  change: {expirationPolicy: {ttl: 864000s}}
  sent: .[0].body.updateMask == "expirationPolicy"

- report: https://github.com/googleapis/java-pubsub/issues/222
  edit: a dead letter policy is removed whole
  type: pubsub-v1:projects.subscriptions
  beside: *topic
  before: {topic: $(ref.events.name), deadLetterPolicy: {deadLetterTopic: $(ref.events.name)}}
  filled: {deadLetterPolicy: {maxDeliveryAttempts: 5}}
  change: {deadLetterPolicy: null}
  sent: .[0].body | .updateMask == "deadLetterPolicy" and .subscription.deadLetterPolicy == null

- report: https://github.com/hashicorp/terraform-provider-google/issues/15791
  edit: a cache that follows the origin's headers has no times of its own
  type: compute-v1:backendServices
  before: {enableCDN: true, cdnPolicy: {cacheMode: CACHE_ALL_STATIC}}
  filled: &ttls {cdnPolicy: {clientTtl: 3600, defaultTtl: 3600, maxTtl: 86400}}
  change: {cdnPolicy: {cacheMode: USE_ORIGIN_HEADERS}}
  sent: .[0] | clears("cdnPolicy.clientTtl") and clears("cdnPolicy.defaultTtl") and clears("cdnPolicy.maxTtl")

- report: https://github.com/hashicorp/terraform-provider-google/issues/16935
  edit: a cache of everything has no longest time
  type: compute-v1:backendBuckets
  before: {bucketName: files, enableCdn: true, cdnPolicy: {cacheMode: CACHE_ALL_STATIC}}
  filled: *ttls
  change: {cdnPolicy: {cacheMode: FORCE_CACHE_ALL}}
  sent: .[0] | clears("cdnPolicy.maxTtl")

- report: https://github.com/hashicorp/terraform-provider-google/issues/92
  edit: a health check's protocol
  type: compute-v1:healthChecks
  before: {type: HTTP, httpHealthCheck: {}}
  filled: {httpHealthCheck: {port: 80, requestPath: /, proxyHeader: NONE}}
  change: {type: HTTPS, httpHealthCheck: null, httpsHealthCheck: {}}
  sent: .[0] | clears("httpHealthCheck") and .body.httpsHealthCheck == {}

- report: https://github.com/terraform-google-modules/terraform-google-sql-db/issues/85
  edit: a database's tier, after its disk has grown by itself
  type: sqladmin-v1:instances
  before: {region: us-east1, databaseVersion: POSTGRES_16, settings: {tier: db-f1-micro, dataDiskSizeGb: "10", storageAutoResize: true}}
  outside: {settings: {dataDiskSizeGb: "37"}}
  change: {settings: {tier: db-g1-small}}
  sent: length == 1 and (.[0].body.settings | .tier == "db-g1-small" and .dataDiskSizeGb != "10")

- report: https://github.com/GoogleCloudPlatform/magic-modules/pull/18327
  edit: a database's disk shrinks by a method of its own
  type: sqladmin-v1:instances
  before: {region: us-east1, databaseVersion: POSTGRES_16, settings: {tier: db-f1-micro, dataDiskSizeGb: "100", storageAutoResize: false}}
  change: {settings: {dataDiskSizeGb: "90"}}
  sent: map(.method) == ["performDiskShrink"]

- report: https://github.com/hashicorp/terraform-provider-google/issues/7967
  edit: a bucket's CORS rules are removed
  type: storage-v1:buckets
  before: {location: US, cors: [{origin: ["*"], method: [GET]}]}
  change: {cors: null}
  sent: .[0].body.cors == []

- report: https://github.com/hashicorp/terraform-provider-google/issues/12870
  edit: a bucket's website is removed
  type: storage-v1:buckets
  before: {location: US, website: {mainPageSuffix: index.html, notFoundPage: 404.html}}
  change: {website: null}
  sent: .[0] | clears("website")

- report: https://github.com/hashicorp/terraform-provider-google/issues/14270
  edit: a firewall's destinations are removed
  type: compute-v1:firewalls
  before: {allowed: [{IPProtocol: tcp}], sourceRanges: [10.1.0.0/20], destinationRanges: [10.2.0.0/20]}
  change: {destinationRanges: null}
  sent: .[0] | clears("destinationRanges")

- report: https://github.com/hashicorp/terraform-provider-google/issues/16221
  edit: a firewall's sources become accounts
  type: compute-v1:firewalls
  before: {allowed: [{IPProtocol: tcp}], sourceRanges: [10.1.0.0/20]}
  change: {sourceRanges: null, sourceServiceAccounts: [app@test-project.iam.gserviceaccount.com]}
  sent: .[0] | clears("sourceRanges") and (.body.sourceServiceAccounts | length) == 1

- report: https://github.com/pulumi/pulumi-google-native/issues/404
  edit: the least size of a pool that is declared within its cluster
  type: container-v1:projects.locations.clusters
  before: {location: us-east1, nodePools: [{name: main, autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 10}}]}
  change: {nodePools: [{name: main, autoscaling: {enabled: true, minNodeCount: 0, maxNodeCount: 10}}]}
  sent: .[0].body.update | .desiredNodePoolId == "main" and .desiredNodePoolAutoscaling.minNodeCount == 0

- report: https://github.com/hashicorp/terraform-provider-google/issues/13577
  edit: a pool's node labels
  type: container-v1:projects.locations.clusters.nodePools
  beside: [{name: main, type: "gcp-types/container-v1:projects.locations.clusters", properties: {location: us-east1, initialNodeCount: 1}}]
  before: {location: us-east1, cluster: $(ref.main.name), initialNodeCount: 1, config: {labels: {team: a}}}
  change: {config: {labels: {team: b}}}
  sent: '.[0].body.labels == {labels: {team: "b"}}'

- report: https://github.com/GoogleCloudPlatform/deploymentmanager-samples/issues/478
  edit: the networks that may reach a cluster
  type: container-v1:projects.locations.clusters
  before: &guardedCluster
    {location: us-east1, initialNodeCount: 1, masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 10.1.0.0/16}]}}
  change: {masterAuthorizedNetworksConfig: {cidrBlocks: [{cidrBlock: 10.2.0.0/16}]}}
  sent: '.[0].body.update.desiredMasterAuthorizedNetworksConfig | .enabled and .cidrBlocks == [{cidrBlock: "10.2.0.0/16"}]'

- report: https://github.com/hashicorp/terraform-provider-google/issues/2198
  edit: a cluster's authorised networks are removed by an update that is not empty
  type: container-v1:projects.locations.clusters
  before: *guardedCluster
  change: {masterAuthorizedNetworksConfig: null}
  sent: .[0].body.update.desiredMasterAuthorizedNetworksConfig | . != null and (.enabled | not)

- report: https://github.com/hashicorp/terraform-provider-google/issues/19360
  edit: a cluster's network policy is turned off
  type: container-v1:projects.locations.clusters
  before: {location: us-east1, initialNodeCount: 1, networkConfig: {enableCiliumClusterwideNetworkPolicy: true}}
  change: {networkConfig: {enableCiliumClusterwideNetworkPolicy: false}}
  sent: .[0].body.update.desiredEnableCiliumClusterwideNetworkPolicy == false

- report: https://github.com/googleapis/google-cloud-go/issues/764
  edit: a view's query goes without the old query's columns
  type: bigquery-v2:tables
  beside: [{name: data, type: bigquery.v2.dataset, properties: {datasetReference: {datasetId: data}}}]
  before: {datasetId: $(ref.data.datasetReference.datasetId), view: {query: SELECT 1 AS a, useLegacySql: false}}
  filled: {schema: {fields: [{name: a, type: INTEGER}]}}
  change: {view: {query: SELECT 2 AS b}}
  sent: '.[0].body | .view == {query: "SELECT 2 AS b", useLegacySql: false} and .schema == null'

- report: https://github.com/hashicorp/terraform-provider-google/issues/11719
  edit: a function's connector is removed with its egress
  type: cloudfunctions-v1:projects.locations.functions
  before: &function
    {location: us-east1, runtime: python312, sourceArchiveUrl: gs://code/one.zip, httpsTrigger: {}, vpcConnector: link,
     vpcConnectorEgressSettings: ALL_TRAFFIC}
  change: {vpcConnector: null, vpcConnectorEgressSettings: null}
  sent: .[0] | clears("vpcConnector") and clears("vpcConnectorEgressSettings")

- report: https://github.com/GoogleCloudPlatform/magic-modules/pull/12145
  edit: a function's egress is named together with its connector
  type: cloudfunctions-v1:projects.locations.functions
  before: *function
  change: {vpcConnectorEgressSettings: PRIVATE_RANGES_ONLY}
  sent: .[0] | masks("vpcConnector") and masks("vpcConnectorEgressSettings")

- report: https://github.com/hashicorp/terraform-provider-google/issues/13204
  edit: a NAT's dynamic ports are turned off
  type: compute-v1:routers
  before:
    region: us-east1
    network: global/networks/default
    nats: [{name: out, natIpAllocateOption: AUTO_ONLY, enableDynamicPortAllocation: true}]
  change: {nats: [{name: out, natIpAllocateOption: AUTO_ONLY, enableDynamicPortAllocation: false}]}
  sent: .[0].body.nats[0].enableDynamicPortAllocation == false

- report: https://github.com/hashicorp/terraform-provider-google/issues/13770
  edit: a secret's period of rotation
  type: secretmanager-v1:projects.secrets
  beside: *topic
  before:
    replication: {automatic: {}}
    topics: [{name: $(ref.events.name)}]
    rotation: {nextRotationTime: "2099-01-01T00:00:00Z", rotationPeriod: 86400s}
  change: {rotation: {rotationPeriod: 172800s}}
  sent: '.[0] | masks("rotation") and .body.rotation == {nextRotationTime: "2099-01-01T00:00:00Z", rotationPeriod: "172800s"}'

- report: https://github.com/hashicorp/terraform-provider-google/issues/16983
  edit: autoscaling is added to Spanner as one block
  type: spanner-v1:projects.instances
  before: {config: projects/test-project/instanceConfigs/regional-us-east1, displayName: Main, processingUnits: 1000}
  change:
    processingUnits: null
    autoscalingConfig: &autoscaling
      autoscalingLimits: {minProcessingUnits: 1000, maxProcessingUnits: 2000}
      autoscalingTargets: {highPriorityCpuUtilizationPercent: 65, storageUtilizationPercent: 90}
  sent: .[0] | masks("autoscalingConfig")

- report: https://github.com/hashicorp/terraform-provider-google/issues/21652
  edit: Spanner's autoscaling is removed together with a size
  type: spanner-v1:projects.instances
  before: {config: projects/test-project/instanceConfigs/regional-us-east1, displayName: Main, autoscalingConfig: *autoscaling}
  filled: {instance: {processingUnits: 1000}}
  change: {autoscalingConfig: null, processingUnits: 1000}
  sent: .[0] | masks("autoscalingConfig") and masks("processingUnits")

- report: https://github.com/hashicorp/terraform-provider-google/issues/11950
  edit: a service's concurrency goes back to the default
  type: run-v1:namespaces.services
  before: {location: us-east1, spec: {template: {spec: {containerConcurrency: 100, containers: [{image: "app:1"}]}}}}
  change: {spec: {template: {spec: {containerConcurrency: null}}}}
  sent: .[0] | clears("spec.template.spec.containerConcurrency")

- report: https://github.com/googleapis/python-run/issues/95
  edit: a new image keeps the startup boost that someone turned on
  type: run-v2:projects.locations.services
  before: {location: us-east1, template: {containers: [{image: "app:1"}]}}
  outside: {template: {containers: [{image: "app:1", resources: {startupCpuBoost: true}}]}}
  change: {template: {containers: [{image: "app:2"}]}}
  sent: .[0].body.template.containers[0] | .image == "app:2" and .resources.startupCpuBoost

- report: https://github.com/hashicorp/terraform-provider-google/issues/1775
  edit: a VM no longer restarts by itself
  type: compute-v1:instances
  before: &vm
    zone: us-east1-b
    machineType: zones/us-east1-b/machineTypes/e2-small
    networkInterfaces: [{network: global/networks/default}]
    disks: [{deviceName: boot, boot: true, autoDelete: true, initializeParams: &debian {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]
  change: {scheduling: {automaticRestart: false}}
  sent: .[0].body | (.scheduling // .).automaticRestart == false

- report: https://github.com/hashicorp/terraform-provider-google/issues/9981
  edit: a VM gets a schedule
  type: compute-v1:instances
  before: *vm
  change: {resourcePolicies: [regions/us-east1/resourcePolicies/nights]}
  sent: .[0].body | (.resourcePolicies | length) == 1 and all(.disks[]?; .initializeParams == null)

- report: https://github.com/hashicorp/terraform-provider-google/issues/6892
  edit: a VM's boot disk is no longer deleted with it
  type: compute-v1:instances
  before: *vm
  change: {disks: [{deviceName: boot, boot: true, autoDelete: false, initializeParams: *debian}]}
  sent: '.[0] | .method == "setDiskAutoDelete" and .query.autoDelete == "false" and .query.deviceName == "boot"'

- report: https://github.com/hashicorp/terraform-provider-google/issues/22289
  edit: a subnet's flow logs are turned off in so many words
  type: compute-v1:subnetworks
  before: {region: us-east1, network: global/networks/default, ipCidrRange: 10.1.0.0/24, logConfig: {enable: true, flowSampling: 0.5}}
  filled: {enableFlowLogs: true}
  change: {logConfig: null}
  sent: .[0].body.logConfig.enable == false

- report: https://github.com/terraform-google-modules/terraform-google-project-factory/issues/75
  edit: one secondary range goes and another comes, in two calls
  type: compute-v1:subnetworks
  before:
    {region: us-east1, network: global/networks/default, ipCidrRange: 10.1.0.0/24, secondaryIpRanges: [{rangeName: old, ipCidrRange: 10.2.0.0/24}]}
  change: {secondaryIpRanges: [{rangeName: new, ipCidrRange: 10.3.0.0/24}]}
  sent: length == 2

- report: https://github.com/hashicorp/terraform-provider-google/issues/1469
  edit: a subnet's flow logs are turned on under its fingerprint
  type: compute-v1:subnetworks
  before: {region: us-east1, network: global/networks/default, ipCidrRange: 10.1.0.0/24}
  change: {enableFlowLogs: true}
  sent: .[0].body | .enableFlowLogs and .fingerprint != null

- report: https://github.com/GoogleCloudPlatform/k8s-config-connector/issues/11641
  edit: a URL map's default service becomes a redirect
  type: compute-v1:urlMaps
  beside: [{name: web, type: compute.v1.backendService, properties: {}}]
  before: {defaultService: $(ref.web.selfLink)}
  change: {defaultService: null, defaultUrlRedirect: {httpsRedirect: true}}
  sent: .[0] | clears("defaultService") and .body.defaultUrlRedirect.httpsRedirect

- report: https://github.com/GoogleCloudPlatform/magic-modules/pull/5959
  edit: Redis gets read replicas and their range in one call
  type: redis-v1:projects.locations.instances
  before: {location: us-east1, tier: STANDARD_HA, memorySizeGb: 5}
  change: {readReplicasMode: READ_REPLICAS_ENABLED, secondaryIpRange: 10.9.0.0/28}
  sent: .[0] | masks("readReplicasMode") and masks("secondaryIpRange")

- report: https://github.com/hashicorp/terraform-provider-google/issues/6067
  edit: the type of a log metric's label
  type: logging-v2:projects.metrics
  before: &metric
    filter: severity>=ERROR
    labelExtractors: {code: EXTRACT(jsonPayload.code)}
    metricDescriptor: {metricKind: DELTA, valueType: INT64, labels: [{key: code, valueType: STRING}]}
  change: {metricDescriptor: {labels: [{key: code, valueType: INT64}]}}

- report: https://github.com/hashicorp/terraform-provider-google/issues/9921
  edit: a log metric gets another label
  type: logging-v2:projects.metrics
  before: *metric
  change:
    labelExtractors: {user: EXTRACT(jsonPayload.user)}
    metricDescriptor: {labels: [{key: code, valueType: STRING}, {key: user, valueType: STRING}]}
  sent: .[0].body.metricDescriptor.labels | length == 2

- report: https://github.com/hashicorp/terraform-provider-google/issues/9000
  edit: a log metric's label is renamed
  type: logging-v2:projects.metrics
  before: *metric
  change:
    labelExtractors: {code: null, status: EXTRACT(jsonPayload.code)}
    metricDescriptor: {labels: [{key: status, valueType: STRING}]}

- report: https://github.com/hashicorp/terraform-provider-google/issues/4868
  edit: an account's description, which only the patch takes
  type: iam-v1:projects.serviceAccounts
  before: {accountId: builder, description: Old}
  change: {description: New}
  sent: .[0] | .method == "patch" and masks("description")

- report: https://github.com/hashicorp/terraform-provider-google/issues/4903
  edit: an account is disabled
  type: iam-v1:projects.serviceAccounts
  before: {accountId: builder}
  change: {disabled: true}
  sent: map(.method) == ["disable"]

- report: https://github.com/hashicorp/terraform-provider-google/issues/1458
  edit: a disk shrinks
  type: compute-v1:disks
  before: {zone: us-east1-b, sizeGb: "35"}
  change: {sizeGb: "30"}

- report: https://github.com/hashicorp/terraform-provider-google/issues/26315
  edit: a disk's two rates fall in one call
  type: compute-v1:disks
  before: {zone: us-east1-b, type: zones/us-east1-b/diskTypes/hyperdisk-balanced, provisionedIops: "6000", provisionedThroughput: "1000"}
  change: {provisionedIops: "3000", provisionedThroughput: "200"}
  sent: length == 1 and (.[0] | masks("provisionedIops") and masks("provisionedThroughput"))

- report: https://github.com/pulumi/pulumi-google-native/issues/760
  edit: a dashboard's tile, under the dashboard's etag
  type: monitoring-v1:projects.dashboards
  before: {displayName: Main, mosaicLayout: {columns: 12, tiles: [{width: 12, height: 1, widget: {text: {content: Hello}}}]}}
  change: {mosaicLayout: {tiles: [{width: 3, height: 1, widget: {text: {content: Hello}}}]}}
  sent: .[0].body | .etag != null and .displayName == "Main" and .mosaicLayout.tiles[0].width == 3

- report: https://github.com/googleapis/google-cloud-python/issues/9967
  edit: a job's new schedule keeps its App Engine service
  type: cloudscheduler-v1:projects.locations.jobs
  before: {location: us-east1, schedule: "0 1 * * *", appEngineHttpTarget: {relativeUri: /run, appEngineRouting: {service: worker}}}
  change: {schedule: "0 2 * * *"}
  sent: .[0].query.updateMask == "schedule"
