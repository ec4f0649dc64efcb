collectionOverrides:
- collection: "*.triggers"
  immutable: [transport, channel]
- collection: "*.channels"
  immutable: [provider]
