package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// StateProperty is the path under which drift reports a resource that exists but does not work.
const StateProperty = "state"

// IsOutOfOrder reports whether a drift is that of a resource which exists but does not work.
func IsOutOfOrder(d status.Drift) bool {
	return slices.ContainsFunc(d.Properties, func(p status.Property) bool { return p.Path == StateProperty })
}

// DriftCheck is the state of the search for drift.
type DriftCheck struct {
	// Checked is true if the status's drift comes from an up or a refresh that ran to its end.
	Checked bool `json:"checked,omitempty"`
	// At is when that up or refresh ended.
	At time.Time `json:"at,omitzero"`
	// Fingerprint is of the state and the spec from which a refresh worked out the status's drift.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Snapshot is the digest of the cloud for which the provider found the status's drift. FullBy is when the provider
	// must judge again, whatever the digest.
	Snapshot string    `json:"snapshot,omitempty"`
	FullBy   time.Time `json:"fullBy,omitzero"`
	// Referred is true if a look has left the next check to a refresh.
	Referred bool `json:"referred,omitempty"`
	// Awaited is what the last refresh found in the way of resources that wait for a Kubernetes cluster.
	Awaited string `json:"awaited,omitempty"`
	// Failure is why the last refresh could not tell.
	Failure *cloud.Failure `json:"failure,omitempty"`
	// ConsecutiveFailures counts the refreshes that have failed since the last success, for the backoff.
	ConsecutiveFailures int       `json:"setbacks,omitempty"`
	Next                time.Time `json:"next,omitzero"`
}

// Reading is what a refresh found.
type Reading struct {
	// Compared is false if no spec has been applied yet, so that there was nothing to compare with.
	Compared    bool
	Drift       []status.Drift
	Fingerprint string
	// Snapshot is empty unless later checks can go by it. Unchanged is true if this check did.
	Snapshot  string
	Unchanged bool
	// Awaited says why some resources could not be made now.
	Awaited string
	// InboundRules describe others' rules that let traffic into the network. They are no drift.
	InboundRules []string
	// Missing is set if the network, a subnet or something borrowed has vanished, or is no longer fit for its use.
	Missing *cloud.Failure
}

// Additions is what a survey found that the spec lacks, or why it could not tell.
type Additions struct {
	Drift   []status.Drift
	Failure *cloud.Failure
}

// undoneByUp reports whether any up undoes a drift. Only a person's repair removes an addition.
func undoneByUp(d status.Drift) bool { return d.Kind != status.DriftAdded }

// noteAdditions records the drift that is left after an up. found is nil if the up made all that the cluster has.
func (c *Cluster) noteAdditions(m Moment, p Policy, found *Additions) {
	c.Status.Drift = slices.DeleteFunc(c.Status.Drift, undoneByUp)
	c.Drift = DriftCheck{Checked: true, At: m.Now, Next: p.nextDriftCheck(m)}
	c.hastenDriftCheck(m.Now)
	switch {
	case found == nil:
		c.Status.Drift = nil
	case found.Failure == nil:
		c.Status.Drift = found.Drift
	default:
		c.Drift = DriftCheck{Failure: found.Failure, ConsecutiveFailures: 1, Next: p.retryTime(m, 1)}
	}
}

// CheckedAt is when the cloud was last compared with the applied spec, or nil if that no longer holds.
func (c *Cluster) CheckedAt() *time.Time {
	if !c.Drift.Checked || c.Drift.Failure != nil || c.Drift.At.IsZero() {
		return nil
	}
	return new(c.Drift.At)
}

// repairLosses lists what undoing the cluster's drift would destroy.
func (c *Cluster) repairLosses() []cloud.Loss {
	if c.Applied == nil || !c.Converged || len(c.Status.Drift) == 0 {
		return nil
	}
	return cloud.Losses(c.Existing, c.Applied.Resolved)
}

// nextDriftCheck is within a tenth of the interval either way, so that a fleet made at once spreads out.
func (p Policy) nextDriftCheck(m Moment) time.Time {
	if p.DriftInterval <= 0 {
		return time.Time{}
	}
	return m.Now.Add(time.Duration(float64(p.DriftInterval) * (0.9 + 0.2*m.Chance())))
}

// nextFullCheck is in the second half of the interval, since full checks are costly and must spread out sooner.
func (p Policy) nextFullCheck(m Moment) time.Time {
	return m.Now.Add(time.Duration(float64(p.FullCheckInterval) * (0.5 + 0.5*m.Chance())))
}

// RescheduleDriftCheck fits the next check to an interval that may have changed since the check was scheduled, and
// reports whether that changed the record. The check may come at any time within the new interval, so that a fleet
// is not checked all at once.
func (c *Cluster) RescheduleDriftCheck(m Moment, p Policy) bool {
	tooLate := c.Drift.FullBy.After(m.Now.Add(p.FullCheckInterval))
	if tooLate {
		c.Drift.FullBy = p.nextFullCheck(m)
	}
	return c.rescheduleNext(m, p) || tooLate
}

func (c *Cluster) rescheduleNext(m Moment, p Policy) bool {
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

func (c *Cluster) finishRefresh(m Moment, p Policy, op *Operation, o Outcome) {
	if o.Reading != nil {
		c.InboundRules = o.Reading.InboundRules
		op.Drift = slices.Clone(o.Reading.Drift)
	}
	if len(o.Failures) > 0 {
		c.failRefresh(m, p, op, o.Failures[0], o.Reading)
		return
	}
	waited := c.awaited() != ""
	c.Status.Drift = o.Reading.Drift
	fullBy := c.Drift.FullBy
	if !o.Reading.Unchanged {
		fullBy = p.nextFullCheck(m)
	}
	c.Drift = DriftCheck{Checked: o.Reading.Compared, At: m.Now, Fingerprint: o.Reading.Fingerprint, Next: p.nextDriftCheck(m)}
	if o.Reading.Snapshot != "" {
		c.Drift.Snapshot = o.Reading.Snapshot
		c.Drift.FullBy = fullBy
	}
	c.Drift.Awaited = o.Reading.Awaited
	c.hastenDriftCheck(m.Now)
	op.Summary.Same = 0
	for _, resource := range c.Existing {
		if !slices.ContainsFunc(c.Status.Drift, func(d status.Drift) bool { return d.Name == resource.Name && undoneByUp(d) }) {
			op.Summary.Same++
		}
	}
	c.end(m, op, status.Succeeded)
	switch {
	case o.Reading.Missing != nil:
		c.stall(*o.Reading.Missing)
	case c.wantsAutoRepair(waited):
		c.enqueue(m, AutoRepair, Berth)
	}
}

// failRefresh records a refresh of which some read failed. reading holds what the other reads found, or is nil.
func (c *Cluster) failRefresh(m Moment, p Policy, op *Operation, f cloud.Failure, reading *Reading) {
	if reading != nil && reading.Compared {
		c.Status.Drift = reading.Drift
		c.Drift.Fingerprint = reading.Fingerprint
		c.Drift.Snapshot = reading.Snapshot
	}
	if reading != nil && reading.Missing != nil {
		c.stall(*reading.Missing)
	}
	if c.retryOrEnd(m, p, op, f) {
		return
	}
	c.Drift.ConsecutiveFailures++
	c.Drift.Failure = &f
	c.Drift.Next = p.retryTime(m, c.Drift.ConsecutiveFailures)
	if severityOf(f) == Stalling {
		c.stall(f)
	}
}

// wantsAutoRepair reports whether the drift policy asks for a repair now, or the spec for resources that waited.
// A repair that would destroy something is left to a person.
func (c *Cluster) wantsAutoRepair(waited bool) bool {
	wanted := c.Spec.DriftPolicy == spec.DriftRepair || waited && c.lacksOnlyAwaited()
	if !wanted || c.Spec.Paused || !c.Converged || len(c.Live) > 0 {
		return false
	}
	return slices.ContainsFunc(c.Status.Drift, undoneByUp) && len(c.repairLosses()) == 0 && !c.lacksAdopted()
}
