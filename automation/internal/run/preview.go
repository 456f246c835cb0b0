package run

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// runPreview takes the steps of an up that come before its first write, on copies of the record and the state.
// If others' resources would stop that up, it returns both the plan and that failure.
func (a *attempt) runPreview(ctx context.Context) (*lifecycle.Plan, error) {
	if a.op().Exhausted() {
		return nil, &cloud.Failure{Code: status.ReasonInterrupted, Message: "the preview was interrupted too often"}
	}
	cluster, idle, err := a.Proposal.Apply()
	if err != nil {
		return nil, err
	}
	if deletion := as[*lifecycle.Preview](a.Record.Current()).Deletion; deletion != nil {
		return a.previewDeletion(ctx, cluster, *deletion)
	}
	if idle {
		return &lifecycle.Plan{ResourceCount: len(cluster.Existing)}, nil
	}
	c, err := a.onCopies(cluster)
	if err != nil {
		return nil, err
	}
	if err := a.emit(status.EventInfo, "reading the cloud"); err != nil {
		return nil, err
	}
	if cluster.OnlyTagsPending {
		return c.previewTags(ctx)
	}
	if err := c.readCloud(ctx); err != nil {
		return nil, err
	}
	found := &adoption{}
	if len(c.in.Pending()) > 0 {
		found, err = c.findAdoption(ctx)
		if err != nil {
			return nil, err
		}
		if err := c.takeIn(ctx, found); err != nil {
			return nil, err
		}
	}
	r, err := c.resolve(ctx)
	if err != nil {
		return nil, err
	}
	for _, failure := range c.hub {
		if err := a.warn("the hub's part is left out: %s", failure.Message); err != nil {
			return nil, err
		}
	}
	if err := a.emit(status.EventInfo, "comparing the spec with the cloud"); err != nil {
		return nil, err
	}
	return c.previewUp(ctx, r, found)
}

// onCopies returns an attempt that works on a cluster's record in memory, and on a copy of its state.
func (a *attempt) onCopies(cluster *lifecycle.Cluster) (*convergence, error) {
	stored, err := a.Stack.Load()
	if err != nil {
		return nil, err
	}
	succeeding := cluster.Succeeds(stored.Stamp())
	if succeeding {
		stored = &state.State{}
	}
	if failure := cluster.Mismatch(stored.Stamp()); failure != nil {
		return nil, failure
	}
	writing := slices.ContainsFunc(cluster.Live, func(op *lifecycle.Operation) bool { return op.Active && op.Kind != status.Refresh })
	if len(stored.Creates()) > 0 || writing {
		if err := a.warn("another operation has not finished with %s, so some of these steps may be its own", cluster.Name); err != nil {
			return nil, err
		}
	}
	copied, err := a.copyOf(cluster, cluster.Foresee(a.Policy), stored)
	if err != nil {
		return nil, err
	}
	copied.succeeding = succeeding
	copied.forgetUnadopted()
	return copied, nil
}

// copyOf moves the stack's session to a copy of a state, and returns an attempt that previews an input on it.
func (a *attempt) copyOf(cluster *lifecycle.Cluster, in cloud.Input, original *state.State) (_ *convergence, err error) {
	copied := &attempt{Deps: a.Deps, accounts: a.accounts, inspector: a.inspector, events: a.events, in: in}
	copied.Record = &recordCopy{
		Record:    a.Record,
		cluster:   cluster,
		operation: &lifecycle.Operation{Action: lifecycle.PreviewSpec, Operation: status.Operation{Kind: status.Preview}},
	}
	copied.OnAdopted = nil // What a preview adopts is only in its copy of the state.
	copied.state, err = a.Stack.UseCopy(original)
	return &convergence{attempt: copied}, err
}

// recordCopy is a cluster's record in memory. Changes to it are never stored.
type recordCopy struct {
	// Record is the preview's own record, which gives the lease's context.
	Record
	cluster   *lifecycle.Cluster
	operation *lifecycle.Operation
}

func (m *recordCopy) Current() lifecycle.Record       { return m.cluster }
func (m *recordCopy) Operation() *lifecycle.Operation { return m.operation }

func (m *recordCopy) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	change(m.cluster, m.operation)
	return nil
}

// previewUp plans an up of r, which follows the adoption of what was found.
func (c *convergence) previewUp(ctx context.Context, r *spec.Resolved, found *adoption) (*lifecycle.Plan, error) {
	obstacle := c.checkFeasible(ctx, r, cloud.Losses(c.state.Resources(), r))
	change, err := c.planUp(ctx, r)
	obstacle = cmp.Or(checkKept(found, change.Steps), obstacle)
	if err != nil {
		return nil, cmp.Or(obstacle, err)
	}
	adopted, err := c.adoptionSteps(found)
	if err != nil {
		return nil, err
	}
	change.Steps = withAdoptions(change.Steps, adopted)
	if len(c.state.Nodes()) > 0 {
		if err := c.previewAdditions(ctx, &change); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(change.Steps, func(a, b status.Step) int { return cmp.Compare(a.Name, b.Name) })
	return &lifecycle.Plan{Steps: change.Steps, Effects: change.Effects(), Losses: change.Losses, ResourceCount: len(c.state.Nodes())}, obstacle
}

// planUp works out the steps and the losses of an up of r. Beside an error it has the steps that need no provider to foresee.
func (c *convergence) planUp(ctx context.Context, r *spec.Resolved) (explain.Change, error) {
	change := explain.Change{After: r, Unfinished: c.owned().Unfinished(), Losses: cloud.Losses(c.state.Resources(), r)}
	if c.owned().Applied != nil {
		change.Before = c.owned().Applied.Resolved
		change.Drift = c.cluster().Status.Drift
	}
	planned, err := c.previewSteps(ctx, r, change.Losses)
	change.Losses = append(change.Losses, unforeseenLosses(c.state.Nodes(), planned, change.Losses)...)
	change.Steps = stepsOf(planned, slices.Concat(change.Losses, cloud.LostFittings(c.state.Resources(), r, change.Losses)), c.described)
	return change, err
}

// previewAdditions adds to a change what the survey finds: the connections that it would end, and what it would leave.
func (c *convergence) previewAdditions(ctx context.Context, change *explain.Change) error {
	grants, err := c.grants(ctx, change.After)
	if err != nil {
		return err
	}
	strays, failed := c.searchStrays(ctx)
	if len(failed) > 0 {
		return failed
	}
	var left []attachment
	for _, grant := range grants {
		switch {
		case grant.host.IsService():
			change.Steps = append(change.Steps, grant.step())
			change.Rejected = append(change.Rejected, explain.Connection{Endpoint: grant.ID, Account: grant.Consumer, Service: grant.host.Name})
		case isLost(change.Losses, grant.host):
			change.Steps = append(change.Steps, grant.step())
		default:
			left = append(left, grant)
		}
	}
	change.Additions = additions(left, strays)
	return nil
}

// previewTags plans a change that concerns only berth or tags.
func (c *convergence) previewTags(ctx context.Context) (*lifecycle.Plan, error) {
	plan := &lifecycle.Plan{ResourceCount: len(c.state.Nodes())}
	r := c.narrowInput()
	if !c.retags(r) {
		return plan, nil
	}
	c.state.UseRoles(r.Access)
	seen, err := c.taggable(ctx, r)
	for _, d := range seen {
		step := status.Step{Op: status.OpUpdate, Type: d.Type, Name: d.Name, ID: d.ID, Properties: tagProperties(d.Tags, c.retagged(r, d))}
		if len(step.Properties) > 0 {
			plan.Steps = append(plan.Steps, step)
		}
	}
	slices.SortFunc(plan.Steps, func(a, b status.Step) int { return cmp.Compare(a.Name, b.Name) })
	return plan, err
}

func tagProperties(have, want map[string]string) (properties []status.Property) {
	change := inspect.TagsBetween(have, want)
	for _, key := range slices.Sorted(maps.Keys(change.Remove)) {
		properties = append(properties, status.Property{Path: "tags." + key, Got: have[key]})
	}
	for _, key := range slices.Sorted(maps.Keys(change.Set)) {
		property := status.Property{Path: "tags." + key, Want: want[key]}
		if value, has := have[key]; has {
			property.Got = value
		}
		properties = append(properties, property)
	}
	return properties
}

// stepsOf adds to the engine's steps what berth does around it: it replaces some resources that the provider
// would update in place, and mends those in a failed state.
func stepsOf(planned []engine.Event, lost []cloud.Loss, seen []Described) (steps []status.Step) {
	for _, e := range planned {
		e.Step.Properties = e.Changes
		steps = append(steps, *e.Step)
	}
	ensure := func(op string, s cloud.Resource) {
		i := slices.IndexFunc(steps, func(step status.Step) bool { return step.Name == s.Name })
		switch {
		case i < 0:
			steps = append(steps, status.Step{Op: op, Type: s.Type, Name: s.Name, ID: s.ID})
		case op == status.OpReplace && steps[i].Op != status.OpDelete:
			steps[i].Op = op
		}
	}
	for _, loss := range lost {
		if loss.Fate == cloud.Replaced {
			ensure(status.OpReplace, loss.Resource)
		}
	}
	for _, d := range broken(seen, cloud.ByReplacing) {
		ensure(status.OpReplace, d.Resource)
	}
	for _, d := range broken(seen, cloud.ByRewriting) {
		ensure(status.OpUpdate, d.Resource)
	}
	return steps
}
