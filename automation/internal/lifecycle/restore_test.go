package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const onKubernetes = "hub: {driver: csr, context: hub}, kubernetes: {management: {context: management, namespace: clusters}}"

// meet begins the next attempt and checks the stack, as a worker does. It ends the attempt if that fails.
func (f *fixture) meet(stamp lifecycle.Stamp) (op *lifecycle.Operation, code string) {
	f.t.Helper()
	op = f.Begin(f.moment(), f.policy)
	found := f.CheckStack(op, stamp)
	if found == nil {
		return op, ""
	}
	return f.finish(op, lifecycle.Outcome{Failures: []cloud.Failure{*found}}), found.Code
}

// put applies a whole spec, where apply stands for a patch as well.
func (f *fixture) put(body string) *lifecycle.Operation {
	f.t.Helper()
	whole := change(body)
	whole.Whole = true
	return f.accepted(f.Apply(f.moment(), whole))
}

// restored is a cluster that has just been found behind a stack of generation 5.
func restored(t *testing.T, body string) (*fixture, lifecycle.Stamp) {
	f := converged(t, body)
	stamp := lifecycle.Stamp{UID: f.UID, Generation: 5}
	f.request(lifecycle.Refresh)
	_, code := f.meet(stamp)
	equal(t, "the first check", code, status.ReasonDatabaseBehind)
	return f, stamp
}

func TestARestoredRecordRunsNothingUntilItCatchesUp(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]func(*fixture){
		"a repair":      func(f *fixture) { f.request(lifecycle.Repair) },
		"a refresh":     func(f *fixture) { f.request(lifecycle.Refresh) },
		"an acceptance": func(f *fixture) { f.accepted(f.Accept(f.moment(), "user")) },
		"a patch":       func(f *fixture) { f.apply(registered + ", tags: {c: d}") },
		"a deletion":    func(f *fixture) { f.destroy() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, stamp := restored(t, registered)
			request(f)
			_, code := f.meet(stamp)
			equal(t, "the check", code, status.ReasonDatabaseBehind)
			f.wantCondition(status.Stalled, status.True, status.ReasonDatabaseBehind)
			equal(t, "work is due", f.due(), false)

			f.put(registered + ", tags: {a: b}")
			op, code := f.meet(stamp)
			equal(t, "the check once a spec is applied", code, "")
			equal(t, "the generation is past the stack's", op.Generation > stamp.Generation, true)
		})
	}
}

func TestAChangeOfPoliciesAloneDoesNotEndTheWaitForASpec(t *testing.T) {
	t.Parallel()
	f, stamp := restored(t, "")
	equal(t, "the operation", f.put("driftPolicy: Repair"), nil)
	f.wantCondition(status.Stalled, status.True, status.ReasonDatabaseBehind)
	f.put("driftPolicy: Repair")
	_, code := f.meet(stamp)
	equal(t, "the check once that spec is applied", code, "")
}

func TestAFailedRepairKeepsTheEarlierOutputs(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.Outputs = &spec.Outputs{Name: "good"}
	f.request(lifecycle.Repair)
	op, outcome := f.begin(), failure("AccessDenied")
	outcome.Applied, outcome.Outputs = f.running, &spec.Outputs{Name: "failed again"}
	f.finish(op, outcome)
	equal(t, "the outputs after another failure", f.Outputs.Name, "good")
}

func TestCatchingUpDoesNotJoinAnAttemptAtTheOldSpec(t *testing.T) {
	t.Parallel()
	f, _ := restored(t, "")
	f.request(lifecycle.Repair)
	old := f.Begin(f.moment(), f.policy)
	fresh := f.put("")
	f.finish(old, failure(status.ReasonDatabaseBehind))
	equal(t, "the old attempt", old.State, status.Cancelled)
	equal(t, "what runs next", f.run(), fresh)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
}

func TestAdoptionFollowsTheStack(t *testing.T) {
	t.Parallel()
	adopt := func(stamp lifecycle.Stamp) (*fixture, string) {
		f := newFixture(t)
		f.apply(registered)
		f.accepted(f.Accept(f.moment(), "user"))
		stamp.UID, stamp.Generation = "other", 7
		f.meet(stamp)
		f.accepted(f.Request(f.moment(), lifecycle.Adopt, "user"))
		_, code := f.meet(stamp)
		return f, code
	}
	f, code := adopt(lifecycle.Stamp{})
	equal(t, "the check", code, "")
	equal(t, "the generation", f.Generation, 8)
	equal(t, "accepted", f.Input(nil).HubAccepted, true)

	f, _ = adopt(lifecycle.Stamp{Hub: lifecycle.Acceptance{Denied: true, Decided: true}})
	equal(t, "denied, as the stack's cluster was", f.Hub.Denied && !f.Input(nil).HubAccepted, true)

	_, code = adopt(lifecycle.Stamp{Written: f.now.Add(time.Hour)})
	equal(t, "the check of a record from before the stack's last run", code, status.ReasonDatabaseBehind)
}

func kindsOf(objects []cloud.Object) string {
	var kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.Kind)
	}
	return fmt.Sprint(slices.Compact(kinds))
}

func TestNoObjectIsUnwantedForLackOfKnowledge(t *testing.T) {
	t.Parallel()
	const all = "[ConfigMap ClusterRoleBinding RoleBinding]"
	outputs := &spec.Outputs{Name: "x"}
	f := converged(t, onKubernetes)
	applied := f.Applied
	equal(t, "wanted before a decision", kindsOf(f.WantedObjects(applied, outputs)), "[ConfigMap]")
	equal(t, "wanted before an up has succeeded", kindsOf(f.WantedObjects(applied, nil)), "[]")

	f, _ = restored(t, onKubernetes)
	f.NoteStored(cloud.Defaulted("x", applied.Spec).Objects(outputs, true))
	equal(t, "wanted with no applied spec", kindsOf(f.WantedObjects(f.Applied, nil)), all)
	equal(t, "wanted with no known decision", kindsOf(f.WantedObjects(applied, outputs)), all)
	f.accepted(f.Deny(f.moment(), "user"))
	equal(t, "wanted after a denial", kindsOf(f.WantedObjects(f.Applied, nil)), "[ConfigMap]")
}

func TestReconcileTellsALostDecisionFromAnUnkeptOne(t *testing.T) {
	t.Parallel()
	type list = []lifecycle.Decision
	automatic := lifecycle.Decision{At: lifecycle.Undated, UID: "u", Hub: lifecycle.Acceptance{Binding: "b", Decided: true, Automatic: true}}
	oldDenial := lifecycle.Decision{At: lifecycle.Undated, UID: "u", Hub: lifecycle.Acceptance{Denied: true, Decided: true}}
	denial := lifecycle.Decision{At: 5, UID: "u", Hub: oldDenial.Hub}
	revocation := lifecycle.Decision{At: 3, Revoked: "digest"}
	for name, tc := range map[string]struct{ ledger, database, lost, unkept list }{
		"both agree":                  {list{denial, revocation}, list{revocation, denial}, nil, nil},
		"the ledger is late":          {list{automatic}, list{denial, revocation}, nil, list{denial, revocation}},
		"the database is a backup":    {list{denial, revocation}, list{automatic}, list{denial, revocation}, nil},
		"a pattern has decided since": {list{oldDenial}, list{automatic}, list{oldDenial}, nil},
		"each lacks one":              {list{denial}, list{revocation}, list{denial}, list{revocation}},
	} {
		lost, unkept := lifecycle.Reconcile(tc.ledger, tc.database)
		if !slices.Equal(lost, tc.lost) || !slices.Equal(unkept, tc.unkept) {
			t.Errorf("when %s: lost %v, unkept %v", name, lost, unkept)
		}
	}
}

func TestTheNextDriftCheckFollowsTheInterval(t *testing.T) {
	t.Parallel()
	const never = time.Duration(0)
	// The fixture's chance is one half.
	for _, tc := range []struct{ was, now, want time.Duration }{
		{never, time.Hour, 30 * time.Minute},
		{24 * time.Hour, time.Hour, 30 * time.Minute},
		{time.Hour, time.Hour, time.Hour},
		{time.Hour, 24 * time.Hour, time.Hour},
		{time.Hour, never, never},
		{never, never, never},
	} {
		f := newFixture(t)
		f.policy.DriftInterval = tc.was
		f.apply("")
		f.run()
		f.policy.DriftInterval = tc.now
		f.RescheduleDriftCheck(f.moment(), f.policy)
		wait := never
		if at, _, due := f.Due(); due {
			wait = at.Sub(f.now)
		}
		equal(t, fmt.Sprintf("the wait after going from %s to %s", tc.was, tc.now), wait, tc.want)
		equal(t, "a second rescheduling changes the record", f.RescheduleDriftCheck(f.moment(), f.policy), false)
	}
}
