owner: {segment: b, field: projectNumber}
# A copy writes to a second bucket, which may be anyone's.
projectPatterns: ["^b/[^/]+/o/.+/(?:copyTo|rewriteTo)/b/"]
collectionOverrides:
- collection: "*"
  keywords: [GCS]
