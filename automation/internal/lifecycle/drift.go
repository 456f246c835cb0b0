package lifecycle

import (
	"slices"
	"time"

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
	// At is when that was.
	At time.Time `json:"at,omitzero"`
	// Fingerprint is of the state and the spec from which a refresh worked that drift out.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Failure is why the last refresh could not tell.
	Failure *spec.Failure `json:"failure,omitempty"`
	// Setbacks counts the refreshes that have failed in a row.
	Setbacks int       `json:"setbacks,omitempty"`
	Next     time.Time `json:"next,omitzero"`
}

// Reading is what a refresh found.
type Reading struct {
	// Compared is false if no spec has been applied yet, so that there was nothing to compare with.
	Compared    bool
	Drift       []status.Drift
	Fingerprint string
	// InboundRules describe others' rules that let traffic into the network. They are no drift.
	InboundRules []string
	// Missing is set if the network, a subnet or something borrowed has vanished, or is no longer fit for its use.
	Missing *spec.Failure
}

// Additions is what a survey found that the spec lacks, or why it could not tell.
type Additions struct {
	Drift   []status.Drift
	Failure *spec.Failure
}

// undoneByUp reports whether any up undoes a drift. Only a person's repair removes an addition.
func undoneByUp(d status.Drift) bool { return d.Kind != status.DriftAdded }

// noteAdditions records the drift that is left after an up. found is nil if the up made all that the cluster has.
func (c *Cluster) noteAdditions(m Moment, p Policy, found *Additions) {
	c.Status.Drift = slices.DeleteFunc(c.Status.Drift, undoneByUp)
	c.Drift = DriftCheck{Checked: true, At: m.Now, Next: p.nextDriftCheck(m)}
	switch {
	case found == nil:
		c.Status.Drift = nil
	case found.Failure == nil:
		c.Status.Drift = found.Drift
	default:
		c.Drift = DriftCheck{Failure: found.Failure, Setbacks: 1, Next: m.Now.Add(p.Backoff(1, m.Chance()))}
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
func (c *Cluster) repairLosses() []spec.Loss {
	if c.Applied == nil || !c.Converged || len(c.Status.Drift) == 0 {
		return nil
	}
	return spec.Losses(c.Standing, c.Applied.Resolved)
}

// nextDriftCheck is within a tenth of the interval either way, so that a fleet made at once spreads out.
func (p Policy) nextDriftCheck(m Moment) time.Time {
	if p.DriftInterval <= 0 {
		return time.Time{}
	}
	return m.Now.Add(time.Duration(float64(p.DriftInterval) * (0.9 + 0.2*m.Chance())))
}

func (c *Cluster) finishRefresh(m Moment, p Policy, op *Operation, o Outcome) {
	if o.Reading != nil {
		c.InboundRules = o.Reading.InboundRules
	}
	if len(o.Failures) > 0 {
		f := o.Failures[0]
		if o.Reading != nil && o.Reading.Compared {
			c.Status.Drift = o.Reading.Drift
			c.Drift.Fingerprint = o.Reading.Fingerprint
		}
		if o.Reading != nil && o.Reading.Missing != nil {
			c.stall(*o.Reading.Missing)
		}
		if c.again(m, p, op, f) {
			return
		}
		c.Drift.Setbacks++
		c.Drift.Failure, c.Drift.Next = &f, m.Now.Add(p.Backoff(c.Drift.Setbacks, m.Chance()))
		if _, severity := Classify(f); severity == Stalling {
			c.stall(f)
		}
		return
	}
	c.Status.Drift, c.Drift = o.Reading.Drift, DriftCheck{Checked: o.Reading.Compared, At: m.Now, Fingerprint: o.Reading.Fingerprint, Next: p.nextDriftCheck(m)}
	op.Summary.Same = len(slices.DeleteFunc(slices.Clone(c.Standing), func(s spec.Standing) bool {
		return slices.ContainsFunc(c.Status.Drift, func(d status.Drift) bool { return d.Name == s.Name && undoneByUp(d) })
	}))
	c.end(m, op, status.Succeeded)
	switch {
	case o.Reading.Missing != nil:
		c.stall(*o.Reading.Missing)
	case c.Spec.DriftPolicy != spec.DriftRepair || c.Spec.Paused || !c.Converged || len(c.Live) > 0:
	case slices.ContainsFunc(c.Status.Drift, undoneByUp) && len(c.repairLosses()) == 0:
		c.enqueue(m, status.Repair, Berth, Options{KeepMissing: true})
	}
}

func (c *Cluster) stall(f spec.Failure) {
	c.Failures, c.Converged, c.Retry = []spec.Failure{f}, false, nil
	c.Narrow = false
}
