package automation

import (
	"context"
	"math"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func noRollout(id string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no rollout %q", id)
}

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, id string) (status.Rollout, error) {
	r, err := s.store.Rollout(ctx, id)
	return r, notFound(err, noRollout(id))
}

// Rollouts lists rollouts, newest first.
func (s *Service) Rollouts(ctx context.Context, page Page) (items []status.Rollout, next string, err error) {
	items, err = s.store.Rollouts(ctx, page.Cursor, page.Limit+1)
	items, next = cut(items, page, func(r status.Rollout) string { return r.ID })
	return items, next, err
}

// Members lists a rollout's clusters by name.
func (s *Service) Members(ctx context.Context, id string, page Page) (items []status.Member, next string, err error) {
	if _, err := s.Rollout(ctx, id); err != nil {
		return nil, "", err
	}
	items, err = s.store.Members(ctx, id, page.Cursor, page.Limit+1)
	items, next = cut(items, page, func(m status.Member) string { return m.Cluster })
	return items, next, err
}

// Steer pauses, resumes or aborts a rollout, by the state that it is to have.
func (s *Service) Steer(ctx context.Context, id string, state status.State) (steered status.Rollout, err error) {
	err = s.store.Fleet(ctx, func(tx *store.Tx, _ spec.PlatformTags) error {
		r, err := tx.Rollout(ctx, id)
		if err != nil {
			return notFound(err, noRollout(id))
		}
		resumed := r.State == status.Paused && state == status.Running
		if err := r.Steer(s.now(), state, by(ctx)); err != nil {
			return err
		}
		if resumed {
			if err := s.retryFailed(ctx, tx, r); err != nil {
				return err
			}
		}
		steered = r.Rollout
		return tx.SaveRollout(ctx, r)
	})
	return steered, err
}

// retryFailed starts a rollout's failed clusters again, so that it does not end on their old failures.
func (s *Service) retryFailed(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) (err error) {
	if err := visit(ctx, tx, r, status.Failed, math.MaxInt32, func(c *lifecycle.Cluster, m status.Member) status.Member {
		return c.Reach(s.moment(), r.TagsFor(c), m)
	}); err != nil {
		return err
	}
	r.Counts, err = tx.Counts(ctx, r.ID)
	return err
}

// driveRollouts moves every rollout on as far as it can go now. Any server may, since all that it knows is stored.
func (s *Service) driveRollouts(ctx context.Context) error {
	if busy, err := s.store.AnyUnsettled(ctx); !busy {
		return err
	}
	return s.store.Fleet(ctx, func(tx *store.Tx, tags spec.PlatformTags) error {
		rollouts, err := tx.Unsettled(ctx)
		for _, r := range rollouts {
			if err := s.advance(ctx, tx, r, tags.Strategy); err != nil {
				return err
			}
		}
		return err
	})
}

func (s *Service) advance(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout, strategy spec.Strategy) (err error) {
	judge := func(c *lifecycle.Cluster, m status.Member) status.Member { return c.Judge(s.moment(), m) }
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
	if err := visit(ctx, tx, r, status.Pending, r.Advance(s.now(), strategy, counts), func(c *lifecycle.Cluster, m status.Member) status.Member {
		m.Wave = r.Wave
		return c.Reach(s.moment(), r.TagsFor(c), m)
	}); err != nil {
		return err
	}
	if r.Counts, err = tx.Counts(ctx, r.ID); err != nil {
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
