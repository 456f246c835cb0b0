-- +goose Up
ALTER TABLE clusters ADD COLUMN account TEXT NOT NULL DEFAULT '';
CREATE INDEX clusters_waiting ON clusters (account, due_at) WHERE due_at IS NOT NULL;
