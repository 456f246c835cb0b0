package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// destroy makes one pass of a teardown. opened is the error of reading and checking the stack. It
// returns no remains if it did not get as far as knowing them.
func (a *attempt) destroy(ctx context.Context, opened error) (*lifecycle.Remains, error) {
	foreign := a.state != nil && a.cluster.Foreign(a.state.Stamp())
	switch {
	case a.op.Stop != "" && opened == nil:
		return nil, errors.Join(errStopped, a.recover(true))
	case a.op.Retain:
		if opened == nil {
			_ = a.recover(true) // It completes the stack for whoever takes it on, but nothing may keep a cluster from being forgotten.
		}
		return &lifecycle.Remains{Left: a.cluster.Resources()}, nil
	case foreign && (a.op.Abandon || len(a.cluster.Standing) == 0):
		return &lifecycle.Remains{}, nil // The stack is someone else's, and this cluster never made anything.
	case a.op.Abandon && a.state != nil:
		return a.removeStack(a.cluster.Resources())
	case opened != nil:
		return nil, opened
	}
	t := teardown{removal{attempt: a, stuck: map[string]spec.Failure{}}}
	if err := t.pass(ctx); err != nil {
		return nil, err
	}
	if nodes := t.nodes(); len(nodes) > 0 {
		remains := &lifecycle.Remains{Resources: nodes, Codes: map[string]string{}}
		for name, f := range t.stuck {
			remains.Codes[name] = f.Code
		}
		return remains, t.failures()
	}
	return a.removeStack(a.cluster.Resources())
}

func (a *attempt) removeStack(left []status.Resource) (*lifecycle.Remains, error) {
	objects, err := a.objects.Load()
	if err == nil && objects.Exists && !a.cluster.Foreign(objects.Stamp()) {
		err = a.objects.Remove()
	}
	if err != nil {
		return nil, err
	}
	if a.state.Exists {
		if err := a.session.Remove(); err != nil {
			return nil, err
		}
	}
	return &lifecycle.Remains{Left: left}, nil
}

type teardown struct{ removal }

func (t *teardown) pass(ctx context.Context) error {
	if err := t.survey(ctx); err != nil {
		return err
	}
	if looked, err := t.look(ctx); err != nil || !looked {
		return err
	}
	// Kubernetes goes first, since the way to its API server may be among what follows.
	if err := t.removeObjects(ctx); err != nil {
		return err
	}
	deadlines := t.cluster.Deadlines(t.now(), t.policy)
	for _, phase := range []spec.Phase{spec.PhaseNames, spec.PhaseEndpoints, spec.PhaseServices} {
		if err := t.sweep(ctx, deadlines.Cleanup, func(n lifecycle.Node) bool { return n.Phase() == phase }); err != nil {
			return err
		}
	}
	if err := t.noteCleanup(); err != nil || t.cluster.Teardown.Cleanup == "" {
		return err
	}
	rest := func(n lifecycle.Node) bool { return n.Phase() == spec.PhaseRest }
	if err := t.sweep(ctx, deadlines.Delete, rest); err != nil {
		return err
	}
	// Identity is last, but it does not wait for what a timed-out cleanup holds up, nor past its own deadline.
	if len(lifecycle.Deletable(t.nodes(), rest)) > 0 && t.now().Before(deadlines.Identity) {
		return nil
	}
	if err := t.sweepIdentity(ctx, deadlines); err != nil {
		return err
	}
	return t.sweep(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == spec.PhaseGroup })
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
	if err := t.sweep(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == spec.PhaseIdentity && !used[n.URN] }); err != nil {
		return err
	}
	if len(lifecycle.Deletable(t.nodes(), func(n lifecycle.Node) bool { return !used[n.URN] })) > 0 {
		return nil
	}
	return t.sweep(ctx, deadlines.Delete, func(n lifecycle.Node) bool { return n.Phase() == spec.PhaseIdentity })
}

// survey completes the state with whatever an interrupted create made, and marks what it cannot.
func (t *teardown) survey(ctx context.Context) error {
	t.state.FreeIdentity()
	for _, f := range failuresOf(t.recover(true)) {
		switch {
		case f.Resource == "" || f.Code == status.ReasonDuplicateResources:
			return &f
		case f.Code != status.ReasonAlreadyExists: // That one is someone else's, and so nothing of ours.
			t.stuck[f.Resource] = f
		}
	}
	if unread := slices.Concat(t.state.Unread(), t.state.Failed()); len(unread) > 0 {
		cause := failuresOf(t.read(ctx, unread))
		for _, n := range t.state.Nodes() {
			if len(cause) > 0 && slices.Contains(t.state.Unread(), n.URN) {
				t.stuck[n.Name] = cause[0]
			}
		}
	}
	return nil
}

// look reports whether the teardown may touch anything. If others' things are in the way, that is an error.
func (t *teardown) look(ctx context.Context) (bool, error) {
	if t.cluster.Teardown.Looked {
		return true, nil
	}
	if !t.op.Force {
		inTheWay, failure := t.inTheWay(ctx)
		if failure != nil {
			for _, n := range t.nodes() {
				t.stuck[n.Name] = *failure
			}
			return false, t.noteCleanup()
		}
		if len(inTheWay) > 0 {
			return false, &spec.Failure{Code: status.ReasonInUse, Message: fmt.Sprintf(
				"%s; remove them first, or delete with force=true", strings.Join(inTheWay, "; "))}
		}
	}
	return true, t.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Teardown.Looked = true })
}

func (t *teardown) inTheWay(ctx context.Context) (found []string, failure *spec.Failure) {
	var subnets []lifecycle.Node
	for _, n := range t.state.Nodes() {
		inUse, err := t.borrowed(n.Standing)
		if err != nil {
			return nil, &failuresOf(err)[0]
		}
		for _, f := range inUse {
			found = append(found, f.Message)
		}
		if n.IsSubnet() {
			subnets = append(subnets, n)
		}
	}
	occupants, failure := t.occupants(ctx, subnets)
	return abridged(append(found, occupants...)), failure
}

func (t *teardown) noteCleanup() error {
	clean := !slices.ContainsFunc(t.nodes(), lifecycle.Node.Connectivity)
	return t.update(func(c *lifecycle.Cluster, op *lifecycle.Operation) { c.NoteCleanup(t.now(), t.policy, op, clean) })
}
