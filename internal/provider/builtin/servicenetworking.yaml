collectionOverrides:
- collection: "*.peeredDnsDomains"
  options: {nameProperty: name}
