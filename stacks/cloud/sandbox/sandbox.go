// Package sandbox is a simulated cloud for trying and testing berth on the real Pulumi engine. It lives in
// one SQLite file that is committed before each reply, so it outlives any process that uses it. It is a
// stand-in, never a way to reach a cloud.
//
// This package holds what every cloud shares: the file, the log of calls, faults, latency, the commands that act
// behind berth's back, and a server on loopback. Each cloud's kinds and rules are a [Simulation].
package sandbox

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // The database driver.

	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

const schema = `
CREATE TABLE IF NOT EXISTS resources (
	seq INTEGER PRIMARY KEY, type TEXT NOT NULL, id TEXT NOT NULL, account TEXT NOT NULL, doc TEXT NOT NULL,
	UNIQUE (id, type, account));
CREATE INDEX IF NOT EXISTS resources_by_type ON resources (type);
CREATE TABLE IF NOT EXISTS calls (seq INTEGER PRIMARY KEY, doc TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS faults (seq INTEGER PRIMARY KEY, doc TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value REAL NOT NULL);`

// indexes keep a call's time the same however many resources other clusters have. The table texts has every string of every
// resource. Triggers maintain it, so it stays right whichever release writes to the file.
const indexes = `
CREATE INDEX IF NOT EXISTS resources_by_account ON resources (type, account);
CREATE TABLE IF NOT EXISTS texts (text TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (text, seq)) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS texts_added AFTER INSERT ON resources BEGIN
	INSERT INTO texts SELECT DISTINCT atom, new.seq FROM json_tree(new.doc) WHERE type = 'text';
END;
CREATE TRIGGER IF NOT EXISTS texts_changed AFTER UPDATE ON resources BEGIN
	DELETE FROM texts WHERE seq = old.seq AND text IN (SELECT atom FROM json_tree(old.doc) WHERE type = 'text');
	INSERT INTO texts SELECT DISTINCT atom, new.seq FROM json_tree(new.doc) WHERE type = 'text';
END;
CREATE TRIGGER IF NOT EXISTS texts_dropped AFTER DELETE ON resources BEGIN
	DELETE FROM texts WHERE seq = old.seq AND text IN (SELECT atom FROM json_tree(old.doc) WHERE type = 'text');
END;
INSERT INTO texts SELECT DISTINCT atom, resources.seq FROM resources, json_tree(resources.doc) AS node
	WHERE node.type = 'text' AND NOT EXISTS (SELECT 1 FROM texts);
PRAGMA user_version = 1;`

// Cloud is one sandbox, with the resources of all its simulations. Any number of processes may have it open.
type Cloud struct {
	db   *sql.DB
	apis []*API
}

// Open opens the sandbox in a directory, and makes it if there is none.
func Open(ctx context.Context, dir string, simulations []Simulation) (*Cloud, error) {
	db, err := openDatabase(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("opening the sandbox in %s: %w", dir, err)
	}
	c := &Cloud{db: db}
	for _, simulation := range simulations {
		c.apis = append(c.apis, &API{cloud: c, simulation: simulation, profile: simulation.Profile()})
	}
	return c, nil
}

func openDatabase(ctx context.Context, dir string) (*sql.DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, "cloud.db"))
	if err != nil {
		return nil, err
	}
	const options = "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := prepare(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// prepare makes the tables and the indexes, unless the file has them.
func prepare(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil || version > 0 {
		return err
	}
	_, err := db.ExecContext(ctx, `BEGIN IMMEDIATE;`+schema+indexes+`COMMIT;`)
	return err
}

// Close stops the simulations' servers, and releases the file.
func (c *Cloud) Close() error {
	var err error
	for _, api := range c.apis {
		err = errors.Join(err, api.loopback.close())
	}
	return errors.Join(err, c.db.Close())
}

// Open implements inspect.Cloud. An access that no simulation serves is an error.
func (c *Cloud) Open(ctx context.Context, access spec.Access) (inspect.Account, error) {
	for _, api := range c.apis {
		if api.simulation.Serves(access) {
			return api.simulation.Account(ctx, api, access)
		}
	}
	return nil, fmt.Errorf("the sandbox does not simulate the cloud of account %q", access.Account)
}

// ConsistencyDelay implements inspect.Cloud. The sandbox is consistent at once, but a short wait exercises the code that waits.
func (c *Cloud) ConsistencyDelay() time.Duration { return 200 * time.Millisecond }

// API returns the API of the simulation whose provider plugin has a name.
func (c *Cloud) API(plugin string) (*API, error) {
	for _, api := range c.apis {
		if api.profile.Plugin.Name == plugin {
			return api, nil
		}
	}
	return nil, fmt.Errorf("the sandbox has no provider %q", plugin)
}

// apiOfType returns the API of the simulation that has a type token.
func (c *Cloud) apiOfType(token string) (*API, error) {
	var known []string
	for _, api := range c.apis {
		if api.profile.has(token) {
			return api, nil
		}
		known = append(known, api.profile.typeNames()...)
	}
	return nil, UnknownType(token, known)
}
