- type: compute.v1.instance
  properties: |
    zone: us-central1-a
    machineType: zones/us-central1-a/machineTypes/e2-small
    labels: {team: red}
    tags: {items: [web]}
    metadata: {items: [{key: greeting, value: hello}]}
    disks: [{boot: true, autoDelete: true, deviceName: boot, initializeParams: {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]
    networkInterfaces: [{network: global/networks/default}]
  resource: google_compute_instance
  arguments: |
    project: $project
    name: subject
    machine_type: e2-small
    allow_stopping_for_update: true
    labels: {team: red}
    tags: [web]
    metadata: {greeting: hello}
    boot_disk: {initialize_params: {image: projects/debian-cloud/global/images/family/debian-12}}
    network_interface: [{network: default}]
  edits:
  - {name: label, both: [red, blue]}
  - {name: tag, both: ["[web]", "[web, ssh]"]}
  - {name: metadata, both: [hello, welcome]}
  - name: machine type
    both: [e2-small, e2-medium]
    properties: ["", "mostDisruptiveAllowedAction: RESTART"]
    differs:
      tofu: in place instances.setMachineType instances.start instances.stop
      gateway: in place instances.update
      why: Compute stops and starts the VM itself, so a crash of the caller cannot leave it stopped.
  - {name: image, both: [debian-12, debian-13]}
  - name: external address
    properties: ["networks/default}", "networks/default, accessConfigs: [{name: external-nat, type: ONE_TO_ONE_NAT}]}"]
    arguments: ["network: default}", "network: default, access_config: [{}]}"]

- type: compute.v1.instanceTemplate
  properties: |
    properties:
      machineType: e2-small
      metadata: {items: [{key: greeting, value: hello}]}
      disks: [{boot: true, initializeParams: {sourceImage: projects/debian-cloud/global/images/family/debian-12}}]
      networkInterfaces: [{network: global/networks/default}]
  resource: google_compute_instance_template
  arguments: |
    project: $project
    name: subject
    machine_type: e2-small
    metadata: {greeting: hello}
    disk: [{boot: true, source_image: projects/debian-cloud/global/images/family/debian-12}]
    network_interface: [{network: default}]
  edits:
  - {name: machine type, both: [e2-small, e2-medium]}
  - {name: metadata, both: [hello, welcome]}

- type: compute.v1.instanceGroupManager
  properties: |
    zone: us-central1-a
    baseInstanceName: fleet
    targetSize: 2
    instanceTemplate: projects/$project/global/instanceTemplates/first
    namedPorts: [{name: http, port: 8080}]
  resource: google_compute_instance_group_manager
  arguments: |
    project: $project
    name: subject
    base_instance_name: fleet
    target_size: 2
    version: [{instance_template: projects/$project/global/instanceTemplates/first}]
    named_port: [{name: http, port: 8080}]
  edits:
  - name: size
    both: ["ize: 2", "ize: 3"]
    differs:
      tofu: in place instanceGroupManagers.resize
      gateway: in place instanceGroupManagers.update
      why: A patch takes the size too, as gcloud's update with --size sends it.
  - {name: template, both: [first, second]}
  - {name: named port, both: ["8080", "9090"]}

- type: compute.v1.regionInstanceGroupManager
  properties: |
    region: us-central1
    baseInstanceName: fleet
    targetSize: 2
    instanceTemplate: projects/$project/global/instanceTemplates/first
    namedPorts: [{name: http, port: 8080}]
    distributionPolicy: {zones: [{zone: zones/us-central1-a}, {zone: zones/us-central1-b}]}
  resource: google_compute_region_instance_group_manager
  arguments: |
    project: $project
    name: subject
    base_instance_name: fleet
    target_size: 2
    version: [{instance_template: projects/$project/global/instanceTemplates/first}]
    named_port: [{name: http, port: 8080}]
    distribution_policy_zones: [us-central1-a, us-central1-b]
  edits:
  - name: size
    both: ["ize: 2", "ize: 3"]
    differs:
      tofu: in place regionInstanceGroupManagers.resize
      gateway: in place regionInstanceGroupManagers.update
      why: A patch takes the size too, as gcloud's update with --size sends it.
  - {name: named port, both: ["8080", "9090"]}
  - {name: zone, both: [us-central1-b, us-central1-c]}

- type: compute.v1.autoscaler
  properties: |
    zone: us-central1-a
    target: projects/$project/zones/us-central1-a/instanceGroupManagers/fleet
    autoscalingPolicy: {minNumReplicas: 1, maxNumReplicas: 5, cpuUtilization: {utilizationTarget: 0.6}}
  resource: google_compute_autoscaler
  arguments: |
    project: $project
    name: subject
    target: projects/$project/zones/us-central1-a/instanceGroupManagers/fleet
    autoscaling_policy: {min_replicas: 1, max_replicas: 5, cpu_utilization: {target: 0.6}}
  edits:
  - {name: maximum, both: [": 5", ": 9"]}
  - {name: utilisation, both: ["0.6", "0.8"]}

- type: compute.v1.regionAutoscaler
  properties: |
    region: us-central1
    target: projects/$project/regions/us-central1/instanceGroupManagers/fleet
    autoscalingPolicy: {minNumReplicas: 1, maxNumReplicas: 5, cpuUtilization: {utilizationTarget: 0.6}}
  resource: google_compute_region_autoscaler
  arguments: |
    project: $project
    name: subject
    target: projects/$project/regions/us-central1/instanceGroupManagers/fleet
    autoscaling_policy: {min_replicas: 1, max_replicas: 5, cpu_utilization: {target: 0.6}}
  edits:
  - {name: maximum, both: [": 5", ": 9"]}
  - {name: utilisation, both: ["0.6", "0.8"]}

- type: compute.v1.disk
  properties: |
    zone: us-central1-a
    sizeGb: 20
    type: zones/us-central1-a/diskTypes/pd-standard
    labels: {team: red}
  resource: google_compute_disk
  arguments: |
    project: $project
    name: subject
    size: 20
    type: pd-standard
    labels: {team: red}
  edits:
  - {name: larger, both: [": 20", ": 50"]}
  - name: smaller
    both: [": 20", ": 10"]
  - {name: label, both: [red, blue]}
  - {name: type, both: [pd-standard, pd-ssd]}

- type: gcp-types/container-v1:projects.locations.clusters
  properties: |
    parent: projects/$project/locations/us-central1-a
    cluster:
      name: subject
      initialNodeCount: 1
      network: default
      resourceLabels: {team: red}
      releaseChannel: {channel: REGULAR}
      initialClusterVersion: 1.33.5-gke.1000
      loggingService: logging.googleapis.com/kubernetes
      monitoringService: monitoring.googleapis.com/kubernetes
      masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}
      maintenancePolicy: {window: {dailyMaintenanceWindow: {startTime: "03:00"}}}
  resource: google_container_cluster
  arguments: |
    project: $project
    name: subject
    location: us-central1-a
    deletion_protection: false
    initial_node_count: 1
    network: default
    resource_labels: {team: red}
    release_channel: {channel: REGULAR}
    min_master_version: 1.33.5-gke.1000
    logging_service: logging.googleapis.com/kubernetes
    monitoring_service: monitoring.googleapis.com/kubernetes
    master_authorized_networks_config: {cidr_blocks: [{cidr_block: 192.0.2.0/24}]}
    maintenance_policy: {daily_maintenance_window: {start_time: "03:00"}}
  edits:
  - {name: label, both: [": red", ": blue"]}
  - {name: release channel, both: [REGULAR, STABLE]}
  - {name: version, both: [1.33.5, 1.34.1]}
  - {name: authorized network, both: [192.0.2.0, 198.51.100.0]}
  - {name: maintenance window, both: ["03:00", "05:00"]}
  - {name: network, both: ["network: default", "network: inner"]}
  - name: no logs or metrics
    properties: ["logging.googleapis.com/kubernetes\n  monitoringService: monitoring.googleapis.com/kubernetes", "none\n  monitoringService: none"]
    arguments: ["logging.googleapis.com/kubernetes\nmonitoring_service: monitoring.googleapis.com/kubernetes", "none\nmonitoring_service: none"]

- type: gcp-types/container-v1:projects.locations.clusters.nodePools
  needs:
  - 'POST container.googleapis.com/v1/projects/$project/locations/us-central1-a/clusters {"cluster": {"name": "main", "initialNodeCount": 1}}'
  properties: |
    parent: projects/$project/locations/us-central1-a/clusters/main
    nodePool:
      name: subject
      initialNodeCount: 1
      autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 3}
      management: {autoRepair: true, autoUpgrade: true}
      config: {machineType: e2-small, labels: {team: red}, spot: false}
  resource: google_container_node_pool
  arguments: |
    project: $project
    name: subject
    cluster: main
    location: us-central1-a
    initial_node_count: 1
    autoscaling: {min_node_count: 1, max_node_count: 3}
    management: {auto_repair: true, auto_upgrade: true}
    node_config: {machine_type: e2-small, labels: {team: red}, spot: false}
  edits:
  - name: maximum
    both: [": 3", ": 6"]
    differs:
      tofu: in place clusters.update
      gateway: in place nodePools.setAutoscaling
      why: GKE has both methods. The pool's own needs no second resource.
  - {name: machine type, both: [e2-small, e2-medium]}
  - {name: node label, both: [red, blue]}
  - {name: repair, both: ["epair: true", "epair: false"]}
  - {name: spot, both: ["spot: false", "spot: true"]}
