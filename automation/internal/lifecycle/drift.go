package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// DriftCheck is the state of the search for drift.
type DriftCheck struct {
	// Checked is true if the status's drift comes from an up or a refresh that ran to its end.
	Checked bool `json:"checked,omitempty"`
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
	// Missing is set if the network or a subnet has vanished.
	Missing *spec.Failure
}

// nextDriftCheck is within a tenth of the interval either way, so that a fleet made at once spreads out.
func (p Policy) nextDriftCheck(m Moment) time.Time {
	if p.DriftInterval <= 0 {
		return time.Time{}
	}
	return m.Now.Add(time.Duration(float64(p.DriftInterval) * (0.9 + 0.2*m.Chance())))
}

func (c *Cluster) finishRefresh(m Moment, p Policy, op *Operation, o Outcome) {
	if len(o.Failures) > 0 {
		f := o.Failures[0]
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
	c.Status.Drift, c.Drift = o.Reading.Drift, DriftCheck{Checked: o.Reading.Compared, Fingerprint: o.Reading.Fingerprint, Next: p.nextDriftCheck(m)}
	op.Summary.Same = len(slices.DeleteFunc(slices.Clone(c.Standing), func(s spec.Standing) bool {
		return slices.ContainsFunc(c.Status.Drift, func(d status.Drift) bool { return d.Name == s.Name })
	}))
	c.end(m, op, status.Succeeded)
	switch {
	case o.Reading.Missing != nil:
		c.stall(*o.Reading.Missing)
	case len(c.Status.Drift) > 0 && c.Spec.DriftPolicy == spec.DriftRepair && !c.Spec.Paused && c.Converged && len(c.Live) == 0:
		c.enqueue(m, status.Repair, Berth, Options{KeepMissing: true})
	}
}

func (c *Cluster) stall(f spec.Failure) {
	c.Failures, c.Converged, c.Retry = []spec.Failure{f}, false, nil
}
