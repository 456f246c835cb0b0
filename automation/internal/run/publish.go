package run

import (
	"cmp"
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// syncAfterUp writes the Kubernetes objects as an up of any scope leaves things. failed is the up's error.
func (a *attempt) syncAfterUp(ctx context.Context, outcome lifecycle.Outcome, failed error) *lifecycle.Synced {
	outcome.Failures = FailuresOf(failed)
	wanted := func() []cloud.Object {
		return a.cluster().WantedObjects(cmp.Or(outcome.Applied, a.owned().Applied), a.owned().OutputsAfter(a.op(), outcome))
	}
	if a.op().Kind == status.Repair {
		return a.Objects.Repair(ctx, wanted)
	}
	return a.Objects.Sync(ctx, wanted)
}

// alignOutputs gives the stack the outputs that the route will serve once the outcome is recorded. Pulumi
// stores an up's outputs even if the up then fails, is cancelled or dies.
func (a *attempt) alignOutputs(outcome *lifecycle.Outcome) {
	removed := outcome.Remains != nil && len(outcome.Remains.Resources) == 0
	readOnly := a.op().Kind == status.Refresh || a.op().Action == lifecycle.SyncObjects
	if removed || readOnly || a.state == nil || !a.owned().InStepWith(a.state.Stamp()) {
		return
	}
	published := a.owned().OutputsAfter(a.op(), *outcome)
	if outcome.Synced == nil && a.op().Kind != status.Destroy && a.cluster().ConfigMapDiffers(published) {
		outcome.Synced = &lifecycle.Synced{Failure: &cloud.Failure{
			Code: status.ReasonInterrupted, Message: "the ConfigMap has the outputs of an up that was interrupted, and will be written again",
		}}
	}
	if !a.state.Publish(published) {
		return
	}
	if err := a.republish(published); err != nil {
		a.Log.Warn("could not put back the outputs of the last successful up; the next up does", "cluster", a.owned().Name, "error", err)
	}
}

// republish starts from the stored state, since an attempt that failed may hold edits that it never meant to save.
func (a *attempt) republish(outputs *spec.Outputs) error {
	state, err := a.Stack.Load()
	if err != nil {
		return err
	}
	if len(state.Creates()) > 0 {
		// Saving drops pending creates. Recovery has not put them on record yet, and the attempt that records them will republish too.
		return nil
	}
	if !state.Publish(outputs) {
		return nil
	}
	return a.Stack.Save(state)
}
