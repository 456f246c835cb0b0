package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
)

// indexed is the part of a record that is also kept in columns and rows of its own, for queries. Comparing it
// before and after a change tells which of those rows must be written.
type indexed struct {
	labels map[string]string
	claims map[cloud.Claim]bool
	ranges []Holding
	dueAt  sql.NullInt64
	// background is true if no user is waiting.
	background bool
	// Only a cluster has a look, conditions and a decision here.
	lookAt     sql.NullInt64
	conditions []ConditionKey
	decision   lifecycle.Decision
}

func index(record lifecycle.Record) indexed {
	at, background, due := record.Due()
	i := indexed{
		labels:     maps.Clone(record.Header().Labels),
		claims:     map[cloud.Claim]bool{},
		ranges:     holdingsOf(record),
		dueAt:      sql.NullInt64{Int64: at.UnixMilli(), Valid: due},
		background: background,
	}
	for _, claim := range record.Claims() {
		i.claims[cloud.Claim{Key: claim.Key, Borrowed: claim.Borrowed}] = true
	}
	if c, ok := record.(*lifecycle.Cluster); ok {
		i.decision = c.HubDecision()
		if at, due := c.LookDue(); due {
			i.lookAt = sql.NullInt64{Int64: at.UnixMilli(), Valid: true}
		}
		for _, condition := range c.Status.Conditions {
			i.conditions = append(i.conditions, ConditionKey{Type: condition.Type, Status: string(condition.Status), Reason: condition.Reason})
		}
	}
	return i
}

// save writes a record with its index, and enqueues a job if work has become due. A nil record is deleted.
func (t *Tx) save(ctx context.Context, name string, record lifecycle.Record, before indexed) error {
	t.touch(TopicClusters, lifecycle.Subject(name))
	if record == nil {
		if err := t.saveHealth(ctx, name, nil); err != nil {
			return err
		}
		return t.exec(ctx, `DELETE FROM clusters WHERE name = $1`, name)
	}
	now := index(record)
	_, orphaned := record.(*lifecycle.Tombstone)
	err := t.exec(ctx, `INSERT INTO clusters (name, orphaned, due_at, background, enqueued_at, doc, account, version)
		VALUES ($1, $2, $3, $4, 0, $5, $6, $7) ON CONFLICT (name) DO UPDATE
		SET orphaned = excluded.orphaned, due_at = excluded.due_at, background = excluded.background, doc = excluded.doc, version = excluded.version`,
		name, orphaned, now.dueAt, now.background, encodeRecord(record), record.Header().Account(), recordVersion)
	if err != nil {
		return err
	}
	if !maps.Equal(before.labels, now.labels) {
		if err := t.saveLabels(ctx, name, now.labels); err != nil {
			return fmt.Errorf("indexing the labels: %w", err)
		}
	}
	if !maps.Equal(before.claims, now.claims) {
		if err := t.saveClaims(ctx, name, now.claims); err != nil {
			return fmt.Errorf("indexing the claims: %w", err)
		}
	}
	if !slices.Equal(before.ranges, now.ranges) {
		if err := t.saveRanges(ctx, name, now.ranges); err != nil {
			return fmt.Errorf("indexing the ranges: %w", err)
		}
	}
	if !slices.Equal(before.conditions, now.conditions) {
		if err := t.saveConditions(ctx, name, now.conditions); err != nil {
			return fmt.Errorf("indexing the conditions: %w", err)
		}
	}
	if now.lookAt != before.lookAt {
		if err := t.saveLook(ctx, name, record.Header().Account(), now.lookAt); err != nil {
			return fmt.Errorf("scheduling the next look: %w", err)
		}
	}
	if err := t.saveHealth(ctx, name, record); err != nil {
		return err
	}
	due := now.dueAt.Valid && now.dueAt.Int64 <= t.store.clock.Now().UnixMilli()
	if due && (now.dueAt != before.dueAt || now.background != before.background) {
		return t.enqueueDue(ctx, name)
	}
	return nil
}

func (t *Tx) saveLabels(ctx context.Context, name string, labels map[string]string) error {
	if err := t.exec(ctx, `DELETE FROM labels WHERE cluster = $1`, name); err != nil {
		return err
	}
	for key, value := range labels {
		if err := t.exec(ctx, `INSERT INTO labels VALUES ($1, $2, $3)`, name, key, value); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) saveClaims(ctx context.Context, name string, claims map[cloud.Claim]bool) error {
	if err := t.exec(ctx, `DELETE FROM claims WHERE cluster = $1`, name); err != nil {
		return err
	}
	for claim := range claims {
		if err := t.exec(ctx, `INSERT INTO claims VALUES ($1, $2, $3)`, name, claim.Key, claim.Borrowed); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) saveConditions(ctx context.Context, name string, conditions []ConditionKey) error {
	if err := t.exec(ctx, `DELETE FROM conditions WHERE cluster = $1`, name); err != nil {
		return err
	}
	for _, condition := range conditions {
		if err := t.exec(ctx, `INSERT INTO conditions VALUES ($1, $2, $3, $4)`, name, condition.Type, condition.Status, condition.Reason); err != nil {
			return err
		}
	}
	return nil
}
