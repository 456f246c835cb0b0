package run

import (
	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Recorder writes the progress of Pulumi's runs to a record. It implements engine.Recorder.
type Recorder struct {
	Record Record
	Clock  clockwork.Clock
	// Abort kills the run. It is called if progress cannot be recorded, because going on would make resources
	// that only the state knows of.
	Abort func(cause error)
}

// Starting records a process before it can take the stack's lock.
func (r Recorder) Starting(p lifecycle.Process) error {
	return UpdateQueue(r.Record, func(queue *lifecycle.Queue, _ *lifecycle.Operation) { queue.Run.Note(p) })
}

// Took reports whether a lock belongs to a recorded process.
func (r Recorder) Took(lock lifecycle.Process) bool { return r.Record.Current().Work().Run.Took(lock) }

// Happened records a run's steps. A create is noted as it begins, because a create that fails leaves
// no pending operation in the state, although it may leave a resource.
func (r Recorder) Happened(events []engine.Event) {
	err := UpdateQueue(r.Record, func(queue *lifecycle.Queue, op *lifecycle.Operation) {
		for _, e := range events {
			if e.Create != nil || e.Type == status.EventStepDone && e.Step.Op != status.OpDelete {
				queue.Run.Forget(e.URN)
			}
			if e.Create != nil {
				queue.Run.Creates = append(queue.Run.Creates, *e.Create)
			}
			if !e.Leftover || op.Kind == status.Destroy {
				queue.Emit(r.Clock.Now().UTC(), op, status.Event{Type: e.Type, Step: e.Step})
			}
		}
	})
	if err != nil && r.Record.Context().Err() == nil {
		r.Abort(err)
	}
}

// Bystander is the engine.Recorder of a session that only reads.
type Bystander struct{}

// Starting records nothing.
func (Bystander) Starting(lifecycle.Process) error { return nil }

// Took claims no lock.
func (Bystander) Took(lifecycle.Process) bool { return false }

// Happened records nothing.
func (Bystander) Happened([]engine.Event) {}
