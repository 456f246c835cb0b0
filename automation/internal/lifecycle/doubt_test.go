package lifecycle_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (f *fixture) write(op *lifecycle.Operation) {
	f.Emit(f.moment().Now, op, status.Event{Type: status.EventStepStarted, Step: &status.Step{Op: status.OpDelete, Name: "record-api"}})
}

func TestACancelledRepairWithdrawsReadyOnlyIfItWrote(t *testing.T) {
	t.Parallel()
	for _, wrote := range []bool{false, true} {
		f := converged(t, "")
		f.request(lifecycle.Repair)
		op := f.begin()
		if wrote {
			f.write(op)
		}
		f.cancel(op)
		f.finish(op, lifecycle.Outcome{Stopped: true})
		if wrote {
			f.wantCondition(status.Ready, status.False, status.ReasonCancelled)
			f.wantCondition(status.Drifted, status.Unknown, status.ReasonNotChecked)
		} else {
			f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
			f.wantCondition(status.Drifted, status.False, status.ReasonInSync)
		}
	}
}

func TestAChangeThatFailsHalfwayWithdrawsInSync(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.apply("tags: {a: b}")
	op := f.begin()
	f.write(op)
	f.finish(op, failure("AccessDenied"))
	f.wantCondition(status.Drifted, status.Unknown, status.ReasonNotChecked)
}

func TestOnlyAChangeOfPoliciesOnAReadyClusterSparesTheCloud(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.apply("paused: true")
	f.apply("paused: true, driftPolicy: Repair")
	equal(t, "two changes of policies spare it", f.run().Action == lifecycle.UpdateRecord, true)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)

	f.apply("endpointAccess: Private")
	f.apply("endpointAccess: Private, paused: true")
	equal(t, "one that supersedes another change spares it", f.run().Action == lifecycle.UpdateRecord, false)

	f.request(lifecycle.Refresh)
	refresh := f.begin()
	f.apply("endpointAccess: Private, tags: {a: b}")
	f.finish(refresh, lifecycle.Outcome{Reading: &lifecycle.Reading{Missing: &cloud.Failure{Code: status.ReasonResourceMissing, Message: "gone"}}})
	equal(t, "one that follows a vanished subnet spares it", f.begin().Action == lifecycle.UpdateRecord, false)
}
