// Package plans makes stored plans over many clusters, and applies them. A plan previews only the clusters whose spec
// or labels it changes. Applying it runs those previews again, and stores the changes only if they say the same. All
// that a plan knows is in the database, so any server can move it on.
package plans

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Driver makes, applies and advances plans.
type Driver struct {
	Store  *store.Store
	Intake intake.Intake
}

// Find returns a plan, if the holder of a grant sees all of its clusters.
func (d Driver) Find(ctx context.Context, grant access.Grant, id string) (*lifecycle.SavedPlan, error) {
	plan, err := d.Store.Plan(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("reading plan %s: %w", id, err)
	}
	if err != nil || !grant.Sees(plan.Labels) {
		return nil, lifecycle.Refuse(status.CodeNotFound, "there is no plan %q; it may have expired, so make a new one", id)
	}
	return plan, nil
}

// Show adds to a plan what it would do. While the first previews run, that lacks their results.
func (d Driver) Show(ctx context.Context, grant access.Grant, plan *lifecycle.SavedPlan) (status.Plan, error) {
	entries, err := d.Store.Entries(ctx, plan.ID)
	if err != nil {
		return status.Plan{}, fmt.Errorf("reading the plan's clusters: %w", err)
	}
	previews, err := d.Store.Previews(ctx, plan.ID)
	if err != nil {
		return status.Plan{}, fmt.Errorf("reading the plan's previews: %w", err)
	}
	var changes []status.ClusterChange
	for _, entry := range entries {
		change := entry.ClusterChange
		if preview := previews[entry.Preview]; preview != nil && !preview.State.Live() {
			change.Steps = preview.Steps
			change.Effects = authz.OperationFor(grant, preview).Effects
			change.Message = preview.Trouble()
		}
		change.Outcome, err = d.stateOf(ctx, change.Operation)
		if err != nil {
			return status.Plan{}, fmt.Errorf("reading the operation on %s: %w", change.Cluster, err)
		}
		if change.Action != status.ActionNone {
			changes = append(changes, change)
		}
	}
	shown := plan.Plan
	shown.FleetChange = explain.Fleet(changes, len(entries)-len(changes))
	return shown, nil
}

// stateOf is empty if there is no such operation.
func (d Driver) stateOf(ctx context.Context, id string) (status.State, error) {
	if id == "" {
		return "", nil
	}
	op, err := d.Store.Operation(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return op.State, nil
}

// update changes a plan in a transaction, unless it has left the state in which it was read.
func (d Driver) update(ctx context.Context, plan *lifecycle.SavedPlan, change func(*store.Tx, *lifecycle.SavedPlan) error) error {
	var current *lifecycle.SavedPlan
	err := d.Store.Batch(ctx, func(tx *store.Tx) (err error) {
		current, err = tx.Plan(ctx, plan.ID)
		if err != nil || current.State != plan.State {
			return err
		}
		if err := change(tx, current); err != nil {
			return err
		}
		return tx.SavePlan(ctx, current)
	})
	if err == nil {
		*plan = *current
	}
	return err
}

// enter moves a plan to a state, unless another server has moved it already.
func (d Driver) enter(ctx context.Context, plan *lifecycle.SavedPlan, state status.State, reason string) error {
	return d.update(ctx, plan, func(_ *store.Tx, current *lifecycle.SavedPlan) error {
		current.Enter(state, reason)
		return nil
	})
}
