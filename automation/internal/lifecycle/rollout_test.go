package lifecycle_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/property"
)

var fleetTags = map[string]string{"fleet": "one"}

func TestWavesKeepToTheStrategyAndStopOnASpentBudget(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		strategy := spec.Strategy{FirstWave: rapid.IntRange(1, 4).Draw(t, "first"), MaxFailures: rapid.IntRange(0, 3).Draw(t, "budget")}
		strategy.MaxWave = strategy.FirstWave + rapid.IntRange(0, 9).Draw(t, "more")
		total := rapid.IntRange(0, 60).Draw(t, "clusters")
		r, counts := lifecycle.Rollout{Rollout: status.Rollout{State: status.Running}}, status.Counts{Total: total, Pending: total}
		for last, unforgiven := 0, 0; r.Live(); {
			size := r.Advance(time.Time{}, strategy, counts)
			equal(t, "paused", r.State == status.Paused, unforgiven > strategy.MaxFailures && counts.Pending > 0)
			equal(t, "a wave starts", size > 0, r.State == status.Running)
			switch {
			case r.State == status.Paused:
				equal(t, "resuming", r.Steer(time.Time{}, status.Running, "user"), nil)
				unforgiven = 0
			case size > 0 && counts.Succeeded == 0:
				equal(t, "a wave before any success", size, strategy.FirstWave)
			case size > 0:
				equal(t, "a later wave", size, min(2*last, strategy.MaxWave))
			}
			if size == 0 {
				continue
			}
			last, counts.Running = size, min(size, counts.Pending)
			counts.Pending -= counts.Running
			equal(t, "clusters started while a wave runs", r.Advance(time.Time{}, strategy, counts), 0)
			failed := rapid.IntRange(0, counts.Running).Draw(t, "failed")
			counts.Failed, counts.Succeeded, counts.Running = counts.Failed+failed, counts.Succeeded+counts.Running-failed, 0
			unforgiven += failed
		}
		equal(t, "clusters never reached", counts.Pending, 0)
		equal(t, "succeeded", r.State == status.Succeeded, counts.Failed == 0)
	})
}

func TestOnlyClustersWhoseTagsChangeAreEnlisted(t *testing.T) {
	f := converged(t, "tags: {fleet: mine}")
	_, takesPart := f.Enlist(fleetTags)
	equal(t, "a cluster whose own tag wins takes part", takesPart, false)
	equal(t, "the tag that shows once its own is removed", f.Input(f.apply("")).FleetTags["fleet"], "one")

	f = converged(t, "")
	_, takesPart = f.Enlist(fleetTags)
	equal(t, "a cluster without the tag takes part", takesPart, true)
	equal(t, "platform tags of its owner's change before it is reached", len(f.Input(f.apply("tags: {a: b}")).FleetTags), 0)
}

func TestOwnersChangeTakesARetagsPlace(t *testing.T) {
	f := converged(t, "")
	member := f.JoinWave(f.moment(), fleetTags, status.Member{})
	f.conclude()
	change := f.apply("tags: {a: b}")
	equal(t, "what runs first", f.run().ID, change.ID)
	for f.due() {
		f.run()
	}
	equal(t, "the cluster's part", f.Judge(f.moment(), member).State, status.Succeeded)
}

func TestPausedClusterTakesTheTagsWhenItNoLongerIs(t *testing.T) {
	f := converged(t, "paused: true")
	equal(t, "its part", f.JoinWave(f.moment(), fleetTags, status.Member{}).State, status.Skipped)
	f.conclude()
	equal(t, "work is due", f.due(), false)
	f.wantCondition(status.TagsPropagated, status.False, status.ReasonPaused)
	f.apply("")
	f.run()
	equal(t, "the tag", f.Applied.Resolved.Tags["fleet"], "one")
}

func TestAClusterThatNoRetagCanReachIsSkippedAndTakesTheTagsWithAnUp(t *testing.T) {
	for name, tc := range map[string]struct {
		applied      bool
		code, reason string
	}{
		"stalled and never applied": {false, status.ReasonAlreadyExists, "the cluster is stalled with AlreadyExists, and takes the tags with its next up"},
		"stalled":                   {true, status.ReasonAlreadyExists, "the cluster is stalled with AlreadyExists, and takes the tags with its next up"},
		"never applied":             {false, "AccessDenied", "no spec of the cluster has been applied, and it takes the tags with its first up"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if tc.applied {
				f = converged(t, "")
			}
			f.apply("network: {egress: PerZone}, dns: {baseDomain: example.com}")
			f.finish(f.begin(), failure(tc.code))
			equal(t, "its part", f.JoinWave(f.moment(), fleetTags, status.Member{}), status.Member{State: status.Skipped, Message: tc.reason})
			equal(t, "operations", len(f.Live), 0)
			f.request(lifecycle.Repair)
			f.run()
			equal(t, "the tag", f.Applied.Resolved.Tags["fleet"], "one")
		})
	}
}

func TestARolloutWaitsForAFirstUpAndSkipsTheClusterIfThatFails(t *testing.T) {
	for code, want := range map[string]status.State{"": status.Succeeded, "AccessDenied": status.Skipped} {
		f := newFixture(t)
		f.apply("")
		first := f.begin()
		member := f.JoinWave(f.moment(), fleetTags, status.Member{})
		if code == "" {
			f.succeed(first)
			f.run()
		} else {
			f.finish(first, failure(code))
			f.finish(f.begin(), lifecycle.Outcome{}) // A retag has nothing to work from.
		}
		equal(t, "its part after "+code, f.Judge(f.moment(), member).State, want)
	}
}

func TestFailuresThatComeBackAfterAResumeStayForgiven(t *testing.T) {
	r := lifecycle.Rollout{Rollout: status.Rollout{State: status.Running}}
	failed := status.Counts{Total: 3, Pending: 2, Failed: 1}
	r.Advance(time.Time{}, spec.Strategy{}, failed)
	equal(t, "the state", r.State, status.Paused)
	equal(t, "resuming", r.Steer(time.Time{}, status.Running, "user"), nil)
	equal(t, "clusters started during the retry", r.Advance(time.Time{}, spec.Strategy{}, status.Counts{Total: 3, Pending: 2, Running: 1}), 0)
	equal(t, "clusters started once it has failed again", r.Advance(time.Time{}, spec.Strategy{}, failed), 1)
}

func TestFailedRetagLeavesTheClusterReadyAndIsTriedAgain(t *testing.T) {
	f := converged(t, "")
	member := f.JoinWave(f.moment(), fleetTags, status.Member{})
	f.finish(f.begin(), failure("AccessDenied"))
	member = f.Judge(f.moment(), member)
	equal(t, "its part", member.State, status.Failed)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
	f.wantCondition(status.TagsPropagated, status.False, status.ReasonAccessDenied)
	equal(t, "the next try changes only tags", f.run().Action == lifecycle.Retag, true)
	equal(t, "its part", f.Judge(f.moment(), member).State, status.Succeeded)
}

func TestRetriedUpNeverCarriesOutANewerCancelledChange(t *testing.T) {
	f := converged(t, "")
	f.apply("tags: {step: one}")
	older := f.begin()
	f.cancel(f.apply("tags: {step: two}"))
	f.finish(older, failure("Throttling"))
	for f.due() {
		f.run()
	}
	equal(t, "the cancelled change was applied", f.Applied.Resolved.Tags["step"] == "two", false)
	f.wantCondition(status.Ready, status.False, status.ReasonCancelled)
}
