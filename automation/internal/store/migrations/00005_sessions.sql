-- +goose Up
CREATE TABLE sessions (
    id      TEXT PRIMARY KEY,
    caller  TEXT NOT NULL,
    ends_at BIGINT NOT NULL
);
CREATE INDEX sessions_of_caller ON sessions (caller, ends_at);
