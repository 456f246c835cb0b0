-- +goose Up
CREATE TABLE rollouts (
    id      TEXT PRIMARY KEY,
    settled BOOLEAN NOT NULL,
    doc     TEXT NOT NULL
);
CREATE INDEX rollouts_unsettled ON rollouts (id) WHERE NOT settled;

CREATE TABLE members (
    rollout TEXT NOT NULL REFERENCES rollouts ON DELETE CASCADE,
    cluster TEXT NOT NULL,
    state   TEXT NOT NULL,
    turn    BIGINT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (rollout, cluster)
);
CREATE INDEX members_in_turn ON members (rollout, state, turn);
