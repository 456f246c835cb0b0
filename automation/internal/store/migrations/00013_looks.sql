-- +goose Up

-- The clusters whose next drift check needs no worker, and when that is due.
CREATE TABLE looks (
    cluster TEXT PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    account TEXT NOT NULL,
    due_at  BIGINT NOT NULL
);
CREATE INDEX looks_due ON looks (due_at);
CREATE INDEX looks_of_account ON looks (account, due_at);
