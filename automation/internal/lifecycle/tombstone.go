package lifecycle

import (
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// minOrphanTimeout is the least time that a pass at orphans gets. A delete timeout that was set short, to give up
// early, must not keep the retries from ever finishing.
const minOrphanTimeout = 10 * time.Minute

// Tombstone is the record of a deleted cluster that left resources behind. It holds the cluster's name, and repeats
// the teardown until the resources are gone or a person abandons them.
type Tombstone struct {
	Stack
	Leftovers
}

// Leftovers is what a tombstone adds to its cluster's stack.
type Leftovers struct {
	Orphans status.Orphans `json:"orphans"`
	// Force is that of the deletion, and holds for its retries.
	Force bool `json:"force,omitempty"`
	// RetryAt is when berth will try again by itself. It is zero while it will not.
	RetryAt time.Time `json:"retryAt,omitzero"`
	// ConsecutiveFailures counts the teardowns that have left something, for the backoff.
	ConsecutiveFailures int `json:"setbacks,omitempty"`
}

func (l *Leftovers) retryLater(m Moment, p Policy) {
	l.ConsecutiveFailures++
	l.RetryAt = p.retryTime(m, l.ConsecutiveFailures)
}

// Input implements StackRecord.
func (t *Tombstone) Input(*Operation) cloud.Input { return t.input(t.Spec) }

// Due implements Record.
func (t *Tombstone) Due() (at time.Time, background, due bool) {
	if len(t.Live) > 0 {
		return t.due()
	}
	return t.RetryAt, true, !t.RetryAt.IsZero()
}

// Begin implements Record.
func (t *Tombstone) Begin(m Moment, _ Policy) *Operation {
	if len(t.Live) == 0 && !t.RetryAt.IsZero() && !t.RetryAt.After(m.Now) {
		t.enqueueRetry(m, Berth)
	}
	return t.begin(m)
}

// enqueueRetry queues behind an attempt in progress, where Queue.add would stop that attempt.
func (t *Tombstone) enqueueRetry(m Moment, by string) *Operation {
	op := newOperation(m, t.Header(), Delete, by)
	op.Force = t.Force
	t.Live = append(t.Live, op)
	t.RetryAt = time.Time{}
	return op
}

// Deadlines implements StackRecord. Each pass at orphans gets the whole time anew.
func (*Tombstone) Deadlines(now time.Time, p Policy) Deadlines {
	limit := now.Add(max(p.DeleteTimeout, minOrphanTimeout))
	return Deadlines{Cleanup: limit, Delete: limit, Identity: now}
}

// NoteCleanup implements StackRecord. A tombstone's cleanup never times out, since its deadline moves with each pass.
func (t *Tombstone) NoteCleanup(_ time.Time, _ Policy, _ *Operation, left []Node) {
	if !slices.ContainsFunc(left, Node.Connectivity) {
		t.Teardown.Cleanup = status.ReasonCleanupComplete
	}
}

// Finish implements Record. Where a cluster's deletion goes on until its deadlines, a tombstone's has one pass.
func (t *Tombstone) Finish(m Moment, p Policy, op *Operation, o Outcome) {
	o.Failures = t.closeAttempt(m, op, o.Failures)
	switch {
	case op.Stop != "" && o.unfinished():
		t.stop(m, op, op.Stop)
	case o.Stopped:
		t.suspend(m, op)
	case o.Remains.nothing():
		t.finishTeardown(m, o.Remains)
	case len(o.Failures) > 0 && o.Failures[0].Code == status.ReasonStateUnreadable:
		t.stall(m, op, o.Failures[0])
	default:
		left := t.notePass(o)
		if o.Remains != nil {
			t.NoteCleanup(m.Now, p, op, left)
		}
		code := status.ReasonDeleteTimedOut
		if t.onlyBindings(left) {
			code = t.Teardown.Codes[left[0].Name]
		}
		t.giveUp(m, p, op, &t.Leftovers, code, left)
	}
}

// stall ends a retry, or a request to abandon, that could not tell what is left. Only a person can mend that.
func (t *Tombstone) stall(m Moment, op *Operation, f cloud.Failure) {
	t.Teardown.Failure = new(f)
	for i := range t.Orphans.Resources {
		t.Orphans.Resources[i].Code = f.Code
		t.Orphans.Resources[i].Message = f.Message
	}
	t.Orphans.Operation = op.ID
	t.RetryAt = time.Time{}
	f.Message += " (for orphans, retry or abandon them in place of applying)"
	t.fail(m, op, f)
}

// Cancel implements Record. A cancel only puts the teardown off, since the cluster cannot come back.
func (t *Tombstone) Cancel(m Moment, op *Operation) {
	if op.Active {
		op.Stop = status.Cancelled
		return
	}
	t.stop(m, op, status.Cancelled)
}

func (t *Tombstone) stop(m Moment, op *Operation, state status.State) {
	t.endEarly(m, op, state)
	if state == status.Cancelled {
		t.RetryAt = m.Now.Add(resumeAfter)
	}
}

// Retry starts another attempt at the orphans, with corrected roles if next is not nil.
func (t *Tombstone) Retry(m Moment, by string, next *spec.Spec) (*Operation, error) {
	if op := t.find(doing(Abandon)); op != nil {
		return nil, Refuse(status.CodeConflict, "operation %s is giving up on the orphans of %s, which then stay in the cloud; cancel it first", op.ID, t.Name)
	}
	if next != nil {
		doc := document.Document{Cluster: spec.Cluster{Name: t.Name, Spec: *next}, Provisioned: true, Accepted: t.Accepted()}
		if faults := doc.Check(t.checkUpdate(*next)...); len(faults) > 0 {
			return nil, Invalid(faults)
		}
		t.Spec = *next
	}
	if op := t.find(func(op *Operation) bool { return op.State == status.Queued }); op != nil {
		return op, nil
	}
	return t.enqueueRetry(m, by), nil
}

// Abandon gives up on the orphans, and frees the cluster's name.
func (t *Tombstone) Abandon(m Moment, by string) *Operation {
	if op := t.find(doing(Abandon)); op != nil {
		return op
	}
	op := newOperation(m, t.Header(), Abandon, by)
	t.add(m, op)
	t.RetryAt = time.Time{}
	return op
}

// Abandoning reports whether someone has given up on the orphans, and that has yet to be carried out.
func (t *Tombstone) Abandoning() bool { return t.has(doing(Abandon)) }

// Report is the orphans as users see them.
func (t *Tombstone) Report() status.Orphans {
	report := t.Orphans
	if at, _, due := t.Due(); due {
		report.NextAttempt = &at
	}
	s := cloud.Defaulted(t.Name, t.Spec)
	report.Cloud = s.Cloud.Traits().Title
	report.Region = s.Accesses()[spec.ForCluster].Region
	report.Account = t.Header().Account()
	for _, access := range s.Accesses() {
		if access.RoleARN != "" && !slices.Contains(report.Roles, access.RoleARN) {
			report.Roles = append(report.Roles, access.RoleARN)
		}
	}
	slices.Sort(report.Roles)
	return report
}
