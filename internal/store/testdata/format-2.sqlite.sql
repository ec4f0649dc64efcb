BEGIN TRANSACTION;
CREATE TABLE claims (
    key_hash    BLOB NOT NULL,
    record_id   BLOB NOT NULL,
    key         BLOB NOT NULL,
    preexisting BOOLEAN NOT NULL,
    releasing   BOOLEAN NOT NULL,
    PRIMARY KEY (key_hash, record_id)
);
INSERT INTO "claims" VALUES(X'3492AD65D05A973FEF8C825521EEB41AE64625A672A8AEEEABC696E16D62A020',X'6964',X'6772616E74',1,0);
CREATE TABLE definitions (
    hash       BLOB NOT NULL PRIMARY KEY,
    definition BLOB
);
CREATE TABLE departures (
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    record_id     BLOB NOT NULL REFERENCES records ON DELETE CASCADE,
    name          BLOB NOT NULL,
    PRIMARY KEY (deployment_id, record_id)
);
CREATE TABLE deployments (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    project          BLOB NOT NULL,
    name             BLOB NOT NULL,
    fingerprint      BLOB NOT NULL,
    operation        BLOB NOT NULL,
    manifest         BLOB NOT NULL,
    pending_manifest BLOB NOT NULL,
    created          BIGINT NOT NULL,
    updated          BIGINT NOT NULL,
    data             BLOB,
    UNIQUE (project, name)
);
INSERT INTO "deployments" VALUES(1,X'70',X'64',X'',X'6F702D64',X'',X'',1798906569524062,1798906569524062,NULL);
CREATE TABLE drift (
    deployment_id BIGINT PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    state         BLOB,
    checked       BIGINT NOT NULL DEFAULT 0,
    announced     BLOB,
    -- When the schedule last queued a check, and whether that one has yet to end.
    swept         BIGINT,
    queued        BOOLEAN NOT NULL DEFAULT FALSE,
    report        BLOB
);
CREATE TABLE echoes (
    project BLOB NOT NULL,
    digest  BLOB NOT NULL,
    PRIMARY KEY (project, digest)
);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 16:16:09');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 16:16:09');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-02 16:16:09');
CREATE TABLE jobs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    queue   BLOB NOT NULL,
    data    BLOB,
    holder  BLOB NOT NULL,
    expires BIGINT NOT NULL
);
INSERT INTO "jobs" VALUES(1,X'6F7065726174696F6E73',X'31',X'',1798906569524000);
CREATE TABLE manifests (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          BLOB NOT NULL,
    created       BIGINT NOT NULL,
    source        BLOB,
    expansion     BLOB,
    UNIQUE (deployment_id, name)
);
INSERT INTO "manifests" VALUES(1,1,X'6D',1798906569526666,X'7B226B223A317D',NULL);
CREATE TABLE operations (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    deployment_id  BIGINT NOT NULL,
    project        BLOB NOT NULL,
    name           BLOB NOT NULL,
    deployment     BLOB NOT NULL,
    type           BLOB NOT NULL,
    caller         BLOB NOT NULL,
    status         TEXT NOT NULL,
    stop_requested BOOLEAN NOT NULL,
    attempt        INTEGER NOT NULL,
    created        BIGINT NOT NULL,
    started        BIGINT NOT NULL,
    ended          BIGINT NOT NULL,
    request        BLOB,
    outcome        BLOB,
    UNIQUE (name, project)
);
INSERT INTO "operations" VALUES(1,1,X'70',X'6F702D64',X'64',X'',X'','PENDING',0,0,1798906569524526,0,0,NULL,NULL);
CREATE TABLE output_uses (
    consumer_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    project     BLOB NOT NULL,
    deployment  BLOB NOT NULL,
    output_hash BLOB NOT NULL,
    output      BLOB NOT NULL,
    digest      BLOB NOT NULL,
    stale       BOOLEAN NOT NULL,
    PRIMARY KEY (consumer_id, project, deployment, output_hash)
);
CREATE TABLE provenance (
    manifest_id BIGINT PRIMARY KEY REFERENCES manifests ON DELETE CASCADE,
    data        BLOB
);
CREATE TABLE providers (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    BLOB NOT NULL,
    name       BLOB NOT NULL,
    record_id  BLOB NOT NULL,
    created    BIGINT NOT NULL,
    definition BLOB,
    UNIQUE (project, name)
);
INSERT INTO "providers" VALUES(1,X'70',X'70726F7669646572',X'',1798906569527405,X'7B226B223A317D');
CREATE TABLE records (
    id            BLOB NOT NULL PRIMARY KEY,
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          BLOB NOT NULL,
    owns          BLOB NOT NULL,
    owns_hash     BLOB UNIQUE,
    data          BLOB
);
INSERT INTO "records" VALUES(X'6964',1,X'72',X'6964656E74697479',X'689F6A627384C7DCB2DCC1487E540223E77BDF9DCD0D8BE8A326EDA65B0CE9A4',X'7B226B223A317D');
CREATE TABLE saved_plans (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    BLOB NOT NULL,
    deployment BLOB NOT NULL,
    name       BLOB NOT NULL,
    author     BLOB NOT NULL,
    created    BIGINT NOT NULL,
    expires    BIGINT NOT NULL,
    data       BLOB,
    review     BLOB,
    source     BLOB,
    expansion  BLOB,
    UNIQUE (project, deployment, name)
);
INSERT INTO "saved_plans" VALUES(1,X'70',X'64',X'70726576696577',X'',1798906569526929,0,X'7B226B223A317D',NULL,NULL,NULL);
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
);
CREATE TABLE steps (
    operation_id  BIGINT NOT NULL REFERENCES operations ON DELETE CASCADE,
    resource_hash BLOB NOT NULL,
    resource      BLOB NOT NULL,
    data          BLOB,
    PRIMARY KEY (operation_id, resource_hash)
);
INSERT INTO "steps" VALUES(1,X'454349E422F05297191EAD13E21D3DB520E5ABEF52055E4964B82FB213F593A1',X'72',X'7B226B223A317D');
CREATE INDEX manifests_in_order ON manifests (deployment_id, id);
CREATE INDEX records_by_deployment ON records (deployment_id);
CREATE INDEX claims_by_record ON claims (record_id, key_hash);
CREATE INDEX operations_by_project ON operations (project, id);
CREATE INDEX operations_by_deployment ON operations (deployment, project, id);
CREATE UNIQUE INDEX operations_one_at_a_time ON operations (deployment_id) WHERE status <> 'DONE';
CREATE INDEX providers_by_record ON providers (record_id);
CREATE INDEX jobs_by_queue ON jobs (queue);
CREATE INDEX departures_by_record ON departures (record_id);
CREATE INDEX output_uses_by_producer ON output_uses (project, deployment);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',3);
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
INSERT INTO "sqlite_sequence" VALUES('saved_plans',1);
INSERT INTO "sqlite_sequence" VALUES('deployments',1);
INSERT INTO "sqlite_sequence" VALUES('operations',1);
INSERT INTO "sqlite_sequence" VALUES('manifests',1);
INSERT INTO "sqlite_sequence" VALUES('providers',1);
COMMIT;
