package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Apply begins to check a plan against the cloud. If it still holds, it is then applied with no further request. A plan
// that is being applied already is left to that.
func (d Driver) Apply(ctx context.Context, by access.Caller, message string, plan *lifecycle.SavedPlan) error {
	switch plan.State {
	case status.Checking, status.Applying, status.Stale:
		return nil
	case status.Applied:
		return lifecycle.Refuse(status.CodePlanStale, "plan %s has been applied already; make a new one", plan.ID)
	case status.Planning:
		return lifecycle.Refuse(status.CodePlanNotReady, "the previews of plan %s are still running; wait for them, and review it", plan.ID)
	case status.Failed:
		return lifecycle.Refuse(status.CodePlanNotReady, "plan %s cannot be applied, since %s; mend that, and make a new one", plan.ID, plan.Reason)
	default:
	}
	reason, err := d.checkBeforehand(ctx, by, plan)
	if err != nil {
		return err
	}
	if reason != "" {
		return d.enter(ctx, plan, status.Stale, reason)
	}
	if err := d.update(ctx, plan, func(_ *store.Tx, current *lifecycle.SavedPlan) error {
		current.Enter(status.Checking, "")
		current.AppliedBy = by.Name
		current.Applier = by.Grant
		current.Note = cmp.Or(message, current.Message)
		return nil
	}); err != nil {
		return fmt.Errorf("beginning to apply the plan: %w", err)
	}
	return d.advance(store.Unaudited(ctx), plan)
}

// checkBeforehand says why a plan is stale as far as the database tells. It refuses a caller who may not make one of its changes.
func (d Driver) checkBeforehand(ctx context.Context, by access.Caller, plan *lifecycle.SavedPlan) (reason string, err error) {
	entries, err := d.Store.Entries(ctx, plan.ID)
	if err != nil {
		return "", fmt.Errorf("reading the plan's clusters: %w", err)
	}
	reason, err = d.checkRecords(ctx, plan, entries)
	if err != nil || reason != "" {
		return reason, err
	}
	asked := *plan
	asked.Applier = by.Grant
	for _, entry := range entries {
		if entry.Action == status.ActionNone {
			continue
		}
		err := d.Store.Rehearse(ctx, func(tx *store.Tx) error {
			c, err := tx.Cluster(ctx, entry.Cluster)
			if err != nil {
				return err
			}
			return d.applyEntry(ctx, tx, &asked, entry, c)
		})
		refusal, refused := errors.AsType[*lifecycle.Refusal](err)
		switch {
		case refused && refusal.Code == status.CodeForbidden:
			return "", lifecycle.Refuse(status.CodeForbidden, "%s: %s", entry.Cluster, refusal.Message)
		case refused && refusal.Lasts():
			return refusal.Message, nil
		case err != nil:
			return "", err
		}
	}
	return "", nil
}

// applyBatches stores a plan's changes, each batch all or none. If one of them no longer holds, the plan ends there.
func (d Driver) applyBatches(ctx context.Context, plan *lifecycle.SavedPlan) error {
	previews, err := d.Store.Previews(ctx, plan.ID)
	var reached string
	for err == nil && plan.State == status.Applying {
		err = d.update(ctx, plan, func(tx *store.Tx, current *lifecycle.SavedPlan) error {
			reached = current.Reached
			return d.storeChanges(ctx, tx, current, previews)
		})
	}
	refusal, refused := errors.AsType[*lifecycle.Refusal](err)
	if !refused || !refusal.Lasts() {
		return err
	}
	if reached != "" {
		refusal.Message += ", and the clusters up to " + reached + " had been changed by then"
	}
	return d.enter(ctx, plan, status.Stale, refusal.Message)
}

func (d Driver) storeChanges(ctx context.Context, tx *store.Tx, plan *lifecycle.SavedPlan, previews map[string]*lifecycle.Operation) error {
	entries, err := tx.NextChanges(ctx, plan)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Cluster)
	}
	if err := tx.LockForSpecs(ctx, names); err != nil {
		return err
	}
	fleetTags, err := tx.PlatformTags(ctx)
	if err != nil {
		return err
	}
	if !fleetTags.SameTags(plan.FleetTags) {
		return lifecycle.Refuse(status.CodePlanStale, tagsChanged)
	}
	for _, entry := range entries {
		if reviewed := previews[entry.Preview]; reviewed != nil {
			entry.Consents = reviewed.Losses
		}
		c, err := tx.Update(ctx, entry.Cluster, func(tx *store.Tx, c *lifecycle.Cluster) error { return d.applyEntry(ctx, tx, plan, entry, c) })
		if err != nil {
			return err
		}
		record := access.Record{
			ID: d.Intake.Moment().NewID(), By: plan.AppliedBy, Request: "POST /v1/plans/" + plan.ID + "/apply", Message: plan.Note, Cluster: c.Name, Generation: c.Generation,
		}
		if err := errors.Join(tx.AddAudit(ctx, record), tx.SaveEntry(ctx, plan.ID, entry)); err != nil {
			return err
		}
		plan.Reached = entry.Cluster
	}
	if len(entries) < store.BatchSize {
		plan.Enter(status.Applied, "")
	}
	return nil
}

// applyEntry makes one cluster's change for the plan's applier, and notes its operation in the entry.
func (d Driver) applyEntry(ctx context.Context, tx *store.Tx, plan *lifecycle.SavedPlan, entry *lifecycle.PlanEntry, c *lifecycle.Cluster) (err error) {
	if reason := entry.CheckBasis(c); reason != "" {
		return lifecycle.Refuse(status.CodePlanStale, "%s", reason)
	}
	var op *lifecycle.Operation
	if entry.Action == status.ActionDelete {
		if err := intake.CheckDeletion(plan.Applier, c); err != nil {
			return err
		}
		op, err = c.Delete(d.Intake.Moment(), lifecycle.Deletion{By: plan.AppliedBy})
	} else {
		change := lifecycle.Change{Document: document.Document{Cluster: entry.Proposed}, By: plan.AppliedBy, Whole: true}
		change.Message = plan.Note
		change.Plan = &lifecycle.Reviewed{PlanID: plan.ID, UID: entry.NewUID, Consents: entry.Consents}
		op, err = d.Intake.Anonymous().Accept(ctx, tx, plan.Applier, c, change)
	}
	if refusal, refused := errors.AsType[*lifecycle.Refusal](err); refused && refusal.Code != status.CodeForbidden {
		return lifecycle.Refuse(refusal.Code, "the change to %s is now refused (%s)", c.Name, refusal.Message)
	}
	if op != nil {
		entry.Operation = op.ID
	}
	return err
}
