package rollout

import (
	"context"
	"fmt"
	"reflect"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// TagChange is a change of the fleet's tags.
type TagChange struct {
	// Edit returns the new tags, given the stored ones.
	Edit func(spec.PlatformTags) spec.PlatformTags
	// By is who asks for the change.
	By string
	// Restart starts a rollout even if the tags are unchanged, for the clusters that an earlier rollout missed.
	Restart bool
}

// StartTags stores the fleet's new tags, and returns their rollout, or nil if none is needed.
func (d Driver) StartTags(ctx context.Context, change TagChange) (*status.Rollout, error) {
	var r *lifecycle.Rollout
	err := d.Store.Fleet(ctx, func(tx *store.Tx, old spec.PlatformTags) error {
		next := change.Edit(old)
		if err := tx.SetPlatformTags(ctx, next); err != nil || !change.Restart && old.SameTags(next) {
			return err
		}
		r = d.newRollout(change.By)
		next.SetOn(&r.Rollout)
		return d.supersede(ctx, tx, r)
	})
	if err != nil {
		return nil, fmt.Errorf("changing the fleet's tags: %w", err)
	}
	if r == nil {
		return nil, nil
	}
	started, err := d.launch(ctx, r)
	return &started, err
}

// supersede ends every live rollout of the tags in favour of a newer one, and stores the newer one.
func (d Driver) supersede(ctx context.Context, tx *store.Tx, newer *lifecycle.Rollout) error {
	older, err := tx.ActiveRollouts(ctx)
	if err != nil {
		return err
	}
	for _, r := range older {
		if !r.Live() || !r.OfTags() {
			continue
		}
		r.End(d.Intake.Moment().Now, status.Superseded)
		r.SupersededBy = newer.ID
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
	}
	return tx.SaveRollout(ctx, newer)
}

// DryRunTags says which clusters a rollout of some tags would change, and which would refuse them.
func (d Driver) DryRunTags(ctx context.Context, tags spec.PlatformTags) (status.DryRun, error) {
	result := status.DryRun{Changed: []string{}, Refused: []status.Member{}}
	err := d.Store.EachCluster(ctx, nil, func(c *lifecycle.Cluster) error {
		member, takesPart := c.Enlist(tags.On(c.Spec.Platform()))
		if member.State == status.Refused {
			result.Refused = append(result.Refused, member)
		} else if takesPart {
			result.Changed = append(result.Changed, c.Name)
		}
		return nil
	})
	if err != nil {
		return result, fmt.Errorf("listing the clusters: %w", err)
	}
	return result, nil
}

// fleetTags is the cargo of a rollout of the fleet's tags.
type fleetTags struct {
	rollout *lifecycle.Rollout
	moment  func() lifecycle.Moment
}

// enlist writes only the clusters that have something to remember, such as tags that they cannot take.
func (f fleetTags) enlist(ctx context.Context, tx *store.Tx, copied *lifecycle.Cluster) (member status.Member, takesPart bool, err error) {
	had := copied.FleetTags
	member, takesPart = copied.Enlist(f.rollout.TagsFor(copied))
	if reflect.DeepEqual(had, copied.FleetTags) {
		return member, takesPart, nil
	}
	_, err = tx.Update(ctx, copied.Name, func(_ *store.Tx, c *lifecycle.Cluster) error {
		member, takesPart = c.Enlist(f.rollout.TagsFor(c))
		return nil
	})
	return member, takesPart, err
}

func (f fleetTags) start(ctx context.Context, tx *store.Tx, member status.Member) (status.Member, error) {
	_, err := tx.Update(ctx, member.Cluster, func(_ *store.Tx, c *lifecycle.Cluster) error {
		member = c.JoinWave(f.moment(), f.rollout.TagsFor(c), member)
		return nil
	})
	return member, err
}

func (f fleetTags) judge(c *lifecycle.Cluster, member status.Member) status.Member {
	return c.Judge(f.moment(), member)
}
