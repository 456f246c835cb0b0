package kubesync

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// runTimeout bounds one run of the stack, so that Kubernetes cannot hold a worker for long.
const runTimeout = 3 * time.Minute

// plan is what one run of the stack does with each object.
type plan struct {
	// declared are written, held are left untouched, and lost are dropped from the state. Any other is deleted.
	declared, held, lost []cloud.Object
	// refresh reads the declared objects before they are written.
	refresh bool
}

func (s *Syncer) sync(ctx context.Context, wanted func() []cloud.Object, mode mode) *lifecycle.Synced {
	var obstacle *cloud.Failure
	err := s.recordStoredObjects()
	if err == nil {
		obstacle, err = s.converge(ctx, wanted(), mode)
	}
	if failures := run.FailuresOf(err); len(failures) > 0 {
		first := failures[0]
		obstacle = &cloud.Failure{Code: status.ReasonSyncFailed, Message: "the Kubernetes objects could not be written: " + first.Code, Detail: first.Message + "\n" + first.Detail}
	} else if err != nil {
		obstacle = &cloud.Failure{Code: status.ReasonInterrupted, Message: "writing the Kubernetes objects was interrupted"}
	}
	return &lifecycle.Synced{Failure: obstacle}
}

// converge writes the wanted objects that it can, and returns the first reason why it cannot write another.
func (s *Syncer) converge(ctx context.Context, wanted []cloud.Object, mode mode) (*cloud.Failure, error) {
	known := run.StackOf(s.Record).Sync.Known
	if len(wanted)+len(known) == 0 {
		return nil, nil // There is nothing to do, so not even a stop is a failure.
	}
	available := s.probe(ctx, slices.Concat(wanted, known))
	if ctx.Err() != nil {
		return nil, run.ErrStopped
	}
	declared, obstacle := available.writable(wanted)
	p := plan{declared: declared, refresh: mode == refreshFirst}
	for _, o := range known {
		unreachable := available.unreachable[o.Context]
		switch {
		case available.gone(o):
			p.lost = append(p.lost, o)
		case unreachable == nil:
		case mode == keepUnreachable || unreachable.Code != status.ReasonContextUnknown || s.usesContext(o.Context, wanted):
			p.held = append(p.held, o)
			obstacle = cmp.Or(obstacle, unreachable)
		default:
			if err := s.warn("leaving %s behind: %s", o.Ref, unreachable.Message); err != nil {
				return nil, err
			}
			p.lost = append(p.lost, o)
		}
	}
	next := byLogicalName(p.held, declared)
	written := run.StackOf(s.Record).Sync.Written
	unchanged := written && !p.refresh && reflect.DeepEqual(next, byLogicalName(known))
	if unchanged || len(known)+len(declared) == 0 {
		return obstacle, nil
	}
	if !written {
		s.recoverWrites(ctx, known, available, p)
	}
	if err := run.UpdateStack(s.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) {
		stack.Sync.Known = byLogicalName(known, declared)
		stack.Sync.Written = false
	}); err != nil {
		return nil, err
	}
	if err := s.write(ctx, p); err != nil {
		return nil, err
	}
	return obstacle, run.UpdateStack(s.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) {
		stack.Sync.Known = next
		stack.Sync.Written = true
	})
}

// recoverWrites follows a run that died, which may have written objects that the state lacks. Writing them again
// puts them into the state, from where they can be deleted.
func (s *Syncer) recoverWrites(ctx context.Context, known []cloud.Object, available availability, next plan) {
	unsure := slices.DeleteFunc(slices.Clone(known), func(o cloud.Object) bool {
		return available.unreachable[o.Context] != nil || available.gone(o)
	})
	if len(byLogicalName(unsure, next.declared)) > len(next.declared) {
		_ = s.write(ctx, plan{declared: unsure, held: next.held, lost: next.lost}) // If the write fails again, they were most likely never written.
	}
}

// usesContext reports whether the cluster has a use for a context. The hub's context counts even when nothing is
// wanted there, so that a kubeconfig which lacks it cannot make berth forget the bindings of a denied cluster.
func (s *Syncer) usesContext(name string, wanted []cloud.Object) bool {
	if hub := run.StackOf(s.Record).Spec.Hub; hub != nil && hub.Context == name {
		return true
	}
	return slices.ContainsFunc(wanted, func(o cloud.Object) bool { return o.Context == name })
}

// write runs the stack.
func (s *Syncer) write(ctx context.Context, p plan) error {
	state, err := s.takeState()
	if err == nil && !state.Exists {
		state, err = s.Stack.Create()
	}
	if err != nil {
		return err
	}
	c := run.StackOf(s.Record)
	if c.Foreign(state.Stamp()) {
		return &cloud.Failure{Code: status.ReasonUnknownStack, Message: "the stack " + cloud.ObjectsStack(c.Name) + " is another cluster's"}
	}
	state.DropPending()
	state.Forget(state.ObjectURNs(p.lost)...)
	if state.Edited {
		if err := s.Stack.Save(state); err != nil {
			return err
		}
	}
	held := slices.Concat(state.ObjectURNs(p.held), state.ObjectProviderURNs(p.held))
	up := engine.Request{Action: engine.Up, Objects: &cloud.Objects{UID: c.UID, Items: p.declared}, Excludes: held}
	if present := state.ObjectURNs(p.declared); p.refresh && len(present) > 0 {
		if err := s.runPulumi(ctx, engine.Request{Action: engine.Refresh, Targets: present}); err != nil {
			return err
		}
	}
	return s.runPulumi(ctx, up)
}

func (s *Syncer) runPulumi(ctx context.Context, request engine.Request) error {
	request.Deadline = s.Clock.Now().Add(runTimeout)
	result := s.Stack.Run(ctx, request)
	switch {
	case result.Stopped:
		return run.ErrStopped
	case !result.OK():
		return run.Failures(result.Failures)
	}
	return nil
}
