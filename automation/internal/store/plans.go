package store

import (
	"cmp"
	"context"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const planRecord = `SELECT doc FROM plans WHERE id = $1`

// AddPlan stores a new plan with its entries.
func (s *Store) AddPlan(ctx context.Context, plan *lifecycle.SavedPlan, entries []*lifecycle.PlanEntry) error {
	return s.transact(ctx, func(t *Tx) error {
		if err := t.SavePlan(ctx, plan); err != nil {
			return err
		}
		for _, entry := range entries {
			if err := t.SaveEntry(ctx, plan.ID, entry); err != nil {
				return err
			}
		}
		return nil
	})
}

// SavePlan writes a plan.
func (t *Tx) SavePlan(ctx context.Context, plan *lifecycle.SavedPlan) error {
	if err := t.checkVersion(ctx, "plan "+plan.ID, planRecord, plan.ID); err != nil {
		return err
	}
	t.touch(TopicPlans, plan.ID)
	return t.exec(ctx, `INSERT INTO plans VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET busy = excluded.busy, doc = excluded.doc`,
		plan.ID, plan.Busy(), plan.CreatedAt.UnixMilli(), encodeRecord(plan))
}

// SaveEntry writes a cluster's part in a plan.
func (t *Tx) SaveEntry(ctx context.Context, plan string, e *lifecycle.PlanEntry) error {
	return t.exec(ctx, `INSERT INTO plan_entries VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (plan_id, cluster) DO UPDATE
		SET preview = excluded.preview, recheck = excluded.recheck, doc = excluded.doc`,
		plan, e.Cluster, e.Action != status.ActionNone, e.Preview, e.Check, encode(e))
}

// Plan returns one plan.
func (s *Store) Plan(ctx context.Context, id string) (*lifecycle.SavedPlan, error) {
	return oneDocument[*lifecycle.SavedPlan](ctx, s.reads, planRecord, id)
}

// Plan returns one plan.
func (t *Tx) Plan(ctx context.Context, id string) (*lifecycle.SavedPlan, error) {
	return oneDocument[*lifecycle.SavedPlan](ctx, t.sql, planRecord, id)
}

// Plans returns a page of plans, newest first.
func (s *Store) Plans(ctx context.Context, before string, limit int) ([]*lifecycle.SavedPlan, error) {
	return documents[*lifecycle.SavedPlan](ctx, s.reads, `SELECT doc FROM plans WHERE id < $1 ORDER BY id DESC LIMIT $2`, cmp.Or(before, afterEveryID), limit)
}

// CountChanges counts the clusters that a plan changes.
func (s *Store) CountChanges(ctx context.Context, plan string) (int, error) {
	return oneDocument[int](ctx, s.reads, `SELECT CAST(count(*) AS TEXT) FROM plan_entries WHERE plan_id = $1 AND changes`, plan)
}

// BusyPlans returns the plans for this server to move on.
func (s *Store) BusyPlans(ctx context.Context) ([]*lifecycle.SavedPlan, error) {
	return workable[lifecycle.SavedPlan](ctx, s, "a plan", `SELECT doc FROM plans WHERE busy ORDER BY id`)
}

// Entries returns all of a plan's entries, by name.
func (s *Store) Entries(ctx context.Context, plan string) ([]*lifecycle.PlanEntry, error) {
	return documents[*lifecycle.PlanEntry](ctx, s.reads, `SELECT doc FROM plan_entries WHERE plan_id = $1 ORDER BY cluster`, plan)
}

// NextChanges returns a batch of the entries that change something, after those that the plan has reached.
func (t *Tx) NextChanges(ctx context.Context, plan *lifecycle.SavedPlan) ([]*lifecycle.PlanEntry, error) {
	return documents[*lifecycle.PlanEntry](ctx, t.sql,
		`SELECT doc FROM plan_entries WHERE plan_id = $1 AND changes AND cluster > $2 ORDER BY cluster LIMIT $3`, plan.ID, plan.Reached, BatchSize)
}

const previewsOfPlan = `operations WHERE id IN (SELECT preview FROM plan_entries WHERE plan_id = $1 UNION SELECT recheck FROM plan_entries WHERE plan_id = $1)`

// Previewing reports whether one of a plan's previews has yet to end.
func (s *Store) Previewing(ctx context.Context, plan string) (bool, error) {
	live, err := column(ctx, s.reads, `SELECT id FROM `+previewsOfPlan+` AND finished_at IS NULL LIMIT 1`, plan)
	return len(live) > 0, err
}

// Previews returns a plan's previews by their IDs.
func (s *Store) Previews(ctx context.Context, plan string) (map[string]*lifecycle.Operation, error) {
	operations, err := s.queryOperations(ctx, `SELECT doc FROM `+previewsOfPlan, plan)
	byID := map[string]*lifecycle.Operation{}
	for _, op := range operations {
		byID[op.ID] = op
	}
	return byID, err
}

func (s *Store) prunePlans(ctx context.Context, before time.Time) error {
	return s.deleteInBatches(ctx, `DELETE FROM plans WHERE id IN (SELECT id FROM plans WHERE created_at < $1 LIMIT 1) RETURNING id`, before.UnixMilli())
}
