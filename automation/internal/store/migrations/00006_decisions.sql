-- +goose Up
-- The last decision on each token and hub registration. kept is true once the state backend has it too.
CREATE TABLE decisions (
    subject TEXT PRIMARY KEY,
    kept    BOOLEAN NOT NULL,
    doc     TEXT NOT NULL
);
CREATE INDEX decisions_unkept ON decisions (subject) WHERE NOT kept;
