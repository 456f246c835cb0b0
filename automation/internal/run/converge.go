package run

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// convergence is an up or a repair in progress.
type convergence struct {
	*attempt
	// hub collects the failures in the hub's account. They hold up only the hub's part, never the cluster.
	hub Failures
}

// converge is a full up: it reads the cloud, resolves the spec, runs the program, and checks the result.
func (a *attempt) converge(ctx context.Context, outcome *lifecycle.Outcome) error {
	c := &convergence{attempt: a}
	if err := c.readCloud(ctx); err != nil {
		return c.createIdentityAnyway(ctx, err)
	}
	if a.op().Action.FromApplied() && a.owned().Applied == nil {
		return c.withHub(nil) // There is no spec to fall back on, and nobody asked for the current spec.
	}
	if err := c.adopt(ctx); err != nil {
		return err
	}
	r, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	fresh := !a.state.Exists
	if err := c.up(ctx, r); err != nil {
		err = c.tolerateHub(err)
		if err != nil || !r.Declares(spec.PartHub) {
			return c.withHub(err)
		}
		// The failure cut the run short for every other part too.
		r.Held = []spec.Part{spec.PartHub}
		if err := c.up(ctx, r); err != nil {
			return err
		}
	}
	outcome.Applied = &lifecycle.Applied{Spec: a.in.Spec, Resolved: r, Existing: a.state.Resources()}
	outcome.Outputs = a.state.Outputs()
	if !fresh {
		outcome.Additions, err = c.reconcileAdditions(ctx, r)
		if err != nil {
			outcome.Additions = unknownAdditions(FailuresOf(err))
			return c.withHub(err)
		}
	}
	if err := c.checkEndpoints(ctx); err != nil {
		return c.withHub(err)
	}
	return c.withHub(c.checkApplied(ctx, r))
}

// tolerateHub sets the failures aside and returns nil if they are all in the hub's part. Otherwise it returns err.
func (c *convergence) tolerateHub(err error) error {
	list := FailuresOf(err)
	if len(list) == 0 || slices.ContainsFunc(list, func(f cloud.Failure) bool { return f.Part != spec.PartHub }) {
		return err
	}
	c.hub = append(c.hub, list...)
	return nil
}

// withHub adds to an error the failures that tolerateHub set aside.
func (c *convergence) withHub(err error) error {
	if len(c.hub) == 0 {
		return err
	}
	return append(FailuresOf(err), c.hub...)
}

// readCloud reads the cloud, before anything is decided from the spec. The state alone cannot be trusted: after
// a write that failed it holds what was planned, and it knows nothing of what others wrote.
func (c *convergence) readCloud(ctx context.Context) error {
	if err := c.tolerateHub(c.recoverCreates(awaitUntraced)); err != nil {
		return err
	}
	unread := c.tolerateHub(c.refreshAccessible(ctx))
	// A denial takes effect even if the rest of the spec cannot.
	if c.cluster().Hub.Denied && c.op().Kind != status.Preview {
		if err := c.tolerateHub(c.deleteAhead(ctx, func(n lifecycle.Node) bool { return n.Part == spec.PartHub })); err != nil {
			return err
		}
	}
	if unread != nil {
		return unread
	}
	if c.op().Kind == status.Preview {
		return c.endVacating()
	}
	waited, err := c.awaitIdle(ctx)
	if err == nil && waited {
		err = c.tolerateHub(c.refreshAccessible(ctx))
	}
	if err != nil {
		return err
	}
	return c.endVacating()
}

// resolve resolves the attempt's spec for an up or a preview. It holds back the hub's part if the hub's account has failed.
func (c *convergence) resolve(ctx context.Context) (*spec.Resolved, error) {
	r, err := c.resolveInput(ctx, c.in.Reinstating())
	if err != nil {
		return nil, c.createIdentityAnyway(ctx, err)
	}
	if r.Hub != nil && r.Hub.Granted && len(c.hub) == 0 {
		ctx, cancel := forCloud(ctx)
		defer cancel()
		if _, failure := c.accounts.Open(ctx, spec.ForHub, r.Access[spec.ForHub]); failure != nil {
			c.hub = append(c.hub, *failure)
		}
	}
	if len(c.hub) > 0 {
		r.Held = []spec.Part{spec.PartHub}
	}
	return r, nil
}

// resolveInput asks the cloud for the facts that an input needs, and resolves the input against them.
func (a *attempt) resolveInput(ctx context.Context, in cloud.Input) (*spec.Resolved, error) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	facts, err := inspect.Gather(ctx, a.accounts, in)
	if err != nil {
		return nil, err
	}
	return cloud.Resolve(in, facts)
}

// createIdentityAnyway makes the roles although a shared VPC's role could not be assumed, because its owner
// cannot trust roles that do not exist. It returns cause.
func (c *convergence) createIdentityAnyway(ctx context.Context, cause error) error {
	list := FailuresOf(cause)
	sharedRoleDenied := len(list) > 0 && !slices.ContainsFunc(list, func(f cloud.Failure) bool { return f.Purpose != spec.ForEndpoints && f.Purpose != spec.ForDNS })
	unrequested := c.op().Kind == status.Preview || c.op().Action.FromApplied() && c.owned().Applied == nil
	if !sharedRoleDenied || unrequested {
		return cause
	}
	r := cloud.ResolveIdentity(c.in)
	if r.Identity == nil || c.owned().Run.IdentityMade == r.Generation {
		return cause
	}
	if err := c.up(ctx, r); err != nil {
		return append(FailuresOf(cause), FailuresOf(err)...)
	}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Run.IdentityMade = r.Generation }); err != nil {
		return err
	}
	return cause
}

// up approves a resolved spec, deletes what blocks it, commits it and runs it.
func (c *convergence) up(ctx context.Context, r *spec.Resolved) error {
	losses, err := c.approve(ctx, r)
	if err != nil {
		return err
	}
	if err := c.deleteBlockers(ctx, r, losses); err != nil {
		return err
	}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Commit(r) }); err != nil {
		return err
	}
	if !c.state.Exists {
		c.state, err = c.Stack.Create()
		if err != nil {
			return err
		}
	}
	if r.Declares(spec.PartNetwork) {
		if err := c.prepareUpdates(ctx, r); err != nil {
			return err
		}
	}
	input := c.keeper().Over(r, asStored(c.state), c.described)
	_, err = c.runPulumi(ctx, engine.Request{Action: engine.Up, Resolved: input, Excludes: c.state.Held(r.Held)})
	return c.transientIfAdopted(err)
}

// prepareUpdates does, as late as it can, what the providers would get wrong: it replaces or marks what is
// in a failed state, changes tags that must change alone, and has updates start from what the cloud holds.
func (c *convergence) prepareUpdates(ctx context.Context, r *spec.Resolved) error {
	if err := c.removeBroken(ctx, r); err != nil {
		return err
	}
	seen, err := c.describeCached(ctx)
	if err != nil {
		return err
	}
	if err := c.retagAhead(ctx, r, seen); err != nil {
		return err
	}
	c.described = nil // Resolving and retagging take time, in which others go on writing.
	if _, err := c.awaitIdle(ctx); err != nil {
		return err
	}
	for _, d := range broken(c.described, cloud.ByRewriting) {
		c.state.Rewrite(d.Node, "the cloud holds it in a failed state")
	}
	return c.storeDescriptions(c.described)
}

// transientIfAdopted makes a create's failure transient if recovery has since adopted the resource.
func (c *convergence) transientIfAdopted(err error) error {
	list := FailuresOf(err)
	unread := c.state.Unread()
	for i, f := range list {
		if slices.ContainsFunc(unread, func(urn string) bool { return strings.HasSuffix(urn, "::"+f.Resource) }) {
			list[i].Code = status.ReasonInterrupted
			err = list
		}
	}
	return err
}
