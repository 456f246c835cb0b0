package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestDeniedReadIsUnknownAndNeverDeleted(t *testing.T) {
	f := start(t)
	f.apply(small)
	for _, typ := range []string{aws.TypeSubnet, aws.TypeNAT} {
		f.cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: typ, Error: "UnauthorizedOperation"})
		f.fails(f.request(lifecycle.Refresh), "UnauthorizedOperation")
		f.expect(status.Drifted, status.Unknown, status.ReasonAccessDenied)
		f.expect(status.Ready, status.True, "")
		f.cloud.Heal()
	}
	h.Equal(t, "the steps of a repair", f.repair().Steps, nil)
}

func TestAzureVanishedSubnetWaitsForRepairAndDeniedReadIsUnknown(t *testing.T) {
	f := start(t)
	f.apply(smallAzure.with("driftPolicy: Repair"))
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: azure.TypeNAT, Error: "AuthorizationFailed"})
	f.fails(f.request(lifecycle.Refresh), "AuthorizationFailed")
	f.expect(status.Drifted, status.Unknown, status.ReasonAccessDenied)
	f.cloud.Heal()
	f.cloud.Remove(f.cloud.List().Of(azure.TypeSubnet).One(t))
	f.drift()
	f.writesNothing(func() { f.workFor(time.Hour) })
	f.expect(status.Stalled, status.True, status.ReasonResourceMissing)
	f.repair()
	f.expect(status.Ready, status.True, "")
}

func TestWhatIsBorrowedMustExistAndBeFit(t *testing.T) {
	f := start(t)
	theirs := borrower.borrows(f)
	cluster := borrower.with("paused: true")
	h.Contains(t, f.fails(f.submit(cluster), status.CodeNotFound).Error.Message, "is not associated")
	f.expect(status.Ready, status.False, status.CodeNotFound)
	vpcs := append(theirs[1].Properties.Values("vpcs"), map[string]any{"vpcId": f.cloud.List().Named(t, "network-vpc").ID})
	h.OK(t, f.cloud.Cloud.Set(t.Context(), borrowedZoneID, map[string]any{"vpcs": vpcs}))
	f.apply(cluster)

	for _, borrowed := range theirs {
		f.cloud.Remove(borrowed)
		h.Equal(t, "drift without the "+borrowed.Type, f.firstDrift().Kind, status.DriftMissing)
		f.expect(status.Stalled, status.True, status.ReasonResourceMissing)
		f.expect(status.Ready, status.False, status.ReasonResourceMissing)
		if borrowed.Type == aws.TypeOIDCProvider {
			f.addProvider()
			f.apply(cluster)
		}
	}
}

func TestConditionsShowARejectedEndpointAndWhatHasVanished(t *testing.T) {
	t.Parallel()
	for rejected, cluster := range map[string]program{"rejected": linked, "Rejected": linkedAzure} {
		t.Run(cluster.name, func(t *testing.T) {
			f := start(t)
			f.apply(cluster)
			list := f.cloud.List()
			endpoint := list.Named(t, "link-s-endpoint")
			f.cloud.Set(endpoint, "state", rejected)
			h.Equal(t, "what has drifted", f.firstDrift().ID, endpoint.ID)
			h.Contains(t, f.expect(status.Ready, status.False, status.ReasonDriftDetected).Message, "is rejected")
			f.expect(status.EndpointAvailable, status.False, status.ReasonDriftDetected)

			f.cloud.Set(endpoint, "state", endpoint.Properties.Text("state"))
			f.cloud.Remove(list.Named(t, "link-s-service"))
			f.cloud.Remove(list.Named(t, "trust-role-r"))
			f.drift()
			for _, condition := range []string{status.EndpointServiceAvailable, status.IdentityReady, status.Ready} {
				f.expect(condition, status.False, status.ReasonResourceMissing)
			}
		})
	}
}

func TestAFailedNATGatewayIsDriftAndIsReplaced(t *testing.T) {
	f := start(t)
	f.apply(small)
	before := f.cloud.List()
	failed := before.Of(aws.TypeNAT).One(t)
	f.cloud.Set(failed, "state", "failed")
	h.Equal(t, "drift", f.drift(), []status.Drift{{
		Type: failed.Type, Name: "network-nat-us-east-1a", ID: failed.ID, Kind: status.DriftChanged,
		Properties: []status.Property{{Path: "state", Want: "available", Got: "failed"}},
	}})
	f.repair()
	nat := f.cloud.List().Of(aws.TypeNAT).One(t)
	h.Equal(t, "the gateway is new", nat.ID != failed.ID, true)
	h.Equal(t, "the routes' gateways", f.routedGateways(), []string{nat.ID})
	h.Equal(t, "addresses", f.cloud.List().Of(aws.TypeAddress).IDs(), before.Of(aws.TypeAddress).IDs())

	// A gateway that the cloud is still making may yet fail.
	f.cloud.Set(nat, "state", "pending")
	waited := false
	f.onEvent = func(e status.Event) {
		if strings.Contains(e.Message, "still at work on NAT gateway") {
			waited = true
			f.expect(status.Ready, status.False, "")
			f.cloud.Set(nat, "state", "available")
		}
	}
	f.apply(withDomain)
	h.Equal(t, "berth waited", waited, true)
}

func (f *fixture) routedGateways() (ids []string) {
	for _, route := range f.cloud.List().Of(aws.TypeRoute) {
		ids = append(ids, route.Properties.Texts("natGatewayId")...)
	}
	return ids
}

func TestAResourceThatGoesJustAfterTheRefreshIsMadeAgain(t *testing.T) {
	f := start(t)
	f.apply(small)
	nat := f.cloud.List().Of(aws.TypeNAT).One(t)
	f.stack.afterRun = func(action engine.Action) {
		h.Equal(t, "a repair's first run", action, engine.Refresh)
		f.cloud.Remove(nat)
		f.stack.afterRun = nil
	}
	f.repair()
	h.Equal(t, "the routes' gateways", f.routedGateways(), []string{f.cloud.List().Of(aws.TypeNAT).One(t).ID})
}

func TestPausingUndoesNoChangeMadeByHand(t *testing.T) {
	f := start(t)
	f.apply(small)
	f.cloud.Set(f.cloud.List().Of(aws.TypeVPC).One(t), "tags.Name", "by-hand")
	drift := f.drift()
	f.writesNothing(func() {
		h.Must(f.patch("paused: true"))(t)
		f.change("deletionProtection: true")
	})
	f.expect(status.Ready, status.True, "")
	h.Equal(t, "drift", f.cluster().Status.Drift, drift)
	h.Equal(t, "what a repair updates", f.repair().Summary.Update, 1)
}

func TestDriftIsFoundOnScheduleAndRepairedByPolicy(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		settings         string
		checked, repairs bool
		drifted          status.Truth
	}{
		"report": {settings: "driftPolicy: Report", checked: true, drifted: status.True},
		"repair": {settings: "driftPolicy: Repair", checked: true, repairs: true, drifted: status.False},
		"paused": {settings: "driftPolicy: Repair, paused: true", drifted: status.False},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.policy.DriftInterval = time.Hour
			f.apply(small.with(tc.settings))
			f.cloud.Set(f.cloud.List().Of(aws.TypeVPC).One(t), "tags.stray", "x")
			f.workFor(2 * time.Hour)
			f.expect(status.Drifted, tc.drifted, "")
			h.Equal(t, "berth started an operation", len(f.operations) > 1, tc.checked)
			h.Equal(t, "the tag is gone", len(f.cloud.List().With("tags.stray", "x")) == 0, tc.repairs)
		})
	}
}

func TestAThrottledQuietCheckKeepsWhatItFoundAndStartsNoProvider(t *testing.T) {
	f := start(t)
	f.policy.FullCheckInterval = 24 * time.Hour
	f.apply(linked)
	h.Equal(t, "the drift at first", f.drift(), nil)
	const admin = "arn:aws:iam::aws:policy/AdministratorAccess"
	f.cloud.Add(h.Resource{Type: aws.TypeRoleAttachment, Properties: h.Properties{"role": f.cloud.List().Of(aws.TypeRole).One(t).ID, "policyArn": admin}})
	f.cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: aws.TypeOIDCProvider, Error: "Throttling"})
	f.request(lifecycle.Refresh)
	f.workFor(time.Minute)
	h.Equal(t, "how much drift is known", len(f.cluster().Status.Drift), 1)
	h.Contains(t, f.cluster().Status.Drift[0].Message, admin)
	h.Equal(t, "whether later checks can be quiet", f.cluster().Drift.Vouches(f.now()), true)
}
