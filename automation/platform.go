package automation

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// PlatformTags returns the tags that go under every cluster's own.
func (s *Service) PlatformTags(ctx context.Context) (spec.PlatformTags, error) {
	tags, err := s.store.PlatformTags(ctx)
	if s.config.InfrastructureContext != "" {
		tags.Source = "Infrastructure cluster in context " + s.config.InfrastructureContext
	}
	return tags, err
}

func (s *Service) readPlatformTags(body []byte) (tags spec.PlatformTags, err error) {
	if faults := spec.Decode(body, &tags); len(faults)+len(tags.Check()) > 0 {
		return tags, lifecycle.Invalid(append(faults, tags.Check()...))
	}
	tags.Source = ""
	return tags, nil
}

// SetPlatformTags stores the tags in body, and returns their rollout. That is nil if they are unchanged,
// unless restart asks for one all the same, to reach the clusters that an earlier one did not.
func (s *Service) SetPlatformTags(ctx context.Context, body []byte, restart bool) (*status.Rollout, error) {
	if name := s.config.InfrastructureContext; name != "" {
		return nil, lifecycle.Refuse(status.CodeManagedElsewhere, "the platform tags come from the Infrastructure object in context %s; change them there", name)
	}
	tags, err := s.readPlatformTags(body)
	if err != nil {
		return nil, err
	}
	return s.changePlatformTags(ctx, by(ctx), restart, func(spec.PlatformTags) spec.PlatformTags { return tags })
}

func (s *Service) changePlatformTags(ctx context.Context, by string, restart bool, change func(spec.PlatformTags) spec.PlatformTags) (started *status.Rollout, err error) {
	err = s.store.Fleet(ctx, func(tx *store.Tx, old spec.PlatformTags) error {
		next := change(old)
		if err := tx.SetPlatformTags(ctx, next); err != nil {
			return err
		}
		if !restart && maps.Equal(old.Tags, next.Tags) && maps.Equal(old.AWS, next.AWS) && maps.Equal(old.Azure, next.Azure) {
			return nil
		}
		m := s.moment()
		r := &lifecycle.Rollout{Rollout: status.Rollout{
			ID: m.NewID(), State: status.Running, RequestedBy: by, Tags: next.ForAWS(), AzureTags: next.ForAzure(),
			Sandbox: s.config.Sandbox, CreatedAt: m.Now,
		}}
		started = &r.Rollout
		if err := s.supersede(ctx, tx, r); err != nil {
			return err
		}
		if err := s.enlist(ctx, tx, r); err != nil {
			return err
		}
		return s.advance(ctx, tx, r, next.Strategy)
	})
	return started, err
}

func (s *Service) supersede(ctx context.Context, tx *store.Tx, newer *lifecycle.Rollout) error {
	older, err := tx.Unsettled(ctx)
	if err != nil {
		return err
	}
	for _, r := range slices.DeleteFunc(older, func(r *lifecycle.Rollout) bool { return !r.Live() }) {
		r.End(s.now(), status.Superseded)
		r.SupersededBy = newer.ID
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
	}
	return tx.SaveRollout(ctx, newer)
}

// enlist puts the healthy clusters first, so that a canary's failure says something about the tags.
func (s *Service) enlist(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout) error {
	names, err := tx.Names(ctx)
	if err != nil {
		return err
	}
	for i, name := range names {
		if _, err := tx.Update(ctx, name, func(_ *store.Tx, c *lifecycle.Cluster) error {
			member, takesPart := c.Enlist(r.TagsFor(c))
			switch {
			case !takesPart:
				return nil
			case !c.Converged:
				return tx.AddMember(ctx, r.ID, len(names)+i, member)
			}
			return tx.AddMember(ctx, r.ID, i, member)
		}); err != nil {
			return err
		}
	}
	return nil
}

// DryRunPlatformTags says what SetPlatformTags would do, and stores nothing.
func (s *Service) DryRunPlatformTags(ctx context.Context, body []byte) (status.DryRun, error) {
	result := status.DryRun{Changed: []string{}, Refused: []status.Member{}}
	tags, err := s.readPlatformTags(body)
	for page := (store.Selection{Limit: 200}); err == nil; {
		var clusters []*lifecycle.Cluster
		if clusters, err = s.store.Clusters(ctx, page); len(clusters) == 0 {
			break
		}
		for _, c := range clusters {
			page.After = c.Name
			if member, takesPart := c.Enlist(tags.For(c.Spec)); member.State == status.Refused {
				result.Refused = append(result.Refused, member)
			} else if takesPart {
				result.Changed = append(result.Changed, c.Name)
			}
		}
	}
	return result, err
}
