package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Review brings a record into line with the server that is starting, and reports whether that changed it.
func (c *Cluster) Review(m Moment, p Policy) bool {
	if !c.Exists() {
		return false
	}
	changed := c.rescheduleDriftCheck(m, p)
	// Earlier releases left an adopted stack's generation above the record's, which hid a restore.
	if c.Run.Stamped > c.Generation {
		c.Run.Stamped = c.Generation
		changed = true
	}
	// They also kept DatabaseBehind only as a failure, which any later operation replaced.
	stalled := slices.ContainsFunc(c.Failures, func(f spec.Failure) bool { return f.Code == status.ReasonDatabaseBehind })
	if stalled && c.stalled() && !c.Behind {
		c.Behind = true
		c.Sync.Unlisted = true
		changed = true
	}
	// And they let an acceptance under managedBy External hold for a later managedBy Berth.
	if s := c.Spec.Defaulted(c.Name); s.Hub != nil && s.Hub.ManagedBy == spec.ManagedExternally && !c.Behind {
		before := c.Hub
		c.Hub.lapse(s.HubBinding(c.UID))
		changed = changed || c.Hub != before
	}
	return changed
}

// rescheduleDriftCheck fits the next check to an interval that may have changed since it was scheduled. It may
// come at any time within the new interval, so that a fleet is not checked all at once.
func (c *Cluster) rescheduleDriftCheck(m Moment, p Policy) bool {
	scheduled := !c.Drift.Next.IsZero()
	if p.DriftInterval <= 0 {
		c.Drift.Next = time.Time{}
		return scheduled
	}
	latest := m.Now.Add(p.DriftInterval + p.DriftInterval/10)
	if c.Applied == nil || scheduled && !c.Drift.Next.After(latest) {
		return false
	}
	c.Drift.Next = m.Now.Add(time.Duration(m.Chance() * float64(p.DriftInterval)))
	return true
}
