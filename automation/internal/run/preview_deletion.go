package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// previewDeletion lists what a teardown would delete. If others' resources would stop it, it returns both the plan and that failure.
func (a *attempt) previewDeletion(ctx context.Context, cluster *lifecycle.Cluster, deletion lifecycle.Deletion) (*lifecycle.Plan, error) {
	if deletion.Retain || cluster.Resolved == nil && len(cluster.Existing) == 0 {
		return &lifecycle.Plan{ResourceCount: len(cluster.Existing)}, nil
	}
	c, err := a.onCopies(cluster)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.emit(status.EventInfo, "reading the cloud"), c.readCloud(ctx)); err != nil {
		return nil, err
	}
	strays, failed := c.searchStrays(ctx)
	if len(failed) > 0 {
		return nil, failed
	}
	plan := &lifecycle.Plan{ResourceCount: len(c.state.Nodes())}
	var going []cloud.Resource
	for _, n := range slices.Concat(c.state.Nodes(), strayNodes(strays)) {
		going = append(going, n.Resource)
		plan.Steps = append(plan.Steps, status.Step{Op: status.OpDelete, Type: n.Type, Name: n.Name, ID: n.ID})
	}
	slices.SortFunc(plan.Steps, func(a, b status.Step) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	plan.Effects = explain.Deletion(cluster.Resolved, going)
	if deletion.Force {
		return plan, nil
	}
	t := teardown{removal: removal{attempt: c.attempt}}
	return plan, t.checkUnoccupied(ctx, strays)
}
