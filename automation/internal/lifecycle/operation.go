package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Berth is the requester of the operations that nobody asked for.
const Berth = "berth"

// MaxAttempts bounds the attempts of one operation. A destroy is bounded by its timeouts instead.
const MaxAttempts = 6

// Operation is an operation as the API shows it, with what only berth needs to know of it.
type Operation struct {
	status.Operation
	Action Action `json:"action"`
	// Force lets a deletion go on although others' resources are in the way.
	Force bool `json:"force,omitempty"`
	// Background is true for a rollout's work, which waits behind what people have just asked for.
	Background bool `json:"background,omitempty"`
	// Active is true from the start of an attempt until its outcome is recorded. After a crash it stays true.
	Active bool `json:"active,omitempty"`
	// Wrote is true once one of the operation's steps has begun.
	Wrote bool `json:"wrote,omitempty"`
	// NotBefore is when the next attempt is due.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Stop is set once the operation is to end early, and is the state in which it will end.
	Stop      status.State `json:"stop,omitempty"`
	LastEvent int64        `json:"lastEvent,omitempty"`
	// Labels are the cluster's as of the operation's last change. They say who may see the operation once the
	// cluster is gone.
	Labels map[string]string `json:"labels,omitempty"`
	// Unabridged is the error's message with the names of other clusters, for callers who may see every cluster.
	Unabridged string `json:"unabridged,omitempty"`
	// Mentions name the other clusters that a preview's effects speak of.
	Mentions []Mention `json:"mentions,omitempty"`
	// Losses are those that a preview found, as applying its plan would consent to them.
	Losses change.Consents `json:"losses,omitempty"`
}

// newOperation makes a queued operation on the cluster that a record is about.
func newOperation(m Moment, h Header, action Action, by string) *Operation {
	return &Operation{Action: action, Operation: status.Operation{
		ID: m.NewID(), Cluster: h.Cluster, Kind: action.Kind(), Generation: h.Generation, RequestedBy: by,
		State: status.Queued, Steps: []status.Step{}, Sandbox: h.Sandbox, CreatedAt: m.Now,
	}}
}

// Exhausted reports whether the operation has died so often that this attempt should only clean up.
func (op *Operation) Exhausted() bool { return op.Kind != status.Destroy && op.Attempt > MaxAttempts }

// RepairsForPerson reports whether the operation is a repair that a person has just asked for. berth's retry of
// such a repair may run days later, when the cloud is no longer as that person saw it.
func (op *Operation) RepairsForPerson() bool {
	return op.Action.FullRepair() && op.RequestedBy != Berth
}

func (op *Operation) converges() bool { return op.Action.converges() }

func (op *Operation) destroys() bool { return op.Kind == status.Destroy }

func (op *Operation) active() bool { return op.Active }

// widen turns an update of the record into an up of the whole spec.
func (op *Operation) widen() {
	if op.Action == UpdateRecord {
		op.Action = ApplySpec
	}
}

// ownedLeft counts the resources that berth made, and that a destroy left in place.
func (op *Operation) ownedLeft() int {
	count := 0
	for _, resource := range op.Left {
		if resource.Owned {
			count++
		}
	}
	return count
}

// count keeps one step for each resource, however many attempts and runs it took.
func (op *Operation) count(step status.Step) {
	i := slices.IndexFunc(op.Steps, func(s status.Step) bool { return s.Name == step.Name })
	switch {
	case i < 0:
		op.Steps = append(op.Steps, step)
	case op.Steps[i].Op == status.OpDelete && step.Op == status.OpCreate:
		op.Steps[i].Op = status.OpReplace
		op.Steps[i].ID = step.ID
	case step.Op != status.OpUpdate:
		op.Steps[i] = step
	}
	counts := map[string]int{}
	for _, s := range op.Steps {
		counts[s.Op]++
	}
	op.Summary = status.Summary{
		Adopt: counts[status.OpAdopt], Create: counts[status.OpCreate], Update: counts[status.OpUpdate],
		Replace: counts[status.OpReplace], Delete: counts[status.OpDelete],
	}
}
