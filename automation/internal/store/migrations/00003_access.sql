-- +goose Up
CREATE TABLE tokens (
    name   TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    doc    TEXT NOT NULL
);

CREATE TABLE audit (
    id      TEXT PRIMARY KEY,
    cluster TEXT NOT NULL,
    doc     TEXT NOT NULL
);
CREATE INDEX audit_of_cluster ON audit (cluster, id);

CREATE TABLE conditions (
    cluster TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    type    TEXT NOT NULL,
    status  TEXT NOT NULL,
    reason  TEXT NOT NULL,
    PRIMARY KEY (cluster, type)
);

CREATE INDEX operations_ended ON operations (finished_at);
CREATE INDEX idempotency_keys_of_operation ON idempotency_keys (operation);
