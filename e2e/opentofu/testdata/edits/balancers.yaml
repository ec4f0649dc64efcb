- type: compute.v1.httpHealthCheck
  properties: |
    port: 8080
    requestPath: /health
  resource: google_compute_http_health_check
  arguments: |
    project: $project
    name: subject
    port: 8080
    request_path: /health
  edits:
  - {name: port, both: ["8080", "9090"]}
  - {name: path, both: [/health, /ready]}

- type: compute.v1.healthCheck
  properties: |
    type: HTTP
    checkIntervalSec: 10
    httpHealthCheck: {port: 8080}
  resource: google_compute_health_check
  arguments: |
    project: $project
    name: subject
    check_interval_sec: 10
    http_health_check: {port: 8080}
  edits:
  - {name: interval, both: [": 10", ": 30"]}
  - name: protocol
    properties: ["HTTP\ncheckIntervalSec: 10\nhttp", "TCP\ncheckIntervalSec: 10\ntcp"]
    arguments: [http_health, tcp_health]

- type: compute.v1.targetPool
  properties: |
    region: us-central1
    sessionAffinity: NONE
    instances: [https://www.googleapis.com/compute/v1/projects/$project/zones/us-central1-a/instances/first]
    healthChecks: [https://www.googleapis.com/compute/v1/projects/$project/global/httpHealthChecks/shallow]
  resource: google_compute_target_pool
  arguments: |
    project: $project
    name: subject
    session_affinity: NONE
    instances: [https://www.googleapis.com/compute/v1/projects/$project/zones/us-central1-a/instances/first]
    health_checks: [https://www.googleapis.com/compute/v1/projects/$project/global/httpHealthChecks/shallow]
  edits:
  - {name: instance, both: [first, second]}
  - {name: health check, both: [shallow, deep]}
  - {name: affinity, both: [NONE, CLIENT_IP]}

- type: compute.v1.backendService
  properties: |
    timeoutSec: 30
    loadBalancingScheme: EXTERNAL_MANAGED
    healthChecks: [projects/$project/global/healthChecks/main]
    backends: [{group: projects/$project/zones/us-central1-a/instanceGroups/first}]
  resource: google_compute_backend_service
  arguments: |
    project: $project
    name: subject
    timeout_sec: 30
    load_balancing_scheme: EXTERNAL_MANAGED
    health_checks: [projects/$project/global/healthChecks/main]
    backend: [{group: projects/$project/zones/us-central1-a/instanceGroups/first}]
  edits:
  - {name: timeout, both: [": 30", ": 60"]}
  - {name: backend, both: [first, second]}
  - name: Cloud Armor
    properties: ["", "securityPolicy: projects/$project/global/securityPolicies/edge"]
    arguments: ["", "security_policy: projects/$project/global/securityPolicies/edge"]
    differs:
      tofu: in place backendServices.setSecurityPolicy backendServices.update
      gateway: in place backendServices.setSecurityPolicy
      why: OpenTofu's update changes nothing.

- type: gcp-types/compute-v1:securityPolicies
  properties: |
    description: first
    rules:
    - {priority: 10, action: allow, match: {versionedExpr: SRC_IPS_V1, config: {srcIpRanges: [192.0.2.0/24]}}}
    - {priority: 2147483647, action: deny(403), match: {versionedExpr: SRC_IPS_V1, config: {srcIpRanges: ["*"]}}}
  resource: google_compute_security_policy
  arguments: |
    project: $project
    name: subject
    description: first
    rule:
    - {priority: 10, action: allow, match: {versioned_expr: SRC_IPS_V1, config: {src_ip_ranges: [192.0.2.0/24]}}}
    - {priority: 2147483647, action: deny(403), match: {versioned_expr: SRC_IPS_V1, config: {src_ip_ranges: ["*"]}}}
  edits:
  - {name: description, both: [first, second]}
  - {name: source of a rule, both: [192.0.2.0, 198.51.100.0]}
  - {name: priority of a rule, both: ["priority: 10", "priority: 20"]}

- type: gcp-types/compute-v1:regionNetworkEndpointGroups
  properties: |
    region: us-central1
    networkEndpointType: SERVERLESS
    cloudRun: {service: first, tag: live}
  resource: google_compute_region_network_endpoint_group
  arguments: |
    project: $project
    name: subject
    region: us-central1
    network_endpoint_type: SERVERLESS
    cloud_run: {service: first, tag: live}
  edits:
  - {name: service, both: [first, second]}
  - {name: tag, both: [live, canary]}

- type: compute.v1.urlMap
  properties: |
    defaultService: projects/$project/global/backendServices/first
    hostRules: [{hosts: [example.com], pathMatcher: site}]
    pathMatchers: [{name: site, defaultService: projects/$project/global/backendServices/site}]
  resource: google_compute_url_map
  arguments: |
    project: $project
    name: subject
    default_service: projects/$project/global/backendServices/first
    host_rule: [{hosts: [example.com], path_matcher: site}]
    path_matcher: [{name: site, default_service: projects/$project/global/backendServices/site}]
  edits:
  - {name: default service, both: [first, second]}
  - {name: host, both: [example.com, "example.com, example.org"]}

- type: compute.v1.sslCertificate
  properties: |
    type: MANAGED
    description: first
    managed: {domains: [example.com]}
  resource: google_compute_managed_ssl_certificate
  arguments: |
    project: $project
    name: subject
    description: first
    managed: {domains: [example.com]}
  edits:
  - {name: domain, both: [example.com, "example.com, example.org"]}
  - {name: description, both: [first, second]}

- type: compute.v1.targetHttpProxy
  properties: |
    description: first
    urlMap: projects/$project/global/urlMaps/old
  resource: google_compute_target_http_proxy
  arguments: |
    project: $project
    name: subject
    description: first
    url_map: projects/$project/global/urlMaps/old
  edits:
  - {name: URL map, both: [/old, /new]}
  - name: description
    both: [first, second]
    differs:
      tofu: replace targetHttpProxies.delete targetHttpProxies.insert
      gateway: in place targetHttpProxies.update
      why: Compute has a patch for proxies, which OpenTofu does not use.

- type: compute.v1.targetHttpsProxy
  properties: |
    urlMap: projects/$project/global/urlMaps/old
    sslCertificates: [projects/$project/global/sslCertificates/first]
  resource: google_compute_target_https_proxy
  arguments: |
    project: $project
    name: subject
    url_map: projects/$project/global/urlMaps/old
    ssl_certificates: [projects/$project/global/sslCertificates/first]
  edits:
  - name: URL map
    both: [/old, /new]
    differs:
      tofu: in place targetHttpsProxies.setUrlMap
      gateway: in place targetHttpsProxies.update
      why: gcloud patches a global HTTPS proxy too.
  - name: certificate
    both: [first, second]
    differs:
      tofu: in place targetHttpsProxies.setSslCertificates
      gateway: in place targetHttpsProxies.update
      why: gcloud patches a global HTTPS proxy too.

- type: compute.v1.targetTcpProxy
  properties: |
    service: projects/$project/global/backendServices/first
    proxyHeader: NONE
  resource: google_compute_target_tcp_proxy
  arguments: |
    project: $project
    name: subject
    backend_service: projects/$project/global/backendServices/first
    proxy_header: NONE
  edits:
  - {name: backend service, both: [first, second]}
  - {name: proxy header, both: [NONE, PROXY_V1]}

- type: compute.v1.forwardingRule
  properties: |
    region: us-central1
    loadBalancingScheme: INTERNAL
    backendService: projects/$project/regions/us-central1/backendServices/first
    ports: ["8080"]
    allowGlobalAccess: false
  resource: google_compute_forwarding_rule
  arguments: |
    project: $project
    name: subject
    load_balancing_scheme: INTERNAL
    backend_service: projects/$project/regions/us-central1/backendServices/first
    ports: ["8080"]
    allow_global_access: false
  edits:
  - name: backend service
    both: [first, second]
  - {name: port, both: ["8080", "9090"]}
  - {name: global access, both: ["false", "true"]}

- type: compute.v1.globalForwardingRule
  properties: |
    target: projects/$project/global/targetHttpProxies/first
    portRange: 80-80
    labels: {team: red}
  resource: google_compute_global_forwarding_rule
  arguments: |
    project: $project
    name: subject
    target: projects/$project/global/targetHttpProxies/first
    port_range: 80-80
    labels: {team: red}
  edits:
  - {name: target, both: [first, second]}
  - {name: port, both: [80-80, 8080-8080]}
  - {name: label, both: [red, blue]}
