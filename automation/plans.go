package automation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// CreatePlan stores a plan, and starts its previews. body is a spec.PlanRequest in JSON.
func (s *Service) CreatePlan(ctx context.Context, caller Caller, body []byte) (status.Plan, error) {
	ctx, err := caller.authorize(ctx, Planners)
	if err != nil {
		return status.Plan{}, err
	}
	request, faults := decodePlan(body)
	if len(faults) > 0 {
		return status.Plan{}, lifecycle.Invalid(faults)
	}
	plan, err := s.plans.Create(ctx, caller.Caller, caller.Message, request)
	if err != nil {
		return status.Plan{}, fmt.Errorf("making a plan: %w", err)
	}
	return s.plans.Show(ctx, caller.Grant, plan)
}

// decodePlan takes only JSON, since a program puts the files together, and they may be larger than any document.
func decodePlan(body []byte) (request spec.PlanRequest, faults spec.Faults) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		faults.Add("", "%v; send JSON with files, each with its name and its text, and optionally prune and selector", err)
		return request, faults
	}
	switch {
	case request.Prune:
		faults = checkSelector(request.Selector)
	case request.Selector != "":
		faults.Add("selector", "only says what to prune; set prune too, or leave it out")
	}
	return request, faults
}

// Plan returns a plan once berth has stopped working on it, or as it is when until ends.
func (s *Service) Plan(ctx, until context.Context, caller Caller, id string) (status.Plan, error) {
	if err := Viewers.Admit(caller); err != nil {
		return status.Plan{}, err
	}
	var plan *lifecycle.SavedPlan
	err := s.store.Until(until, "", func() (done bool, err error) {
		plan, err = s.plans.Find(ctx, caller.Grant, id)
		return err == nil && !plan.Busy(), err
	})
	if plan == nil || err != nil && !errors.Is(err, until.Err()) {
		return status.Plan{}, err
	}
	plan.Allowed, err = s.allowedOnPlan(ctx, caller, plan)
	if err != nil {
		return status.Plan{}, err
	}
	return s.plans.Show(ctx, caller.Grant, plan)
}

// Plans lists the plans of which the caller sees every cluster, newest first.
func (s *Service) Plans(ctx context.Context, caller Caller, page Page) (items []status.PlanSummary, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	plans, next, err := newestSeen(ctx, caller, page, s.store.Plans, func(p *lifecycle.SavedPlan) (string, map[string]string) { return p.ID, p.Labels })
	if err != nil {
		return nil, "", fmt.Errorf("listing the plans: %w", err)
	}
	items = make([]status.PlanSummary, len(plans))
	for i, p := range plans {
		items[i] = status.PlanSummary{ID: p.ID, State: p.State, RequestedBy: p.RequestedBy, AppliedBy: p.AppliedBy, Message: p.Message, CreatedAt: p.CreatedAt}
		items[i].Changes, err = s.store.CountChanges(ctx, p.ID)
		if err != nil {
			return nil, "", fmt.Errorf("counting the changes of plan %s: %w", p.ID, err)
		}
	}
	return items, next, nil
}

// ApplyPlan applies a plan unless it is stale. If until ends while the plan is being checked against the cloud, the
// work goes on, and the plan's state tells how it ends.
func (s *Service) ApplyPlan(ctx, until context.Context, caller Caller, id string) (status.Plan, error) {
	audited, err := caller.authorize(ctx, Operators)
	if err != nil {
		return status.Plan{}, err
	}
	plan, err := s.plans.Find(ctx, caller.Grant, id)
	if err != nil {
		return status.Plan{}, err
	}
	if err := s.plans.Apply(audited, caller.Caller, caller.Message, plan); err != nil {
		return status.Plan{}, fmt.Errorf("applying plan %s: %w", id, err)
	}
	shown, err := s.Plan(ctx, until, caller, id)
	if err == nil && shown.State == status.Stale {
		return shown, lifecycle.Refuse(status.CodePlanStale, "%s; make a new plan", shown.Reason)
	}
	return shown, err
}
