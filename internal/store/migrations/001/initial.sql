-- Users' text is held as bytes: PostgreSQL's TEXT refuses NUL and invalid UTF-8, and sorts by locale.
-- Text of any length is indexed by its SHA-256 (the *_hash columns), as PostgreSQL limits index entries.
-- Times are microseconds since 1970, and 0 for "not yet".

CREATE TABLE IF NOT EXISTS deployments (
    id               {serial},
    project          {bytes} NOT NULL,
    name             {bytes} NOT NULL,
    fingerprint      {bytes} NOT NULL,
    operation        {bytes} NOT NULL,
    manifest         {bytes} NOT NULL,
    pending_manifest {bytes} NOT NULL,
    created          BIGINT NOT NULL,
    updated          BIGINT NOT NULL,
    data             {bytes},
    UNIQUE (project, name)
);

CREATE TABLE IF NOT EXISTS manifests (
    id            {serial},
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          {bytes} NOT NULL,
    created       BIGINT NOT NULL,
    source        {bytes},
    expansion     {bytes},
    UNIQUE (deployment_id, name)
);
CREATE INDEX IF NOT EXISTS manifests_in_order ON manifests (deployment_id, id);

CREATE TABLE IF NOT EXISTS plans (
    deployment_id BIGINT PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    data          {bytes} NOT NULL
);

CREATE TABLE IF NOT EXISTS records (
    id            {bytes} NOT NULL PRIMARY KEY,
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          {bytes} NOT NULL,
    owns          {bytes} NOT NULL,
    owns_hash     {bytes} UNIQUE,
    data          {bytes}
);
CREATE INDEX IF NOT EXISTS records_by_deployment ON records (deployment_id);

CREATE TABLE IF NOT EXISTS claims (
    key_hash    {bytes} NOT NULL,
    record_id   {bytes} NOT NULL,
    key         {bytes} NOT NULL,
    preexisting BOOLEAN NOT NULL,
    releasing   BOOLEAN NOT NULL,
    PRIMARY KEY (key_hash, record_id)
);
CREATE INDEX IF NOT EXISTS claims_by_record ON claims (record_id, key_hash);

-- Operations outlive their deployment, so deployment_id is no foreign key.
CREATE TABLE IF NOT EXISTS operations (
    id             {serial},
    deployment_id  BIGINT NOT NULL,
    project        {bytes} NOT NULL,
    name           {bytes} NOT NULL,
    deployment     {bytes} NOT NULL,
    type           {bytes} NOT NULL,
    caller         {bytes} NOT NULL,
    status         TEXT NOT NULL,
    stop_requested BOOLEAN NOT NULL,
    attempt        INTEGER NOT NULL,
    created        BIGINT NOT NULL,
    started        BIGINT NOT NULL,
    ended          BIGINT NOT NULL,
    request        {bytes},
    outcome        {bytes},
    UNIQUE (name, project)
);
CREATE INDEX IF NOT EXISTS operations_by_project ON operations (project, id);
CREATE INDEX IF NOT EXISTS operations_by_deployment ON operations (deployment, project, id);
CREATE UNIQUE INDEX IF NOT EXISTS operations_one_at_a_time ON operations (deployment_id) WHERE status <> 'DONE';

-- One row for each unfinished operation. Nobody but its holder may start it before it expires.
CREATE TABLE IF NOT EXISTS leases (
    operation_id BIGINT PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    origin       {bytes} NOT NULL,
    holder       {bytes} NOT NULL,
    expires      BIGINT NOT NULL,
    failures     INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS steps (
    operation_id  BIGINT NOT NULL REFERENCES operations ON DELETE CASCADE,
    resource_hash {bytes} NOT NULL,
    resource      {bytes} NOT NULL,
    data          {bytes},
    PRIMARY KEY (operation_id, resource_hash)
);

CREATE TABLE IF NOT EXISTS providers (
    id         {serial},
    project    {bytes} NOT NULL,
    name       {bytes} NOT NULL,
    record_id  {bytes} NOT NULL,
    created    BIGINT NOT NULL,
    definition {bytes},
    UNIQUE (project, name)
);
CREATE INDEX IF NOT EXISTS providers_by_record ON providers (record_id);

CREATE TABLE IF NOT EXISTS definitions (
    hash       {bytes} NOT NULL PRIMARY KEY,
    definition {bytes}
);

CREATE TABLE IF NOT EXISTS settings (
    name  TEXT PRIMARY KEY,
    value {bytes} NOT NULL
);
