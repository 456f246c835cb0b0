package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// afterEveryID sorts after any UUID, in any collation.
const afterEveryID = "z"

func (t *Tx) saveOperations(ctx context.Context, record lifecycle.Record) error {
	queue := record.Work()
	for _, op := range slices.Concat(queue.Live, queue.Outbox.Ended) {
		if err := t.checkVersion(ctx, "operation "+op.ID, `SELECT doc FROM operations WHERE id = $1`, op.ID); err != nil {
			return err
		}
		op.Labels = record.Header().Labels
		var finished sql.NullInt64
		if op.FinishedAt != nil {
			finished = sql.NullInt64{Int64: op.FinishedAt.UnixMilli(), Valid: true}
		}
		err := t.exec(ctx, `INSERT INTO operations VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
			SET finished_at = excluded.finished_at, doc = excluded.doc`, op.ID, op.Cluster, finished, encodeRecord(op))
		if err != nil {
			return fmt.Errorf("saving operation %s: %w", op.ID, err)
		}
	}
	for _, event := range queue.Outbox.Events {
		if err := t.exec(ctx, `INSERT INTO events VALUES ($1, $2, $3)`, event.OperationID, event.ID, encode(event.Event)); err != nil {
			return fmt.Errorf("saving an event of operation %s: %w", event.OperationID, err)
		}
	}
	return nil
}

// Operation returns an operation, live or ended.
func (s *Store) Operation(ctx context.Context, id string) (*lifecycle.Operation, error) {
	operations, err := s.queryOperations(ctx, `SELECT doc FROM operations WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(operations) == 0 {
		return nil, ErrNotFound
	}
	return operations[0], nil
}

// queryOperations migrates operations as it reads them. An ended operation is never written again, and expires.
func (s *Store) queryOperations(ctx context.Context, query string, args ...any) ([]*lifecycle.Operation, error) {
	docs, err := column(ctx, s.reads, query, args...)
	if err != nil {
		return nil, err
	}
	operations := make([]*lifecycle.Operation, len(docs))
	for i, doc := range docs {
		operations[i], err = decodeOperation([]byte(doc))
		if err != nil {
			return nil, fmt.Errorf("decoding an operation: %w", err)
		}
	}
	return operations, nil
}

func decodeOperation(doc []byte) (*lifecycle.Operation, error) {
	var stored struct {
		versioned
		lifecycle.Operation
	}
	if err := json.Unmarshal(doc, &stored); err != nil {
		return nil, err
	}
	if stored.Version >= recordVersion {
		return &stored.Operation, nil
	}
	migrated, err := migrateOperation(doc, stored.Version)
	if err != nil {
		return nil, err
	}
	return decodeOperation(migrated)
}

// Operations returns a page of one cluster's operations, or of all, newest first: IDs sort by time.
func (s *Store) Operations(ctx context.Context, cluster, before string, limit int) ([]*lifecycle.Operation, error) {
	before = cmp.Or(before, afterEveryID)
	if cluster == "" {
		return s.queryOperations(ctx, `SELECT doc FROM operations WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
	}
	return s.queryOperations(ctx, `SELECT doc FROM operations WHERE cluster = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, cluster, before, limit)
}

// Events returns an operation's events after a given one.
func (s *Store) Events(ctx context.Context, operation string, after int64) ([]status.Event, error) {
	return documents[status.Event](ctx, s.reads, `SELECT doc FROM events WHERE operation = $1 AND id > $2 ORDER BY id`, operation, after)
}

// Replay is an earlier request with the same idempotency key.
type Replay struct {
	Digest, OperationID string
}

// Replay returns the request that first used a key, or nil.
func (t *Tx) Replay(ctx context.Context, key string) (*Replay, error) {
	if err := t.lock(ctx, "key "+key); err != nil {
		return nil, err
	}
	var r Replay
	err := t.sql.QueryRowContext(ctx, `SELECT digest, operation FROM idempotency_keys WHERE name = $1`, key).Scan(&r.Digest, &r.OperationID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading an idempotency key: %w", err)
	}
	return &r, nil
}

// Remember keeps a key for as long as the operation that this transaction starts.
func (t *Tx) Remember(ctx context.Context, key string, r Replay) {
	t.afterSave = append(t.afterSave, func() error {
		return t.exec(ctx, `INSERT INTO idempotency_keys VALUES ($1, $2, $3)`, key, r.Digest, r.OperationID)
	})
}

// Prune deletes the operations that ended before a time, with their events and idempotency keys. A cluster
// that still has a record keeps its latest. It works in batches, so that requests are not held up. Plans and the fleet's
// events of that age go too.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	// Plans go first, since they refer to their previews.
	if err := errors.Join(s.prunePlans(ctx, before), s.pruneFleetEvents(ctx, before), s.pruneActivity(ctx)); err != nil {
		return err
	}
	return s.deleteInBatches(ctx, `DELETE FROM operations WHERE id IN (SELECT id FROM operations o WHERE finished_at < $1 AND (
		EXISTS (SELECT 1 FROM operations later WHERE later.cluster = o.cluster AND later.id > o.id)
		OR NOT EXISTS (SELECT 1 FROM clusters WHERE name = o.cluster)) LIMIT 200) RETURNING id`, before.UnixMilli())
}

// deleteInBatches repeats a statement that deletes some rows and returns a text for each, until it finds none.
func (s *Store) deleteInBatches(ctx context.Context, statement string, args ...any) error {
	for {
		deleted, err := column(ctx, s.writes, statement, args...)
		if err != nil || len(deleted) == 0 {
			return err
		}
	}
}
