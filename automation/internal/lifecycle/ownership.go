package lifecycle

import (
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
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
func (s *Stack) Foreign(stamp Stamp) bool { return stamp.UID != s.UID && !stamp.Empty }

// InStepWith reports whether the record and the stack tell of the same cluster at the same time.
func (s *Stack) InStepWith(stamp Stamp) bool {
	return stamp.UID == s.UID && !s.Behind && !s.stateIsOlder(stamp) && !s.stateIsNewer(stamp)
}

func (s *Stack) stateIsOlder(stamp Stamp) bool {
	if len(s.Existing) == 0 {
		return false
	}
	return stamp.UID != s.UID || s.Applied != nil && stamp.Generation < s.Applied.Resolved.Generation
}

func (s *Stack) stateIsNewer(stamp Stamp) bool {
	return stamp.UID == s.UID && stamp.Generation > s.Run.Stamped
}

// Mismatch is the failure of a reader, such as a preview, that cannot go by the record and this stack together. It
// is nil if the reader can, which it also can while the cluster waits for its spec after a restore.
func (s *Stack) Mismatch(stamp Stamp) *cloud.Failure {
	switch {
	case s.Foreign(stamp):
		return &cloud.Failure{Code: status.ReasonUnknownStack, Message: fmt.Sprintf(
			"a stack named %s already holds the resources of cluster %q, which berth has no record of; take it over with repair and adopt=true, or use another name",
			s.Name, stamp.UID)}
	case s.stateIsOlder(stamp):
		return &cloud.Failure{
			Code:    status.ReasonStateMissing,
			Message: "the stack's state is missing or older than the last up, so an up would make its resources a second time; restore it, or delete the cluster with retain=true",
		}
	case s.stateIsNewer(stamp):
		return DatabaseBehind(fmt.Sprintf("the stack has seen generation %d but the database only %d", stamp.Generation, s.Run.Stamped))
	}
	return nil
}

// checkStack is the part of CheckStack that clusters and tombstones share. restored is true if the check has only
// now found that the record is from a backup.
func (s *Stack) checkStack(op *Operation, stamp Stamp) (failure *cloud.Failure, restored bool) {
	failure = s.Mismatch(stamp)
	switch {
	case failure == nil && s.Behind:
		return DatabaseBehind("the stack has seen a later spec than the database"), false
	case failure == nil || failure.Code != status.ReasonDatabaseBehind:
		return failure, false
	}
	s.followStack(op, stamp)
	s.fallBehind(op)
	return failure, true
}

// CheckStack implements StackRecord.
func (t *Tombstone) CheckStack(op *Operation, stamp Stamp) *cloud.Failure {
	failure, _ := t.checkStack(op, stamp)
	return failure
}

// CheckStack implements StackRecord. An Adopt takes over another cluster's stack if this cluster has made nothing.
func (c *Cluster) CheckStack(op *Operation, stamp Stamp) *cloud.Failure {
	if op.Action == Adopt && c.Foreign(stamp) && stamp.UID != "" && len(c.Existing) == 0 {
		return c.adopt(op, stamp)
	}
	failure, restored := c.checkStack(op, stamp)
	if restored {
		c.awaitSpec(*failure)
	}
	return failure
}

// DatabaseBehind is the failure of an operation on a record that is from a backup.
func DatabaseBehind(evidence string) *cloud.Failure {
	return &cloud.Failure{
		Code:    status.ReasonDatabaseBehind,
		Message: evidence + ", so the database is from a backup; apply the whole current spec, with berth apply or PUT, since a patch or a repair would run the old one",
	}
}

// adopt takes over a stack with its UID.
func (c *Cluster) adopt(op *Operation, stamp Stamp) *cloud.Failure {
	s := cloud.Defaulted(c.Name, c.Spec)
	switch {
	case c.Hub.Denied:
	case stamp.Hub.Decided:
		// A pattern or an admin may have accepted this record without knowing that the stack's cluster was denied.
		c.Hub = stamp.Hub
	case c.Hub.Accepts(s.HubBinding(c.UID)):
		c.Hub.Binding = s.HubBinding(stamp.UID)
	}
	c.UID = stamp.UID
	c.noteAdopted(c.Spec.Adopt.IDs()) // The stack has whatever is left of them.
	c.followStack(op, stamp)
	if !stamp.Written.After(c.CreatedAt) {
		return nil
	}
	// This record has never run on the stack, so a later copy of it has.
	failure := DatabaseBehind("the stack has changed since this record was made")
	c.fallBehind(op)
	c.awaitSpec(*failure)
	return failure
}

// followStack takes from a stack what the record has missed. The generation goes past the stack's, so that
// no two specs share a generation, and a later restore is noticed too.
func (s *Stack) followStack(op *Operation, stamp Stamp) {
	s.Run.Stamped = stamp.Generation
	s.Generation = max(s.Generation, stamp.Generation+1)
	s.Outputs = stamp.Outputs
	s.RelistObjects()
	op.Generation = s.Generation
	if op.Action == Reapply {
		op.Action = ApplySpec // The applied spec is a backup's too, and the failure must count as the cluster's.
	}
}

// fallBehind marks the record as one from a backup, and cancels every operation but op.
func (s *Stack) fallBehind(op *Operation) {
	s.Behind = true
	s.Applied = nil
	for _, live := range s.Live {
		if live != op {
			live.Stop = status.Cancelled
		}
	}
}

// awaitSpec stalls the cluster until catchUp, and drops the retries and consents that rested on the backup's spec.
func (c *Cluster) awaitSpec(failure cloud.Failure) {
	c.Consents = nil
	c.ReportedLosses = nil
	c.Retries = Schedule{}
	c.stall(failure)
}

// catchUp ends the wait of a cluster whose record was from a backup, as a request is about to start an up.
func (c *Cluster) catchUp() {
	c.Behind = false
	c.Failures = nil
	if op := c.find((*Operation).active); op != nil {
		op.Stop = status.Cancelled // It began from the old spec, so the request must not join it.
	}
}
