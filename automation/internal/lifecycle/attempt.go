package lifecycle

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// MaxAttempts bounds the attempts of one operation, apart from a destroy, which its timeouts bound.
const MaxAttempts = 6

// Policy is how the server was told to behave.
type Policy struct {
	RetryBase, RetryMax           time.Duration
	CleanupTimeout, DeleteTimeout time.Duration
	// DriftInterval is zero if drift is looked for only on request.
	DriftInterval time.Duration
	AutoApprove   []*regexp.Regexp
}

// Backoff is the wait after the nth failure in a row: it doubles up to the maximum, and its second half
// is random, so that clusters that failed together do not come back together.
func (p Policy) Backoff(n int, chance float64) time.Duration {
	wait := p.RetryBase
	for ; n > 1 && wait < p.RetryMax; n-- {
		wait *= 2
	}
	wait = min(wait, p.RetryMax)
	return wait/2 + time.Duration(chance*float64(wait/2))
}

// Due is when the cluster next needs a worker, if it does. background is true if nobody is waiting for that work.
func (c *Cluster) Due() (at time.Time, background, due bool) {
	switch {
	case len(c.Live) > 0:
		background = c.live(func(op *Operation) bool { return op.RequestedBy != Berth }) == nil
		if first := c.Live[0]; !first.NotBefore.IsZero() {
			return first.NotBefore, background, true
		}
		return c.Live[0].CreatedAt, background, true
	case c.resting():
		return at, true, false
	}
	checked := !c.Drift.Next.IsZero() && c.Converged && c.Orphans == nil
	if retry := c.nextRetry(); retry != nil && (!checked || retry.At.Before(c.Drift.Next)) {
		return retry.At, true, true
	}
	return c.Drift.Next, true, checked
}

// Begin starts the attempt that is due, and returns its operation, or nil if none is.
func (c *Cluster) Begin(m Moment, p Policy) *Operation {
	if at, _, due := c.Due(); !due || at.After(m.Now) && (len(c.Live) == 0 || !c.Live[0].NotBefore.IsZero()) {
		return nil
	}
	switch retry := c.nextRetry(); {
	case len(c.Live) > 0:
	case retry != nil && !retry.At.After(m.Now):
		c.enqueue(m, retry.Kind, Berth, retry.Options)
	default:
		c.enqueue(m, status.Refresh, Berth, Options{})
	}
	op := c.Live[0]
	if op.Active {
		c.Run.Locked, c.Outbox.Recovering = true, true
		c.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: "the last attempt ended without a word; recovering"})
	}
	if op.SupersededBy != "" && op.Stop == "" {
		op.Stop = status.Superseded // This attempt only cleans up after the last.
	}
	if op.converges() && !op.FromApplied && c.Cancelled && op.Stop == "" {
		op.Stop = status.Cancelled // It would take up the newer spec, whose own operation was cancelled.
	}
	if op.StartedAt == nil {
		op.StartedAt, c.Outbox.Began = &m.Now, op
	}
	if op.State, op.Active, op.NotBefore = status.Running, true, (time.Time{}); op.Stop != "" {
		return op
	}
	op.Attempt++
	switch {
	case op.Kind == status.Destroy && c.Teardown == nil:
		c.Teardown = &Teardown{StartedAt: m.Now}
	case op.RecordOnly && c.Narrow:
		op.Generation = c.Generation
	case op.converges():
		op.RecordOnly, c.Narrow = false, false
		if !op.FromApplied {
			op.Generation = c.Generation
			c.autoApprove(p.AutoApprove)
		}
	}
	c.Emit(m.Now, op, status.Event{Type: status.EventStarted, Message: fmt.Sprintf("%s of %s, attempt %d", op.Kind, op.Cluster, op.Attempt)})
	return op
}

// Exhausted reports whether an operation has died so often that this attempt should only clean up.
func (op *Operation) Exhausted() bool { return op.Kind != status.Destroy && op.Attempt > MaxAttempts }

// Outcome is how an attempt went.
type Outcome struct {
	Failures []spec.Failure
	// Stopped is true if the attempt was cut short on purpose.
	Stopped bool
	// Applied and Outputs are set by an up that ran to its end, which it may have done although some part failed.
	Applied *Applied
	Outputs *spec.Outputs
	// Additions is set by an up that surveyed the cloud at its end.
	Additions *Additions
	// Reading is set by a refresh that ran to its end. Beside failures, it holds what the other reads found.
	Reading *Reading
	// Plan is set by a preview that ran to its end.
	Plan *Plan
	// Synced is set if the attempt has news of the Kubernetes objects.
	Synced *Synced
	// Remains is set by a destroy that got as far as knowing what is left.
	Remains *Remains
}

// Finish records an attempt's outcome, and decides what comes next.
func (c *Cluster) Finish(m Moment, p Policy, op *Operation, o Outcome) {
	op.Active = false
	o.Failures = worstFirst(o.Failures)
	for i, f := range o.Failures {
		c.Emit(m.Now, op, status.Event{Type: status.EventError, Message: f.Message + prefixed("\n", f.Detail)})
		o.Failures[i].Detail = ""
	}
	if o.Synced != nil {
		c.noteSync(m, p, op, *o.Synced)
	}
	unfinished := o.Stopped || len(o.Failures) > 0 || op.Kind == status.Destroy && o.Remains != nil && len(o.Remains.Resources) > 0
	switch {
	case op.Stop != "" && unfinished:
		c.stopped(m, op, op.Stop)
	case o.Stopped:
		op.Attempt-- // The server is stopping, which is no fault of the operation's.
		c.Emit(m.Now, op, status.Event{Type: status.EventInfo, Message: "the server is stopping; this goes on when one runs again"})
	case op.Kind == status.Destroy:
		c.finishDestroy(m, p, op, o)
	case op.Kind == status.Preview:
		c.finishPreview(m, p, op, o)
	case op.TagsOnly:
		c.finishRetag(m, p, op, o)
	case op.SyncOnly:
		c.finishSync(m, p, op, o)
	case op.Kind == status.Refresh:
		c.finishRefresh(m, p, op, o)
	default:
		c.finishUp(m, p, op, o)
	}
	c.pursueDenial(m)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (c *Cluster) finishUp(m Moment, p Policy, op *Operation, o Outcome) {
	current := op.Generation == c.Generation && !op.FromApplied
	sound := !slices.ContainsFunc(o.Failures, func(f spec.Failure) bool { return f.Part != spec.PartHub })
	if o.Applied != nil {
		c.publish(c.PublishedAfter(op, o))
		c.Applied, c.Platform.Failure, c.Platform.Retry = o.Applied, nil, nil
		c.Run.tagged(o.Applied.Resolved)
		if !op.RecordOnly {
			c.noteAdditions(m, p, o.Additions)
		}
		changed := op.Summary.Create + op.Summary.Update + op.Summary.Replace
		op.Summary.Same = max(len(c.Standing)-changed, 0)
	}
	if !op.FromApplied {
		c.Status.ObservedGeneration = op.Generation
	}
	if current && o.Applied != nil {
		held := !o.Applied.Resolved.Declares(spec.PartHub)
		c.Allowed = slices.DeleteFunc(c.Allowed, func(consent Consent) bool { return !held || consent.Name != spec.HubName.Role("hub") })
		c.Narrow = false
	}
	if current {
		c.Failures = o.Failures
		c.Converged = o.Applied != nil && sound
	}
	if o.Applied == nil && op.Wrote && op.converges() {
		c.Drift.Checked = false
	}
	if len(o.Failures) == 0 {
		if current {
			c.Setbacks, c.Cancelled, c.Shown = 0, false, nil
		}
		c.end(m, op, status.Succeeded)
		return
	}
	if c.again(m, p, op, o.Failures[0]) {
		return
	}
	_, severity := Classify(o.Failures[0])
	if severity == Stalling {
		c.Narrow = false
	}
	if severity != Stalling && c.live((*Operation).converges) == nil && (!c.Cancelled || op.FromApplied) {
		if o.Applied != nil {
			// What this operation was allowed to do once, it has done.
			c.retryLater(m, p, status.Up, Options{FromApplied: op.FromApplied})
		} else {
			c.retryLater(m, p, op.Kind, op.Options)
		}
	}
}

// again schedules another attempt of an operation and returns true, or else ends it.
func (c *Cluster) again(m Moment, p Policy, op *Operation, f spec.Failure) bool {
	_, severity := Classify(f)
	switch {
	case severity == Passing && op.SupersededBy != "":
		c.end(m, op, status.Superseded)
	case severity == Passing && op.Attempt < MaxAttempts:
		if op.NotBefore = m.Now; f.Code != status.ReasonInterrupted || op.Attempt > 2 {
			op.NotBefore = m.Now.Add(max(p.Backoff(op.Attempt, m.Chance()), f.RetryAfter))
		}
		return true
	default:
		c.fail(m, op, f)
	}
	return false
}

func (c *Cluster) fail(m Moment, op *Operation, f spec.Failure) {
	op.Error = &status.Error{Code: f.Code, Message: f.Message, Resource: f.Resource}
	op.Unabridged = f.Unabridged
	c.end(m, op, status.Failed)
}

func (c *Cluster) retryLater(m Moment, p Policy, kind status.Kind, options Options) {
	c.Setbacks++
	c.Retry = &Retry{Kind: kind, Options: options, At: m.Now.Add(p.Backoff(c.Setbacks, m.Chance()))}
}
