package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// CloudTimeout bounds the direct calls of one step, so that a call that hangs cannot hold a worker for ever.
const CloudTimeout = 2 * time.Minute

// forCloud bounds the direct calls of one step. Paced calls get longer, since they mostly wait for their turn and hold no worker.
func forCloud(ctx context.Context) (context.Context, context.CancelFunc) {
	if inspect.Paced(ctx) {
		return context.WithTimeout(ctx, 5*CloudTimeout)
	}
	return context.WithTimeout(ctx, CloudTimeout)
}

// untracedPolicy says what recovery does with a create that has left no trace in the cloud.
type untracedPolicy int

const (
	// awaitUntraced gives the resource time to become visible, and then forgets the create.
	awaitUntraced untracedPolicy = iota
	// keepUntraced leaves the create on record for the next recovery.
	keepUntraced
)

// recoverCreates finds out what became of every create whose end was not seen, and repairs the state. It runs
// before and after each run of the engine, and does nothing when all is in order. A create whose resource could
// not be searched for stays on record, and gives a failure.
func (a *attempt) recoverCreates(untraced untracedPolicy) error {
	// Saving the state drops its pending operations, so the record must have them first.
	pending := a.state.Creates()
	a.state.ClearChanges()
	a.state.DropNested()
	if err := UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) {
		stack.Run.Creates = lifecycle.Outstanding(slices.DeleteFunc(stack.Run.Creates, a.state.Holds), pending, time.Now())
		stack.Run.Untraced = slices.DeleteFunc(stack.Run.Untraced, a.state.Holds)
	}); err != nil {
		return err
	}
	if err := a.Stack.Redact(a.state, a.Redactor); err != nil {
		return err
	}
	a.state.UseRoles(cloud.Defaulted(a.in.Name, a.owned().Spec).Accesses())

	var open Failures
	var closed []string
	var adopted []status.Step
	for _, create := range a.owned().Run.Creates {
		id, failure := a.findCreated(create, untraced)
		n := a.state.Node(create)
		switch {
		case failure != nil:
			open = append(open, *failure)
			if failure.Code != status.ReasonAlreadyExists {
				continue
			}
		case id != "":
			a.state.Adopt(create, id)
			adopted = append(adopted, status.Step{Op: status.OpCreate, Type: n.Type, Name: n.Name, ID: id})
		case untraced == keepUntraced:
			continue
		case staysProvable(cloud.KindOf(n.Type)):
			if err := UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Run.NoteUntraced(create) }); err != nil {
				return err
			}
		}
		a.state.Clear(create.URN)
		closed = append(closed, create.URN)
	}
	if err := a.save(); err != nil {
		return err
	}
	if err := a.noteRecovery(closed, adopted); err != nil {
		return err
	}
	return open.asError()
}

// staysProvable reports whether a resource that shows long after its create can still be proven to be the cluster's,
// and needs a delete of its own. Anyone may later make a subnet with the same block.
func staysProvable(kind cloud.Kind) bool {
	return kind.Proof != cloud.ByParent && (kind.Proof != cloud.ByValue || !kind.Anchor)
}

// save stores the state if it was edited. Saving takes the stack's lock, so it also clears a lock that a dead run left.
func (a *attempt) save() error {
	if !a.state.Exists || !a.state.Edited && !a.owned().Run.Locked {
		return nil
	}
	if err := a.Stack.Save(a.state); err != nil {
		return err
	}
	state, err := a.Stack.Load()
	if err != nil {
		return err
	}
	a.state = state
	return UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Run.Locked = false })
}

// noteRecovery takes closed creates off the record, reports the adopted resources, and records what the state now holds.
func (a *attempt) noteRecovery(closed []string, adopted []status.Step) error {
	if a.OnAdopted != nil && len(adopted) > 0 {
		a.OnAdopted(len(adopted))
	}
	err := UpdateStack(a.Record, func(stack *lifecycle.Stack, op *lifecycle.Operation) {
		for _, urn := range closed {
			stack.Run.Forget(urn)
		}
		for _, step := range adopted {
			stack.Emit(a.now(), op, status.Event{Type: status.EventInfo, Message: fmt.Sprintf("adopted %s (%s), which an interrupted create had made", step.Name, step.ID)})
			if op.Kind == status.Up || op.Kind == status.Repair {
				stack.Emit(a.now(), op, status.Event{Type: status.EventStepDone, Step: &step})
			}
		}
		stack.Observe(a.state.Resources())
	})
	a.in.Recorded = maps.Clone(a.owned().Recorded)
	a.in.Resources = a.owned().Existing
	return err
}

// findCreated returns the ID of the one resource that a create made, or "" if it made none.
func (a *attempt) findCreated(create lifecycle.Create, untraced untracedPolicy) (string, *cloud.Failure) {
	ctx, cancel := context.WithTimeout(a.Record.Context(), CloudTimeout)
	defer cancel()
	n := a.state.Node(create)
	account, failure := a.accountOf(ctx, n)
	if failure != nil {
		return "", failure
	}
	query := a.queryFor(create)
	var known []string
	for _, other := range a.state.Nodes() {
		if other.Type == n.Type && other.Provider == n.Provider {
			known = append(known, other.ID)
		}
	}
	for {
		early := time.Until(create.Ended.Add(a.accounts.ConsistencyDelay()))
		ours, others, err := inspect.Find(ctx, account, query, known)
		switch noun := cloud.KindOf(n.Type).Noun; {
		case err != nil:
			return "", inspect.Failed(err, n.Part, n.Name, "look for "+noun+" "+n.Name)
		case len(ours) == 1:
			return ours[0], nil
		case len(ours) > 1:
			return "", &cloud.Failure{Code: status.ReasonDuplicateResources, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s are all marked as this cluster's %s %s; delete all but one, then apply the spec again", strings.Join(ours, ", "), noun, n.Name)}
		case len(others) > 0:
			return "", &cloud.Failure{Code: status.ReasonAlreadyExists, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s %s exists and is not this cluster's, so %s cannot be made; %s", noun, strings.Join(others, ", "), n.Name, inspect.Remedy(n.Type))}
		case untraced == keepUntraced || early <= 0:
			return "", nil
		}
		select {
		case <-time.After(early):
		case <-ctx.Done():
		}
	}
}

func (a *attempt) queryFor(create lifecycle.Create) inspect.Create {
	n := a.state.Node(create)
	return inspect.Create{Type: n.Type, Name: n.Name, UID: a.in.UID, Inputs: create.Inputs}
}

// accountOf opens the account in which the state has a resource, with the current role for it.
func (a *attempt) accountOf(ctx context.Context, n lifecycle.Node) (inspect.Account, *cloud.Failure) {
	return openFor(ctx, a.accounts, a.state.Accesses(), n)
}

func openFor(ctx context.Context, accounts *inspect.Accounts, accesses spec.Accesses, n lifecycle.Node) (inspect.Account, *cloud.Failure) {
	account, failure := accounts.Open(ctx, n.Provider, accesses.For(n.Provider))
	if failure != nil {
		failure.Part = n.Part
		failure.Resource = n.Name
	}
	return account, failure
}
