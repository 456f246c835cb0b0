package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The functions here tell a caller what they may ask for, so that a page offers nothing that would be forbidden.
// They use the checks of the requests themselves, and grant nothing.

func (c Caller) in(audience Audience) bool { return audience.Admit(c) == nil }

// mayOperate reports whether the caller is in an audience, and may act in a record's account.
func (c Caller) mayOperate(audience Audience, record lifecycle.Record) bool {
	return c.in(audience) && authz.CheckAccount(c.Grant, record) == nil
}

// mayStore reports whether the caller may give a cluster a spec and labels.
func (c Caller) mayStore(cluster *lifecycle.Cluster, proposed spec.Cluster) bool {
	return c.in(Operators) && cluster.DeletionRequestedAt == nil && intake.CheckLimits(c.Grant, cluster, proposed) == nil
}

func (c Caller) allowedOnCluster(cluster *lifecycle.Cluster) (verbs []status.Verb) {
	if cluster.DeletionRequestedAt != nil {
		return nil
	}
	if c.mayOperate(Operators, cluster) {
		verbs = append(verbs, status.VerbRefresh, status.VerbRepair)
	}
	switch {
	case !c.mayStore(cluster, cluster.Cluster):
	case cluster.Spec.Paused:
		verbs = append(verbs, status.VerbResume)
	default:
		verbs = append(verbs, status.VerbPause)
	}
	if c.mayOperate(Admins, cluster) {
		verbs = append(verbs, cluster.OpenDecisions()...)
	}
	return verbs
}

func (c Caller) allowedOnOrphans(t *lifecycle.Tombstone) (verbs []status.Verb) {
	if c.mayOperate(Operators, t) && !t.Abandoning() {
		verbs = append(verbs, status.VerbRetry)
	}
	if c.mayOperate(Admins, t) && !t.Abandoning() {
		verbs = append(verbs, status.VerbAbandon)
	}
	return verbs
}

// mayRestart reports whether the caller may resume or abort a rollout: an admin may, and whoever started the rollout of a patch.
func (c Caller) mayRestart(r *lifecycle.Rollout) bool {
	own := r != nil && !r.OfTags() && r.RequestedBy == c.Name
	return own && c.in(Operators) || c.in(Admins)
}

func (c Caller) allowedOnRollout(r *lifecycle.Rollout) (verbs []status.Verb) {
	if r.State == status.Running && c.in(Operators) {
		verbs = append(verbs, status.VerbPause)
	}
	if r.State == status.Paused && c.mayRestart(r) {
		verbs = append(verbs, status.VerbResume)
	}
	if (r.State == status.Running || r.State == status.Paused) && c.mayRestart(r) {
		verbs = append(verbs, status.VerbAbort)
	}
	return verbs
}

func (s *Service) allowedOnOperation(ctx context.Context, caller Caller, op status.Operation) ([]status.Verb, error) {
	if !op.State.Live() || op.CancelledBy != "" || !caller.in(Operators) {
		return nil, nil
	}
	record, err := s.store.Record(ctx, lifecycle.RecordOf(op))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil // The operation has just ended.
	case err != nil:
		return nil, fmt.Errorf("reading the record of operation %s: %w", op.ID, err)
	case !caller.mayOperate(Operators, record):
		return nil, nil
	}
	return []status.Verb{status.VerbCancel}, nil
}

func (s *Service) allowedOnPlan(ctx context.Context, caller Caller, plan *lifecycle.SavedPlan) ([]status.Verb, error) {
	if plan.State != status.Planned || !caller.in(Operators) {
		return nil, nil
	}
	entries, err := s.store.Entries(ctx, plan.ID)
	if err != nil {
		return nil, fmt.Errorf("reading the plan's clusters: %w", err)
	}
	for _, entry := range entries {
		if entry.Action == status.ActionNone {
			continue
		}
		c, err := s.store.ClusterOrAbsent(ctx, entry.Cluster)
		if err != nil {
			return nil, fmt.Errorf("reading cluster %s: %w", entry.Cluster, err)
		}
		if !caller.mayApply(entry, c) {
			return nil, nil
		}
	}
	return []status.Verb{status.VerbApply}, nil
}

func (c Caller) mayApply(entry *lifecycle.PlanEntry, cluster *lifecycle.Cluster) bool {
	switch {
	case entry.CheckBasis(cluster) != "":
		return true // The request is not forbidden, and its answer says why the plan is stale.
	case entry.Action == status.ActionDelete:
		return c.mayOperate(Operators, cluster)
	}
	return intake.CheckLimits(c.Grant, cluster, entry.Proposed) == nil
}
