-- +goose Up
-- The column mirrors recordVersion in the doc. The check refuses the write of a server that is still running
-- a release from before versions, which would drop the fields that it does not know.
ALTER TABLE clusters ADD COLUMN version INTEGER NOT NULL DEFAULT 1
    CONSTRAINT written_by_a_newer_berth CHECK (version = 1 OR doc LIKE '%"recordVersion"%');
CREATE INDEX clusters_versioned ON clusters (version);

CREATE TABLE replicas (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL,
    doc     TEXT NOT NULL
);
