collectionOverrides:
- collection: "*.repositories"
  holdsData: true
- collection: projects.locations.repositories
  # Of a remote repository, the credentials can change and the source cannot.
  immutable: [format, mode, kmsKeyName, mavenConfig, remoteRepositoryConfig.aptRepository,
    remoteRepositoryConfig.commonRepository, remoteRepositoryConfig.dockerRepository, remoteRepositoryConfig.mavenRepository,
    remoteRepositoryConfig.npmRepository, remoteRepositoryConfig.pythonRepository, remoteRepositoryConfig.yumRepository]
