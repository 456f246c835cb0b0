package rollout

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Steer pauses, resumes or aborts a rollout, by the state that it is to have.
func (d Driver) Steer(ctx context.Context, id string, state status.State, by string) (steered status.Rollout, err error) {
	err = d.Store.Fleet(ctx, func(tx *store.Tx, _ spec.PlatformTags) error {
		r, err := tx.Rollout(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return NotFound(id)
		}
		if err != nil {
			return fmt.Errorf("reading the rollout: %w", err)
		}
		resumed := r.State == status.Paused && state == status.Running
		if err := r.Steer(d.Moment().Now, state, by); err != nil {
			return err
		}
		if resumed {
			if err := d.retryFailed(ctx, tx, r); err != nil {
				return err
			}
		}
		steered = r.Rollout
		return tx.SaveRollout(ctx, r)
	})
	return steered, err
}

// retryFailed starts a rollout's failed clusters again, so that it does not end on their old failures.
func (d Driver) retryFailed(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) (err error) {
	if err := visit(ctx, tx, r, status.Failed, math.MaxInt32, func(c *lifecycle.Cluster, m status.Member) status.Member {
		return c.JoinWave(d.Moment(), r.TagsFor(c), m)
	}); err != nil {
		return err
	}
	r.Counts, err = tx.Counts(ctx, r.ID)
	return err
}

// AdvanceAll moves every rollout on as far as it can go now.
func (d Driver) AdvanceAll(ctx context.Context) error {
	busy, err := d.Store.AnyActiveRollouts(ctx)
	if err != nil {
		return fmt.Errorf("checking for unfinished rollouts: %w", err)
	}
	if !busy {
		return nil
	}
	return d.Store.Fleet(ctx, func(tx *store.Tx, tags spec.PlatformTags) error {
		rollouts, err := tx.ActiveRollouts(ctx)
		if err != nil {
			return fmt.Errorf("listing the unfinished rollouts: %w", err)
		}
		for _, r := range rollouts {
			if err := d.advance(ctx, tx, r, tags.Strategy); err != nil {
				return fmt.Errorf("advancing rollout %s: %w", r.ID, err)
			}
		}
		return nil
	})
}

func (d Driver) advance(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout, strategy spec.Strategy) (err error) {
	judge := func(c *lifecycle.Cluster, m status.Member) status.Member { return c.Judge(d.Moment(), m) }
	// A cluster that failed goes on trying by itself, and counts as a success once it is one.
	for _, state := range []status.State{status.Failed, status.Running} {
		if err := visit(ctx, tx, r, state, math.MaxInt32, judge); err != nil {
			return err
		}
	}
	counts, err := tx.Counts(ctx, r.ID)
	if err != nil {
		return err
	}
	starting := r.Advance(d.Moment().Now, strategy, counts)
	if err := visit(ctx, tx, r, status.Pending, starting, func(c *lifecycle.Cluster, m status.Member) status.Member {
		m.Wave = r.Wave
		return c.JoinWave(d.Moment(), r.TagsFor(c), m)
	}); err != nil {
		return err
	}
	r.Counts, err = tx.Counts(ctx, r.ID)
	if err != nil {
		return err
	}
	return tx.SaveRollout(ctx, r)
}

// visit decides anew for up to limit of a rollout's clusters in a state. It writes only where that changes something.
func visit(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout, state status.State, limit int, decide func(*lifecycle.Cluster, status.Member) status.Member) error {
	members, err := tx.Members(ctx, r.ID, state, limit)
	if err != nil {
		return err
	}
	for _, member := range members {
		copied, err := tx.Cluster(ctx, member.Cluster)
		if err != nil {
			return err
		}
		if decide(copied, member) == member {
			continue
		}
		if _, err := tx.Update(ctx, member.Cluster, func(_ *store.Tx, c *lifecycle.Cluster) error {
			return tx.SaveMember(ctx, r.ID, decide(c, member))
		}); err != nil {
			return err
		}
	}
	return nil
}
