package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// AdvanceAll moves every rollout on as far as it can go now.
func (d Driver) AdvanceAll(ctx context.Context) error {
	rollouts, err := d.Store.ActiveRollouts(ctx)
	if err != nil {
		return fmt.Errorf("listing the unfinished rollouts: %w", err)
	}
	for _, r := range rollouts {
		// One that is enlisting a large fleet takes turns with the others.
		if failure := d.advance(ctx, r, 2*requestBatches); failure != nil {
			err = errors.Join(err, fmt.Errorf("advancing rollout %s: %w", r.ID, failure))
		}
	}
	return err
}

// advance enlists up to some batches of clusters, judges those that have started, and starts the next wave if it is due.
func (d Driver) advance(ctx context.Context, r *lifecycle.Rollout, batches int) error {
	for ; r.Enlisting && batches > 0; batches-- {
		if err := d.enlistBatch(ctx, r); err != nil {
			return err
		}
	}
	if err := d.judgeStarted(ctx, r); err != nil {
		return err
	}
	for {
		err := d.update(ctx, r, func(tx *store.Tx, current *lifecycle.Rollout) error { return d.startBatch(ctx, tx, current) })
		// A wave that needed no operation, such as one of new labels, is over already.
		overAtOnce := r.State == status.Running && !r.Enlisting && r.Running == 0
		if err != nil || r.Unstarted == 0 && (!overAtOnce || batches <= 0) {
			return err
		}
		if r.Unstarted == 0 {
			batches--
		}
	}
}

// stint is how long a transaction goes on taking more clusters. On SQLite every other write waits for it.
const stint = 8 * time.Millisecond

// forAStint does some work on one item after another, for a stint and at least once. It returns the items that are left.
func forAStint[T any](items []T, work func(T) error) (left []T, err error) {
	began := time.Now()
	for i, item := range items {
		if i > 0 && time.Since(began) > stint {
			return items[i:], nil
		}
		if err := work(item); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// judgeStarted takes in how the clusters are doing. One that has failed goes on trying by itself, and counts as a
// success once it is one. Most have nothing new, which copies tell without a transaction.
func (d Driver) judgeStarted(ctx context.Context, r *lifecycle.Rollout) error {
	started, err := d.Store.StartedMembers(ctx, r.ID)
	if err != nil {
		return err
	}
	var moved []status.Member
	for _, member := range started {
		copied, err := d.Store.ClusterOrAbsent(ctx, member.Cluster)
		if err != nil {
			return err
		}
		if d.cargoOf(r).judge(copied, member) != member {
			moved = append(moved, member)
		}
	}
	for batch := range slices.Chunk(moved, store.BatchSize) {
		if err := d.update(ctx, r, func(tx *store.Tx, current *lifecycle.Rollout) error { return d.judgeBatch(ctx, tx, current, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (d Driver) judgeBatch(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout, members []status.Member) error {
	for _, seen := range members {
		member, err := tx.Member(ctx, r.ID, seen.Cluster)
		if err == nil && member == seen { // Otherwise another server has been here.
			_, err = tx.Update(ctx, member.Cluster, func(_ *store.Tx, c *lifecycle.Cluster) error {
				return tx.SaveMember(ctx, r.ID, d.cargoOf(r).judge(c, member))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startBatch starts some more clusters of the wave, or of the next wave if that is due.
func (d Driver) startBatch(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) error {
	if r.Unstarted == 0 {
		strategy := r.Strategy
		if r.OfTags() {
			tags, err := d.Store.PlatformTags(ctx)
			if err != nil {
				return err
			}
			strategy = tags.Strategy
		}
		r.Unstarted = min(r.Advance(d.Intake.Moment().Now, strategy, r.Counts), r.Pending)
	}
	size := min(r.Unstarted, store.BatchSize)
	r.Unstarted -= size
	members, err := tx.Members(ctx, r.ID, status.Pending, size)
	if err != nil || len(members) == 0 {
		return err
	}
	var names []string
	for _, member := range members {
		names = append(names, member.Cluster)
	}
	if err := tx.LockForSpecs(ctx, names); err != nil {
		return err
	}
	left, err := forAStint(members, func(member status.Member) error {
		member.Wave = cmp.Or(member.Wave, r.Wave)
		member, err := d.cargoOf(r).start(ctx, tx, member)
		if err != nil {
			return fmt.Errorf("starting %s: %w", member.Cluster, err)
		}
		return tx.SaveMember(ctx, r.ID, member)
	})
	r.Unstarted += len(left)
	return err
}
