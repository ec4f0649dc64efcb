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
INSERT INTO "deployments" VALUES(1,X'70',X'64',X'',X'6F702D64',X'',X'',1798884735598614,1798884735598614,NULL);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 10:12:15');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 10:12:15');
CREATE TABLE leases (
    operation_id BIGINT PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    origin       BLOB NOT NULL,
    holder       BLOB NOT NULL,
    expires      BIGINT NOT NULL,
    failures     INTEGER NOT NULL
);
INSERT INTO "leases" VALUES(1,X'',X'',0,0);
CREATE TABLE manifests (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          BLOB NOT NULL,
    created       BIGINT NOT NULL,
    source        BLOB,
    expansion     BLOB,
    UNIQUE (deployment_id, name)
);
INSERT INTO "manifests" VALUES(1,1,X'6D',1798884735622271,X'7B226B223A317D',NULL);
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
INSERT INTO "operations" VALUES(1,1,X'70',X'6F702D64',X'64',X'',X'','PENDING',0,0,1798884735599027,0,0,NULL,NULL);
CREATE TABLE plans (
    deployment_id BIGINT PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    data          BLOB NOT NULL
);
INSERT INTO "plans" VALUES(1,X'7B226B223A317D');
CREATE TABLE providers (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    BLOB NOT NULL,
    name       BLOB NOT NULL,
    record_id  BLOB NOT NULL,
    created    BIGINT NOT NULL,
    definition BLOB,
    UNIQUE (project, name)
);
INSERT INTO "providers" VALUES(1,X'70',X'70726F7669646572',X'',1798884735622667,X'7B226B223A317D');
CREATE TABLE records (
    id            BLOB NOT NULL PRIMARY KEY,
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    name          BLOB NOT NULL,
    owns          BLOB NOT NULL,
    owns_hash     BLOB UNIQUE,
    data          BLOB
);
INSERT INTO "records" VALUES(X'6964',1,X'72',X'6964656E74697479',X'689F6A627384C7DCB2DCC1487E540223E77BDF9DCD0D8BE8A326EDA65B0CE9A4',X'7B226B223A317D');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',2);
INSERT INTO "sqlite_sequence" VALUES('deployments',1);
INSERT INTO "sqlite_sequence" VALUES('operations',1);
INSERT INTO "sqlite_sequence" VALUES('manifests',1);
INSERT INTO "sqlite_sequence" VALUES('providers',1);
COMMIT;
