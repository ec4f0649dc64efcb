-- The jobs of the in-process queue. Nobody but its holder may run one before it expires.
CREATE TABLE IF NOT EXISTS jobs (
    id      {serial},
    queue   {bytes} NOT NULL,
    data    {bytes},
    holder  {bytes} NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS jobs_by_queue ON jobs (queue);

-- Format 1 has a lease for each unfinished operation. A second run of this script finds the table gone.
CREATE TABLE IF NOT EXISTS leases (operation_id BIGINT, holder {bytes}, expires BIGINT);
INSERT INTO jobs (queue, data, holder, expires)
    SELECT CAST('operations' AS {bytes}), CAST(CAST(operation_id AS TEXT) AS {bytes}), holder, expires
    FROM leases ORDER BY operation_id;
DROP TABLE leases;
