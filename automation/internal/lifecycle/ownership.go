package lifecycle

import (
	"fmt"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Stamp is what a stack's state says of itself.
type Stamp struct {
	UID        string
	Generation int64
	// Empty is true if the stack does not exist or holds no cloud resource, not even a pending one.
	Empty bool
}

// Foreign reports whether a stack holds resources that are not this cluster's.
func (c *Cluster) Foreign(stamp Stamp) bool { return stamp.UID != c.UID && !stamp.Empty }

// CheckStack makes sure that the record and the stack tell of the same cluster at the same time. They do
// not once one of them was lost or restored, and then acting on either could duplicate or destroy.
func (c *Cluster) CheckStack(op *Operation, stamp Stamp) *spec.Failure {
	stall := func(code, format string, args ...any) *spec.Failure {
		return &spec.Failure{Code: code, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case c.Foreign(stamp) && op.Adopt && stamp.UID != "" && len(c.Standing) == 0:
		binding := c.Spec.Defaulted(c.Name).HubBinding(c.UID)
		if c.UID, c.Run.Stamped = stamp.UID, stamp.Generation; c.Hub.Accepts(binding) {
			c.Hub.Binding = c.Spec.Defaulted(c.Name).HubBinding(c.UID)
		}
	case c.Foreign(stamp):
		return stall(status.ReasonUnknownStack,
			"a stack named %s already holds the resources of cluster %q, which berth has no record of; take it over with repair and adopt=true, or use another name",
			c.Name, stamp.UID)
	case stamp.UID != c.UID && len(c.Standing) > 0, c.Applied != nil && len(c.Standing) > 0 && stamp.Generation < c.Applied.Resolved.Generation:
		return stall(status.ReasonStateMissing,
			"the stack's state is missing or older than the last up, so an up would make its resources a second time; restore it, or delete the cluster with retain=true")
	case stamp.UID == c.UID && stamp.Generation > c.Run.Stamped:
		// Catching up the counters makes this stall once: the next request is a person's, made knowing of it.
		known := c.Generation
		c.Run.Stamped, c.Generation, c.Applied, c.Allowed = stamp.Generation, max(c.Generation, stamp.Generation), nil, nil
		op.Generation, op.FromApplied = c.Generation, false
		for _, live := range c.Live {
			if live != op {
				live.Stop = status.Cancelled
			}
		}
		return stall(status.ReasonDatabaseBehind,
			"the stack has seen generation %d but the database only %d, so the database is from a backup; apply the current spec again", stamp.Generation, known)
	}
	return nil
}
