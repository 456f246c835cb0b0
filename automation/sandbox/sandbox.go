// Package sandbox is a simulated cloud for trying and testing berth on the real Pulumi engine. It lives in
// one SQLite file that is committed before each reply, so it outlives any process that uses it. It is
// strict where AWS and Azure are, and its errors carry their codes. It is a stand-in, never a way to reach a cloud.
package sandbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // The database driver.
)

// AmbientAccount is where the sandbox's ambient credentials are.
const AmbientAccount = "123456789012"

const schema = `
CREATE TABLE IF NOT EXISTS resources (
	seq INTEGER PRIMARY KEY, type TEXT NOT NULL, id TEXT NOT NULL, account TEXT NOT NULL, doc TEXT NOT NULL,
	UNIQUE (id, type, account));
CREATE INDEX IF NOT EXISTS resources_by_type ON resources (type);
CREATE TABLE IF NOT EXISTS calls (seq INTEGER PRIMARY KEY, doc TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS faults (seq INTEGER PRIMARY KEY, doc TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value REAL NOT NULL);`

// Cloud is one simulated cloud. Any number of processes may have it open.
type Cloud struct {
	db *sql.DB
}

// Resource is one thing in the cloud. Properties have Pulumi's names.
type Resource struct {
	Type       string     `json:"type"`
	ID         string     `json:"id"`
	Account    string     `json:"account"`
	Region     string     `json:"region"`
	CreatedBy  string     `json:"createdBy"`
	SharedWith []string   `json:"sharedWith,omitempty"`
	Properties Properties `json:"properties"`
}

// Call is one write that took effect.
type Call struct {
	Op        string    `json:"op"`
	Type      string    `json:"type"`
	ID        string    `json:"id"`
	Principal string    `json:"principal"`
	At        time.Time `json:"at"`
	// Run tells apart the attempts that made the calls. It is empty for one of the server's own.
	Run string `json:"run,omitempty"`
}

// Open opens the cloud in a directory, and makes it if there is none.
func Open(ctx context.Context, dir string) (*Cloud, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, "cloud.db"))
	if err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: path,
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the sandbox in %s: %w", dir, err), db.Close())
	}
	return &Cloud{db: db}, nil
}

// Close releases the file.
func (c *Cloud) Close() error { return c.db.Close() }

// tx is one atomic call to the cloud. The first database error sticks and fails the call, which spares
// the rules from checking after every read.
type tx struct {
	ctx context.Context //nolint:containedctx // It lives for one call.
	sql *sql.Tx
	err error
}

func (c *Cloud) atomically(ctx context.Context, call func(*tx) error) error {
	begun, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	t := &tx{ctx: ctx, sql: begun}
	if err := call(t); err != nil || t.err != nil {
		_ = begun.Rollback() // The call's own error says more.
		return errors.Join(t.err, err)
	}
	return begun.Commit()
}

func (t *tx) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.sql.ExecContext(t.ctx, query, args...)
	}
}

// documents decodes the one JSON column of a query.
func documents[T any](t *tx, query string, args ...any) []T {
	list := []T{}
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		t.err = errors.Join(t.err, err)
		return list
	}
	defer func() { t.err = errors.Join(t.err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		var doc []byte
		var item T
		if t.err = errors.Join(t.err, rows.Scan(&doc), json.Unmarshal(doc, &item)); t.err != nil {
			break
		}
		list = append(list, item)
	}
	return list
}

func (t *tx) ofType(typ string) []*Resource {
	return documents[*Resource](t, `SELECT doc FROM resources WHERE type = ? ORDER BY seq`, typ)
}

// mentioning narrows a search to the resources whose text holds a value anywhere.
func (t *tx) mentioning(value string) []*Resource {
	return documents[*Resource](t, `SELECT doc FROM resources WHERE instr(doc, ?) > 0 ORDER BY seq`, encode(value))
}

func (t *tx) withID(id string) []*Resource {
	if strings.HasPrefix(id, "/") { // Azure ignores letter case.
		return documents[*Resource](t, `SELECT doc FROM resources WHERE id = ? COLLATE NOCASE ORDER BY seq`, id)
	}
	return documents[*Resource](t, `SELECT doc FROM resources WHERE id = ? ORDER BY seq`, id)
}

func (t *tx) save(r *Resource) {
	t.exec(`INSERT INTO resources (type, id, account, doc) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc`,
		r.Type, r.ID, r.Account, encode(r))
}

func (t *tx) drop(r *Resource) {
	t.exec(`DELETE FROM resources WHERE id = ? AND type = ? AND account = ?`, r.ID, r.Type, r.Account)
}

func (t *tx) log(op string, r *Resource, who caller) {
	t.exec(`INSERT INTO calls (doc) VALUES (?)`, encode(Call{Op: op, Type: r.Type, ID: r.ID, Principal: who.principal, At: time.Now().UTC(), Run: os.Getenv("BERTH_RUN")}))
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Everything here came from JSON.
	}
	return string(data)
}
