package lifecycle

import (
	"bytes"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// A look is a scheduled drift check that expects to find nothing new. It takes no lease, starts no process and is no
// operation. If it does find something, or fails, it refers the cluster to a refresh.

// Vouches reports whether the last full check still speaks for a cloud that has its snapshot.
func (d DriftCheck) Vouches(at time.Time) bool {
	return d.Snapshot != "" && d.Checked && at.Before(d.FullBy)
}

// checksDrift reports whether the cluster has a scheduled drift check.
func (c *Cluster) checksDrift() bool { return c.Converged && !c.Drift.Next.IsZero() }

// looksNext reports whether that check is to be a look.
func (c *Cluster) looksNext() bool {
	return c.checksDrift() && c.Drift.Vouches(c.Drift.Next) && !c.Drift.Referred && c.Drift.Failure == nil
}

// LookDue is when the cluster's next look is, if one is to come.
func (c *Cluster) LookDue() (at time.Time, due bool) {
	return c.Drift.Next, c.looksNext() && len(c.Live) == 0 && !c.resting()
}

// NewLook is the refresh that a look acts out on a copy of the record.
func (c *Cluster) NewLook(m Moment) *Operation { return newOperation(m, c.Header(), Refresh, Berth) }

// Looked is the outcome of a look.
type Looked struct {
	// Reading is nil if the look could not tell.
	Reading *Reading
	// At is when its oldest read began. Round is when the looks in its account began.
	At, Round time.Time
}

// NoteLook records a look at the cluster as it is now, and reports whether that has settled the drift check.
func (c *Cluster) NoteLook(m Moment, p Policy, looked Looked) (settled bool) {
	if !c.hasNoNews(looked.Reading) {
		c.Drift.Referred = true
		c.Drift.Next = m.Now
		return false
	}
	c.Drift.At = slices.MaxFunc([]time.Time{c.Drift.At, looked.At}, time.Time.Compare)
	// An account's clusters come due together, so that they go on sharing their reads.
	c.Drift.Next = looked.Round.Add(p.DriftInterval)
	if p.DriftInterval <= 0 {
		c.Drift.Next = time.Time{}
	}
	c.hastenDriftCheck(m.Now)
	return true
}

// hasNoNews reports whether a refresh with a reading would change nothing but the time of the last check.
func (c *Cluster) hasNoNews(r *Reading) bool {
	if r == nil || r.Missing != nil || r.Awaited != c.Drift.Awaited || !slices.Equal(r.InboundRules, c.InboundRules) {
		return false
	}
	same := func(a, b status.Drift) bool { return bytes.Equal(cloud.Encode(a), cloud.Encode(b)) }
	return slices.EqualFunc(r.Drift, c.Status.Drift, same) && !c.wantsAutoRepair(c.awaited() != "")
}
