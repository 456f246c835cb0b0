package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/rollout"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// StartRollout takes a patch to the clusters that a selector matches. body is a spec.RolloutRequest in JSON or YAML.
func (s *Service) StartRollout(ctx context.Context, caller Caller, body []byte) (status.Rollout, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return status.Rollout{}, err
	}
	request, err := decodeRollout(body)
	if err != nil {
		return status.Rollout{}, err
	}
	return s.rollouts.StartPatch(ctx, caller.Caller, caller.Message, request)
}

// DryRunRollout says what StartRollout would do, and stores nothing.
func (s *Service) DryRunRollout(ctx context.Context, caller Caller, body []byte) (status.FleetChange, error) {
	if err := Planners.Admit(caller); err != nil {
		return status.FleetChange{}, err
	}
	request, err := decodeRollout(body)
	if err != nil {
		return status.FleetChange{}, err
	}
	return s.rollouts.DryRunPatch(ctx, caller.Caller, request)
}

func decodeRollout(body []byte) (request spec.RolloutRequest, err error) {
	faults := document.Decode(body, &request)
	if len(faults) > 0 {
		return request, lifecycle.Invalid(faults)
	}
	faults = append(checkSelector(request.Selector), cloud.CheckStrategy(request.Strategy)...)
	if request.Patch == nil {
		faults.Add("patch", "is required; give a JSON merge patch of a cluster, such as {spec: {tags: {team: a}}}")
	}
	if len(faults) > 0 {
		return request, lifecycle.Invalid(faults)
	}
	return request, nil
}

// rolloutRecord reads a rollout of which the caller sees every cluster.
func (s *Service) rolloutRecord(ctx context.Context, caller Caller, id string) (*lifecycle.Rollout, error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, err
	}
	r, err := s.store.Rollout(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, rollout.NotFound(id)
	case err != nil:
		return nil, fmt.Errorf("reading rollout %s: %w", id, err)
	case !caller.Sees(r.Labels):
		return nil, lifecycle.Refuse(status.CodeForbidden, "rollout %s is not only of the clusters that this token is confined to; use one without labels", id)
	}
	return r, nil
}

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, caller Caller, id string) (status.Rollout, error) {
	r, err := s.rolloutRecord(ctx, caller, id)
	if err != nil {
		return status.Rollout{}, err
	}
	return caller.rolloutOf(r), nil
}

// rolloutOf is a rollout as the caller reads it.
func (c Caller) rolloutOf(r *lifecycle.Rollout) status.Rollout {
	shown := r.Rollout
	shown.Allowed = c.allowedOnRollout(r)
	if !r.OfTags() {
		return shown
	}
	for _, each := range cloud.All() {
		traits := each.Traits()
		shown.TagsByCloud = append(shown.TagsByCloud, status.CloudTags{Cloud: traits.Title, Tags: spec.FleetTagsOf(r.Rollout).On(traits.Platform)})
	}
	return shown
}

// Rollouts lists rollouts, newest first.
func (s *Service) Rollouts(ctx context.Context, caller Caller, page Page) (items []status.Rollout, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	records, next, err := newestSeen(ctx, caller, page, s.store.Rollouts, func(r *lifecycle.Rollout) (string, map[string]string) { return r.ID, r.Labels })
	if err != nil {
		return nil, "", fmt.Errorf("listing the rollouts: %w", err)
	}
	items = make([]status.Rollout, len(records))
	for i, r := range records {
		items[i] = caller.rolloutOf(r)
	}
	return items, next, nil
}

// Members lists a rollout's clusters by name. An empty state matches any.
func (s *Service) Members(ctx context.Context, caller Caller, id string, state status.State, page Page) (items []status.Member, next string, err error) {
	if _, err := s.rolloutRecord(ctx, caller, id); err != nil {
		return nil, "", err
	}
	items, err = s.store.Members(ctx, id, state, page.Cursor, page.Limit+1)
	if err != nil {
		return nil, "", fmt.Errorf("listing the rollout's clusters: %w", err)
	}
	items, next = cut(items, page, func(m status.Member) string { return m.Cluster })
	return items, next, nil
}

// Steer pauses, resumes or aborts a rollout, by the state that it is to have. Whoever is on call can stop the harm with
// a pause. The rest is for an admin, and for whoever started the rollout of a patch.
func (s *Service) Steer(ctx context.Context, caller Caller, id string, state status.State) (status.Rollout, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return status.Rollout{}, err
	}
	r, err := s.rolloutRecord(ctx, caller, id)
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		return status.Rollout{}, err
	}
	if state != status.Paused && !caller.mayRestart(r) {
		return status.Rollout{}, lifecycle.Refuse(status.CodeForbidden, "this needs the role admin, unless %s started the rollout; ask an admin", caller.Name)
	}
	if err != nil {
		return status.Rollout{}, err
	}
	return s.rollouts.Steer(ctx, r, state, caller.Name)
}
