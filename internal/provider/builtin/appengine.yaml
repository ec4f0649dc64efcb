collectionOverrides:
- collection: apps.services.versions
  aliases: [versions]
  options: {nameProperty: id}
  immutable: [appEngineApis, appEngineBundledServices]
