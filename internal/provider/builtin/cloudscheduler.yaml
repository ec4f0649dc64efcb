collectionOverrides:
- collection: "*.jobs"
  derivedDefaults: {audience: [uri]}
- collection: "*.jobs"
  answersInFull: true
  serverDefaults: {timeZone: Etc/UTC, attemptDeadline: 180s, httpTarget.headers.User-Agent: Google-Cloud-Scheduler}
- collection: "*.jobs"
  keywords: [cron]
