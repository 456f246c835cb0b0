package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// resumeAfter is when work that must not be dropped comes back after a cancel.
const resumeAfter = time.Minute

// Operation is an operation with what only berth needs to know of it.
type Operation struct {
	status.Operation
	// Active is true from the start of an attempt until its outcome is recorded. After a crash it stays true.
	Active bool `json:"active,omitempty"`
	// Wrote is true once one of its steps has begun.
	Wrote bool `json:"wrote,omitempty"`
	// NotBefore is when the next attempt is due.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Stop is set once the operation is to end early, and is the state in which it will.
	Stop      status.State `json:"stop,omitempty"`
	LastEvent int64        `json:"lastEvent,omitempty"`
	// Labels are the cluster's as of the operation's last change. They say who may see it once that is gone.
	Labels map[string]string `json:"labels,omitempty"`
	// Unabridged is the error's message with the names of other clusters, for callers who may see every cluster.
	Unabridged string `json:"unabridged,omitempty"`
	Options
}

// Options modify an operation.
type Options struct {
	// FromApplied makes an up work from the last applied spec.
	FromApplied bool `json:"fromApplied,omitempty"`
	// TagsOnly narrows such an up to tags, and SyncOnly to the Kubernetes objects.
	TagsOnly bool `json:"tagsOnly,omitempty"`
	SyncOnly bool `json:"syncOnly,omitempty"`
	// RecordOnly marks an up whose change concerns only berth, or tags. It runs no provider.
	RecordOnly bool `json:"recordOnly,omitempty"`
	// KeepMissing marks a repair that berth started by itself. It destroys nothing, and makes no vanished network or subnet again.
	KeepMissing bool `json:"keepMissing,omitempty"`
	// Adopt lets a repair take over a stack that berth has no record of.
	Adopt  bool `json:"adopt,omitempty"`
	Force  bool `json:"force,omitempty"`
	Retain bool `json:"retain,omitempty"`
	// Abandon makes a destroy drop the stack and the record of orphans, and delete nothing.
	Abandon bool `json:"abandon,omitempty"`
}

// Moment is the time of a decision, with the chance that it may draw on.
type Moment struct {
	Now time.Time
	// NewID returns a unique ID.
	NewID func() string
	// Chance returns a number from 0 up to 1.
	Chance func() float64
}

// Operation returns the live operation with an ID, or nil.
func (c *Cluster) Operation(id string) *Operation {
	return c.live(func(op *Operation) bool { return op.ID == id })
}

func (c *Cluster) live(match func(*Operation) bool) *Operation {
	if i := slices.IndexFunc(c.Live, match); i >= 0 {
		return c.Live[i]
	}
	return nil
}

// converges reports whether an operation brings all of the cloud into line with a spec.
func (op *Operation) converges() bool {
	return (op.Kind == status.Up || op.Kind == status.Repair) && !op.TagsOnly && !op.SyncOnly
}

// RepairsForPerson reports whether an operation is a repair that a person has just asked for. berth's retry of
// one may run days later, when the cloud is no longer as that person saw it.
func (op *Operation) RepairsForPerson() bool { return op.FullRepair() && op.RequestedBy != Berth }

// FullRepair reports whether an operation is a person's repair or berth's retry of one. It makes a vanished
// network or subnet again, and removes the additions that the status lists.
func (op *Operation) FullRepair() bool { return op.Kind == status.Repair && !op.KeepMissing }

// carriesOutSpec reports whether an operation was asked to apply the spec as it is now.
func (c *Cluster) carriesOutSpec(op *Operation) bool {
	return op.converges() && op.Generation == c.Generation && op.Stop == "" && !op.FromApplied
}

// supersedes reports whether op leaves nothing for older to do.
func (op *Operation) supersedes(older *Operation) bool {
	if op.TagsOnly || op.SyncOnly {
		return op.Options == older.Options
	}
	return op.Kind == status.Destroy || op.Kind == status.Up && older.Kind == status.Up && (older.FromApplied || !op.FromApplied)
}

// enqueue adds an operation, and ends those that it supersedes unless they are in the middle of an attempt.
func (c *Cluster) enqueue(m Moment, kind status.Kind, by string, options Options) *Operation {
	op := &Operation{Options: options, Operation: status.Operation{
		ID: m.NewID(), Cluster: c.Name, Kind: kind, Generation: c.Generation, RequestedBy: by,
		State: status.Queued, Steps: []status.Step{}, Sandbox: c.Sandbox, CreatedAt: m.Now,
	}}
	older := slices.Clone(c.Live)
	c.Live = append(c.Live, op)
	if op.converges() || kind == status.Destroy {
		c.Retry = nil
	}
	for _, old := range older {
		if !op.supersedes(old) || old.Stop != "" {
			continue
		}
		if old.SupersededBy = op.ID; !old.Active {
			c.end(m, old, status.Superseded)
		} else if kind == status.Destroy {
			old.Stop = status.Superseded // Whatever it went on to create would only have to be deleted.
		}
	}
	return op
}

func (c *Cluster) end(m Moment, op *Operation, state status.State) {
	op.State, op.Active, op.FinishedAt = state, false, &m.Now
	if state != status.Superseded {
		op.SupersededBy = ""
	}
	c.Live = slices.DeleteFunc(c.Live, func(live *Operation) bool { return live == op })
	c.Outbox.Ended = append(c.Outbox.Ended, op)
	c.Outbox.Removed = c.Outbox.Removed || c.Proposal != nil
	event := status.Event{Type: status.EventFinished, State: state, Message: string(op.Kind) + " " + string(state)}
	if op.Error != nil {
		event.Message += ": " + op.Error.Message
	}
	if stays := op.ownedLeft(); stays > 0 {
		event.Message += fmt.Sprintf(", but %d resources that berth made stay in the cloud, and the operation's left lists them", stays)
	}
	c.Emit(m.Now, op, event)
}

// ownedLeft counts the resources that berth made, and that a destroy left in place.
func (op *Operation) ownedLeft() (count int) {
	for _, resource := range op.Left {
		if resource.Owned {
			count++
		}
	}
	return count
}

// Emit adds an event to an operation. One that tells of a finished step also counts that step.
func (c *Cluster) Emit(now time.Time, op *Operation, event status.Event) {
	op.LastEvent++
	event.ID, event.Time = op.LastEvent, now
	c.Outbox.Events = append(c.Outbox.Events, OperationEvent{op.ID, event})
	op.Wrote = op.Wrote || event.Type == status.EventStepStarted
	if event.Type == status.EventStepDone {
		op.count(*event.Step)
	}
}

// count keeps one step for each resource, however many attempts and runs it took.
func (op *Operation) count(step status.Step) {
	i := slices.IndexFunc(op.Steps, func(s status.Step) bool { return s.Name == step.Name })
	switch {
	case i < 0:
		op.Steps = append(op.Steps, step)
	case op.Steps[i].Op == status.OpDelete && step.Op == status.OpCreate:
		op.Steps[i].Op, op.Steps[i].ID = status.OpReplace, step.ID
	case step.Op != status.OpUpdate:
		op.Steps[i] = step
	}
	counts := map[string]int{}
	for _, s := range op.Steps {
		counts[s.Op]++
	}
	op.Summary = status.Summary{Create: counts[status.OpCreate], Update: counts[status.OpUpdate], Replace: counts[status.OpReplace], Delete: counts[status.OpDelete]}
}

// Cancel ends an operation, or has it ended once its steps in flight are done.
func (c *Cluster) Cancel(m Moment, op *Operation) {
	if op.Active {
		op.Stop = status.Cancelled
		return
	}
	c.stopped(m, op, status.Cancelled)
}

func (c *Cluster) stopped(m Moment, op *Operation, state status.State) {
	c.end(m, op, state)
	// An operation that this one was to supersede is on its own again.
	for _, older := range c.Live {
		if older.SupersededBy == op.ID && older.Stop == "" {
			older.SupersededBy = ""
		}
	}
	switch {
	case state != status.Cancelled:
	case op.TagsOnly:
		c.Platform.Retry, c.Platform.Failure = nil, &spec.Failure{Code: status.ReasonCancelled, Message: "retagging was cancelled"}
	case op.SyncOnly:
		c.Sync.Retry = &Retry{Kind: status.Up, Options: syncing, At: m.Now.Add(resumeAfter)}
	case op.Kind == status.Destroy && c.Orphans != nil:
		c.Retry = &Retry{Kind: status.Destroy, Options: Options{Force: c.Teardown.Force}, At: m.Now.Add(resumeAfter)}
	case op.Kind == status.Destroy:
		touched := c.Teardown != nil && c.Teardown.Looked
		c.DeletionRequestedAt, c.Teardown = nil, nil
		if touched {
			c.doubt()
			c.Narrow = false
			c.Vacate(c.anchors())
		}
		c.Cancelled = !c.Converged
	case op.converges() && !op.FromApplied && c.live(c.carriesOutSpec) == nil:
		if op.Wrote {
			c.doubt()
		}
		c.Cancelled, c.Retry, c.Allowed = !c.Converged, nil, nil
	}
	c.pursueDenial(m)
}
