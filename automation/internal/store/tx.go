package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Tx is a transaction in progress.
type Tx struct {
	store *Store
	sql   *sql.Tx
	// afterSave are the writes that refer to rows which the cluster's own save makes.
	afterSave []func() error
	// audit is nil unless a request is to be recorded with the transaction.
	audit *access.Record
	// news are the fleet's events that the transaction will add.
	news []status.FleetEvent
	// touched are the subjects whose watchers are to hear of the transaction.
	touched []Subject
}

func (s *Store) transact(ctx context.Context, change func(*Tx) error) error {
	begun, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer rollback(begun)
	t := &Tx{store: s, sql: begun, audit: auditOf(ctx)}
	if err := change(t); err != nil {
		return err
	}
	if err := t.saveAudit(ctx); err != nil {
		return fmt.Errorf("saving the audit record: %w", err)
	}
	if err := t.saveActivity(ctx); err != nil {
		return fmt.Errorf("counting the writes: %w", err)
	}
	if err := t.saveNews(ctx); err != nil {
		return fmt.Errorf("saving the fleet's events: %w", err)
	}
	if err := begun.Commit(); err != nil {
		return fmt.Errorf("committing a transaction: %w", err)
	}
	return nil
}

var errRehearsed = errors.New("only a rehearsal")

// Rehearse runs try in a transaction that is always rolled back.
func (s *Store) Rehearse(ctx context.Context, try func(*Tx) error) error {
	err := s.transact(ctx, func(t *Tx) error { return cmp.Or(try(t), errRehearsed) })
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

// BatchSize is how many clusters one Batch should change. On SQLite every other write waits for it, a lease's renewal too.
const BatchSize = 50

// Batch runs a transaction on a plan or a rollout. Only one runs at a time, so it may lock clusters in any order.
func (s *Store) Batch(ctx context.Context, change func(*Tx) error) error {
	return s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "batch"); err != nil {
			return err
		}
		return change(t)
	})
}

// LockForSpecs prepares a Batch to store the specs of some clusters. It takes every lock that this may need, in the order
// in which a request about one cluster takes them, so that the two cannot deadlock.
func (t *Tx) LockForSpecs(ctx context.Context, clusters []string) error {
	var names []string
	for _, cluster := range clusters {
		names = append(names, "cluster "+cluster)
	}
	for _, name := range append(names, "addresses", "platform", "claims") {
		if err := t.lock(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func rollback(tx *sql.Tx) {
	_ = tx.Rollback() // It fails after a commit, and otherwise only beside an error that says more.
}

// lock serialises the transactions that take the same name. SQLite serialises them all anyway.
func (t *Tx) lock(ctx context.Context, name string) error {
	if !t.store.postgres {
		return nil
	}
	return t.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "berth "+name)
}

func (t *Tx) exec(ctx context.Context, query string, args ...any) error {
	if _, err := t.sql.ExecContext(ctx, query, args...); err != nil {
		return fmt.Errorf("writing to the database: %w", err)
	}
	return nil
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// column returns the one text column of a query.
func column(ctx context.Context, q querier, query string, args ...any) (list []string, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("querying the database: %w", err)
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, fmt.Errorf("reading a row: %w", err)
		}
		list = append(list, text)
	}
	return list, nil
}

// documents decodes the one JSON column of a query.
func documents[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	docs, err := column(ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	list := make([]T, len(docs))
	for i, doc := range docs {
		if err := json.Unmarshal([]byte(doc), &list[i]); err != nil {
			return nil, fmt.Errorf("decoding a stored %T: %w", list[i], err)
		}
	}
	return list, nil
}

func oneDocument[T any](ctx context.Context, q querier, query string, args ...any) (doc T, err error) {
	list, err := documents[T](ctx, q, query, args...)
	if err != nil {
		return doc, err
	}
	if len(list) == 0 {
		return doc, ErrNotFound
	}
	return list[0], nil
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Records hold only plain data.
	}
	return string(data)
}
