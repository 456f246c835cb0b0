package lifecycle_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	managedARN = "arn:aws:eks:us-east-1:111111111111:cluster/spoke"
	registered = "identity: {issuerUrl: 'https://a.example'}, hub: {clusterArn: 'arn:aws:eks:us-east-1:222222222222:cluster/hub', managedClusterArn: '" + managedARN + "'}"
)

func approving(t *testing.T, pattern string) *fixture {
	t.Helper()
	compiled, err := lifecycle.WholeMatch(pattern)
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t)
	f.policy.AutoApprove = []*regexp.Regexp{compiled}
	f.apply(registered)
	f.run()
	return f
}

func TestAutoApprovalMatchesTheWholeARN(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		pattern string
		want    bool
	}{
		"when the account matches, it should accept":         {"arn:aws:eks:us-east-1:111111111111:cluster/.*", true},
		"when the pattern is lazy, it should accept":         {"arn:.*?", true},
		"when a later alternative matches, it should accept": {"arn|" + managedARN, true},
		"when only the start matches, it should wait":        {"arn:aws:eks|other", false},
		"when only the end matches, it should wait":          {"cluster/spoke", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := approving(t, tc.pattern)
			equal(t, "registered", f.Status.Conditions.Get(status.HubRegistered).Status == status.True, tc.want)
			f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
		})
	}
}

func TestAutoApprovalRestsOnlyOnWhatIsChecked(t *testing.T) {
	t.Parallel()
	with := func(field string) string { return strings.Replace(registered, "hub: {", "hub: {"+field+", ", 1) }
	for name, tc := range map[string]struct {
		body string
		want bool
	}{
		"when the driver is csr, it should wait":                {"hub: {driver: csr, context: hub, managedClusterArn: '" + managedARN + "'}", false},
		"when the driver is csr with an issuer, it should wait": {with("driver: csr"), false},
		"when the hub makes the access, it should wait":         {with("managedBy: External"), false},
		"when the ARN is in another region, it should wait":     {strings.Replace(registered, "us-east-1:111", "eu-west-1:111", 1), false},
		"when it asks for another's name, it should wait":       {with("managedClusterName: local-cluster"), false},
		"when it asks for the ARN's name, it should accept":     {with("managedClusterName: spoke"), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.policy.AutoApprove = []*regexp.Regexp{regexp.MustCompile(".*")}
			f.apply(tc.body)
			f.run()
			equal(t, "accepted", f.Hub.Binding != "", tc.want)
			equal(t, "decided", f.Hub.Decided, tc.want)
		})
	}
}

func TestAnAcceptanceThatGrantedNothingDoesNotComeTo(t *testing.T) {
	t.Parallel()
	f := converged(t, strings.Replace(registered, "hub: {", "hub: {managedBy: External, ", 1))
	f.accepted(f.Accept(f.moment(), "user"))
	f.run()
	f.apply(registered)
	f.run()
	f.wantCondition(status.HubRegistered, status.False, status.ReasonPendingAcceptance)
	equal(t, "granted", f.Resolved.Hub.Granted, false)
}

func TestAPatternCannotBreakOutOfItsAnchors(t *testing.T) {
	t.Parallel()
	if got, err := lifecycle.WholeMatch("a)|(b"); err == nil {
		t.Errorf("compiled to %s", got)
	}
}

func TestAcceptanceLapsesForGood(t *testing.T) {
	t.Parallel()
	for _, edit := range [][2]string{{"a.example", "b.example"}, {"cluster/hub", "cluster/other"}, {"cluster/spoke", "cluster/other"}} {
		f := approving(t, ".*")
		for _, body := range []string{strings.Replace(registered, edit[0], edit[1], 1), registered} {
			next := change(body)
			next.AllowDestructive = true
			f.accepted(f.Apply(f.moment(), next))
			f.run()
			f.wantCondition(status.HubRegistered, status.False, status.ReasonPendingAcceptance)
			equal(t, "granted", f.Resolved.Hub.Granted, false)
		}
	}
}

func TestADenialSticksUntilAccepted(t *testing.T) {
	t.Parallel()
	f := approving(t, ".*")
	f.accepted(f.Deny(f.moment(), "user"))
	f.apply(registered + ", tags: {a: b}")
	f.run()
	f.wantCondition(status.HubRegistered, status.False, status.ReasonDenied)
	equal(t, "granted", f.Resolved.Hub.Granted, false)

	first := f.accepted(f.Accept(f.moment(), "user"))
	equal(t, "accepting twice", f.accepted(f.Accept(f.moment(), "user")), first)
	f.run()
	f.wantCondition(status.HubRegistered, status.True, status.ReasonAccepted)
}

func TestAcceptingDoesNotReviveACancelledChange(t *testing.T) {
	t.Parallel()
	f := converged(t, registered)
	f.cancel(f.apply(registered + ", tags: {a: b}"))
	f.accepted(f.Accept(f.moment(), "user"))
	f.run()
	equal(t, "tags", len(f.Resolved.Tags), 0)
	f.wantCondition(status.HubRegistered, status.True, status.ReasonAccepted)
	f.wantCondition(status.Ready, status.False, status.ReasonCancelled)
}

func TestACSRAcceptanceIsForOneContext(t *testing.T) {
	t.Parallel()
	f := converged(t, "hub: {driver: csr, context: dev}")
	f.accepted(f.Accept(f.moment(), "user"))
	f.run()
	f.wantCondition(status.HubRegistered, status.True, status.ReasonAccepted)
	equal(t, "its name is claimed there", slices.ContainsFunc(f.Claims(), func(c cloud.Claim) bool { return strings.HasSuffix(c.Key, " on context dev") }), true)
	f.apply("hub: {driver: csr, context: prod}")
	f.run()
	f.wantCondition(status.HubRegistered, status.False, status.ReasonPendingAcceptance)
}

func TestNeitherAPauseNorACancelHoldsUpADenial(t *testing.T) {
	t.Parallel()
	for body, bindings := range map[string][]cloud.Object{registered: nil, "hub: {driver: csr, context: hub}": {{ClusterRole: "work"}}} {
		f := converged(t, body+", paused: true")
		f.accepted(f.Accept(f.moment(), "user"))
		f.run()
		f.Sync.Known = bindings
		f.cancel(f.accepted(f.Deny(f.moment(), "user")))
		equal(t, "the next operation", f.run().Kind, status.Up)
		f.Sync.Known = nil
		equal(t, "work is due once the access is gone", f.due(), false)
	}
}
