collectionOverrides:
- collection: "*.repositories"
  holdsData: true
- collection: projects.locations.repositories
  # Of a remote repository, the credentials can change and the source cannot.
  immutable: [format, mode, kmsKeyName, mavenConfig, remoteRepositoryConfig.aptRepository,
    remoteRepositoryConfig.commonRepository, remoteRepositoryConfig.dockerRepository, remoteRepositoryConfig.mavenRepository,
    remoteRepositoryConfig.npmRepository, remoteRepositoryConfig.pythonRepository, remoteRepositoryConfig.yumRepository]
- collection: "*.repositories"
  automatic: .identity.id | IN("gcf-artifacts", "cloud-run-source-deploy", "gae-standard", "gae-flexible")
  serverDefaults: {mode: STANDARD_REPOSITORY}
- collection: "*.attachments|*.packages.*"
  discoverable: false
- collection: "*.repositories"
  keywords: [Docker]
