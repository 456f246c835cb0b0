package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// teardownPoll caps the wait between the passes of a destroy, since what it waits for is usually brief.
const teardownPoll = 30 * time.Second

// Teardown is the progress of a deletion. It survives restarts, and so do the deadlines that count from its start.
type Teardown struct {
	StartedAt time.Time `json:"startedAt"`
	// Checked is true once the check for others' resources in the way has passed. Until then nothing is deleted.
	Checked bool `json:"looked,omitempty"`
	// Cleanup is the reason of the condition PrivateConnectivityCleanedUp, once the cleanup has ended or timed out.
	Cleanup string `json:"cleanup,omitempty"`
	// Codes holds, by logical name, the code of each resource's last failure.
	Codes map[string]string `json:"codes,omitempty"`
	// Messages go with Codes.
	Messages map[string]string `json:"messages,omitempty"`
	// Failure is the worst failure of the last pass that had any.
	Failure *cloud.Failure `json:"failure,omitempty"`
}

// deleting reports whether the teardown may have deleted something. A nil teardown has not.
func (t *Teardown) deleting() bool { return t != nil && t.Checked }

// Deadlines are the times by which the steps of a teardown end.
type Deadlines struct {
	Cleanup, Delete time.Time
	// Identity is when roles stop waiting for everything else, so that they can still go in time.
	Identity time.Time
}

// Remains is what is left after one pass of a teardown.
type Remains struct {
	Resources []Node
	// Codes and Messages hold, by logical name, why each resource that was tried in this pass is still there.
	Codes, Messages map[string]string
	// Left is what the operation leaves in place on purpose.
	Left []status.Resource
}

// nothing reports whether the teardown is known to be complete. Nil remains mean that the pass could not tell.
func (r *Remains) nothing() bool { return r != nil && len(r.Resources) == 0 }

// heldUp lists the resources that failed in this pass, and all that those keep from being deleted. What earlier passes said of
// them is out of date.
func (r *Remains) heldUp() []Node {
	free := Deletable(r.Resources, func(n Node) bool { return r.Codes[n.Name] == "" })
	return slices.DeleteFunc(slices.Clone(r.Resources), func(n Node) bool {
		return slices.ContainsFunc(free, func(f Node) bool { return f.URN == n.URN })
	})
}

// Deadlines implements StackRecord. They count from the first attempt.
func (c *Cluster) Deadlines(_ time.Time, p Policy) Deadlines {
	start := c.Teardown.StartedAt
	return Deadlines{
		Cleanup:  start.Add(min(p.CleanupTimeout, p.DeleteTimeout)),
		Delete:   start.Add(p.DeleteTimeout),
		Identity: start.Add(p.DeleteTimeout * 3 / 4),
	}
}

// NoteCleanup implements StackRecord.
func (c *Cluster) NoteCleanup(now time.Time, p Policy, op *Operation, left []Node) {
	if slices.ContainsFunc(left, Node.Connectivity) {
		c.timeOutCleanup(now, p, op)
		return
	}
	c.Teardown.Cleanup = status.ReasonCleanupComplete
}

// timeOutCleanup stops the wait for private connectivity to go, if its deadline has passed.
func (c *Cluster) timeOutCleanup(now time.Time, p Policy, op *Operation) {
	if c.Teardown.Cleanup != "" || now.Before(c.Deadlines(now, p).Cleanup) {
		return
	}
	c.Teardown.Cleanup = status.ReasonCleanupTimedOut
	c.Outbox.CleanupTimedOut = true
	c.Emit(now, op, status.Event{Type: status.EventWarning, Message: fmt.Sprintf(
		"%s: private connectivity was not removed within %s; going on with the rest", status.ReasonCleanupTimedOut, p.CleanupTimeout)})
}

func (c *Cluster) finishDestroy(m Moment, p Policy, op *Operation, o Outcome) {
	if o.Remains.nothing() {
		c.finishTeardown(m, o.Remains)
		return
	}
	if len(o.Failures) > 0 && c.refusesTeardown(o.Failures[0]) {
		c.abortTeardown(m, p, op, o.Failures[0])
		return
	}
	left := c.notePass(o)
	if o.Remains != nil {
		c.NoteCleanup(m.Now, p, op, left)
	} else {
		c.timeOutCleanup(m.Now, p, op)
	}
	deadlines := c.Deadlines(m.Now, p)
	code, givesUp := c.reasonToGiveUp(m.Now, deadlines, left)
	if !givesUp {
		op.NotBefore = nextPass(m, p, op, deadlines, o.Failures)
		return
	}
	borrowed := slices.DeleteFunc(c.Resources(), func(r status.Resource) bool { return r.Owned })
	op.Left = slices.Concat(borrowed, c.leftObjects())
	c.Outbox.Leftovers = &Leftovers{Orphans: status.Orphans{Cluster: c.Name, UID: c.UID, Since: m.Now}, Force: op.Force}
	c.giveUp(m, p, op, c.Outbox.Leftovers, code, left)
}

// reasonToGiveUp returns the code with which a deletion ends and leaves orphans, if waiting is of no more use.
func (c *Cluster) reasonToGiveUp(now time.Time, deadlines Deadlines, left []Node) (code string, givesUp bool) {
	firstCode := c.Teardown.Codes[left[0].Name]
	workable := Deletable(left, func(n Node) bool { return !n.Connectivity() })
	switch {
	case c.onlyBindings(left):
		return firstCode, true
	case c.Teardown.Cleanup == status.ReasonCleanupTimedOut && len(workable) == 0:
		return status.ReasonCleanupTimedOut, true // The leftovers of the cleanup hold up all the rest.
	case len(left) == 1 && left[0].Phase() == cloud.PhaseGroup && firstCode == status.ReasonInUse:
		return status.ReasonInUse, true // Others' resources in a resource group do not go by waiting.
	case !now.Before(deadlines.Delete):
		return status.ReasonDeleteTimedOut, true
	}
	return "", false
}

// nextPass is when a teardown tries again: after its backoff or at the next deadline, whichever comes first, but
// not before the cloud has asked, unless that is past the end of the deletion.
func nextPass(m Moment, p Policy, op *Operation, deadlines Deadlines, failures []cloud.Failure) time.Time {
	next := m.Now.Add(min(p.Backoff(op.Attempt, m.Chance()), teardownPoll))
	for _, deadline := range []time.Time{deadlines.Cleanup, deadlines.Identity, deadlines.Delete} {
		if deadline.After(m.Now) && deadline.Before(next) {
			next = deadline
		}
	}
	for _, f := range failures {
		if asked := m.Now.Add(f.RetryAfter); asked.After(next) {
			next = slices.MinFunc([]time.Time{asked, deadlines.Delete}, time.Time.Compare)
		}
	}
	return next
}

// unsafeToDelete are the codes which mean that berth cannot tell which resources are the cluster's.
var unsafeToDelete = []string{
	status.ReasonStateMissing, status.ReasonStateUnreadable, status.ReasonDatabaseBehind, status.ReasonUnknownStack, status.ReasonDuplicateResources,
}

// refusesTeardown reports whether a failure means that the deletion must not go on.
func (c *Cluster) refusesTeardown(f cloud.Failure) bool {
	return slices.Contains(unsafeToDelete, f.Code) || f.Code == status.ReasonInUse && !c.Teardown.Checked
}

// abortTeardown ends a deletion that must not go on, and leaves the cluster as it was.
func (c *Cluster) abortTeardown(m Moment, p Policy, op *Operation, f cloud.Failure) {
	c.fail(m, op, f)
	c.DeletionRequestedAt = nil
	c.Teardown = nil
	switch {
	case slices.Contains(unsafeToDelete, f.Code):
		c.stall(f)
	case !c.Cancelled && !c.stalled() && (!c.Converged || len(c.Failures) > 0):
		c.retryLater(m, p, c.upAction()) // The deletion had superseded that work.
	}
}

// finishTeardown ends the record. A retry that was queued behind the last pass has nothing left to do.
func (s *Stack) finishTeardown(m Moment, remains *Remains) {
	left := slices.Concat(remains.Left, s.leftObjects())
	for _, op := range slices.Clone(s.Live) {
		op.Left = left
		s.end(m, op, status.Succeeded)
	}
	s.Outbox.Removed = true
}

// notePass records the failures of a pass that did not finish, and returns the resources that are left, of which
// there is at least one. A pass that failed before it could read the state leaves every resource as it was.
func (s *Stack) notePass(o Outcome) []Node {
	t := s.Teardown
	if len(o.Failures) > 0 {
		t.Failure = &o.Failures[0]
	}
	if t.Codes == nil {
		t.Codes = map[string]string{}
	}
	if t.Messages == nil {
		t.Messages = map[string]string{}
	}
	if o.Remains != nil {
		for _, n := range o.Remains.heldUp() {
			delete(t.Codes, n.Name)
			delete(t.Messages, n.Name)
		}
		for name, code := range o.Remains.Codes {
			t.Codes[name] = code
			t.Messages[name] = o.Remains.Messages[name]
		}
		return o.Remains.Resources
	}
	var left []Node
	for _, resource := range s.Existing {
		left = append(left, Node{Resource: resource, URN: resource.Name})
	}
	if len(left) == 0 {
		// No resource is known to exist, but neither is the stack known to be empty.
		left = []Node{{Resource: cloud.Resource{Type: "pulumi:pulumi:Stack", Name: s.Name, ID: s.Name}}}
	}
	for _, n := range left {
		t.Codes[n.Name] = o.Failures[0].Code
		t.Messages[n.Name] = o.Failures[0].Message
	}
	return left
}

// giveUp fails a destroy with a code, lists what it left as orphans, and schedules the next try.
func (s *Stack) giveUp(m Moment, p Policy, op *Operation, leftovers *Leftovers, code string, left []Node) {
	var orphans []status.Orphan
	for _, n := range left {
		orphan := status.Orphan{Type: n.Type, Name: n.Name, ID: n.ID, Code: s.Teardown.Codes[n.Name], Message: s.Teardown.Messages[n.Name]}
		if orphan.Code == "" {
			orphan.Code = status.CodeBlocked
			orphan.Message = whyBlocked(n, left)
		}
		orphans = append(orphans, orphan)
	}
	leftovers.Orphans.Resources = orphans
	leftovers.Orphans.Operation = op.ID
	s.fail(m, op, cloud.Failure{Code: code, Message: fmt.Sprintf(
		"%d resources of %s could not be deleted; /v1/orphans lists them, and berth goes on trying", len(left), s.Name)})
	if len(s.Live) == 0 {
		leftovers.retryLater(m, p)
	}
}

// whyBlocked says what keeps a resource from being tried.
func whyBlocked(blocked Node, left []Node) string {
	first := "others of these resources"
	if i := slices.IndexFunc(left, func(n Node) bool { return slices.Contains(n.Dependencies, blocked.URN) }); i >= 0 {
		first = left[i].Name
	}
	return "berth has not tried to delete it, since " + first + " must go first"
}
