package lifecycle_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/property"
)

func TestDeletableIsAllThatNothingStayingNeeds(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		nodes, wanted := make([]lifecycle.Node, rapid.IntRange(1, 10).Draw(t, "nodes")), map[string]bool{}
		for i := range nodes {
			nodes[i].URN = fmt.Sprint(i)
			wanted[nodes[i].URN] = rapid.IntRange(0, 3).Draw(t, "wanted") > 0
			for _, j := range rapid.SliceOfN(rapid.IntRange(0, i), 0, 2).Draw(t, "dependencies") {
				nodes[i].Dependencies = append(nodes[i].Dependencies, fmt.Sprint(j))
			}
		}
		// Edges lead only to earlier nodes, so one pass from the back settles it.
		want, needed := map[string]bool{}, map[string]bool{}
		for _, n := range slices.Backward(nodes) {
			if wanted[n.URN] && !needed[n.URN] {
				want[n.URN] = true
				continue
			}
			for _, urn := range n.Dependencies {
				needed[urn] = true
			}
		}
		got := map[string]bool{}
		for _, n := range lifecycle.Deletable(rapid.Permutation(nodes).Draw(t, "order"), func(n lifecycle.Node) bool { return wanted[n.URN] }) {
			got[n.URN] = true
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

// restart keeps only what the database would.
func (f *fixture) restart() {
	f.t.Helper()
	data, err := json.Marshal(f.Cluster)
	f.Cluster = lifecycle.Cluster{}
	if err := errors.Join(err, json.Unmarshal(data, &f.Cluster)); err != nil {
		f.t.Fatalf("restarting: %v", err)
	}
}

func TestTeardownEndsAtItsDeadlineAcrossRestarts(t *testing.T) {
	t.Parallel()
	vpc := lifecycle.Node{URN: "vpc", Resource: cloud.Resource{Type: aws.TypeVPC, Name: "vpc", Part: spec.PartNetwork}}
	endpoint := lifecycle.Node{URN: "endpoint", Dependencies: []string{"vpc"}, Resource: cloud.Resource{Type: aws.TypeEndpoint, Name: "endpoint", Part: spec.PartEndpoint}}
	left := func(nodes ...lifecycle.Node) lifecycle.Outcome {
		return lifecycle.Outcome{Remains: &lifecycle.Remains{Resources: nodes, Codes: map[string]string{nodes[0].Name: "DependencyViolation"}}}
	}
	for name, tc := range map[string]struct {
		outcome               lifecycle.Outcome
		after                 time.Duration
		code, cleanup, orphan string
	}{
		"when an endpoint stays, it should end at the cleanup timeout": {
			left(endpoint, vpc), 10 * time.Minute, status.ReasonCleanupTimedOut, status.ReasonCleanupTimedOut, "DependencyViolation",
		},
		"when the VPC stays, it should end at the delete timeout": {
			left(vpc), time.Hour, status.ReasonDeleteTimedOut, status.ReasonCleanupComplete, "DependencyViolation",
		},
		"when there are no credentials, it should never call cleanup done": {
			failure("AccessDenied"), time.Hour, status.ReasonDeleteTimedOut, status.ReasonCleanupTimedOut, "AccessDenied",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := converged(t, "network: {zones: [us-east-1a]}")
			op := f.destroy()
			f.now = f.now.Add(2 * time.Hour) // Time in the queue does not count.
			start := f.now
			for i := 0; op.State.Live() && i < 200; i++ {
				f.restart()
				op = f.finish(f.begin(), tc.outcome)
			}
			equal(t, "state", op.State, status.Failed)
			equal(t, "code", op.Error.Code, tc.code)
			equal(t, "duration", f.now.Sub(start), tc.after)
			equal(t, "cleanup", op.Conditions.Get(status.PrivateConnectivityCleanedUp).Reason, tc.cleanup)
			equal(t, "the orphan's code", f.tombstone.Report().Resources[0].Code, tc.orphan)
			successor := lifecycle.Cluster{Predecessor: f.tombstone}
			equal(t, "exists", successor.Exists(), false)
			_, err := successor.Apply(f.moment(), change(""))
			f.refused(status.CodeHasOrphans, err)

			equal(t, "who retries", f.run().RequestedBy, lifecycle.Berth)
			equal(t, "removed", f.tombstone.Outbox.Removed, true)
		})
	}
}

// A run that a deadline cuts short blames all of its targets, although it never came to most of them.
func TestAnOrphanThatAnotherHoldsUpLosesItsEarlierReason(t *testing.T) {
	t.Parallel()
	nodes := []lifecycle.Node{
		{URN: "vpc", Resource: cloud.Resource{Type: aws.TypeVPC, Name: "vpc"}},
		{URN: "subnet", Dependencies: []string{"vpc"}, Resource: cloud.Resource{Type: aws.TypeSubnet, Name: "subnet"}},
		{URN: "nat", Dependencies: []string{"subnet"}, Resource: cloud.Resource{Type: aws.TypeNAT, Name: "nat"}},
		{URN: "role", Resource: cloud.Resource{Type: aws.TypeRole, Name: "role"}},
	}
	const late = status.CodeTimedOut
	f := converged(t, "")
	op := f.destroy()
	pass := func(codes map[string]string) {
		op = f.finish(f.begin(), lifecycle.Outcome{Remains: &lifecycle.Remains{Resources: nodes, Codes: codes}})
	}
	pass(map[string]string{"vpc": late, "subnet": late, "nat": late, "role": late})
	pass(map[string]string{"nat": "AccessDenied"})
	for i := 0; op.State.Live() && i < 200; i++ {
		pass(nil) // A pass that tries nothing learns nothing.
	}
	got := map[string]string{}
	for _, orphan := range f.tombstone.Report().Resources {
		got[orphan.Name] = orphan.Code
	}
	want := map[string]string{"vpc": status.CodeBlocked, "subnet": status.CodeBlocked, "nat": "AccessDenied", "role": late}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestInUseLeavesTheClusterAsItWas(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.destroy()
	equal(t, "state", f.finish(f.begin(), failure(status.ReasonInUse)).State, status.Failed)
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
	equal(t, "due", f.due(), false)
}

func TestCancellingABegunTeardownLeavesTheClusterNotReady(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.destroy()
	op := f.begin()
	f.Teardown.Checked = true
	f.cancel(op)
	f.finish(op, lifecycle.Outcome{Stopped: true})
	f.wantCondition(status.Ready, status.False, status.ReasonCancelled)
}

func TestATombstoneRetriesWithTheDeletionsForceUntilNothingIsLeft(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.accepted(f.Delete(f.moment(), lifecycle.Deletion{By: "user", Force: true}))
	first := f.begin()
	f.now = f.now.Add(f.policy.DeleteTimeout)
	f.finish(first, failure("AccessDenied"))

	outcome := failure("DependencyViolation")
	outcome.Remains = &lifecycle.Remains{Resources: []lifecycle.Node{{URN: "vpc", Resource: f.Existing[0]}}}
	retry := f.finish(f.begin(), outcome)
	equal(t, "the retry is forced", retry.Force, true)
	equal(t, "the retry's code", retry.Error.Code, status.ReasonDeleteTimedOut)
	equal(t, "the retry's conditions have its cause", retry.Conditions.Get(status.DeletionBlocked).Message, "it failed with DependencyViolation")
	equal(t, "the orphans", len(f.tombstone.Report().Resources), 1)
	equal(t, "the wait after two failures", f.tombstone.Report().NextAttempt.Sub(f.now), f.policy.Backoff(2, 0.5))

	f.cancel(f.accepted(f.tombstone.Retry(f.moment(), "user", nil)))
	equal(t, "work is due after a cancel", f.due(), true)
	equal(t, "the last retry", f.run().State, status.Succeeded)
	equal(t, "the record to store", f.tombstone.Conclude(f.now), nil)
}
