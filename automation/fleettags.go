package automation

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/rollout"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// FleetTags returns the tags that go under every cluster's own.
func (s *Service) FleetTags(ctx context.Context, caller Caller) (spec.PlatformTags, error) {
	if err := Viewers.Admit(caller); err != nil {
		return spec.PlatformTags{}, err
	}
	tags, err := s.store.PlatformTags(ctx)
	if err != nil {
		return spec.PlatformTags{}, fmt.Errorf("reading the fleet's tags: %w", err)
	}
	if s.config.InfrastructureContext != "" {
		tags.Source = "Infrastructure cluster in context " + s.config.InfrastructureContext
	}
	return tags, nil
}

// FleetTagsWrite is a request to replace the fleet's tags.
type FleetTagsWrite struct {
	// Body is JSON or YAML.
	Body []byte
	// Restart starts a rollout even if the tags are unchanged, for the clusters that an earlier rollout missed.
	Restart bool
}

// SetFleetTags stores the tags, and returns their rollout, or nil if none is needed.
func (s *Service) SetFleetTags(ctx context.Context, caller Caller, w FleetTagsWrite) (*status.Rollout, error) {
	ctx, err := caller.authorize(ctx, Admins)
	if err != nil {
		return nil, err
	}
	if name := s.config.InfrastructureContext; name != "" {
		return nil, lifecycle.Refuse(status.CodeManagedElsewhere, "the platform tags come from the Infrastructure object in context %s; change them there", name)
	}
	tags, err := decodeFleetTags(w.Body)
	if err != nil {
		return nil, err
	}
	return s.rollouts.StartTags(ctx, rollout.TagChange{By: caller.Name, Restart: w.Restart, Edit: func(spec.PlatformTags) spec.PlatformTags { return tags }})
}

// DryRunFleetTags says what SetFleetTags would do, and stores nothing.
func (s *Service) DryRunFleetTags(ctx context.Context, caller Caller, body []byte) (status.DryRun, error) {
	if err := Admins.Admit(caller); err != nil {
		return status.DryRun{}, err
	}
	tags, err := decodeFleetTags(body)
	if err != nil {
		return status.DryRun{}, err
	}
	return s.rollouts.DryRunTags(ctx, tags)
}

func decodeFleetTags(body []byte) (spec.PlatformTags, error) {
	var tags spec.PlatformTags
	faults := document.Decode(body, &tags)
	faults = append(faults, cloud.CheckFleetTags(tags)...)
	if len(faults) > 0 {
		return tags, lifecycle.Invalid(faults)
	}
	tags.Source = ""
	return tags, nil
}
