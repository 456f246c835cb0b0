-- Both databases run this file as it is. Times are Unix milliseconds, and each doc is JSON.

-- +goose Up
CREATE TABLE clusters (
    name        TEXT PRIMARY KEY,
    orphaned    BOOLEAN NOT NULL,
    due_at      BIGINT,
    background  BOOLEAN NOT NULL,
    enqueued_at BIGINT NOT NULL,
    doc         TEXT NOT NULL
);
CREATE INDEX clusters_due ON clusters (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX clusters_listed ON clusters (orphaned, name);

CREATE TABLE labels (
    cluster TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    name    TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (cluster, name)
);
CREATE INDEX labels_selected ON labels (name, value, cluster);

CREATE TABLE claims (
    cluster  TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    name     TEXT NOT NULL,
    borrowed BOOLEAN NOT NULL,
    PRIMARY KEY (cluster, name, borrowed)
);
CREATE INDEX claims_named ON claims (name);

CREATE TABLE leases (
    cluster    TEXT PRIMARY KEY,
    token      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE operations (
    id          TEXT PRIMARY KEY,
    cluster     TEXT NOT NULL,
    finished_at BIGINT,
    doc         TEXT NOT NULL
);
CREATE INDEX operations_of_cluster ON operations (cluster, id);

CREATE TABLE events (
    operation TEXT NOT NULL REFERENCES operations ON DELETE CASCADE,
    id        BIGINT NOT NULL,
    doc       TEXT NOT NULL,
    PRIMARY KEY (operation, id)
);

CREATE TABLE idempotency_keys (
    name      TEXT PRIMARY KEY,
    digest    TEXT NOT NULL,
    operation TEXT NOT NULL REFERENCES operations ON DELETE CASCADE
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
