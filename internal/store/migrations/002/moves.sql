-- The records that were moved out of a deployment, under the names that they had there.
CREATE TABLE IF NOT EXISTS departures (
    deployment_id BIGINT NOT NULL REFERENCES deployments ON DELETE CASCADE,
    record_id     {bytes} NOT NULL REFERENCES records ON DELETE CASCADE,
    name          {bytes} NOT NULL,
    PRIMARY KEY (deployment_id, record_id)
);
CREATE INDEX IF NOT EXISTS departures_by_record ON departures (record_id);
