-- The outputs of other deployments that a deployment uses. Their deployment is given by name, so that exports
-- can be restored in any order.
CREATE TABLE IF NOT EXISTS output_uses (
    consumer_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    project     {bytes} NOT NULL,
    deployment  {bytes} NOT NULL,
    output_hash {bytes} NOT NULL,
    output      {bytes} NOT NULL,
    digest      {bytes} NOT NULL,
    stale       BOOLEAN NOT NULL,
    PRIMARY KEY (consumer_id, project, deployment, output_hash)
);
CREATE INDEX IF NOT EXISTS output_uses_by_producer ON output_uses (project, deployment);
