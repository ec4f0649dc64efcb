-- Keyed hashes of the sensitive values that were sent to a project's resources. They outlive their records, as the
-- values do in old revisions and in abandoned resources.
CREATE TABLE IF NOT EXISTS echoes (
    project {bytes} NOT NULL,
    digest  {bytes} NOT NULL,
    PRIMARY KEY (project, digest)
);
