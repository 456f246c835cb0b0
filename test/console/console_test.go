//go:build browser

package console

import (
	"net/url"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func small(name, env, account string) string {
	return "{name: " + name + ", labels: {env: " + env + "}, spec: {aws: {region: eu-west-1, account: '" + account + "'}, network: {zones: [eu-west-1a], egress: None}}}"
}

func token(b *h.Berth, role access.Role) string {
	return h.Must(b.CreateToken(b.T.Context(), api.TokenRequest{Caller: api.Caller{Name: "on-call-" + string(role), Grant: access.Grant{Role: role}}}))(b.T).Secret
}

func TestFleetAndClusterByKeyboard(t *testing.T) {
	t.Parallel()
	b := h.Start(t, h.NewSandbox)
	cloud := b.Sandbox()
	for _, id := range []string{b.Submit(h.Example(t, "aws-private")), b.Submit(h.Example(t, "azure-private")), b.Submit(small("dev-1", "dev", "123456789012"))} {
		b.Succeeds(id)
	}
	b.Fails(b.Submit(small("staging-1", "staging", "210987654321")), status.ReasonWrongAccount)
	cloud.Set(cloud.List().Of(aws.TypeVPC).With("cidrBlock", "10.20.0.0/16").One(t), "tags.team", "checkout")
	b.Drift("prod-1")

	page := open(t, b.URL)
	page.sees("Sandbox.", "Sign in")
	page.look("sign-in")
	page.signIn(token(b, access.Viewer))
	page.sees("4 clusters")
	h.Equal(t, "the cookie, as a script sees it", eval[string](page, "document.cookie"), "")
	h.Equal(t, "the order", page.texts("tbody a"), []string{"staging-1", "prod-1", "dev-1", "prod-2"})
	page.look("fleet")
	page.visit("#/?condition=Stalled%3DTrue", "WrongAccount")
	h.Equal(t, "by condition", page.texts("tbody a"), []string{"staging-1"})
	page.visit("#/", "prod-2")
	page.keys("/\benv=prod") // Unlike a keyboard, chromedp types a key whose default was prevented.
	h.Equal(t, "by label", page.texts("tbody a"), []string{"prod-1"})

	page.choose("prod-1")
	out := b.Output("prod-1")
	page.sees("us-east-1c", out.Network.WorkerSubnets[0].CIDR, "NAT gateway", out.PrivateLink.Services["private-router"].EndpointID, `"checkout"`, "prod-1-backups", "velero/velero")
	h.Equal(t, "a viewer's actions", page.texts("[data-action]"), nil)
	page.visit("#/clusters/prod-2", "All zones of eastus", b.Output("prod-2").PrivateLink.Services["private-router"].EndpointIP)
	page.look("azure")

	page.choose("Sign out")
	page.signIn(token(b, access.Operator))
	page.sees("on-call-operator")
	page.visit("#/clusters/prod-1", "Drift")
	page.look("drift")
	page.confirm("Repair")
	page.sees("repair of prod-1", "repair succeeded", "update 1")
	page.visit("#/clusters/prod-1", "InSync")
	page.look("cluster")
	page.confirm("Pause")
	page.sees("Resume")
	h.Equal(t, "paused", b.Cluster("prod-1").Spec.Paused, true)
	page.choose("Refresh")
	page.sees("refresh succeeded")
	page.visit("#/operations", "Newest first")
	page.look("operations")
}

func TestOperationIsLiveAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	b := h.Start(t, h.NewSandbox, "--stop-grace", "1s")
	h.OK(t, b.Sandbox().SetLatency(t.Context(), 0.03))
	b.Sandbox().Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeEndpointService, Delay: time.Hour})
	page := open(t, b.URL)
	page.signIn(h.Token)
	page.sees("no clusters yet")
	id := b.Submit(h.Example(t, "aws-private"))
	page.visit("#/operations/"+id, "network-vpc", "link-private-router-service")
	page.look("operation")
	page.confirm("Cancel")
	page.sees("up cancelled")
	b.Ends(id, status.Cancelled)
}

func TestMarkupStaysTextAndRolloutsAndOrphansCanBeSteered(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><i>`
	b := h.Start(t, h.NewSandbox, "--delete-timeout", "2s", "--retry-max", "1m", "--retry-base", "1m")
	cloud := b.Sandbox()
	_, err := b.Put(t.Context(), "a", []byte(small("a", "'"+markup+"'", "123456789012")), client.WriteOptions{})
	h.Equal(t, "where markup is refused", h.Refused(t, err, status.CodeInvalid).Errors[0].Field, "labels.env")
	b.Apply(`{name: a, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, tags: {note: "` + markup + `"}}}`)
	b.Apply(small("b", "dev", "123456789012"))
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: azure.TypeNetwork, Error: "AuthorizationFailed " + markup})
	rollout := h.Must(b.SetPlatformTags(t.Context(), []byte("{tags: {cost-center: '0042'}, strategy: {firstWave: 1, maxFailures: 0}}"), client.TagOptions{}))(t)

	page := open(t, b.URL)
	page.signIn(h.Token)
	page.sees("TagsPropagated")
	page.visit("#/?condition="+url.QueryEscape(markup), markup)
	page.look("markup-fleet")
	page.visit("#/clusters/a", "Conditions", "note="+markup)
	page.look("markup-cluster")
	page.visit("#/rollouts", "paused")
	page.look("rollouts")
	page.choose(rollout.ID[len(rollout.ID)-8:])
	page.sees("Resume")
	page.look("rollout")
	page.choose("operation")
	page.sees("AuthorizationFailed " + markup)
	page.look("markup-error")
	page.visit("#/rollouts/"+rollout.ID, "Resume")
	page.choose("Resume")
	page.sees("1 of 2 done")

	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeVPC, Error: "DependencyViolation"})
	b.Ends(b.Remove("b"), status.Failed)
	page.visit("#/orphans", "network-vpc")
	page.look("orphans")
	page.confirm("Give up")
	h.Eventually(t, "berth has given up", func() bool { return len(h.Must(b.Orphans(t.Context()))(t)) == 0 })
	page.visit("#/clusters/"+url.PathEscape(markup), "Not available", markup)
	page.look("missing")
}

func TestAcceptIsForTheRegistrationThatWasShown(t *testing.T) {
	t.Parallel()
	b := h.Start(t, h.NewSandbox)
	b.Apply("{name: a, spec: {aws: {region: eu-west-1, account: '123456789012'}, network: {zones: [eu-west-1a], egress: None}, hub: {driver: csr, managedClusterName: seen}}}")
	page := open(t, b.URL)
	page.signIn(h.Token)
	page.sees("1 cluster")
	page.visit("#/clusters/a", "PendingAcceptance")
	page.choose("Accept")
	page.sees("Accept a as seen")
	b.Change("a", "{hub: {managedClusterName: unseen}}")
	page.choose("Accept")
	page.sees("the cluster has changed", "generation 2")
	b.Expect("a", status.HubRegistered, status.False, status.ReasonPendingAcceptance)

	page.choose("Accept")
	page.sees("Accept a as unseen")
	page.choose("Accept")
	page.sees("up succeeded")
	b.Expect("a", status.HubRegistered, status.True, status.ReasonAccepted)

	deletion := b.Do(b.Delete(t.Context(), "a", client.DeleteOptions{Retain: true}))
	page.visit("#/operations/"+deletion.ID, "Left in the cloud", "network-vpc", "no longer managed")
}
