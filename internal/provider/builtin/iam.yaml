# An account's address says whose it is; the project before it may be "-", and proves nothing.
projectPatterns:
- ^projects/[^/]+/serviceAccounts/[^/@]+@([a-z0-9-]+)\.iam\.gserviceaccount\.com(?:$|[/:])
- ^projects/[^/]+/serviceAccounts/([a-z0-9-]+)@appspot\.gserviceaccount\.com(?:$|[/:])
- ^projects/[^/]+/serviceAccounts/([0-9]+)-compute@developer\.gserviceaccount\.com(?:$|[/:])
- ^projects/[^/]+/serviceAccounts/[^/@]+(?:$|/)
