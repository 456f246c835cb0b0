package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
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
	taken, failed := c.takenAlong(ctx, deletion.Force)
	if len(failed) > 0 && !deletion.Force {
		return nil, failed
	}
	var others []status.Effect
	for _, item := range taken {
		if item.host.Kind().Attachable || item.Contained {
			plan.Steps = append(plan.Steps, item.step())
		}
		others = append(others, status.Effect{Kind: status.EffectLoss, Message: fmt.Sprintf("someone else's %s would go with %s", item, item.hostName())})
	}
	slices.SortFunc(plan.Steps, func(a, b status.Step) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	plan.Effects = slices.Concat(others, explain.Deletion(cluster.Resolved, going))
	if deletion.Force {
		return plan, nil
	}
	t := teardown{removal: removal{attempt: c.attempt}}
	return plan, t.checkUnoccupied(ctx, strays)
}

// takenAlong lists what others have attached to the cluster's resources or put in them, and a teardown would remove.
func (a *attempt) takenAlong(ctx context.Context, force bool) ([]attachment, Failures) {
	hosts, _ := a.accessible(ctx) // What berth cannot reach, it cannot delete either.
	taken, failed := a.attachedTo(ctx, hosts, inspect.Account.Grants)
	dependents, unlisted := a.attachedTo(ctx, slices.DeleteFunc(hosts, func(n lifecycle.Node) bool { return !n.Kind().Contains }), inspect.Account.Dependents)
	for _, dependent := range dependents {
		if dependent.Contained && (force || dependent.Rule) {
			taken = slices.DeleteFunc(taken, func(grant attachment) bool { return grant.ID == dependent.ID })
			taken = append(taken, dependent)
		}
	}
	return taken, append(failed, unlisted...)
}
