-- A deployment's latest drift check, and its place in the schedule.
CREATE TABLE IF NOT EXISTS drift (
    deployment_id BIGINT PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    state         {bytes},
    checked       BIGINT NOT NULL DEFAULT 0,
    announced     {bytes},
    -- When the schedule last queued a check, and whether that one has yet to end.
    swept         BIGINT,
    queued        BOOLEAN NOT NULL DEFAULT FALSE,
    report        {bytes}
);
