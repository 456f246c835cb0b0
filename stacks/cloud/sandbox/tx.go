package sandbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// Tx is one transaction on the sandbox's file. The first database error sticks and fails the transaction, which
// spares the rules from checking after every read. Queries return the oldest resource first.
type Tx struct {
	ctx context.Context //nolint:containedctx // It lives for one transaction.
	sql *sql.Tx
	err error
	// profile confines queries to one simulation's types. It is nil while a command looks at every cloud.
	profile *Profile
}

func (c *Cloud) atomically(ctx context.Context, work func(*Tx) error) error {
	begun, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction in the sandbox: %w", err)
	}
	t := &Tx{ctx: ctx, sql: begun}
	err = work(t)
	if err != nil || t.err != nil {
		_ = begun.Rollback() // The work's own error says more.
		return errors.Join(t.err, err)
	}
	if err := begun.Commit(); err != nil {
		return fmt.Errorf("committing to the sandbox: %w", err)
	}
	return nil
}

func (t *Tx) exec(query string, args ...any) {
	if t.err != nil {
		return
	}
	if _, err := t.sql.ExecContext(t.ctx, query, args...); err != nil {
		t.err = fmt.Errorf("writing to the sandbox: %w", err)
	}
}

// documents decodes the one JSON column of a query. The list is never nil, so that it prints as [].
func documents[T any](t *Tx, query string, args ...any) []T {
	list := []T{}
	err := t.eachRow(query, args, func(doc []byte) error {
		var item T
		if err := json.Unmarshal(doc, &item); err != nil {
			return err
		}
		list = append(list, item)
		return nil
	})
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("reading the sandbox: %w", err)
	}
	return list
}

func (t *Tx) eachRow(query string, args []any, use func(doc []byte) error) error {
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what went wrong in a read.
	for rows.Next() {
		var doc []byte
		if err := rows.Scan(&doc); err != nil {
			return err
		}
		if err := use(doc); err != nil {
			return err
		}
	}
	return rows.Err()
}

// resources lists the resources that meet an SQL condition.
func (t *Tx) resources(condition string, args ...any) []*Resource {
	found := documents[*Resource](t, `SELECT doc FROM resources WHERE `+condition+` ORDER BY seq`, args...)
	return Keep(found, func(r *Resource) bool { return t.profile == nil || t.profile.has(r.Type) })
}

// OfType lists the resources of a type, in every account.
func (t *Tx) OfType(typ string) []*Resource { return t.resources(`type = ?`, typ) }

// OfTypeIn lists the resources of a type in one account.
func (t *Tx) OfTypeIn(typ, account string) []*Resource {
	return t.resources(`type = ? AND account = ?`, typ, account)
}

// WithID lists the resources that have an ID. Several accounts or types may use the same ID.
func (t *Tx) WithID(id string) []*Resource { return t.resources(`id = ?`, id) }

// WithIDFold is WithID in any letter case.
func (t *Tx) WithIDFold(id string) []*Resource { return t.resources(`id = ? COLLATE NOCASE`, id) }

// BeneathFold lists the resources whose IDs are a path or lie beneath it, in any letter case.
func (t *Tx) BeneathFold(path string) []*Resource {
	return t.resources(`instr(lower(id) || '/', lower(?) || '/') = 1`, path)
}

// Mentioning narrows a search to the resources that hold a whole string as a value, at any depth.
func (t *Tx) Mentioning(value string) []*Resource {
	return t.resources(`seq IN (SELECT seq FROM texts WHERE text = ?)`, value)
}

// ContainingFold narrows a search to the resources that hold a text in any letter case, even within a string.
func (t *Tx) ContainingFold(text string) []*Resource {
	return t.resources(`instr(lower(doc), lower(?)) > 0`, text)
}

// Save stores a resource, in place of any with the same type, ID and account.
func (t *Tx) Save(r *Resource) {
	t.exec(`INSERT INTO resources (type, id, account, doc) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc`,
		r.Type, r.ID, r.Account, Encode(r))
}

// Drop deletes a resource, and nothing else.
func (t *Tx) Drop(r *Resource) {
	t.exec(`DELETE FROM resources WHERE id = ? AND type = ? AND account = ?`, r.ID, r.Type, r.Account)
}

// Log records a principal's write to a resource among the calls.
func (t *Tx) Log(op string, r *Resource, principal string) {
	call := Call{Op: op, Type: r.Type, ID: r.ID, Principal: principal, At: time.Now().UTC(), Run: os.Getenv("BERTH_RUN")}
	t.exec(`INSERT INTO calls (doc) VALUES (?)`, Encode(call))
}
