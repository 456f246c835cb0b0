package lifecycle_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/property"
)

func TestBackoffDoublesToItsCapAndIsJittered(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		p, n := newFixture(t).policy, rapid.IntRange(1, 1000).Draw(t, "failures")
		ceiling := min(5*time.Second<<min(n-1, 10), 5*time.Minute)
		equal(t, "the shortest wait", p.Backoff(n, 0), ceiling/2)
		if got := p.Backoff(n, rapid.Float64Range(0.01, 0.999).Draw(t, "chance")); got <= ceiling/2 || got >= ceiling {
			t.Fatalf("%s is not within the second half of %s", got, ceiling)
		}
	})
}

func TestTheWorstFailureDecidesWhatFollows(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		codes  []string
		state  status.State
		reason string
		due    bool
	}{
		"when throttled, it should go on running":                {[]string{"RequestLimitExceeded"}, status.Running, status.ReasonThrottled, true},
		"when a new thing is not visible, it should go on":       {[]string{"InvalidVpcID.NotFound"}, status.Running, status.ReasonCloudError, true},
		"when also denied, it should fail and try anew":          {[]string{"Throttling", "UnauthorizedOperation"}, status.Failed, status.ReasonAccessDenied, true},
		"when the code is unknown, it should fail and retry":     {[]string{"VpcLimitExceeded"}, status.Failed, status.ReasonCloudError, true},
		"when a name is also taken, it should wait for a person": {[]string{"AccessDenied", "ConflictingDomainExists"}, status.Failed, status.ReasonAlreadyExists, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.apply("")
			equal(t, "state", f.finish(f.begin(), failure(tc.codes...)).State, tc.state)
			f.wantCondition(status.Ready, status.False, tc.reason)
			equal(t, "due", f.due(), tc.due)
			equal(t, "stalled", f.Status.Conditions.Get(status.Stalled).Status == status.True, !tc.due)
			equal(t, "an attempt before its time", f.Begin(f.moment(), f.policy), nil)
		})
	}
}

func TestAPolicyThatIsMalformedPassesOnlyOnTheHub(t *testing.T) {
	t.Parallel()
	for part, want := range map[spec.Part]lifecycle.Severity{spec.PartHub: lifecycle.Transient, spec.PartIdentity: lifecycle.Persistent} {
		_, got := lifecycle.Classify(cloud.Failure{Code: "MalformedPolicyDocument", Part: part})
		equal(t, string(part), got, want)
	}
}

func TestAttemptsAreBoundedAndBerthThenStartsAnew(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	op := f.apply("")
	f.finish(f.begin(), lifecycle.Outcome{Stopped: true}) // A shutdown costs no attempt.
	for range lifecycle.MaxAttempts {
		equal(t, "operation", f.finish(f.begin(), failure("Throttling")), op)
	}
	equal(t, "state", op.State, status.Failed)
	f.wantCondition(status.Reconciling, status.True, status.ReasonRetrying)
	equal(t, "requester", f.run().RequestedBy, lifecycle.Berth)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
}

func TestAPausedClusterIsNotRetried(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply("paused: true")
	f.finish(f.begin(), failure("AccessDenied"))
	equal(t, "due", f.due(), false)
	f.wantCondition(status.Reconciling, status.False, status.ReasonPaused)
}

func TestAFailedRefreshIsTriedAgainSoon(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.request(lifecycle.Refresh)
	f.finish(f.begin(), failure("AccessDenied"))
	at, _, due := f.Due()
	equal(t, "it is due within the first backoff", due && at.Sub(f.now) <= f.policy.RetryBase, true)
	equal(t, "the next operation", f.run().Kind, status.Refresh)
	f.wantCondition(status.Drifted, status.False, status.ReasonInSync)
}

func TestOnlyASuccessfulUpPublishesOutputs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	good := &spec.Outputs{}
	for i, step := range []struct {
		outputs, want *spec.Outputs
		codes         []string
	}{{&spec.Outputs{}, nil, []string{"AccessDenied"}}, {good, good, nil}, {&spec.Outputs{}, good, []string{"AccessDenied"}}, {&spec.Outputs{}, good, []string{"AccessDenied"}}} {
		f.apply("tags: {step: s" + string(rune('a'+i)) + "}")
		op, outcome := f.begin(), failure(step.codes...)
		outcome.Applied, outcome.Outputs = f.running, step.outputs
		f.finish(op, outcome)
		equal(t, "the published outputs", f.Outputs, step.want)
	}
}

func TestAnImmutableChangeDuringDeletionIsRefusedAsDeleting(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.destroy()
	_, err := f.Apply(f.moment(), change("infraId: other"))
	f.refused(status.ReasonDeleting, err)
}
