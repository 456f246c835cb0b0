//go:build browser

package console

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/ibm/sim"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// box is the selector of the resource with a logical name.
func box(name string) string { return fmt.Sprintf("[data-name='%s']", name) }

func (b *browser) marks(name, mark string) {
	b.t.Helper()
	b.has(box(name)+" > .title > .badge:last-child", mark)
}

func TestTheClusterIsShownAsTheCloudHasIt(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		cloud := b.Sandbox()
		b.Apply(h.Example(t, "aws-private"))
		out := b.Output("prod-1")
		page := signedIn(t, b.URL, width, operator(b))
		page.choose("prod-1")
		page.sees("As berth last saw the cloud, just now", "us-east-1c", out.Network.WorkerSubnets[0].CIDR, "NAT gateway",
			out.PrivateLink.Services["private-router"].EndpointID, out.PrivateLink.Services["private-router"].LoadBalancer, "trusts velero/velero")
		page.has("[data-mark]")
		page.look("cluster")

		all := cloud.List()
		cloud.Remove(all.Named(t, "network-nat-us-east-1b"))
		cloud.Remove(all.Of(aws.TypeRoleAttachment).One(t))
		cloud.Set(all.Named(t, "network-public-us-east-1a"), "tags.team", "checkout")
		role := all.Named(t, "trust-role-backups")
		cloud.Set(role, "assumeRolePolicy", `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"sts:AssumeRole"}]}`)
		cloud.Add(h.Resource{Type: aws.TypeRoleAttachment, Properties: h.Properties{"role": role.ID, "policyArn": "arn:aws:iam::aws:policy/AdministratorAccess"}})
		h.OK(t, cloud.Cloud.Set(t.Context(), all.Named(t, "link-private-router-service").ID, map[string]any{"allowedPrincipals": []any{"*"}}))
		h.OK(t, cloud.Cloud.Set(t.Context(), all.Named(t, "link-private-router-group").ID, map[string]any{
			"ingress": []any{map[string]any{"protocol": "tcp", "fromPort": 443, "toPort": 443, "cidrBlocks": []any{"0.0.0.0/0"}}},
		}))
		page.choose("Refresh")
		page.sees("The cloud has drifted", "missing network-nat-us-east-1b")
		page.lacks("No resource was changed")
		page.look("refresh")

		page.choose("prod-1")
		page.marks("network-nat-us-east-1b", "missing")
		page.marks("network-public-us-east-1a", "changed")
		page.marks("link-private-router-endpoint", "a part differs")
		page.has(box("link-private-router-group")+" :is(del, ins)", "− • 10.20.0.0/16", "+ • 0.0.0.0/0")
		page.has(box("trust-role-backups")+" > .facts li", "trusts velero/velero changed",
			"permits arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess missing", "permits arn:aws:iam::aws:policy/AdministratorAccess added")
		page.has(box("trust-role-backups")+" ins", `+ AWS: "*"`, "+ Action: sts:AssumeRole")
		page.sees("trusts arn:aws:iam::123456789012:root changed", "reachable from 10.20.0.0/16 changed")
		page.look("drift")

		page.ask("Repair", "AdministratorAccess", "network-nat-us-east-1b")
		page.look("question")
		page.choose("Repair")
		page.sees("repair of prod-1", "repair succeeded")
		page.choose("prod-1")
		page.sees("InSync")
		page.has("[data-mark]")
		page.confirm("Pause")
		page.has("h1", "prod-1 Paused")
		page.sees("the cluster is paused, so berth does not check it")
		page.choose("Fleet")
		page.has("tbody .badge", "Paused")
		page.choose("Operations")
		page.sees("things differ from the spec")
		page.look("operations")
	})
}

func TestEveryCloudAndKindOfNetworkIsDrawn(t *testing.T) {
	b := h.Start(t, h.NewLeanSandbox)
	cloud := b.Sandbox()
	transit := cloud.Add(h.Resource{Type: aws.TypeTransitGateway})
	vpc := cloud.Add(h.Resource{Type: ibm.TypeVPC, Properties: sandbox.Properties{"name": "shared"}})
	theirs := cloud.Add(h.Resource{Type: ibm.TypeGateway, Properties: sandbox.Properties{"vpc": vpc.ID, "zone": "us-south-2"}})
	for _, id := range []string{
		b.Submit(h.Example(t, "azure-private")), b.Submit(h.Example(t, "aws-hypershift")),
		b.Submit(fmt.Sprintf(`{name: guest, spec: {ibm: {region: us-south, account: %s}, network: {id: %s, zones: [us-south-1, us-south-2], egress: PerZone}}}`,
			sim.AmbientAccount, vpc.ID)),
		b.Submit(fmt.Sprintf(`{name: isolated, spec: {aws: {region: us-east-1, account: "123456789012"}, tags: {note: "x"}, network: {
			zones: [us-east-1a], secondaryCidrs: [100.64.0.0/16], podSubnets: PerZone, egress: None, publicSubnets: None,
			endpoints: [sts], transitGateway: {id: %s}, flowLogs: {destination: "arn:aws:s3:::logs"}},
			identity: {issuerUrl: "https://old.example.com", additionalIssuers: ["https://new.example.com"],
				roles: [{name: reports, podIdentity: true, serviceAccounts: [billing/reports]}]}}}`, transit.ID)),
	} {
		b.Succeeds(id)
	}
	cloud.Remove(cloud.List().Of(azure.TypeCredential)[0])
	b.Drift("prod-2")
	viewer := token(b, "viewer", access.Grant{Role: access.Viewer})

	atBothWidths(t, func(t *testing.T, width int64) {
		page := signedIn(t, b.URL, width, viewer)
		page.visit("#/clusters/prod-2", "Subscription "+subscription, "All zones of eastus", b.Output("prod-2").Network.ID)
		page.has(box("link-private-router-subnet")+" > .title", "NAT subnet")
		h.Equal(t, "the grants that are missing", len(page.texts("li[data-mark=missing]")), 1)
		page.has("[data-action]")
		page.look("azure")

		page.visit("#/clusters/hosted-1", "hosted-1.hypershift.local", "hosted-1.clusters.internal", b.Output("hosted-1").DNS.PrivateZoneID)
		page.look("hypershift")

		page.visit("#/clusters/guest", "IBM Cloud · us-south", "Account "+sim.AmbientAccount, theirs.Properties.Text("address"))
		page.has(".zone .node > .title", "public gateway", "control plane + workers", "public gateway borrowed", "control plane + workers")
		page.look("ibm")

		page.visit("#/clusters/isolated", "100.64.0.0/16", "https://old.example.com", "https://new.example.com", "by Pod Identity in isolated pending")
		page.has(".zone .inside > .node > .title", "control plane + workers", "pods")
		page.has(".network > .inside > .node > .title", "transit gateway attachment", "storage endpoint", "endpoint", "endpoint", "flow log")
		page.has("main .bad")
		page.look("isolated")
	})
}

func TestADecisionIsForTheRegistrationThatWasShown(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Apply(small("a", "dev", "hub: {driver: csr, managedClusterName: seen}"))
		between := startProxy(t, b)
		page := signedIn(t, between.URL, width, h.Token)
		page.visit("#/clusters/a", "PendingAcceptance")
		page.look("registration")
		page.ask("Accept", "name on the hub seen")
		b.Change("a", "{hub: {managedClusterName: second}}")
		page.sees("what you were asked about has changed", "name on the hub second")
		page.has("dialog[open]")

		// Where the page does not learn of the change in time, the server refuses.
		page.ask("Accept", "name on the hub second")
		between.answer("/v1/clusters/a/picture", badGateway)
		b.Change("a", "{hub: {managedClusterName: third}}")
		page.choose("Accept")
		page.sees("the cluster has changed")
		b.Expect("a", status.HubRegistered, status.False, status.ReasonPendingAcceptance)

		between.answer("", nil)
		page.sees("name on the hub third")
		page.confirm("Accept", "name on the hub third")
		page.has("h1", "up of a succeeded")
		b.Expect("a", status.HubRegistered, status.True, status.ReasonAccepted)
		page.choose("a")
		page.confirm("Deny")
		page.has("h1", "up of a succeeded")
		b.Expect("a", status.HubRegistered, status.False, status.ReasonDenied)
	})
}
