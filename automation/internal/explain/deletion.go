package explain

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Deletion lists what deleting a cluster's resources means. r is what the cluster last declared, or nil.
func Deletion(r *spec.Resolved, going []cloud.Resource) []status.Effect {
	gone := Change{Before: r, After: &spec.Resolved{}}
	for _, resource := range slices.SortedStableFunc(slices.Values(going), func(a, b cloud.Resource) int { return cmp.Compare(a.Name, b.Name) }) {
		if resource.Kind().Loss != "" {
			gone.Losses = append(gone.Losses, cloud.Loss{Resource: resource, Fate: cloud.Deleted})
		}
	}
	return slices.Concat(gone.cuts(), gone.losses(), grantsOf(r, r).to(grants{}))
}

// Foreseen lists what a change would mean, as far as two forecasts tell. The cloud has not been asked.
func Foreseen(before, after *spec.Resolved, losses []cloud.Loss) []status.Effect {
	if before == nil || after == nil {
		return nil
	}
	c := Change{Before: before, After: after, Losses: losses}
	had := cloud.Inventory(before)
	for _, planned := range cloud.Inventory(after) {
		if !slices.ContainsFunc(had, func(old cloud.Planned) bool { return old.Name == planned.Name }) {
			c.Steps = append(c.Steps, status.Step{Op: status.OpCreate, Type: planned.Type, Name: planned.Name})
		}
	}
	return c.Effects()
}
