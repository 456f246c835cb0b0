package lifecycle

import (
	"fmt"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Cluster is all that berth remembers of a cluster. One without a UID stands for a name that has no cluster.
type Cluster struct {
	Stack
	// Revision counts the changes to spec and labels.
	Revision int64 `json:"revision"`

	// Converged is true once an up of this generation has made the cluster ready.
	Converged bool `json:"converged,omitempty"`
	// Cancelled is true from a cancelled change until someone asks again.
	Cancelled bool `json:"cancelled,omitempty"`
	// OnlyTagsPending is true while a cluster that was ready lacks no more of its spec than tags, or what concerns
	// only berth.
	OnlyTagsPending bool `json:"narrow,omitempty"`
	// Failures are those of the last up, the worst first.
	Failures []cloud.Failure `json:"failures,omitempty"`
	// ConsecutiveFailures counts the ups and repairs that have failed since the last success, for the backoff.
	ConsecutiveFailures int      `json:"setbacks,omitempty"`
	Retries             Schedule `json:"retries,omitzero"`

	// Consents hold until an up has succeeded.
	Consents change.Consents `json:"consents,omitempty"`
	// ReportedLosses are those for which an up of this spec stopped. The next consent covers them.
	ReportedLosses []cloud.Loss `json:"shown,omitempty"`

	Hub       Acceptance `json:"hub,omitzero"`
	FleetTags FleetTags  `json:"platform,omitzero"`
	Drift     DriftCheck `json:"driftCheck,omitzero"`
	// InboundRules describe others' rules that let traffic into the network, as the last refresh saw them.
	InboundRules []string `json:"inboundRules,omitempty"`

	// Predecessor is set by the store if the name has no cluster, but is still held by a deleted cluster's tombstone.
	Predecessor *Tombstone `json:"-"`
}

// Exists reports whether the cluster is stored.
func (c *Cluster) Exists() bool { return c.UID != "" }

// ETag follows spec and labels, and never repeats for a cluster of the same name.
func (c *Cluster) ETag() string { return fmt.Sprintf("%x-%d", c.CreatedAt.UnixNano(), c.Revision) }

// Input implements StackRecord. op may be nil, for the input of the current spec.
func (c *Cluster) Input(op *Operation) cloud.Input {
	if op != nil && op.Action.FromApplied() && c.Applied != nil {
		in := c.inputFor(c.Applied.Spec)
		in.Generation = c.Applied.Resolved.Generation
		return in
	}
	in := c.inputFor(c.Spec)
	in.Recreate = op != nil && op.Action.FullRepair()
	return in
}

func (c *Cluster) inputFor(s spec.Spec) cloud.Input {
	in := c.input(s)
	in.FleetTags = c.FleetTags.Tags
	in.HubAccepted = c.Hub.Accepts(cloud.Defaulted(c.Name, s).HubBinding(c.UID))
	return in
}

// enqueue adds an operation. One that converges or destroys takes the place of a scheduled up.
func (c *Cluster) enqueue(m Moment, action Action, by string) *Operation {
	op := newOperation(m, c.Header(), action, by)
	if op.converges() || op.destroys() {
		c.Retries.Up = nil
	}
	c.add(m, op)
	return op
}

// converging reports whether an operation that converges is queued or running.
func (c *Cluster) converging() bool { return c.has((*Operation).converges) }

// carriesOutSpec reports whether an operation was asked to apply the spec as it is now.
func (c *Cluster) carriesOutSpec(op *Operation) bool {
	return op.Action.appliesCurrentSpec() && op.Generation == c.Generation && op.Stop == ""
}

// upAction is the least that applies the current spec.
func (c *Cluster) upAction() Action {
	if c.OnlyTagsPending {
		return UpdateRecord
	}
	return ApplySpec
}

// retryLater schedules an up or a repair after a failure.
func (c *Cluster) retryLater(m Moment, p Policy, action Action) {
	c.ConsecutiveFailures++
	c.Retries.Up = &Retry{Action: action, At: p.retryTime(m, c.ConsecutiveFailures)}
}

// stall makes the cluster wait for a person.
func (c *Cluster) stall(f cloud.Failure) {
	c.Failures = []cloud.Failure{f}
	c.Converged = false
	c.OnlyTagsPending = false
	c.Retries.Up = nil
}

// stalled reports whether the cluster waits for a person.
func (c *Cluster) stalled() bool {
	if len(c.Failures) == 0 || c.DeletionRequestedAt != nil || c.converging() {
		return false
	}
	return severityOf(c.Failures[0]) == Stalling
}

// doubt withdraws what berth has said of the cloud, after writes that did not run to their end.
func (c *Cluster) doubt() {
	c.Converged = false
	c.Drift.Checked = false
}
