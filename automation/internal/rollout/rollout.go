// Package rollout takes a patch, or a change of the fleet's tags, to many clusters in waves. All that a rollout knows is
// in the database, so any server can move it on. No transaction holds more than a batch of clusters.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Driver starts, steers and advances rollouts.
type Driver struct {
	Store  *store.Store
	Intake intake.Intake
}

// cargo is what a rollout takes to its clusters.
type cargo interface {
	// enlist decides the part of a cluster, of which it gets a copy.
	enlist(ctx context.Context, tx *store.Tx, copied *lifecycle.Cluster) (member status.Member, takesPart bool, err error)
	// start begins a cluster's part. Much may have changed since the cluster was enlisted.
	start(ctx context.Context, tx *store.Tx, member status.Member) (status.Member, error)
	// judge says how a part that has begun is going. It may change the cluster.
	judge(c *lifecycle.Cluster, member status.Member) status.Member
}

func (d Driver) cargoOf(r *lifecycle.Rollout) cargo {
	if r.OfTags() {
		return fleetTags{rollout: r, moment: d.Intake.Moment}
	}
	return patch{rollout: r, intake: d.Intake.Anonymous()}
}

// NotFound is the refusal for a rollout that does not exist.
func NotFound(id string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no rollout %q", id)
}

func (d Driver) newRollout(by string) *lifecycle.Rollout {
	m := d.Intake.Moment()
	return &lifecycle.Rollout{Rollout: status.Rollout{
		ID: m.NewID(), State: status.Running, Enlisting: true, RequestedBy: by, Sandbox: d.Intake.Sandbox, CreatedAt: m.Now,
	}}
}

// requestBatches is how many batches a request enlists before it is answered. The workers do the rest.
const requestBatches = 20

// launch takes a stored rollout as far as a request should.
func (d Driver) launch(ctx context.Context, r *lifecycle.Rollout) (status.Rollout, error) {
	err := d.advance(store.Unaudited(ctx), r, requestBatches)
	return r.Rollout, err
}

// update changes a rollout in a transaction, and counts its clusters again.
func (d Driver) update(ctx context.Context, r *lifecycle.Rollout, change func(*store.Tx, *lifecycle.Rollout) error) error {
	var current *lifecycle.Rollout
	err := d.Store.Batch(ctx, func(tx *store.Tx) (err error) {
		current, err = tx.Rollout(ctx, r.ID)
		if errors.Is(err, store.ErrNotFound) {
			return NotFound(r.ID)
		}
		if err != nil {
			return fmt.Errorf("reading the rollout: %w", err)
		}
		if err := change(tx, current); err != nil {
			return err
		}
		current.Counts, err = tx.Counts(ctx, r.ID)
		if err != nil {
			return err
		}
		return tx.SaveRollout(ctx, current)
	})
	if err == nil {
		*r = *current
	}
	return err
}

// Steer pauses, resumes or aborts a rollout, by the state that it is to have.
func (d Driver) Steer(ctx context.Context, r *lifecycle.Rollout, state status.State, by string) (status.Rollout, error) {
	err := d.update(ctx, r, func(tx *store.Tx, current *lifecycle.Rollout) error {
		resumed := current.State == status.Paused && state == status.Running
		if err := current.Steer(d.Intake.Moment().Now, state, by); err != nil || !resumed {
			return err
		}
		return retryFailed(ctx, tx, current)
	})
	if err == nil && r.Unstarted > 0 {
		return d.launch(ctx, r)
	}
	return r.Rollout, err
}

// retryFailed has a rollout's failed clusters start again, so that it does not end on their old failures. Their turns
// come before those of the clusters that it has not reached.
func retryFailed(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) error {
	failed, err := tx.Members(ctx, r.ID, status.Failed, math.MaxInt32)
	if err != nil {
		return err
	}
	for _, member := range failed {
		member.State = status.Pending
		if err := tx.SaveMember(ctx, r.ID, member); err != nil {
			return err
		}
	}
	r.Unstarted += len(failed)
	return nil
}
