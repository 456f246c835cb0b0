package lifecycle

import (
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Stamp is what a stack's state says of itself.
type Stamp struct {
	UID        string
	Generation int64
	// Empty is true if the stack does not exist or holds no cloud resource, not even a pending one.
	Empty bool

	// The remaining fields are what a record that knows less than its stack takes over.

	// Written is when Pulumi last ran on the stack.
	Written time.Time
	// Outputs is nil if the stack has none.
	Outputs *spec.Outputs
	// Hub is the last decision on the registration of the stack's cluster, or the zero value.
	Hub Acceptance
}

// Foreign reports whether a stack holds resources that are not this cluster's.
func (c *Cluster) Foreign(stamp Stamp) bool { return stamp.UID != c.UID && !stamp.Empty }

// InStepWith reports whether the record and the stack tell of the same cluster at the same time.
func (c *Cluster) InStepWith(stamp Stamp) bool {
	return stamp.UID == c.UID && !c.Behind && !c.stateIsOlder(stamp) && !c.stateIsNewer(stamp)
}

func (c *Cluster) stateIsOlder(stamp Stamp) bool {
	if len(c.Standing) == 0 {
		return false
	}
	return stamp.UID != c.UID || c.Applied != nil && stamp.Generation < c.Applied.Resolved.Generation
}

func (c *Cluster) stateIsNewer(stamp Stamp) bool {
	return stamp.UID == c.UID && stamp.Generation > c.Run.Stamped
}

// CheckStack makes sure that the record and the stack tell of the same cluster at the same time. They do
// not once one of them was lost or restored, and then acting on either could duplicate or destroy.
// An op without a kind stands for a reader, such as a preview, which may go on while the cluster waits for its spec.
func (c *Cluster) CheckStack(op *Operation, stamp Stamp) *spec.Failure {
	switch {
	case c.Foreign(stamp) && op.Adopt && stamp.UID != "" && len(c.Standing) == 0:
		return c.adopt(op, stamp)
	case c.Foreign(stamp):
		return &spec.Failure{Code: status.ReasonUnknownStack, Message: fmt.Sprintf(
			"a stack named %s already holds the resources of cluster %q, which berth has no record of; take it over with repair and adopt=true, or use another name",
			c.Name, stamp.UID)}
	case c.stateIsOlder(stamp):
		return &spec.Failure{
			Code:    status.ReasonStateMissing,
			Message: "the stack's state is missing or older than the last up, so an up would make its resources a second time; restore it, or delete the cluster with retain=true",
		}
	case c.stateIsNewer(stamp):
		failure := DatabaseBehind(fmt.Sprintf("the stack has seen generation %d but the database only %d", stamp.Generation, c.Run.Stamped))
		c.followStack(op, stamp)
		return c.fallBehind(op, failure)
	case c.Behind && op.Kind != "":
		return DatabaseBehind("the stack has seen a later spec than the database")
	}
	return nil
}

// DatabaseBehind is the failure of an operation on a record that is from a backup.
func DatabaseBehind(evidence string) *spec.Failure {
	return &spec.Failure{
		Code:    status.ReasonDatabaseBehind,
		Message: evidence + ", so the database is from a backup; apply the whole current spec, with berth apply or PUT, since a patch or a repair would run the old one",
	}
}

// adopt takes over a stack with its UID.
func (c *Cluster) adopt(op *Operation, stamp Stamp) *spec.Failure {
	s := c.Spec.Defaulted(c.Name)
	switch {
	case c.Hub.Denied:
	case stamp.Hub.Decided:
		// A pattern or an admin may have accepted this record without knowing that the stack's cluster was denied.
		c.Hub = stamp.Hub
	case c.Hub.Accepts(s.HubBinding(c.UID)):
		c.Hub.Binding = s.HubBinding(stamp.UID)
	}
	c.UID = stamp.UID
	c.followStack(op, stamp)
	if stamp.Written.After(c.CreatedAt) {
		// This record has never run on the stack, so a later copy of it has.
		return c.fallBehind(op, DatabaseBehind("the stack has changed since this record was made"))
	}
	return nil
}

// followStack takes from a stack what the record has missed. The generation goes past the stack's, so that
// no two specs share one, and a later restore is noticed too.
func (c *Cluster) followStack(op *Operation, stamp Stamp) {
	c.Run.Stamped = stamp.Generation
	c.Generation = max(c.Generation, stamp.Generation+1)
	op.Generation = c.Generation
	op.FromApplied = false
	c.publish(stamp.Outputs)
	c.Sync.Unlisted = true
}

// fallBehind stalls the cluster until catchUp, and drops all work and consent that rested on the old spec.
func (c *Cluster) fallBehind(op *Operation, failure *spec.Failure) *spec.Failure {
	c.Behind = true
	c.Applied = nil
	c.Allowed = nil
	c.Shown = nil
	c.Platform.Retry = nil
	c.Sync.Retry = nil
	c.stall(*failure)
	for _, live := range c.Live {
		if live != op {
			live.Stop = status.Cancelled
		}
	}
	return failure
}

// catchUp ends the wait of a cluster whose record was from a backup, as a request is about to start an up. whole
// is false for a patch, which leaves every other field as the backup had it.
func (c *Cluster) catchUp(whole bool) {
	if !c.Behind || !whole {
		return
	}
	c.Behind = false
	c.Failures = nil
	for _, op := range c.Live {
		if op.Active {
			op.Stop = status.Cancelled // It began from the old spec, so the request must not join it.
		}
	}
}
