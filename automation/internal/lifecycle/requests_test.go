package lifecycle_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func TestAnUnchangedSpecJoinsOrRunsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.apply("")
	tag := f.ETag()
	equal(t, "while queued", f.apply(""), first)
	f.begin()
	equal(t, "while running", f.apply(""), first)
	f.succeed(first)
	equal(t, "once converged", f.apply("endpointAccess: Public"), nil)
	equal(t, "ETag", f.ETag(), tag)

	relabel := change("")
	relabel.Document.Labels = map[string]string{"a": "b"}
	equal(t, "with new labels", f.accepted(f.Apply(f.moment(), relabel)), nil)
	equal(t, "generation", f.Generation, 1)
	equal(t, "the ETag changed", f.ETag() != tag, true)
}

func TestANewerChangeSupersedesTheQueuedAndWaitsForTheRunning(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply("")
	running := f.begin()
	queued, newest := f.apply("tags: {a: '1'}"), f.apply("tags: {a: '2'}")
	equal(t, "the queued one's successor", queued.SupersededBy, newest.ID)
	equal(t, "the queued one", queued.State, status.Superseded)
	equal(t, "the running one", f.succeed(running).State, status.Succeeded)
	f.wantCondition(status.Ready, status.False, status.ReasonProgressing)
	equal(t, "the next to run", f.run(), newest)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
}

func TestARefreshJoinsOnlyOneThatHasNotBegun(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	first := f.request(lifecycle.Refresh)
	equal(t, "while queued", f.request(lifecycle.Refresh), first)
	f.begin()
	equal(t, "joined while running", f.request(lifecycle.Refresh) == first, false)
}

func TestADeleteStopsACreateAndRefusesChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply("")
	up, destroy := f.begin(), f.destroy()
	equal(t, "a second delete", f.destroy(), destroy)
	equal(t, "the up", f.finish(up, lifecycle.Outcome{Stopped: true}).State, status.Superseded)
	_, err := f.Apply(f.moment(), change("tags: {a: b}"))
	f.refused(status.ReasonDeleting, err)

	newRole := change("")
	newRole.Document.Spec.AWS.RoleARN = "arn:aws:iam::111111111111:role/new"
	equal(t, "a change of role", f.accepted(f.Apply(f.moment(), newRole)), destroy)
	f.run()
	equal(t, "removed", f.Outbox.Removed, true)
}

func TestOnlyAnExplicitFalseLiftsProtection(t *testing.T) {
	t.Parallel()
	f := converged(t, "deletionProtection: true")
	f.apply("tags: {a: b}")
	_, err := f.Delete(f.moment(), lifecycle.Deletion{By: "user", Force: true})
	f.refused(status.CodeDeletionProtected, err)
	f.apply("deletionProtection: false")
	equal(t, "kind", f.destroy().Kind, status.Destroy)
}

func TestADestructiveChangeNeedsConsentEachTime(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	shrink := change("network: {egress: None}")
	for range 2 {
		shrink.AllowDestructive = false
		_, err := f.Apply(f.moment(), shrink)
		f.refused(status.ReasonDestructiveChange, err)
		shrink.AllowDestructive = true
		f.accepted(f.Apply(f.moment(), shrink))
		f.run()
		f.apply("")
		f.run()
	}
}

func TestACancelledChangeWaitsToBeAskedAgain(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.apply("tags: {a: b}")
	op := f.begin()
	f.cancel(op)
	equal(t, "with steps in flight", op.State, status.Running)
	equal(t, "afterwards", f.finish(op, failure("Throttling")).State, status.Cancelled)
	equal(t, "due", f.due(), false)
	f.wantCondition(status.Ready, status.False, status.ReasonCancelled)
	f.apply("tags: {a: b}")
	f.run()
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
}
