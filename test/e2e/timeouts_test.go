package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

const withRole = ", identity: {roles: [{name: r, services: [ec2.amazonaws.com]}]}"

func TestCleanupTimeoutSurvivesARestartAndLeavesOrphans(t *testing.T) {
	e := embed(t, nil)
	e.Apply(small("a", linked+withRole))
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeSecurityGroup, Error: "DependencyViolation"})
	id := e.Remove("a")
	e.idleAfter(id, 1)
	e.clock.Advance(9 * time.Minute)
	e.idleAfter(id, 2)
	e.Expect("a", status.PrivateConnectivityCleanedUp, status.Unknown, "")
	h.Equal(t, "NAT gateways while cleanup goes on", len(e.cloud.List().Of(aws.TypeNAT)), 1)

	e.restart()
	e.clock.Advance(time.Minute)
	cleanup := e.Fails(id, status.ReasonCleanupTimedOut).Conditions.Get(status.PrivateConnectivityCleanedUp)
	h.Equal(t, "the condition", []any{cleanup.Status, cleanup.Reason}, []any{status.False, status.ReasonCleanupTimedOut})
	h.Equal(t, "orphans", e.orphans(), map[string]string{"link-private-router-group": "DependencyViolation", "network-vpc": status.CodeBlocked})
	h.Equal(t, "resources in the cloud", len(e.cloud.List()), 2)
	h.Contains(t, e.Raw("GET", "/metrics", "").Body, "berth_cleanup_timeouts_total 1")
	h.Contains(t, e.Log(), "CleanupTimedOut")
	e.Raw("GET", "/v1/clusters/a", "").Problem(t, 404, status.CodeNotFound)
	e.Raw("PUT", "/v1/clusters/a", small("a", "")).Problem(t, 409, status.CodeHasOrphans)

	e.cloud.Heal()
	e.clock.Advance(e.config.RetryMax)
	h.Eventually(t, "the orphans are gone", func() bool { return len(e.orphans()) == 0 })
	h.Equal(t, "what is left", e.cloud.List().IDs(), nil)
	e.Apply(small("a", ""))
}

func TestDeleteTimeoutBoundsADeleteThatNeverAnswers(t *testing.T) {
	e := embed(t, nil)
	e.Apply(small("a", withRole[2:]))
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeNAT, Delay: time.Hour})
	id := e.Remove("a")
	began(e.Berth, id, aws.TypeNAT)
	e.Expect("a", status.PrivateConnectivityCleanedUp, status.True, status.ReasonCleanupComplete)
	h.Eventually(t, "the rest of its layer is done", func() bool {
		done := strings.Join(outline(h.Must(e.Operation(t.Context(), id, 0))(t)), " ")
		return strings.Count(done, "network-association") == 2 && strings.Count(done, "network-default") == 2 && strings.Contains(done, "network-s3")
	})
	e.clock.Advance(46 * time.Minute)
	e.idleAfter(id, 1)
	h.Equal(t, "what the blocked delete holds up", e.cloud.List().Counts(),
		map[string]int{aws.TypeNAT: 1, aws.TypeAddress: 1, aws.TypeSubnet: 1, aws.TypeGateway: 1, aws.TypeVPC: 1})

	e.clock.Advance(14 * time.Minute)
	e.Fails(id, status.ReasonDeleteTimedOut)
	h.Equal(t, "the gateway's code, and the orphans", []any{e.orphans()["network-nat-us-east-1a"], len(e.orphans())}, []any{status.CodeTimedOut, 5})
	e.Tidy()

	e.Do(e.AbandonOrphans(t.Context(), "a"))
	e.cloud.Heal()
	e.Apply(small("a", ""))
	h.Equal(t, "VPCs, of which one was given up", len(e.cloud.List().Of(aws.TypeVPC)), 2)
}

func TestDeniedRoleIsNeverCleanupDoneAndCanBeCorrected(t *testing.T) {
	e := embed(t, nil)
	cluster, theirs := scenarios.AddSharedVPC(e.Berth)
	e.Apply(cluster)
	e.cloud.Deny(scenarios.ServiceRole)
	id := h.Must(e.Delete(t.Context(), "shared", client.DeleteOptions{}))(t).ID
	e.idleAfter(id, 1)
	e.clock.Advance(10 * time.Minute)
	h.Equal(t, "borrowed things on the receipt", len(e.Fails(id, status.ReasonCleanupTimedOut).Left), 6)
	h.Equal(t, "orphans", e.orphans(), map[string]string{"link-kube-apiserver-private-service": "AccessDenied"})

	for _, patch := range []string{"spec: {privateLink: {roleArn: 'arn:aws:iam::999999999999:role/x'}}", "spec: {tags: {a: b}}"} {
		_, err := e.RetryOrphans(t.Context(), "shared", []byte(patch))
		h.Refused(t, err, status.CodeInvalid)
	}
	e.Do(e.RetryOrphans(t.Context(), "shared", []byte("spec: {privateLink: {roleArn: 'arn:aws:iam::333333333333:role/other'}}")))
	h.Equal(t, "what is left", e.cloud.List().IDs(), theirs.IDs())
}
