-- +goose Up

-- Every spec that a cluster has had. created tells apart the clusters that have had one name.
CREATE TABLE revisions (
    cluster  TEXT NOT NULL,
    created  BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    doc      TEXT NOT NULL,
    PRIMARY KEY (cluster, created, revision)
);

CREATE TABLE plans (
    id         TEXT PRIMARY KEY,
    busy       BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    doc        TEXT NOT NULL
);
CREATE INDEX plans_busy ON plans (id) WHERE busy;

-- preview is the operation that was reviewed, and recheck the one that ran when the plan was applied.
CREATE TABLE plan_entries (
    plan_id TEXT NOT NULL REFERENCES plans ON DELETE CASCADE,
    cluster TEXT NOT NULL,
    changes BOOLEAN NOT NULL,
    preview TEXT NOT NULL,
    recheck TEXT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (plan_id, cluster)
);

CREATE TABLE fleet_events (
    id         BIGINT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    doc        TEXT NOT NULL
);

-- How far each webhook has got. The name is a digest, since an address may be a secret.
CREATE TABLE webhooks (
    name      TEXT PRIMARY KEY,
    delivered BIGINT NOT NULL,
    seen_at   BIGINT NOT NULL
);
