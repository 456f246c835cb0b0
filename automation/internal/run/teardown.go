package run

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// destroy makes one pass of a teardown. openErr is the error of reading and checking the stack. It
// returns no remains if it did not get as far as knowing them.
func (a *attempt) destroy(ctx context.Context, openErr error) (*lifecycle.Remains, error) {
	foreign := a.state != nil && a.owned().Foreign(a.state.Stamp())
	if a.op().Stop == "" && (openErr == nil || foreign) {
		// Nothing may keep a cluster from being forgotten. A scan finds the marks that it leaves.
		if err := a.releaseAll(ctx); err != nil && a.op().Action == lifecycle.Delete {
			return nil, err
		}
	}
	switch {
	case a.op().Stop != "" && openErr == nil:
		return nil, errors.Join(ErrStopped, a.recoverCreates(awaitUntraced))
	case a.op().Action == lifecycle.Retain:
		if openErr == nil {
			_ = a.recoverCreates(awaitUntraced) // It completes the stack for whoever takes it on, but nothing may keep a cluster from being forgotten.
		}
		return &lifecycle.Remains{Left: a.owned().Resources()}, nil
	case foreign && (a.op().Action == lifecycle.Abandon || len(a.owned().Existing) == 0):
		return &lifecycle.Remains{}, nil // The stack is someone else's, and this cluster never made anything.
	case a.op().Action == lifecycle.Abandon && a.state != nil:
		return a.removeStack(a.owned().Resources())
	case openErr != nil:
		return nil, openErr
	}
	t := teardown{removal: removal{attempt: a, stuck: map[string]cloud.Failure{}}}
	if err := t.pass(ctx); err != nil {
		return nil, err
	}
	if nodes := t.nodes(); len(nodes) > 0 {
		remains := &lifecycle.Remains{Resources: nodes, Codes: map[string]string{}, Messages: map[string]string{}}
		for name, f := range t.stuck {
			remains.Codes[name] = f.Code
			remains.Messages[name] = f.Message
		}
		return remains, t.failures()
	}
	if remains := a.owned().RemainingBindings(); remains != nil {
		return remains, nil
	}
	if len(t.unsurveyed) > 0 {
		return nil, t.unsurveyed
	}
	return a.removeStack(a.owned().Resources())
}

// removeStack deletes both stacks, and returns remains that list what stays in the cloud.
func (a *attempt) removeStack(left []status.Resource) (*lifecycle.Remains, error) {
	if err := a.Objects.RemoveStack(a.in.UID); err != nil {
		return nil, err
	}
	if a.state.Exists {
		if err := a.Stack.Remove(); err != nil {
			return nil, err
		}
	}
	return &lifecycle.Remains{Left: left}, nil
}

// teardown is one pass at deleting a whole cluster.
type teardown struct {
	removal
	// unsurveyed is why the last search for strays was incomplete. The deletion cannot succeed then.
	unsurveyed Failures
}

// pass deletes what it can, phase by phase: names, private connectivity, the rest, identity, and last any group.
func (t *teardown) pass(ctx context.Context) error {
	if err := t.completeState(ctx); err != nil {
		return err
	}
	strays := t.findStrays(ctx)
	passed, err := t.checkOccupancy(ctx, strays)
	if err != nil || !passed {
		return err
	}
	if _, err := t.adoptStrays(ctx, strays); err != nil {
		return err
	}
	// Kubernetes goes first, since the way to its API server may be among what follows.
	if err := t.Objects.Delete(ctx); err != nil {
		return err
	}
	deadlines := t.owner().Deadlines(t.now(), t.Policy)
	for _, phase := range []cloud.Phase{cloud.PhaseNames, cloud.PhaseEndpoints, cloud.PhaseServices} {
		if err := t.deleteUntil(ctx, deadlines.Cleanup, func(n lifecycle.Node) bool { return n.Phase() == phase }); err != nil {
			return err
		}
	}
	if err := t.noteCleanup(); err != nil || t.owned().Teardown.Cleanup == "" {
		return err
	}
	rest := func(n lifecycle.Node) bool { return n.Phase() == cloud.PhaseRest }
	if err := t.deleteUntil(ctx, deadlines.Delete, rest); err != nil {
		return err
	}
	// Identity is last, but it does not wait for what a timed-out cleanup holds up, nor past its own deadline.
	if len(lifecycle.Deletable(t.nodes(), rest)) > 0 && t.now().Before(deadlines.Identity) {
		return nil
	}
	// A create may have shown since the pass began. This is the last search, since berth's own role may go next.
	if late, err := t.adoptStrays(ctx, t.findStrays(ctx)); err != nil || len(late) > 0 {
		return err
	}
	if err := t.sweepIdentity(ctx, deadlines); err != nil {
		return err
	}
	return t.deleteUntil(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == cloud.PhaseGroup })
}

// sweepIdentity keeps any role through which berth itself works, with its policies, until nothing else is left.
func (t *teardown) sweepIdentity(ctx context.Context, deadlines lifecycle.Deadlines) error {
	used := lifecycle.WithDependents(t.nodes(), func(n lifecycle.Node) bool {
		for _, access := range t.state.Accesses() {
			if n.ARN != "" && access.RoleARN == n.ARN {
				return true
			}
		}
		return false
	})
	if err := t.deleteUntil(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == cloud.PhaseIdentity && !used[n.URN] }); err != nil {
		return err
	}
	if len(lifecycle.Deletable(t.nodes(), func(n lifecycle.Node) bool { return !used[n.URN] })) > 0 {
		return nil
	}
	return t.deleteUntil(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == cloud.PhaseIdentity })
}

// completeState adds to the state whatever an interrupted create made, and marks what it cannot.
func (t *teardown) completeState(ctx context.Context) error {
	t.state.FreeIdentity()
	for _, f := range FailuresOf(t.recoverCreates(awaitUntraced)) {
		switch {
		case f.Resource == "" || f.Code == status.ReasonDuplicateResources:
			return &f
		case f.Code != status.ReasonAlreadyExists: // A namesake is someone else's, so there is nothing to delete.
			t.stuck[f.Resource] = f
		}
	}
	if unread := slices.Concat(t.state.Unread(), t.state.Failed()); len(unread) > 0 {
		cause := FailuresOf(t.refreshURNs(ctx, unread))
		for _, n := range t.state.Nodes() {
			if len(cause) > 0 && slices.Contains(t.state.Unread(), n.URN) {
				t.stuck[n.Name] = cause[0]
			}
		}
	}
	return nil
}

func (t *teardown) findStrays(ctx context.Context) (found []stray) {
	found, t.unsurveyed = t.searchStrays(ctx)
	return found
}

// checkOccupancy makes the check that comes before a teardown's first write, and records that it has passed.
// Others' resources in the way are an error. If the check cannot be made, every resource is marked as stuck.
func (t *teardown) checkOccupancy(ctx context.Context, strays []stray) (passed bool, err error) {
	if t.owned().Teardown.Checked {
		return true, nil
	}
	if !t.op().Force {
		err := t.checkUnoccupied(ctx, strays)
		if err != nil && FailuresOf(err)[0].Code == status.ReasonInUse {
			return false, err
		}
		if err != nil {
			for _, n := range t.nodes() {
				t.stuck[n.Name] = FailuresOf(err)[0]
			}
			return false, t.noteCleanup()
		}
	}
	return true, UpdateStack(t.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Teardown.Checked = true })
}

// checkUnoccupied fails with InUse if others' resources are in the way, and otherwise only if it cannot tell.
func (t *teardown) checkUnoccupied(ctx context.Context, strays []stray) error {
	obstacles, err := t.obstacles(ctx, t.checkable(ctx, strays), t.blocksDeletion)
	if err != nil || len(obstacles) == 0 {
		return err
	}
	return inUse(obstacles, "remove them first, or delete with force=true")
}

// checkable lists what is to go, except for resources in another account that berth cannot access. They cannot be
// deleted either, and must not keep the rest from going once the cleanup has timed out.
func (t *teardown) checkable(ctx context.Context, strays []stray) []lifecycle.Node {
	accessible, _ := t.accessible(ctx)
	nodes := slices.DeleteFunc(t.state.Nodes(), func(n lifecycle.Node) bool { return n.Provider != spec.ForCluster && !hasID(accessible, n.ID) })
	return append(nodes, strayNodes(strays)...)
}

// blocksDeletion reports whether a dependent stands in the way. A rule does not, once all that it governs is gone.
func (t *teardown) blocksDeletion(dependent attachment) bool {
	return !dependent.Rule || !dependent.Contained && t.in.Spec.Network.ID != ""
}

func (t *teardown) noteCleanup() error {
	left := t.nodes()
	return update(t.Record, func(record lifecycle.StackRecord, op *lifecycle.Operation) {
		record.NoteCleanup(t.now(), t.Policy, op, left)
	})
}
