package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// noPreview leaves out the records that only carry a preview.
const noPreview = `name NOT LIKE '%/%'`

// Cluster returns a record, which may be of orphans only.
func (s *Store) Cluster(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	return document[*lifecycle.Cluster](ctx, s.reads, `SELECT doc FROM clusters WHERE name = $1`, name)
}

// Change is a change to one record. For a name that has none it gets a record with only that name.
type Change func(tx *Tx, c *lifecycle.Cluster) error

// Update makes one change to a record, and returns the result. If change fails, nothing is written.
func (s *Store) Update(ctx context.Context, name string, change Change) (*lifecycle.Cluster, error) {
	var c *lifecycle.Cluster
	err := s.transact(ctx, func(t *Tx) (err error) {
		var before string
		c, err = t.Update(ctx, name, func(t *Tx, c *lifecycle.Cluster) error {
			if t.record != nil {
				before = encode(c)
			}
			return change(t, c)
		})
		switch {
		case err != nil || t.record == nil:
		case before == encode(c):
			t.record = nil
		default:
			t.record.Cluster, t.record.Generation = lifecycle.Subject(name), c.Generation
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.watchers.wake(name)
	return c, nil
}

// Update is Store.Update within a larger transaction.
func (t *Tx) Update(ctx context.Context, name string, change Change) (*lifecycle.Cluster, error) {
	if err := t.lock(ctx, "cluster "+name); err != nil {
		return nil, err
	}
	version, err := t.writableVersion(ctx, name)
	if err != nil {
		return nil, err
	}
	c, err := t.Cluster(ctx, name)
	if err != nil {
		return nil, err
	}
	var before indexed
	if c.UID != "" {
		before = index(c)
	}
	if version < recordVersion {
		before.claims = nil // A replica of an earlier release may have written the rows, by its own rules.
	}
	decided := c.HubDecision()
	if err := change(t, c); err != nil || c.UID == "" {
		return c, err
	}
	c.Conclude(t.store.clock.Now().UTC())
	if err := errors.Join(t.saveOperations(ctx, c), t.save(ctx, c, before), t.saveDecision(ctx, c, decided)); err != nil {
		return nil, err
	}
	for _, write := range t.afterSave {
		if err := write(); err != nil {
			return nil, err
		}
	}
	t.afterSave = nil
	return c, nil
}

// indexed is the part of a record that is also kept in rows of its own.
type indexed struct {
	labels     map[string]string
	claims     map[spec.Claim]bool
	dueAt      sql.NullInt64
	conditions []Standing
	// background is true if no user is waiting.
	background bool
}

func index(c *lifecycle.Cluster) indexed {
	at, background, due := c.Due()
	i := indexed{labels: maps.Clone(c.Labels), claims: map[spec.Claim]bool{}, dueAt: sql.NullInt64{Int64: at.UnixMilli(), Valid: due}, background: background}
	for _, claim := range c.Claims() {
		i.claims[spec.Claim{Key: claim.Key, Borrowed: claim.Borrowed}] = true
	}
	for _, condition := range c.Status.Conditions {
		if c.Exists() {
			i.conditions = append(i.conditions, Standing{condition.Type, string(condition.Status), condition.Reason})
		}
	}
	return i
}

func (t *Tx) save(ctx context.Context, c *lifecycle.Cluster, before indexed) error {
	if c.Outbox.Removed {
		return t.exec(ctx, `DELETE FROM clusters WHERE name = $1`, c.Name)
	}
	now := index(c)
	err := t.exec(ctx, `INSERT INTO clusters (name, orphaned, due_at, background, enqueued_at, doc, account, version)
		VALUES ($1, $2, $3, $4, 0, $5, $6, $7) ON CONFLICT (name) DO UPDATE
		SET orphaned = excluded.orphaned, due_at = excluded.due_at, background = excluded.background, doc = excluded.doc, version = excluded.version`,
		c.Name, c.Orphans != nil, now.dueAt, now.background, encodeRecord(c), c.Account(), recordVersion)
	if err == nil && !maps.Equal(before.labels, now.labels) {
		err = t.exec(ctx, `DELETE FROM labels WHERE cluster = $1`, c.Name)
		for key, value := range now.labels {
			err = errors.Join(err, t.exec(ctx, `INSERT INTO labels VALUES ($1, $2, $3)`, c.Name, key, value))
		}
	}
	if err == nil && !maps.Equal(before.claims, now.claims) {
		err = t.exec(ctx, `DELETE FROM claims WHERE cluster = $1`, c.Name)
		for claim := range now.claims {
			err = errors.Join(err, t.exec(ctx, `INSERT INTO claims VALUES ($1, $2, $3)`, c.Name, claim.Key, claim.Borrowed))
		}
	}
	if err == nil && !slices.Equal(before.conditions, now.conditions) {
		err = t.exec(ctx, `DELETE FROM conditions WHERE cluster = $1`, c.Name)
		for _, standing := range now.conditions {
			err = errors.Join(err, t.exec(ctx, `INSERT INTO conditions VALUES ($1, $2, $3, $4)`, c.Name, standing.Type, standing.Status, standing.Reason))
		}
	}
	newlyDue := now.dueAt.Valid && now.dueAt.Int64 <= t.store.clock.Now().UnixMilli() && (now.dueAt != before.dueAt || now.background != before.background)
	if err == nil && newlyDue {
		return t.enqueueDue(ctx, c.Name)
	}
	return err
}

// Names are those of all clusters, in order.
func (t *Tx) Names(ctx context.Context) ([]string, error) {
	return column(ctx, t.sql, `SELECT name FROM clusters WHERE NOT orphaned AND `+noPreview+` ORDER BY name`)
}

// Cluster reads a record, and for a name that has none returns an empty one.
func (t *Tx) Cluster(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	c, err := document[*lifecycle.Cluster](ctx, t.sql, `SELECT doc FROM clusters WHERE name = $1`, name)
	if errors.Is(err, ErrNotFound) {
		c, err = &lifecycle.Cluster{}, nil
		c.Name = name
	}
	return c, err
}
