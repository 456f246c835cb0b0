package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/rollout"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, caller Caller, id string) (status.Rollout, error) {
	if err := FleetViewers.Admit(caller); err != nil {
		return status.Rollout{}, err
	}
	r, err := s.store.Rollout(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return r, rollout.NotFound(id)
	}
	if err != nil {
		return r, fmt.Errorf("reading rollout %s: %w", id, err)
	}
	return r, nil
}

// Rollouts lists rollouts, newest first.
func (s *Service) Rollouts(ctx context.Context, caller Caller, page Page) (items []status.Rollout, next string, err error) {
	if err := FleetViewers.Admit(caller); err != nil {
		return nil, "", err
	}
	items, err = s.store.Rollouts(ctx, page.Cursor, page.Limit+1)
	if err != nil {
		return nil, "", fmt.Errorf("listing the rollouts: %w", err)
	}
	items, next = cut(items, page, func(r status.Rollout) string { return r.ID })
	return items, next, nil
}

// Members lists a rollout's clusters by name.
func (s *Service) Members(ctx context.Context, caller Caller, id string, page Page) (items []status.Member, next string, err error) {
	if _, err := s.Rollout(ctx, caller, id); err != nil {
		return nil, "", err
	}
	items, err = s.store.Members(ctx, id, page.Cursor, page.Limit+1)
	if err != nil {
		return nil, "", fmt.Errorf("listing the rollout's clusters: %w", err)
	}
	items, next = cut(items, page, func(m status.Member) string { return m.Cluster })
	return items, next, nil
}

// Steer pauses, resumes or aborts a rollout, by the state that it is to have.
func (s *Service) Steer(ctx context.Context, caller Caller, id string, state status.State) (status.Rollout, error) {
	ctx, err := caller.authorize(ctx, SteeringAudience(state))
	if err != nil {
		return status.Rollout{}, err
	}
	return s.rollouts.Steer(ctx, id, state, caller.Name)
}

// SteeringAudience is who may bring a rollout into a state. Whoever is on call can stop the harm with a pause.
func SteeringAudience(state status.State) Audience {
	if state == status.Paused {
		return FleetOperators
	}
	return Admins
}
