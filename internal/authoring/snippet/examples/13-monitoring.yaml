resources:
- name: example-channel
  type: gcp-types/monitoring-v3:projects.notificationChannels
  properties:
    displayName: On call
    type: email
    labels:
      email_address: oncall@example.com
- name: example-alert
  type: gcp-types/monitoring-v3:projects.alertPolicies
  properties:
    displayName: High CPU
    combiner: OR
    notificationChannels:
    - $(ref.example-channel.name)
    conditions:
    - displayName: A VM is above 90% for five minutes
      conditionThreshold:
        filter: metric.type="compute.googleapis.com/instance/cpu/utilization" AND resource.type="gce_instance"
        comparison: COMPARISON_GT
        thresholdValue: 0.9
        duration: 300s
        aggregations:
        - alignmentPeriod: 60s
          perSeriesAligner: ALIGN_MEAN
---
resources:
- name: example-channel
  type: gcp-types/monitoring-v3:projects.notificationChannels
  properties:
    displayName: On call
    type: email
    labels:
      email_address: oncall@example.com
