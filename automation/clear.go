package automation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// clearWay deletes, by teardown's rules, what must be gone before r can run. Pulumi would create the
// successors first, and reject no connection.
func (c *convergence) clearWay(ctx context.Context, r *spec.Resolved) error {
	losses := spec.Losses(c.state.Standing(), r)
	if err := c.checkLosses(r, losses); err != nil {
		return err
	}
	var displaced []string
	for _, loss := range losses {
		if loss.Displaced {
			displaced = append(displaced, loss.Name)
		}
	}
	if err := c.checkVacant(ctx, displaced); err != nil {
		return err
	}
	hubMoved := r.Declares(spec.PartHub) && r.Hub != nil && c.state.Accesses()[spec.ForHub].Region != r.Access[spec.ForHub].Region
	if err := c.retire(ctx, func(n lifecycle.Node) bool {
		lost := slices.ContainsFunc(losses, func(l spec.Loss) bool { return l.Name == n.Name })
		return n.Part == spec.PartHub && (lost || hubMoved) || lost && (n.Part == spec.PartService || n.Part == spec.PartEndpoint)
	}); err != nil {
		return err
	}
	if err := cmp.Or(c.checkAccounts(r), c.checkIssuer(r)); err != nil || len(displaced) == 0 {
		return err
	}
	if err := c.update(func(cluster *lifecycle.Cluster, _ *lifecycle.Operation) { cluster.Vacate(displaced) }); err != nil {
		return err
	}
	// Azure refuses to delete two subnets of a network at once.
	for _, name := range displaced {
		if err := c.retire(ctx, func(n lifecycle.Node) bool { return n.Name == name }); err != nil {
			return err
		}
	}
	return nil
}

// checkVacant fails if others' things are in subnets that are to go first. Those would lose their routes and
// private links to a deletion that cannot succeed.
func (c *convergence) checkVacant(ctx context.Context, names []string) error {
	subnets := slices.DeleteFunc(c.state.Nodes(), func(n lifecycle.Node) bool { return !slices.Contains(names, n.Name) })
	occupants, failure := c.occupants(ctx, subnets)
	if failure != nil {
		return failure
	}
	if len(occupants) == 0 {
		return nil
	}
	return &spec.Failure{Code: status.ReasonInUse, Part: spec.PartNetwork, Resource: names[0], Message: fmt.Sprintf(
		"%s; a subnet must be empty before another can take its addresses, so remove them or choose a free cidr", strings.Join(abridged(occupants), "; "))}
}

// checkLosses is the guard on destructive changes again, now with the cloud's facts and the real state.
func (c *convergence) checkLosses(r *spec.Resolved, losses []spec.Loss) error {
	if unallowed := c.cluster.Unallowed(r, false); len(unallowed) > 0 && !c.op.AllowDestructive {
		return lifecycle.Destructive(unallowed)
	}
	if len(losses) == 0 {
		return nil
	}
	for _, loss := range losses {
		if failure, err := c.borrowed(loss.Standing); err != nil || failure != nil {
			return append(failuresOf(err), failure...)
		}
	}
	return c.update(func(cluster *lifecycle.Cluster, _ *lifecycle.Operation) { cluster.Allow(losses) })
}

// checkAccounts refuses to point a provider at another account while it still has resources, which
// would all read as gone and be forgotten.
func (c *convergence) checkAccounts(r *spec.Resolved) error {
	was := c.state.Accesses()
	for _, n := range c.state.Nodes() {
		if now, ok := r.Access[n.Provider]; ok && r.Declares(n.Part) && (now.Account != was[n.Provider].Account || now.Region != was[n.Provider].Region) {
			return &spec.Failure{Code: status.ReasonWrongAccount, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s is in account %s and %s, but the spec leads to %s and %s; go back to the former until it is removed",
				n.Name, was[n.Provider].Account, was[n.Provider].Region, now.Account, now.Region)}
		}
	}
	return nil
}

// checkIssuer keeps a new issuer from inheriting the hub's trust, which goes by the managed role's name,
// while the access that the old one was given cannot be removed.
func (c *convergence) checkIssuer(r *spec.Resolved) error {
	applied := c.cluster.Applied
	granted := slices.ContainsFunc(c.state.Nodes(), func(n lifecycle.Node) bool { return n.Part == spec.PartHub })
	if !granted || c.in.HubAccepted || applied != nil && applied.Resolved.Issuer() == r.Issuer() {
		return nil
	}
	return &spec.Failure{Code: status.ReasonPendingAcceptance, Part: spec.PartIdentity,
		Message: "the issuer cannot change while the hub's role, which could not be removed, would let it in; accept the cluster again, or let berth into the hub's account"}
}
