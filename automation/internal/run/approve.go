package run

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// approve works out all that running r would lose, and fails unless that has consent and nothing stands in the
// way. It writes nothing to the cloud.
func (c *convergence) approve(ctx context.Context, r *spec.Resolved) ([]cloud.Loss, error) {
	losses := cloud.Losses(c.state.Resources(), r)
	if err := c.checkLosses(ctx, r, losses); err != nil {
		return nil, err
	}
	if len(c.state.Nodes()) == 0 {
		return nil, nil
	}
	planned, err := c.previewSteps(ctx, r, losses)
	if err != nil {
		return nil, err
	}
	unforeseen := unforeseenLosses(c.state.Nodes(), planned, losses)
	if len(unforeseen) == 0 {
		return losses, nil
	}
	losses = append(losses, unforeseen...)
	return losses, c.checkLosses(ctx, r, losses)
}

// checkLosses fails unless the losses have consent, and r can run to its end.
func (c *convergence) checkLosses(ctx context.Context, r *spec.Resolved, losses []cloud.Loss) error {
	var failure *cloud.Failure
	if len(losses) > 0 {
		if err := update(c.Record, func(cluster *lifecycle.Cluster, op *lifecycle.Operation) {
			failure = cluster.CheckConsent(op, r, losses)
		}); err != nil {
			return err
		}
	}
	if failure != nil {
		return failure
	}
	return c.checkFeasible(ctx, r, losses)
}

// checkFeasible fails if r could not run to its end: it borrows what it deletes, others use what it deletes, or others
// hold a name that it needs.
func (c *convergence) checkFeasible(ctx context.Context, r *spec.Resolved, losses []cloud.Loss) error {
	lost := slices.Concat(losses, cloud.LostFittings(c.state.Resources(), r, losses))
	var toDelete []lifecycle.Node
	var going, staying []cloud.Resource
	for _, n := range c.state.Nodes() {
		if isLost(lost, n) || n.Replaced && r.Declares(n.Part) && !isReinstated(losses, n) {
			toDelete = append(toDelete, n)
			going = append(going, n.Resource)
		} else {
			staying = append(staying, n.Resource)
		}
	}
	if faults := cloud.CheckOwnBorrowing(cloud.BorrowsOf(r), going); len(faults) > 0 {
		return &cloud.Failure{Code: status.ReasonUnresolvable, Resource: faults[0].Field, Message: "what the spec borrows as " + faults.Error()}
	}
	if err := c.checkUnobstructed(ctx, toDelete); err != nil {
		return err
	}
	ctx, cancel := forCloud(ctx)
	defer cancel()
	if failure := inspect.CheckNames(ctx, c.accounts, r, staying, c.ownedIDs()); failure != nil {
		return failure
	}
	return nil
}

func isReinstated(losses []cloud.Loss, n lifecycle.Node) bool {
	return slices.ContainsFunc(losses, func(l cloud.Loss) bool { return l.Name == n.Name && l.Reinstates == n.ID })
}

// previewSteps has the engine and the providers say what an up of r would do.
func (c *convergence) previewSteps(ctx context.Context, r *spec.Resolved, losses []cloud.Loss) ([]engine.Event, error) {
	for _, loss := range losses {
		if loss.Reinstates != "" {
			c.state.Reinstate(loss.Name, loss.Reinstates)
		}
	}
	var seen []Described
	var err error
	if r.Declares(spec.PartNetwork) {
		seen, err = c.describeCached(ctx)
		if err != nil {
			return nil, err
		}
	}
	if err := c.storeDescriptions(seen); err != nil {
		return nil, err
	}
	result, err := c.runPulumi(ctx, engine.Request{Action: engine.Preview, Resolved: c.keeper().Over(r, asStored(c.state), seen), Excludes: c.state.Held(r.Held)})
	return result.Planned, err
}

// unforeseenLosses are the losses that a provider plans although the table of kinds does not expect them.
func unforeseenLosses(nodes []lifecycle.Node, planned []engine.Event, losses []cloud.Loss) (unforeseen []cloud.Loss) {
	for _, e := range planned {
		i := slices.IndexFunc(nodes, func(n lifecycle.Node) bool { return n.URN == e.URN && !n.Replaced })
		if i < 0 || cloud.KindOf(nodes[i].Type).Loss == "" || isLost(losses, nodes[i]) {
			continue
		}
		// A preview also replaces a resource for a value that it cannot know yet, which mostly turns out the same.
		guessed := len(e.Changes) > 0 && !slices.ContainsFunc(e.Changes, func(p status.Property) bool { return !p.Unknown })
		switch {
		case e.Step.Op == status.OpDelete:
			unforeseen = append(unforeseen, cloud.Loss{Resource: nodes[i].Resource, Fate: cloud.Deleted})
		case e.Step.Op == status.OpReplace && !guessed:
			unforeseen = append(unforeseen, cloud.Loss{Resource: nodes[i].Resource, Fate: cloud.Replaced})
		}
	}
	return unforeseen
}
