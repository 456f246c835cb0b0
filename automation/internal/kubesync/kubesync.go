// Package kubesync keeps a cluster's Kubernetes objects, in a Pulumi stack of their own. An API server that does
// not answer holds up only its own objects, and never the cloud's resources.
package kubesync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Syncer works on one cluster's objects for one attempt. It implements run.Objects.
type Syncer struct {
	Record run.Record
	// Stack is the objects' stack.
	Stack run.Stack
	// Kubeconfig is the path of the file with the contexts that specs may name.
	Kubeconfig string
	Clock      clockwork.Clock

	// state is the stack's state as it is stored, or nil if it must be read. The lease keeps others from changing it.
	state *state.State
}

// mode says how thorough a sync is.
type mode int

const (
	// writeChanges runs Pulumi only if the wanted objects differ from those last written.
	writeChanges mode = iota
	// refreshFirst reads the objects first, and so restores what others have changed.
	refreshFirst
	// keepUnreachable forgets no object that it cannot reach, so that a deletion can say what it leaves.
	keepUnreachable
)

// Load reads the stack's state, unless that was done since the last write.
func (s *Syncer) Load() error {
	if s.state != nil {
		return nil
	}
	state, err := s.Stack.Load()
	if err != nil {
		return err
	}
	s.state = state
	return nil
}

// Sync brings the stack into line with the wanted objects, as far as their API servers allow.
func (s *Syncer) Sync(ctx context.Context, wanted func() []cloud.Object) *lifecycle.Synced {
	return s.sync(ctx, wanted, writeChanges)
}

// Repair is a Sync that also restores what others have changed.
func (s *Syncer) Repair(ctx context.Context, wanted func() []cloud.Object) *lifecycle.Synced {
	return s.sync(ctx, wanted, refreshFirst)
}

// Delete takes the objects out of Kubernetes where it can. The rest stay on record, for the next pass and for
// the end of the deletion, and hold up nothing in the cloud.
func (s *Syncer) Delete(ctx context.Context) error {
	failure := s.sync(ctx, func() []cloud.Object { return nil }, keepUnreachable).Failure
	if ctx.Err() != nil {
		return run.ErrStopped
	}
	if failure == nil {
		return nil
	}
	previous := run.StackOf(s.Record).Sync.Failure
	if previous == nil || previous.Message != failure.Message || s.Record.Operation().Attempt == 1 {
		if err := s.warn("leaving Kubernetes objects behind for now: %s\n%s", failure.Message, failure.Detail); err != nil {
			return err
		}
	}
	failure.Detail = ""
	return run.UpdateStack(s.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Sync.Failure = failure })
}

// RemoveStack deletes the stack, unless it holds objects of a cluster with another UID.
func (s *Syncer) RemoveStack(uid string) error {
	state, err := s.takeState()
	if err != nil {
		return err
	}
	if stamp := state.Stamp(); !state.Exists || stamp.UID != uid && !stamp.Empty {
		return nil
	}
	return s.Stack.Remove()
}

// Check compares the wanted objects with those last written. It writes nothing to Kubernetes, and returns nil
// unless a sync is due.
func (s *Syncer) Check(ctx context.Context) *lifecycle.Synced {
	if err := s.recordStoredObjects(); err != nil {
		return &lifecycle.Synced{Failure: &cloud.Failure{Code: status.ReasonSyncFailed, Message: "the state of the Kubernetes objects cannot be read", Detail: err.Error()}}
	}
	c := run.ClusterOf(s.Record)
	wanted := c.WantedObjects(c.Applied, c.Outputs)
	declared, obstacle := s.probe(ctx, wanted).writable(wanted)
	if obstacle == nil && !reflect.DeepEqual(byLogicalName(declared), byLogicalName(c.Sync.Known)) {
		obstacle = &cloud.Failure{Code: status.ReasonAwaitingObject, Message: "an object that berth patches was made again"}
	}
	if obstacle == nil {
		return nil
	}
	return &lifecycle.Synced{Failure: obstacle}
}

// takeState returns the state to a caller that is about to change the stack, so the next use reads it again.
func (s *Syncer) takeState() (*state.State, error) {
	if err := s.Load(); err != nil {
		return nil, err
	}
	state := s.state
	s.state = nil
	return state, nil
}

// recordStoredObjects puts on record the objects that only the stack's state knows of, as after a restore of
// the database. A run would otherwise delete them unasked, and a denial or a deletion would pass them by.
func (s *Syncer) recordStoredObjects() error {
	c := run.StackOf(s.Record)
	if !c.Sync.Unlisted && len(c.Sync.Known) == 0 && !cloud.Defaulted(c.Name, c.Spec).UsesKubernetes() {
		return nil
	}
	if err := s.Load(); err != nil {
		return err
	}
	var stored []cloud.Object
	if !c.Foreign(s.state.Stamp()) {
		stored = byLogicalName(s.state.Objects())
	}
	if !c.Sync.Unlisted && len(c.Unknown(stored)) == 0 {
		return nil
	}
	return run.UpdateStack(s.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.NoteStored(stored) })
}

func (s *Syncer) warn(format string, args ...any) error {
	return run.UpdateQueue(s.Record, func(queue *lifecycle.Queue, op *lifecycle.Operation) {
		queue.Emit(s.Clock.Now().UTC(), op, status.Event{Type: status.EventWarning, Message: fmt.Sprintf(format, args...)})
	})
}

// byLogicalName joins lists into one in a fixed order. Of two objects with one name the later wins.
func byLogicalName(lists ...[]cloud.Object) []cloud.Object {
	byName := map[string]cloud.Object{}
	for _, o := range slices.Concat(lists...) {
		byName[o.Logical()] = o
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b cloud.Object) int { return cmp.Compare(a.Logical(), b.Logical()) })
}
