// Package rollout takes a change of the fleet's tags to the clusters, in waves. All that a rollout knows is in the
// database, so any server can move it on.
package rollout

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Driver starts, steers and advances rollouts.
type Driver struct {
	Store   *store.Store
	Sandbox bool
	Moment  func() lifecycle.Moment
}

// Change is a change of the fleet's tags.
type Change struct {
	// Edit returns the new tags, given the stored ones.
	Edit func(spec.PlatformTags) spec.PlatformTags
	// By is who asks for the change.
	By string
	// Restart starts a rollout even if the tags are unchanged, for the clusters that an earlier rollout missed.
	Restart bool
}

// NotFound is the refusal for a rollout that does not exist.
func NotFound(id string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no rollout %q", id)
}

// Start stores the fleet's new tags, and returns their rollout, or nil if none is needed.
func (d Driver) Start(ctx context.Context, change Change) (*status.Rollout, error) {
	var started *status.Rollout
	err := d.Store.Fleet(ctx, func(tx *store.Tx, old spec.PlatformTags) error {
		next := change.Edit(old)
		if err := tx.SetPlatformTags(ctx, next); err != nil {
			return err
		}
		if !change.Restart && old.SameTags(next) {
			return nil
		}
		m := d.Moment()
		r := &lifecycle.Rollout{Rollout: status.Rollout{
			ID: m.NewID(), State: status.Running, RequestedBy: change.By,
			Sandbox: d.Sandbox, CreatedAt: m.Now,
		}}
		next.SetOn(&r.Rollout)
		started = &r.Rollout
		if err := d.supersede(ctx, tx, r); err != nil {
			return err
		}
		if err := addMembers(ctx, tx, r); err != nil {
			return err
		}
		return d.advance(ctx, tx, r, next.Strategy)
	})
	if err != nil {
		return nil, fmt.Errorf("changing the fleet's tags: %w", err)
	}
	return started, nil
}

// supersede ends every live rollout in favour of a newer one, and stores the newer one.
func (d Driver) supersede(ctx context.Context, tx *store.Tx, newer *lifecycle.Rollout) error {
	older, err := tx.ActiveRollouts(ctx)
	if err != nil {
		return err
	}
	for _, r := range older {
		if !r.Live() {
			continue
		}
		r.End(d.Moment().Now, status.Superseded)
		r.SupersededBy = newer.ID
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
	}
	return tx.SaveRollout(ctx, newer)
}

// addMembers puts the healthy clusters first, so that a canary's failure says something about the tags.
func addMembers(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) error {
	clusters, err := tx.Names(ctx)
	if err != nil {
		return err
	}
	for i, name := range clusters {
		if _, err := tx.Update(ctx, name, func(_ *store.Tx, c *lifecycle.Cluster) error {
			member, takesPart := c.Enlist(r.TagsFor(c))
			switch {
			case !takesPart:
				return nil
			case !c.Converged:
				return tx.AddMember(ctx, r.ID, len(clusters)+i, member)
			}
			return tx.AddMember(ctx, r.ID, i, member)
		}); err != nil {
			return fmt.Errorf("adding %s to the rollout: %w", name, err)
		}
	}
	return nil
}

// DryRun says which clusters a rollout of some tags would change, and which would refuse them.
func (d Driver) DryRun(ctx context.Context, tags spec.PlatformTags) (status.DryRun, error) {
	result := status.DryRun{Changed: []string{}, Refused: []status.Member{}}
	page := store.Selection{Limit: 200}
	for {
		clusters, err := d.Store.Clusters(ctx, page)
		if err != nil {
			return result, fmt.Errorf("listing the clusters: %w", err)
		}
		if len(clusters) == 0 {
			return result, nil
		}
		for _, c := range clusters {
			page.After = c.Name
			member, takesPart := c.Enlist(tags.On(c.Spec.Platform()))
			if member.State == status.Refused {
				result.Refused = append(result.Refused, member)
			} else if takesPart {
				result.Changed = append(result.Changed, c.Name)
			}
		}
	}
}
