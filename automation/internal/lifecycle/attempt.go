package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Due implements Record. Live operations come first, and then the earlier of a retry and a refresh. Looks need no worker.
func (c *Cluster) Due() (at time.Time, background, due bool) {
	if len(c.Live) > 0 || c.resting() {
		return c.due()
	}
	refreshAt := c.Drift.Next
	if c.looksNext() {
		refreshAt = c.Drift.FullBy
	}
	retry := c.Retries.next()
	if retry != nil && (!c.checksDrift() || retry.At.Before(refreshAt)) {
		return retry.At, true, true
	}
	return refreshAt, true, c.checksDrift()
}

// Begin implements Record.
func (c *Cluster) Begin(m Moment, p Policy) *Operation {
	if len(c.Live) == 0 {
		c.enqueueScheduled(m)
	}
	op := c.take(m)
	if op == nil {
		return nil
	}
	if op.Stop == "" && op.Action.appliesCurrentSpec() && c.Cancelled {
		op.Stop = status.Cancelled // It would take up the newer spec, whose own operation was cancelled.
	}
	if op.Stop != "" {
		return op
	}
	switch {
	case op.destroys() && c.Teardown == nil:
		c.Teardown = &Teardown{StartedAt: m.Now}
	case op.Action == UpdateRecord && c.OnlyTagsPending:
		op.Generation = c.Generation
	case op.converges():
		op.widen()
		c.OnlyTagsPending = false
		if op.Action.appliesCurrentSpec() {
			op.Generation = c.Generation
			c.autoApprove(p.AutoApprove)
		}
	}
	c.countAttempt(m, op)
	return op
}

// enqueueScheduled queues the retry or the drift check whose time has come, if there is one.
func (c *Cluster) enqueueScheduled(m Moment) {
	at, _, due := c.Due()
	if !due || at.After(m.Now) {
		return
	}
	action := Refresh
	if retry := c.Retries.next(); retry != nil && !retry.At.After(m.Now) {
		action = retry.Action
	}
	c.enqueue(m, action, Berth)
}

// Finish implements Record.
func (c *Cluster) Finish(m Moment, p Policy, op *Operation, o Outcome) {
	o.Failures = c.closeAttempt(m, op, o.Failures)
	if o.Synced != nil {
		c.noteSync(m, p, op, *o.Synced)
	}
	switch {
	case op.Stop != "" && o.unfinished():
		c.stop(m, op, op.Stop)
	case o.Stopped:
		c.suspend(m, op)
	case op.destroys():
		c.finishDestroy(m, p, op, o)
	case op.Action == Retag:
		c.finishRetag(m, p, op, o)
	case op.Action == SyncObjects:
		c.finishSync(m, p, op, o)
	case op.Action == Refresh:
		c.finishRefresh(m, p, op, o)
	default:
		c.finishUp(m, p, op, o)
	}
	c.pursueDenial(m)
}

// finishUp is Finish for the actions that converge.
func (c *Cluster) finishUp(m Moment, p Policy, op *Operation, o Outcome) {
	if o.Applied != nil {
		c.noteApplied(m, p, op, o)
	} else if op.Wrote {
		c.Drift.Checked = false
	}
	if op.Action.appliesCurrentSpec() {
		c.Status.ObservedGeneration = op.Generation
	}
	// A newer spec may have been stored while the attempt ran. The outcome says nothing of that spec.
	if op.Action.appliesCurrentSpec() && op.Generation == c.Generation {
		c.noteSpecOutcome(o)
	}
	if len(o.Failures) == 0 {
		c.end(m, op, status.Succeeded)
		return
	}
	if c.retryOrEnd(m, p, op, o.Failures[0]) {
		return
	}
	switch {
	case severityOf(o.Failures[0]) == Stalling:
		c.OnlyTagsPending = false
	case c.converging(), c.Cancelled && op.Action != Reapply:
		// Another operation does the work, or nobody wants it any more.
	case o.Applied != nil && op.Action != Reapply:
		c.retryLater(m, p, ApplySpec) // What this operation was allowed to do once, it has done.
	default:
		c.retryLater(m, p, op.Action)
	}
}

// noteApplied records an up that ran to its end.
func (c *Cluster) noteApplied(m Moment, p Policy, op *Operation, o Outcome) {
	c.Outputs = c.OutputsAfter(op, o)
	c.Applied = o.Applied
	c.tidyAdopted()
	c.FleetTags.Failure = nil
	c.Retries.Tags = nil
	c.Run.tagged(o.Applied.Resolved)
	if op.Action.runsProviders() {
		c.Run.Dropped = nil
		c.Overtaken = nil
		c.noteAdditions(m, p, o.Additions)
	}
	changed := op.Summary.Adopt + op.Summary.Create + op.Summary.Update + op.Summary.Replace
	op.Summary.Same = max(len(c.Existing)-changed, 0)
}

// noteSpecOutcome records how far an attempt has carried out the current spec.
func (c *Cluster) noteSpecOutcome(o Outcome) {
	c.Failures = o.Failures
	c.Converged = o.madeReady()
	if o.Applied != nil {
		// The consents are used up, except for that to the hub's role if the up had to leave out the hub's part.
		hubLeftOut := !o.Applied.Resolved.Declares(spec.PartHub)
		c.Consents = slices.DeleteFunc(c.Consents, func(consent change.Consent) bool {
			return !hubLeftOut || consent.Name != cloud.HubName.Role("hub")
		})
		c.OnlyTagsPending = false
	}
	if len(o.Failures) == 0 {
		c.ConsecutiveFailures = 0
		c.Cancelled = false
		c.ReportedLosses = nil
	}
}

// Cancel implements Record.
func (c *Cluster) Cancel(m Moment, op *Operation) {
	if op.Active {
		op.Stop = status.Cancelled
		return
	}
	c.stop(m, op, status.Cancelled)
}

// stop ends an operation that was cancelled or superseded.
func (c *Cluster) stop(m Moment, op *Operation, state status.State) {
	c.endEarly(m, op, state)
	if state == status.Cancelled {
		c.noteCancelled(m, op)
	}
	c.pursueDenial(m)
}

func (c *Cluster) noteCancelled(m Moment, op *Operation) {
	switch {
	case op.Action == Retag:
		c.Retries.Tags = nil
		c.FleetTags.Failure = &cloud.Failure{Code: status.ReasonCancelled, Message: "retagging was cancelled"}
	case op.Action == SyncObjects:
		c.Retries.Objects = &Retry{Action: SyncObjects, At: m.Now.Add(resumeAfter)}
	case op.destroys():
		if c.Teardown.deleting() {
			c.doubt()
			c.OnlyTagsPending = false
			c.Vacate(c.anchors())
		}
		c.DeletionRequestedAt = nil
		c.Teardown = nil
		c.Cancelled = !c.Converged
	case op.Action.appliesCurrentSpec() && !c.has(c.carriesOutSpec):
		if op.Wrote {
			c.doubt()
		}
		c.Cancelled = !c.Converged
		c.Retries.Up = nil
		c.Consents = nil
	}
}
