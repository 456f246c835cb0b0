package plans

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// AdvanceAll moves every plan on as far as it can go now.
func (d Driver) AdvanceAll(ctx context.Context) error {
	busy, err := d.Store.BusyPlans(ctx)
	if err != nil {
		return fmt.Errorf("listing the plans in progress: %w", err)
	}
	for _, plan := range busy {
		if failure := d.advance(ctx, plan); failure != nil {
			err = errors.Join(err, fmt.Errorf("advancing plan %s: %w", plan.ID, failure))
		}
	}
	return err
}

// advance returns once the plan waits for previews, or for a person.
func (d Driver) advance(ctx context.Context, plan *lifecycle.SavedPlan) (err error) {
	for waiting := false; plan.Busy() && !waiting && err == nil; {
		switch {
		case plan.State == status.Applying:
			err = d.applyBatches(ctx, plan)
		case !plan.Started:
			err = d.update(ctx, plan, func(tx *store.Tx, current *lifecycle.SavedPlan) error { return d.previewBatch(ctx, tx, current) })
		default:
			waiting, err = d.Store.Previewing(ctx, plan.ID)
			if err == nil && !waiting {
				err = d.judgePreviews(ctx, plan)
			}
		}
	}
	return err
}

// previewBatch starts the next previews: those to be reviewed, or those that check them.
func (d Driver) previewBatch(ctx context.Context, tx *store.Tx, plan *lifecycle.SavedPlan) error {
	entries, err := tx.NextChanges(ctx, plan)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		preview := entry.NewPreview(d.Intake.Moment(), plan)
		if plan.State == status.Planning {
			entry.Preview = preview.ID
		} else {
			entry.Check = preview.ID
		}
		if err := tx.AddPreview(ctx, preview); err != nil {
			return err
		}
		if err := tx.SaveEntry(ctx, plan.ID, entry); err != nil {
			return err
		}
		plan.Reached = entry.Cluster
	}
	plan.Started = len(entries) < store.BatchSize
	return nil
}

// judgePreviews moves on a plan whose previews have all ended.
func (d Driver) judgePreviews(ctx context.Context, plan *lifecycle.SavedPlan) error {
	entries, err := d.Store.Entries(ctx, plan.ID)
	if err != nil {
		return err
	}
	previews, err := d.Store.Previews(ctx, plan.ID)
	if err != nil {
		return err
	}
	if plan.State == status.Planning {
		var failed []string
		for _, entry := range entries {
			if preview := previews[entry.Preview]; preview != nil && preview.Trouble() != "" {
				failed = append(failed, entry.Cluster)
			}
		}
		if len(failed) > 0 {
			return d.enter(ctx, plan, status.Failed, "the preview failed for "+strings.Join(cloud.Abridged(failed), ", "))
		}
		return d.enter(ctx, plan, status.Planned, "")
	}
	reason, err := d.checkRecords(ctx, plan, entries)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if reason == "" && entry.Action != status.ActionNone {
			reason = departure(previews[entry.Check], previews[entry.Preview])
		}
	}
	if reason != "" {
		return d.enter(ctx, plan, status.Stale, reason)
	}
	return d.enter(ctx, plan, status.Applying, "")
}

func departure(check, reviewed *lifecycle.Operation) string {
	if check == nil || reviewed == nil {
		return "its previews have expired"
	}
	return check.Departure(reviewed)
}

const tagsChanged = "the platform tags have changed"

// checkRecords says what has changed of all that a plan rests on in the database, or returns "".
func (d Driver) checkRecords(ctx context.Context, plan *lifecycle.SavedPlan, entries []*lifecycle.PlanEntry) (reason string, err error) {
	fleetTags, err := d.Store.PlatformTags(ctx)
	if err != nil || !fleetTags.SameTags(plan.FleetTags) {
		return tagsChanged, err
	}
	planned := map[string]bool{}
	for _, entry := range entries {
		planned[entry.Cluster] = true
		c, err := d.Store.ClusterOrAbsent(ctx, entry.Cluster)
		if err != nil {
			return "", err
		}
		if reason := entry.CheckBasis(c); reason != "" {
			return reason, nil
		}
	}
	err = d.eachSelected(ctx, plan, func(c *lifecycle.Cluster) error {
		if !planned[c.Name] {
			reason = "another cluster has come to match the selector"
		}
		return nil
	})
	return reason, err
}
