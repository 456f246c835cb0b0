package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (f *fixture) force(body string) {
	f.t.Helper()
	forced := change(body)
	forced.AllowDestructive = true
	f.accepted(f.Apply(f.moment(), forced))
}

func TestConsentCoversNoLossThatShowsLater(t *testing.T) {
	t.Parallel()
	const body = "network: {egress: None}"
	f := converged(t, "")
	f.force(body)
	op := f.begin()
	foreseen := cloud.Losses(f.Existing, f.Resolved)
	equal(t, "the failure of what was shown", f.CheckConsent(op, f.Resolved, foreseen), nil)

	all := slices.Concat(foreseen, []cloud.Loss{{Resource: f.Existing[0], Fate: cloud.Replaced}})
	stall := f.CheckConsent(op, f.Resolved, all)
	equal(t, "the code for one more", stall.Code, status.ReasonDestructiveChange)
	f.finish(op, lifecycle.Outcome{Failures: []cloud.Failure{*stall}})

	_, err := f.Apply(f.moment(), change(body))
	f.refused(status.ReasonDestructiveChange, err)
	equal(t, "the refusal names it", strings.Contains(err.Error(), "VPC network-vpc"), true)
	f.force(body)
	equal(t, "the failure once that was shown too", f.CheckConsent(f.begin(), f.Resolved, all), nil)
}

func TestAFailingClusterIsPausedOrRelabelledWithoutAnUp(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.apply("endpointAccess: Private")
	f.finish(f.begin(), failure("AccessDenied"))
	equal(t, "the operation of a pause", f.apply("endpointAccess: Private, paused: true"), nil)
	relabel := change("endpointAccess: Private, paused: true")
	relabel.Document.Labels = map[string]string{"a": "b"}
	equal(t, "the operation of a label", f.accepted(f.Apply(f.moment(), relabel)), nil)
	equal(t, "due", f.due(), false)
	f.wantCondition(status.Ready, status.False, status.ReasonAccessDenied)

	f.apply("endpointAccess: Private")
	f.run()
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)
}

func TestASpecCanGoBackToBorrowingAProviderThatItFailedToMake(t *testing.T) {
	t.Parallel()
	const borrowing = "identity: {providerArn: 'arn:aws:iam::111111111111:oidc-provider/a.example'}"
	f := converged(t, borrowing)
	f.apply("identity: {issuerUrl: 'https://a.example'}")
	f.finish(f.begin(), failure(status.ReasonAlreadyExists))
	f.apply(borrowing)
	f.run()
	f.wantCondition(status.Ready, status.True, status.ReasonReconciled)

	f.apply("identity: {issuerUrl: 'https://a.example'}")
	f.run()
	for i, s := range f.Existing {
		if s.Type == aws.TypeOIDCProvider {
			f.Existing[i].ID = "arn:aws:iam::111111111111:oidc-provider/a.example"
		}
	}
	_, err := f.Apply(f.moment(), change(borrowing))
	f.refused(status.CodeInvalid, err)
}

func TestApplyingTheSameSpecTakesUpANewReleasesPreset(t *testing.T) {
	t.Parallel()
	const preset = "identity: {preset: hypershift}"
	f := converged(t, preset)
	equal(t, "the operation under the same release", f.apply(preset), nil)
	f.Applied.Resolved.PresetRevision = "earlier"
	f.apply(preset)
	equal(t, "the up spares the cloud", f.run().Action == lifecycle.UpdateRecord, false)
	equal(t, "the operation afterwards", f.apply(preset), nil)
}

func TestAFailingDeletionShowsItsCauseAtOnce(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.destroy()
	outcome := failure("AccessDenied")
	outcome.Remains = &lifecycle.Remains{Resources: []lifecycle.Node{{URN: "vpc", Resource: f.Existing[0]}}}
	f.finish(f.begin(), outcome)
	f.wantCondition(status.DeletionBlocked, status.True, status.ReasonAccessDenied)
	for _, typ := range []string{status.Ready, status.Reconciling, status.Stalled} {
		equal(t, typ+" has the cause", strings.Contains(f.Status.Conditions.Get(typ).Message, "it failed with AccessDenied"), true)
	}
}

func TestGivingUpOnOrphansSaysWhatStaysAndTakesNoRetry(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.destroy()
	op := f.begin()
	f.now = f.now.Add(f.policy.DeleteTimeout)
	f.finish(op, lifecycle.Outcome{Remains: &lifecycle.Remains{Resources: []lifecycle.Node{{URN: "vpc", Resource: f.Existing[0]}}}})
	f.accepted(f.tombstone.Abandon(f.moment(), "admin"), nil)
	_, err := f.tombstone.Retry(f.moment(), "user", nil)
	f.refused(status.CodeConflict, err)

	f.tombstone.Finish(f.moment(), f.policy, f.begin(), lifecycle.Outcome{Remains: &lifecycle.Remains{Left: f.Resources()[:1]}})
	last := f.tombstone.Outbox.Events[len(f.tombstone.Outbox.Events)-1]
	equal(t, "the last event says what stays", strings.Contains(last.Message, "stay in the cloud"), true)
}

func TestARepairTakesOffABoundaryOnlyOnceThatWasShown(t *testing.T) {
	t.Parallel()
	f := converged(t, "identity: {roles: [{name: r, services: [ec2.amazonaws.com]}]}")
	f.Existing = slices.Clone(f.Existing)
	f.Existing[slices.IndexFunc(f.Existing, func(s cloud.Resource) bool { return s.Type == aws.TypeRole })].Boundary = "theirs"
	losses := cloud.Losses(f.Existing, f.Resolved)

	f.accepted(f.Request(f.moment(), lifecycle.Repair, "user"))
	op := f.begin()
	stall := f.CheckConsent(op, f.Resolved, losses)
	equal(t, "the first repair names the boundary", strings.Contains(stall.Message, "boundary theirs"), true)
	f.finish(op, lifecycle.Outcome{Failures: []cloud.Failure{*stall}})

	f.accepted(f.Request(f.moment(), lifecycle.Repair, "user"))
	equal(t, "the failure of the second", f.CheckConsent(f.begin(), f.Resolved, losses), nil)
}

func TestBerthsRetryOfARepairConsentsToNothing(t *testing.T) {
	t.Parallel()
	f := converged(t, "endpointAccess: Private")
	f.accepted(f.Request(f.moment(), lifecycle.Repair, "user"))
	asked := f.begin()
	f.finish(asked, failure("AccessDenied"))

	f.Applied.Existing = cloud.Finished(f.Resolved, nil)
	f.Existing = slices.DeleteFunc(cloud.Finished(f.Resolved, nil), func(s cloud.Resource) bool { return s.Type == aws.TypeLoadBalancer })
	losses := cloud.Losses(f.Existing, f.Resolved)
	equal(t, "the retry's failure", f.CheckConsent(f.begin(), f.Resolved, losses).Code, status.ReasonDestructiveChange)
	equal(t, "the failure of a person's repair", f.CheckConsent(asked, f.Resolved, losses), nil)
}

func TestADeniedSurveyHidesNoVanishedResource(t *testing.T) {
	t.Parallel()
	f := converged(t, "")
	f.accepted(f.Request(f.moment(), lifecycle.Refresh, "user"))
	outcome := failure("AccessDenied")
	outcome.Reading = &lifecycle.Reading{Compared: true, Drift: []status.Drift{{Type: aws.TypeVPC, Name: "network-vpc", Kind: status.DriftMissing}}}
	f.finish(f.begin(), outcome)
	f.wantCondition(status.Drifted, status.Unknown, status.ReasonAccessDenied)
	f.wantCondition(status.Ready, status.False, status.ReasonResourceMissing)
}
