collectionOverrides:
- collection: "*.triggers"
  immutable: [transport, channel]
- collection: "*.channels"
  immutable: [provider]
- collection: "*.triggers"
  listKeys: {eventFilters: attribute}
  updates:
  - fields: [eventFilters]
    when: '[.old[]? | select(.attribute == "type").value] != [.new[]? | select(.attribute == "type").value]'
    replace: a trigger keeps its type of event
- collection: "*.triggers"
  automatic: .resource.self.labels["goog-managed-by"] != null
