-- +goose Up

-- Each cluster as the list of the fleet shows it. A search matches any part of words, and whole entries of pairs.
CREATE TABLE healths (
    cluster  TEXT PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    severity INTEGER NOT NULL,
    words    TEXT NOT NULL,
    pairs    TEXT NOT NULL,
    doc      TEXT NOT NULL
);
CREATE INDEX healths_listed ON healths (severity, cluster);

-- How often each subject has been written, so that a watcher can tell that it has changed.
CREATE TABLE activity (
    topic  TEXT NOT NULL,
    name   TEXT NOT NULL,
    writes BIGINT NOT NULL,
    PRIMARY KEY (topic, name)
);
