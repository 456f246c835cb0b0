package store

import (
	"context"
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/spec/status"
)

const newestEvent = `(SELECT coalesce(max(id), 0) FROM fleet_events)`

// saveNews is the last write of a transaction. Its lock is held until the commit, so events become visible in the order
// of their IDs, and a reader who has seen one will never find an earlier one appear.
func (t *Tx) saveNews(ctx context.Context) error {
	if len(t.news) == 0 {
		return nil
	}
	if err := t.lock(ctx, "events"); err != nil {
		return err
	}
	newest, err := oneDocument[int64](ctx, t.sql, `SELECT CAST(`+newestEvent+` AS TEXT)`)
	if err != nil {
		return err
	}
	for i, event := range t.news {
		event.ID = newest + 1 + int64(i)
		event.Time = t.store.clock.Now().UTC()
		if err := t.exec(ctx, `INSERT INTO fleet_events VALUES ($1, $2, $3)`, event.ID, event.Time.UnixMilli(), encode(event)); err != nil {
			return err
		}
	}
	return nil
}

// FleetEvents returns up to limit events after the one with an ID, and from a time on.
func (s *Store) FleetEvents(ctx context.Context, after int64, since time.Time, limit int) ([]status.FleetEvent, error) {
	return documents[status.FleetEvent](ctx, s.reads,
		`SELECT doc FROM fleet_events WHERE id > $1 AND created_at >= $2 ORDER BY id LIMIT $3`, after, since.UnixMilli(), limit)
}

// EventRange returns the IDs of the oldest event that is kept and of the newest. Both are 0 if there has been none.
func (s *Store) EventRange(ctx context.Context) (oldest, newest int64, err error) {
	err = s.reads.QueryRowContext(ctx, `SELECT (SELECT coalesce(min(id), 0) FROM fleet_events), `+newestEvent).Scan(&oldest, &newest)
	if err != nil {
		return 0, 0, fmt.Errorf("reading the range of the fleet's events: %w", err)
	}
	return oldest, newest, nil
}

// NoteWebhook records that a server has a webhook. One that is new gets the events from now on.
func (s *Store) NoteWebhook(ctx context.Context, name string) error {
	return s.transact(ctx, func(t *Tx) error {
		return t.exec(ctx, `INSERT INTO webhooks VALUES ($1, `+newestEvent+`, $2) ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at`,
			name, s.clock.Now().UnixMilli())
	})
}

// Undelivered returns up to limit of the events that a webhook has not got past.
func (s *Store) Undelivered(ctx context.Context, name string, limit int) ([]status.FleetEvent, error) {
	return documents[status.FleetEvent](ctx, s.reads,
		`SELECT doc FROM fleet_events WHERE id > (SELECT delivered FROM webhooks WHERE name = $1) ORDER BY id LIMIT $2`, name, limit)
}

// MarkDelivered moves a webhook past an event.
func (s *Store) MarkDelivered(ctx context.Context, name string, event int64) error {
	return s.transact(ctx, func(t *Tx) error {
		return t.exec(ctx, `UPDATE webhooks SET delivered = $1, seen_at = $2 WHERE name = $3 AND delivered < $1`, event, s.clock.Now().UnixMilli(), name)
	})
}

// webhookPatience is how long a webhook's events are kept after the last sign that some server has it.
const webhookPatience = 7 * 24 * time.Hour

// pruneFleetEvents keeps what a webhook has yet to get, and the newest event, from which the next ID follows.
func (s *Store) pruneFleetEvents(ctx context.Context, before time.Time) error {
	return s.deleteInBatches(ctx, `DELETE FROM fleet_events WHERE id IN (SELECT id FROM fleet_events e
		WHERE created_at < $1 AND id < `+newestEvent+` AND NOT EXISTS (SELECT 1 FROM webhooks WHERE delivered < e.id AND seen_at > $2)
		ORDER BY id LIMIT 1000) RETURNING CAST(id AS TEXT)`, before.UnixMilli(), s.clock.Now().Add(-webhookPatience).UnixMilli())
}
