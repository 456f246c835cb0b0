package run

import (
	"context"
	"maps"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// applyNarrowChange carries out a change that concerns only berth, such as pausing, or only tags. An up would undo whatever
// someone has changed by hand, so this sets the tags directly, and notes the new generation in the state.
func (a *attempt) applyNarrowChange(ctx context.Context, outcome *lifecycle.Outcome) error {
	applied := a.owned().Applied
	c := &convergence{attempt: a}
	r := a.narrowInput()
	retags := a.retags(r)
	if err := UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Commit(r) }); err != nil {
		return err
	}
	if retags {
		if err := c.tolerateHub(c.setTags(ctx, r)); err != nil {
			return err
		}
		if len(c.hub) > 0 {
			r.Held = []spec.Part{spec.PartHub}
			if err := c.setTags(ctx, r); err != nil {
				return err
			}
		}
	}
	a.state.SetGeneration(r.Generation)
	if err := a.save(); err != nil {
		return err
	}
	outcome.Applied = &lifecycle.Applied{Spec: a.in.Spec, Resolved: r, Existing: applied.Existing}
	outcome.Outputs = withTags(a.owned().Outputs, r)
	return c.withHub(nil)
}

// narrowInput is the applied program's input, with the generation and the tags of a narrow change.
func (a *attempt) narrowInput() *spec.Resolved {
	r := a.appliedInput(a.owned().Applied)
	r.Generation = a.in.Generation
	r.Tags = tags.Merge(a.in.FleetTags, a.in.Spec.Tags)
	return r
}

// retags reports whether r has other tags than the cloud may have, from the last up or from a change since.
func (a *attempt) retags(r *spec.Resolved) bool {
	return a.owned().Run.Retagging || !maps.Equal(r.Tags, a.owned().Applied.Resolved.Tags)
}
