package rollout

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// ofPatch makes the rollout of a valid request, which is yet to be stored.
func (d Driver) ofPatch(by access.Caller, request spec.RolloutRequest) (*lifecycle.Rollout, labels.Requirements, error) {
	r := d.newRollout(by.Name)
	r.Selector = request.Selector
	r.Patch = request.Patch
	r.Strategy = request.Strategy
	r.Grant = by.Grant
	r.Tags = map[string]string{}
	r.Labels = map[string]string{}
	requirements, err := selection(r)
	matcher := labels.NewSelector().Add(requirements...)
	for _, requirement := range requirements {
		if value, exact := matcher.RequiresExactMatch(requirement.Key()); exact {
			r.Labels[requirement.Key()] = value
		}
	}
	maps.Copy(r.Labels, by.Labels)
	return r, requirements, err
}

// StartPatch starts the rollout of a valid request.
func (d Driver) StartPatch(ctx context.Context, by access.Caller, message string, request spec.RolloutRequest) (status.Rollout, error) {
	r, _, err := d.ofPatch(by, request)
	if err != nil {
		return status.Rollout{}, err
	}
	r.Note = message
	if err := d.Store.Batch(ctx, func(tx *store.Tx) error { return tx.SaveRollout(ctx, r) }); err != nil {
		return status.Rollout{}, fmt.Errorf("storing the rollout: %w", err)
	}
	return d.launch(ctx, r)
}

// DryRunPatch says what StartPatch would do to each cluster, by what berth last saw of it.
func (d Driver) DryRunPatch(ctx context.Context, by access.Caller, request spec.RolloutRequest) (status.FleetChange, error) {
	r, requirements, err := d.ofPatch(by, request)
	if err != nil {
		return status.FleetChange{}, err
	}
	var changes []status.ClusterChange
	var unchanged int
	err = d.Store.EachCluster(ctx, requirements, func(c *lifecycle.Cluster) error {
		return d.Store.Rehearse(ctx, func(tx *store.Tx) error {
			foreseen, err := patch{rollout: r, intake: d.Intake}.foresee(ctx, tx, c)
			if foreseen.Action == status.ActionNone {
				unchanged++
			} else {
				changes = append(changes, foreseen)
			}
			return err
		})
	})
	if err != nil {
		return status.FleetChange{}, fmt.Errorf("trying the patch: %w", err)
	}
	return explain.Fleet(changes, unchanged), nil
}
