-- +goose Up

-- The retained and abandoned clusters, whose marks stay in the cloud after their records have gone.
CREATE TABLE former_clusters (
    uid     TEXT PRIMARY KEY,
    cluster TEXT NOT NULL,
    state   TEXT NOT NULL
);
