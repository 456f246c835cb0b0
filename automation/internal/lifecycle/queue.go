package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Queue is the part that all records share: their operations, and the bookkeeping of those operations' attempts.
type Queue struct {
	// Live are the operations that have not ended, in order. Only the first can be running.
	Live []*Operation `json:"live,omitempty"`
	Run  RunLog       `json:"run,omitzero"`
	// Outbox is what the store must write beside the record.
	Outbox Outbox `json:"-"`
}

// Outbox collects the effects of one change to a record.
type Outbox struct {
	Ended  []*Operation
	Events []OperationEvent
	// Removed is true if a teardown has left nothing, so that the record is to go.
	Removed bool
	// Leftovers is set if a cluster's teardown has given up, so that a tombstone is to take the cluster's place.
	Leftovers       *Leftovers
	CleanupTimedOut bool
	// TookNetworkOf is the UID of a former cluster whose network has just been adopted.
	TookNetworkOf string
	// Revised is set if the spec or the labels have changed. The store adds those to it.
	Revised *spec.Revision
	// Began is an operation whose first attempt has begun.
	Began *Operation
	// Recovering is true if an attempt has begun after one that died.
	Recovering bool
}

// OperationEvent is an event with the operation that it belongs to.
type OperationEvent struct {
	OperationID string
	status.Event
}

// Work implements Record for the types that embed a queue.
func (q *Queue) Work() *Queue { return q }

// Operation returns the live operation with an ID, or nil.
func (q *Queue) Operation(id string) *Operation {
	return q.find(func(op *Operation) bool { return op.ID == id })
}

// Emit adds an event to an operation. An event that tells of a finished step also counts that step.
func (q *Queue) Emit(now time.Time, op *Operation, event status.Event) {
	op.LastEvent++
	event.ID = op.LastEvent
	event.Time = now
	q.Outbox.Events = append(q.Outbox.Events, OperationEvent{OperationID: op.ID, Event: event})
	if event.Type == status.EventStepStarted {
		op.Wrote = true
	}
	if event.Type == status.EventStepDone {
		op.count(*event.Step)
	}
}

// NoteCancel records who has asked to cancel an operation, unless someone has asked before.
func (q *Queue) NoteCancel(now time.Time, op *Operation, by string) {
	if op.CancelledBy != "" {
		return
	}
	op.CancelledBy = by
	q.Emit(now, op, status.Event{Type: status.EventWarning, Message: by + " has asked to cancel; any steps in flight finish first"})
}

func (q *Queue) find(match func(*Operation) bool) *Operation {
	if i := slices.IndexFunc(q.Live, match); i >= 0 {
		return q.Live[i]
	}
	return nil
}

func (q *Queue) has(match func(*Operation) bool) bool { return slices.ContainsFunc(q.Live, match) }

func doing(action Action) func(*Operation) bool {
	return func(op *Operation) bool { return op.Action == action }
}

// add queues an operation, and ends those that it supersedes unless they are in the middle of an attempt.
func (q *Queue) add(m Moment, op *Operation) {
	older := slices.Clone(q.Live)
	q.Live = append(q.Live, op)
	for _, old := range older {
		if !op.Action.supersedes(old.Action) || old.Stop != "" {
			continue
		}
		old.SupersededBy = op.ID
		switch {
		case !old.Active:
			q.end(m, old, status.Superseded)
		case op.destroys():
			old.Stop = status.Superseded // Whatever it went on to create would only have to be deleted.
		}
	}
}

// due is Record.Due for the live operations.
func (q *Queue) due() (at time.Time, background, due bool) {
	if len(q.Live) == 0 {
		return time.Time{}, true, false
	}
	background = !q.has(func(op *Operation) bool { return op.RequestedBy != Berth && !op.Background })
	first := q.Live[0]
	if first.NotBefore.IsZero() {
		return first.CreatedAt, background, true
	}
	return first.NotBefore, background, true
}

// take marks the first operation as running and returns it, or nil if there is none or it is backing off.
// An operation's creation time is not compared with now, since another server's clock may have set it.
func (q *Queue) take(m Moment) *Operation {
	if len(q.Live) == 0 || q.Live[0].NotBefore.After(m.Now) {
		return nil
	}
	op := q.Live[0]
	if op.Active {
		q.Run.Locked = true
		q.Outbox.Recovering = true
		q.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: "the last attempt ended without a word; recovering"})
	}
	if op.SupersededBy != "" && op.Stop == "" {
		op.Stop = status.Superseded // This attempt only cleans up after the last.
	}
	if op.StartedAt == nil {
		op.StartedAt = &m.Now
		q.Outbox.Began = op
	}
	op.State = status.Running
	op.Active = true
	op.NotBefore = time.Time{}
	return op
}

// countAttempt announces an attempt that is to do the operation's work, and not only to clean up.
func (q *Queue) countAttempt(m Moment, op *Operation) {
	op.Attempt++
	q.Emit(m.Now, op, status.Event{Type: status.EventStarted, Message: fmt.Sprintf("%s of %s, attempt %d", op.Kind, op.Cluster, op.Attempt)})
}

// begin is Record.Begin for a record that has nothing to decide as an attempt starts.
func (q *Queue) begin(m Moment) *Operation {
	op := q.take(m)
	if op != nil && op.Stop == "" {
		q.countAttempt(m, op)
	}
	return op
}

// closeAttempt turns an attempt's failures into events. It returns the failures as they are stored: the worst
// first, and without their details.
func (q *Queue) closeAttempt(m Moment, op *Operation, failures []cloud.Failure) []cloud.Failure {
	op.Active = false
	failures = worstFirst(failures)
	for i, f := range failures {
		q.Emit(m.Now, op, status.Event{Type: status.EventError, Message: withDetail(f)})
		failures[i].Detail = ""
	}
	return failures
}

func withDetail(f cloud.Failure) string {
	if f.Detail == "" {
		return f.Message
	}
	return f.Message + "\n" + f.Detail
}

// suspend leaves an operation for the next server. A shutdown is no fault of the operation's, and costs no attempt.
func (q *Queue) suspend(m Moment, op *Operation) {
	op.Attempt--
	q.Emit(m.Now, op, status.Event{Type: status.EventInfo, Message: "the server is stopping; this goes on when one runs again"})
}

// retryOrEnd schedules another attempt of a failed operation and returns true, or else ends the operation.
func (q *Queue) retryOrEnd(m Moment, p Policy, op *Operation, f cloud.Failure) (retrying bool) {
	transient := severityOf(f) == Transient
	switch {
	case transient && op.SupersededBy != "":
		q.end(m, op, status.Superseded)
		return false
	case !transient || op.Attempt >= MaxAttempts:
		q.fail(m, op, f)
		return false
	case f.Code == status.ReasonInterrupted && op.Attempt <= 2:
		op.NotBefore = m.Now
	default:
		op.NotBefore = m.Now.Add(max(p.Backoff(op.Attempt, m.Chance()), f.RetryAfter))
	}
	return true
}

func (q *Queue) fail(m Moment, op *Operation, f cloud.Failure) {
	op.Error = &status.Error{Code: f.Code, Message: f.Message, Resource: f.Resource}
	op.Unabridged = f.Unabridged
	q.end(m, op, status.Failed)
}

// endEarly ends an operation that was cancelled or superseded. The operations that it was to supersede are on
// their own again.
func (q *Queue) endEarly(m Moment, op *Operation, state status.State) {
	q.end(m, op, state)
	for _, older := range q.Live {
		if older.SupersededBy == op.ID && older.Stop == "" {
			older.SupersededBy = ""
		}
	}
}

func (q *Queue) end(m Moment, op *Operation, state status.State) {
	op.State = state
	op.Active = false
	op.FinishedAt = &m.Now
	if state != status.Superseded {
		op.SupersededBy = ""
	}
	q.Live = slices.DeleteFunc(q.Live, func(live *Operation) bool { return live == op })
	q.Outbox.Ended = append(q.Outbox.Ended, op)

	message := string(op.Kind) + " " + string(state)
	if op.Error != nil {
		message += ": " + op.Error.Message
	}
	if left := op.ownedLeft(); left > 0 {
		message += fmt.Sprintf(", but %d resources that berth made stay in the cloud, and the operation's left lists them", left)
	}
	q.Emit(m.Now, op, status.Event{Type: status.EventFinished, State: state, Message: message})
}

// giveEnded gives the operations that the current change has ended the conditions that they leave behind.
func (q *Queue) giveEnded(conditions status.Conditions) {
	for _, op := range q.Outbox.Ended {
		op.Conditions = conditions
	}
}
