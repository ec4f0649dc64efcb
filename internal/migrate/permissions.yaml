# A permission is as a rule SERVICE.COLLECTION.VERB. These are the starts of method ids that IAM words otherwise.
cloudresourcemanager.: resourcemanager.
sql.: cloudsql.
sqladmin.: cloudsql.
bigtableadmin.: bigtable.
compute.regionAutoscalers.: compute.autoscalers.
compute.regionDisks.: compute.disks.
compute.regionInstanceGroupManagers.: compute.instanceGroupManagers.
iam.keys.: iam.serviceAccountKeys.
logging.metrics.: logging.logMetrics.
