collectionOverrides:
# It has no delete: taking billing away would stop everything else in the project.
- collection: virtual.projectBillingInfo
  base: projects
  methodMap: {create: updateBillingInfo, get: getBillingInfo, update: updateBillingInfo}
  id: if .resource.properties.name then .identity.id else .project end
  readiness:
    fields: [billingAccountName]
    state: if (.resource.self.billingAccountName // "") == "" then "GONE" else "READY" end
