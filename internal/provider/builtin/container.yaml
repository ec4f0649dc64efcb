collectionOverrides:
- collection: "*.clusters|*.nodePools"
  timeoutSeconds: 3600
  precondition: {field: ""}
  options: {nameProperty: name}
- collection: projects.locations.clusters
  aliases: [clusters]
  setters: {addonsConfig: setAddons, loggingService: setLogging, monitoringService: setMonitoring}
- collection: projects.zones.clusters
  setters: {addonsConfig: addons, loggingService: logging, monitoringService: monitoring, locations: locations, resourceLabels: resourceLabels}
- collection: projects.zones.clusters.nodePools
  setters: {autoscaling: autoscaling}
