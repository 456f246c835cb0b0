package run

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// convergence is an up or a repair in progress.
type convergence struct {
	*attempt
	// hub collects the failures in the hub's account. They hold up only the hub's part, never the cluster.
	hub Failures
}

func (a *attempt) converge(ctx context.Context, outcome *lifecycle.Outcome) error {
	c := &convergence{attempt: a}
	if err := c.catchUp(ctx); err != nil {
		return c.identityFirst(ctx, err)
	}
	if a.op().FromApplied && a.cluster().Applied == nil {
		return c.withHub(nil) // There is no spec to fall back on, and nobody asked for the current one.
	}
	r, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	fresh := !a.state.Exists
	if err := c.up(ctx, r); err != nil {
		if err = c.tolerateHub(err); err != nil || !r.Declares(spec.PartHub) {
			return c.withHub(err)
		}
		// The failure cut the run short for every other part too.
		r.Held = []spec.Part{spec.PartHub}
		if err := c.up(ctx, r); err != nil {
			return err
		}
	}
	outcome.Applied = &lifecycle.Applied{Spec: a.in.Spec, Resolved: r, Standing: a.state.Standing()}
	outcome.Outputs = a.state.Outputs()
	if !fresh {
		if outcome.Additions, err = c.settleAdditions(ctx, r); err != nil {
			outcome.Additions = unknownAdditions(FailuresOf(err))
			return c.withHub(err)
		}
	}
	if err := c.checkEndpoints(ctx); err != nil {
		return c.withHub(err)
	}
	return c.withHub(c.checkAssociations(ctx, r))
}

// tolerateHub returns nil if all that failed was the hub's.
func (c *convergence) tolerateHub(err error) error {
	list := FailuresOf(err)
	if len(list) == 0 || slices.ContainsFunc(list, func(f spec.Failure) bool { return f.Part != spec.PartHub }) {
		return err
	}
	c.hub = append(c.hub, list...)
	return nil
}

func (c *convergence) withHub(err error) error {
	if len(c.hub) == 0 {
		return err
	}
	return append(FailuresOf(err), c.hub...)
}

// catchUp reads the cloud, which comes before any look at the spec. The state alone cannot be trusted: after
// a write that failed it holds what was planned, and it knows nothing of what others wrote.
func (c *convergence) catchUp(ctx context.Context) error {
	if err := c.tolerateHub(c.recover(true)); err != nil {
		return err
	}
	unread := c.tolerateHub(c.readReachable(ctx))
	// A denial takes effect even if the rest of the spec cannot.
	if c.cluster().Hub.Denied && c.op().Kind != status.Preview {
		if err := c.tolerateHub(c.retire(ctx, func(n lifecycle.Node) bool { return n.Part == spec.PartHub })); err != nil {
			return err
		}
	}
	if unread != nil {
		return unread
	}
	if c.op().Kind == status.Preview {
		return c.endVacating()
	}
	waited, err := c.awaitQuiet(ctx)
	if err == nil && waited {
		err = c.tolerateHub(c.readReachable(ctx))
	}
	if err != nil {
		return err
	}
	return c.endVacating()
}

func (c *convergence) resolve(ctx context.Context) (*spec.Resolved, error) {
	bounded, cancel := context.WithTimeout(ctx, CloudTimeout)
	defer cancel()
	in := c.in.Reinstating()
	facts, err := inspect.Gather(bounded, c.accounts, in)
	if err != nil {
		return nil, c.identityFirst(ctx, err)
	}
	r, err := spec.Resolve(in, facts)
	if err != nil {
		return nil, err
	}
	if r.Hub != nil && r.Hub.Granted && len(c.hub) == 0 {
		if _, failure := c.accounts.Open(bounded, spec.ForHub, r.Access[spec.ForHub]); failure != nil {
			c.hub = append(c.hub, *failure)
		}
	}
	if len(c.hub) > 0 {
		r.Held = []spec.Part{spec.PartHub}
	}
	return r, nil
}

// identityFirst makes the roles although a shared VPC's role could not be assumed, because its owner
// cannot trust roles that do not exist. It returns cause.
func (c *convergence) identityFirst(ctx context.Context, cause error) error {
	list, r := FailuresOf(cause), spec.ResolveIdentity(c.in)
	shutOut := len(list) > 0 && !slices.ContainsFunc(list, func(f spec.Failure) bool { return f.Purpose != spec.ForEndpoints && f.Purpose != spec.ForDNS })
	unasked := c.op().Kind == status.Preview || c.op().FromApplied && c.cluster().Applied == nil
	if !shutOut || unasked || r.Identity == nil || c.cluster().Run.IdentityMade == r.Generation {
		return cause
	}
	if err := c.up(ctx, r); err != nil {
		return append(FailuresOf(cause), FailuresOf(err)...)
	}
	if err := c.Record.Update(func(cluster *lifecycle.Cluster, _ *lifecycle.Operation) { cluster.Run.IdentityMade = r.Generation }); err != nil {
		return err
	}
	return cause
}

// up approves and clears the way for a resolved spec, commits it and runs it.
func (c *convergence) up(ctx context.Context, r *spec.Resolved) error {
	losses, err := c.approve(ctx, r)
	if err != nil {
		return err
	}
	if err := c.clearWay(ctx, r, losses); err != nil {
		return err
	}
	if err := c.Record.Update(func(cluster *lifecycle.Cluster, _ *lifecycle.Operation) { cluster.Commit(r) }); err != nil {
		return err
	}
	if !c.state.Exists {
		if c.state, err = c.Stack.Create(); err != nil {
			return err
		}
	}
	if r.Declares(spec.PartNetwork) {
		if err := c.prepareUpdates(ctx, r); err != nil {
			return err
		}
	}
	_, err = c.pulumi(ctx, engine.Request{Action: engine.Up, Resolved: c.keeper().Over(r, asStored(c.state), c.seen), Excludes: c.state.Held(r.Held)})
	return c.passIfAdopted(err)
}

// prepareUpdates does, as late as it can, what the providers would get wrong: it replaces or marks what is
// in a failed state, changes tags that must change alone, and has updates start from what the cloud holds.
func (c *convergence) prepareUpdates(ctx context.Context, r *spec.Resolved) error {
	if err := c.removeBroken(ctx); err != nil {
		return err
	}
	seen, err := c.inspected(ctx)
	if err != nil {
		return err
	}
	if err := c.retagAhead(ctx, r, seen); err != nil {
		return err
	}
	c.seen = nil // Resolving and retagging take time, in which others go on writing.
	if _, err := c.awaitQuiet(ctx); err != nil {
		return err
	}
	for _, d := range broken(c.seen, spec.ByRewriting) {
		c.state.Rewrite(d.Node, "the cloud holds it in a failed state")
	}
	return c.remember(c.seen)
}

// passIfAdopted makes the failure of a create that turned out to have worked a passing one.
func (c *convergence) passIfAdopted(err error) error {
	list, unread := FailuresOf(err), c.state.Unread()
	for i, f := range list {
		if slices.ContainsFunc(unread, func(urn string) bool { return strings.HasSuffix(urn, "::"+f.Resource) }) {
			list[i].Code = status.ReasonInterrupted
			err = list
		}
	}
	return err
}
