package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/property"
)

// The fixture checks the invariants after each step.
func TestInvariantsHoldThroughAnyHistory(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.apply(registered)
		for i := 0; i < 20 && f.tombstone == nil && !f.Outbox.Removed; i++ {
			f.now = f.now.Add(time.Second)
			step(t, f)
		}
	})
}

func step(t *rapid.T, f *fixture) {
	active, deleting := len(f.Live) > 0 && f.Live[0].Active, f.DeletionRequestedAt != nil
	switch action := rapid.SampledFrom([]string{"work", "work", "work", "apply", "cancel", "request", "decide", "delete"}).Draw(t, "action"); {
	case action == "work" && active && f.Live[0].Stop != "":
		f.finish(f.Live[0], lifecycle.Outcome{Stopped: true})
	case action == "work" && active:
		if code := rapid.SampledFrom([]string{"", "Throttling", "AccessDenied", status.ReasonDuplicateResources}).Draw(t, "failure"); code != "" {
			f.finish(f.Live[0], failure(code))
		} else {
			f.succeed(f.Live[0])
		}
	case action == "work" && f.due():
		f.begin()
	case action == "cancel" && len(f.Live) > 0:
		f.cancel(f.Live[rapid.IntRange(0, len(f.Live)-1).Draw(t, "operation")])
	case deleting:
	case action == "apply":
		f.apply(fmt.Sprintf("%s, tags: {a: %d}", registered, rapid.IntRange(0, 1).Draw(t, "tag")))
	case action == "request":
		f.request(rapid.SampledFrom([]lifecycle.Action{lifecycle.Refresh, lifecycle.Repair}).Draw(t, "kind"))
	case action == "decide" && rapid.Bool().Draw(t, "accept"):
		f.accepted(f.Accept(f.moment(), "user"))
	case action == "decide":
		f.accepted(f.Deny(f.moment(), "user"))
	case action == "delete":
		f.destroy()
	}
	if f.Status.Conditions.Get(status.Ready).Reason == status.ReasonProgressing && !f.due() {
		t.Fatalf("the cluster is progressing with nothing due")
	}
}

func TestAMissingIssuerDoesNotHoldBackReady(t *testing.T) {
	t.Parallel()
	f := converged(t, "identity: {roles: [{name: r, serviceAccounts: [a/b]}]}")
	f.wantCondition(status.IdentityReady, status.False, status.ReasonAwaitingIssuer)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
	f.wantCondition(status.EndpointAvailable, "", "")
}

func TestConditionsTellWhichSideFailed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply("endpointAccess: Private")
	op := f.begin()
	f.Observe(f.running.Existing)
	f.finish(op, lifecycle.Outcome{Failures: []cloud.Failure{{Code: "AccessDenied", Part: spec.PartEndpoint, Message: "denied"}}})
	f.wantCondition(status.EndpointServiceAvailable, status.True, status.ReasonReconciled)
	f.wantCondition(status.EndpointAvailable, status.False, status.ReasonAccessDenied)
	f.wantCondition(status.Ready, status.False, status.ReasonAccessDenied)
}

func TestTagsLeftOffAZoneAreNamed(t *testing.T) {
	t.Parallel()
	f := converged(t, "endpointAccess: Private, tags: {a: v, b: v, c: v, d: v, e: v, f: v, g: v, h: v, i: v, j: v}")
	f.wantCondition(status.TagsPropagated, status.False, status.ReasonTagsLeftOff)
	if got := f.Status.Conditions.Get(status.TagsPropagated).Message; !strings.HasSuffix(got, ": i, j") {
		t.Errorf("got %q; want it to name i and j", got)
	}
}

func TestARepairByPolicyNeverRemakesWhatVanished(t *testing.T) {
	t.Parallel()
	f := converged(t, "driftPolicy: Repair")
	reading := &lifecycle.Reading{Compared: true, Drift: []status.Drift{{Name: "network-vpc"}}}
	f.request(lifecycle.Refresh)
	f.finish(f.begin(), lifecycle.Outcome{Reading: reading})
	f.wantCondition(status.Drifted, status.True, status.ReasonDriftDetected)
	repair := f.run()
	equal(t, "kind", repair.Kind, status.Repair)
	equal(t, "may recreate", f.Input(repair).Recreate, false)
	f.wantCondition(status.Drifted, status.False, status.ReasonInSync)

	reading.Missing = &failure(status.ReasonResourceMissing).Failures[0]
	f.request(lifecycle.Refresh)
	f.finish(f.begin(), lifecycle.Outcome{Reading: reading})
	f.wantCondition(status.Ready, status.False, status.ReasonResourceMissing)
	equal(t, "due", f.due(), false)
	equal(t, "a person's may recreate", f.Input(f.request(lifecycle.Repair)).Recreate, true)
}

func TestAMissingResourceOutranksARejectedEndpoint(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.Applied.Existing = []cloud.Resource{{Name: "link-s-endpoint", Part: spec.PartEndpoint}, {Name: "link-s-service", Part: spec.PartService}}
	f.request(lifecycle.Refresh)
	f.finish(f.begin(), lifecycle.Outcome{Reading: &lifecycle.Reading{Compared: true, Drift: []status.Drift{
		{Name: "link-s-endpoint", Kind: status.DriftChanged, Properties: []status.Property{{Path: lifecycle.StateProperty, Got: "rejected"}}},
		{Name: "link-s-service", Kind: status.DriftMissing},
	}}})
	f.wantCondition(status.Ready, status.False, status.ReasonResourceMissing)
}
