package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// SavedPlan is a plan with what only berth needs to know of it. Its clusters are stored apart, as entries.
//
//	planning --+--> planned -- Apply --> checking --> applying --> applied
//	           +--> failed         \             \            \
//	                                +-------------+------------+--> stale
type SavedPlan struct {
	status.Plan
	// Labels are those that all its clusters have, before and after. Whoever sees those may see the plan.
	Labels map[string]string `json:"labels,omitempty"`
	// Requester holds the labels to which the plan's requester is confined.
	Requester map[string]string `json:"requester,omitempty"`
	// FleetTags are those that the plan rests on.
	FleetTags spec.PlatformTags `json:"fleetTags,omitzero"`
	// Applier is the grant of whoever applies the plan, and Note what the history is to say.
	Applier access.Grant `json:"applier,omitzero"`
	Note    string       `json:"note,omitempty"`
	// Reached names the last entry for which the work of the present state has been started. Started is true once all has.
	Reached string `json:"reached,omitempty"`
	Started bool   `json:"started,omitempty"`
}

// Enter moves the plan to a state, whose work then begins from the first entry.
func (p *SavedPlan) Enter(state status.State, reason string) {
	p.State = state
	p.Reason = reason
	p.Reached = ""
	p.Started = false
}

// Cover narrows the plan's labels to those that one more cluster has too.
func (p *SavedPlan) Cover(labels map[string]string) {
	if p.Labels == nil {
		p.Labels = map[string]string{}
		maps.Copy(p.Labels, labels)
	}
	maps.DeleteFunc(p.Labels, func(key, value string) bool {
		other, has := labels[key]
		return !has || other != value
	})
}

// PlanEntry is one cluster's part in a plan.
type PlanEntry struct {
	status.ClusterChange
	// Basis is that of the cluster when the plan was made.
	Basis string `json:"basis,omitempty"`
	// Proposed is the cluster as the plan leaves it, or as it was if the plan deletes it. Generation goes with it.
	Proposed   spec.Cluster `json:"proposed,omitzero"`
	Generation int64        `json:"generation,omitempty"`
	// NewUID is set only for a cluster that the plan creates.
	NewUID string `json:"newUid,omitempty"`
	// Check is the preview that ran again when the plan was applied.
	Check string `json:"check,omitempty"`
	// Consents are those that applying the plan has given.
	Consents change.Consents `json:"consents,omitempty"`
}

// Basis changes with all that requests can change of a cluster's spec and existence. It is empty for an absent cluster.
func (c *Cluster) Basis() string {
	switch {
	case !c.Exists():
		return ""
	case c.DeletionRequestedAt != nil:
		return c.ETag() + " deleting"
	}
	return c.ETag()
}

// CheckBasis says how a cluster has changed since the entry was made, or returns "".
func (e *PlanEntry) CheckBasis(c *Cluster) string {
	switch {
	case c.Basis() == e.Basis:
		return ""
	case e.Basis == "":
		return c.Name + " has been created"
	case !c.Exists() || c.DeletionRequestedAt != nil:
		return c.Name + " has been deleted"
	}
	return "the spec or the labels of " + c.Name + " have changed"
}

// NewPreview makes the record of a preview of the entry.
func (e *PlanEntry) NewPreview(m Moment, plan *SavedPlan) *Preview {
	proposed := &Cluster{}
	proposed.Cluster = e.Proposed
	proposed.Generation = e.Generation
	proposed.Sandbox = plan.Sandbox
	preview := NewPreview(m, m.NewID(), cmp.Or(plan.AppliedBy, plan.RequestedBy), proposed)
	preview.Selector = plan.Requester
	preview.NewUID = e.NewUID
	if e.Action == status.ActionDelete {
		preview.Deletion = &Deletion{}
	}
	return preview
}

// Trouble says why a preview that has ended has no result, or returns "".
func (op *Operation) Trouble() string {
	switch {
	case op.Error != nil:
		return op.Error.Message
	case op.State != status.Succeeded:
		return "the preview was " + string(op.State)
	}
	return ""
}

// Departure says how a preview that ran again differs from the one that was reviewed, or returns "".
func (op *Operation) Departure(reviewed *Operation) string {
	if trouble := op.Trouble(); trouble != "" {
		return fmt.Sprintf("the preview of %s no longer succeeds (%s)", op.Cluster, trouble)
	}
	if step, differs := firstUnshared(op.Steps, reviewed.Steps); differs {
		return fmt.Sprintf("the cloud under %s has changed, at %s %s", op.Cluster, cloud.KindOf(step.Type).Noun, step.Name)
	}
	if effect, differs := firstUnshared(op.ownEffects(), reviewed.ownEffects()); differs {
		return fmt.Sprintf("the change to %s now means something else (%s)", op.Cluster, effect.Message)
	}
	return ""
}

// ownEffects leaves out the overlaps, which come and go with other clusters.
func (op *Operation) ownEffects() []status.Effect {
	return slices.DeleteFunc(slices.Clone(op.Effects), func(effect status.Effect) bool { return effect.Kind == status.EffectOverlap })
}

// firstUnshared returns an item that only one of two lists has.
func firstUnshared[T any](a, b []T) (item T, found bool) {
	for _, pair := range [][2][]T{{a, b}, {b, a}} {
		others := map[string]bool{}
		for _, other := range pair[1] {
			others[string(cloud.Encode(other))] = true
		}
		for _, item := range pair[0] {
			if !others[string(cloud.Encode(item))] {
				return item, true
			}
		}
	}
	return item, false
}
