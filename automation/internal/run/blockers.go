package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// deleteBlockers deletes, by teardown's rules, what must be gone before r can run. Pulumi would create the
// successors first, and neither reject a connection nor detach a policy.
func (c *convergence) deleteBlockers(ctx context.Context, r *spec.Resolved, losses []cloud.Loss) error {
	hubMoved := r.Declares(spec.PartHub) && r.Hub != nil && c.state.Accesses()[spec.ForHub].Region != r.Access[spec.ForHub].Region
	if err := c.deleteAhead(ctx, func(n lifecycle.Node) bool {
		return n.Part == spec.PartHub && (isLost(losses, n) || hubMoved) || isLost(losses, n) && inLink(n)
	}); err != nil {
		return err
	}
	if err := c.checkAccounts(r); err != nil {
		return err
	}
	if err := c.checkIssuer(r); err != nil {
		return err
	}
	if err := c.displace(ctx, losses); err != nil {
		return err
	}
	crowding := cloud.Of(r.Platform()).Crowding(r, c.state.Resources())
	if err := c.deleteAhead(ctx, func(n lifecycle.Node) bool { return slices.Contains(crowding, n.Name) }); err != nil {
		return err
	}
	return c.detachAll(ctx, slices.DeleteFunc(c.state.Nodes(), func(n lifecycle.Node) bool { return !isLost(losses, n) }))
}

func isLost(losses []cloud.Loss, n lifecycle.Node) bool {
	return slices.ContainsFunc(losses, func(l cloud.Loss) bool { return l.Goes() && l.Name == n.Name && l.ID == n.ID })
}

// inLink reports whether a resource is a link of a private chain. A target group is not, because the listener moves to
// the new group before the old group goes.
func inLink(n lifecycle.Node) bool {
	return (n.Part == spec.PartService || n.Part == spec.PartEndpoint) && !n.Is(cloud.TargetGroup) && !n.Replaced
}

// displace deletes the resources whose addresses or names others are to get.
func (c *convergence) displace(ctx context.Context, losses []cloud.Loss) error {
	// They go one at a time, since Azure refuses to delete two subnets of a network at once.
	for _, loss := range losses {
		if !loss.Displaced {
			continue
		}
		toDelete := func(n lifecycle.Node) bool { return n.Name == loss.Name }
		if loss.Reinstates != "" {
			urns := c.state.SetAside(loss.ID)
			toDelete = func(n lifecycle.Node) bool { return slices.Contains(urns, n.URN) }
		} else if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Vacate([]string{loss.Name}) }); err != nil {
			return err
		}
		if err := c.deleteAhead(ctx, toDelete); err != nil {
			return err
		}
	}
	return nil
}

// checkAccounts refuses to point a provider at another account while it still has resources, which
// would all read as gone and be forgotten.
func (c *convergence) checkAccounts(r *spec.Resolved) error {
	was := c.state.Accesses()
	for _, n := range c.state.Nodes() {
		if now, ok := r.Access[n.Provider]; ok && r.Declares(n.Part) && (now.Account != was[n.Provider].Account || now.Region != was[n.Provider].Region) {
			return &cloud.Failure{Code: status.ReasonWrongAccount, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s is in account %s and %s, but the spec leads to %s and %s; go back to the former until it is removed",
				n.Name, was[n.Provider].Account, was[n.Provider].Region, now.Account, now.Region)}
		}
	}
	return nil
}

// checkIssuer keeps a new issuer from inheriting the hub's trust, which goes by the managed role's name,
// while the access that the old issuer was given cannot be removed.
func (c *convergence) checkIssuer(r *spec.Resolved) error {
	applied := c.owned().Applied
	granted := slices.ContainsFunc(c.state.Nodes(), func(n lifecycle.Node) bool { return n.Part == spec.PartHub })
	if !granted || c.in.HubAccepted || applied != nil && applied.Resolved.Issuer() == r.Issuer() {
		return nil
	}
	return &cloud.Failure{Code: status.ReasonPendingAcceptance, Part: spec.PartIdentity,
		Message: "the issuer cannot change while the hub's role, which could not be removed, would let it in; accept the cluster again, or let berth into the hub's account"}
}
