-- A plan may be for a deployment that does not exist yet, so it names its deployment.
CREATE TABLE IF NOT EXISTS saved_plans (
    id         {serial},
    project    {bytes} NOT NULL,
    deployment {bytes} NOT NULL,
    name       {bytes} NOT NULL,
    author     {bytes} NOT NULL,
    created    BIGINT NOT NULL,
    expires    BIGINT NOT NULL,
    data       {bytes},
    review     {bytes},
    source     {bytes},
    expansion  {bytes},
    UNIQUE (project, deployment, name)
);

-- Format 1 had one plan for a deployment: its preview. The table is made again for a second run to find.
CREATE TABLE IF NOT EXISTS plans (deployment_id BIGINT, data {bytes});
INSERT INTO saved_plans (project, deployment, name, author, created, expires, data)
SELECT d.project, d.name, CAST('preview' AS {bytes}),
    coalesce((SELECT o.caller FROM operations o WHERE o.deployment_id = d.id AND o.type = CAST('preview' AS {bytes})
        ORDER BY o.id DESC LIMIT 1), CAST('' AS {bytes})),
    d.updated, 0, p.data
FROM plans p JOIN deployments d ON d.id = p.deployment_id;
DROP TABLE plans;

CREATE TABLE IF NOT EXISTS provenance (
    manifest_id BIGINT PRIMARY KEY REFERENCES manifests ON DELETE CASCADE,
    data        {bytes}
);
