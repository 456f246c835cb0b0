package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// oneLink is the smallest private link.
const oneLink = "endpointAccess: Private, privateLink: {services: [{name: s, port: 1, records: [api]}]}"

// gone is the sorted list of all that an operation deleted or replaced.
func gone(op api.Operation) (names []string) {
	for _, step := range op.Steps {
		if step.Op == status.OpDelete || step.Op == status.OpReplace {
			names = append(names, step.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// writesNothing demands that some requests leave the cloud alone.
func writesNothing(b *h.Berth, what string, requests func()) {
	b.T.Helper()
	before := len(b.Sandbox().Writes("", ""))
	requests()
	h.Equal(b.T, "the writes of "+what, b.Sandbox().Writes("", "")[before:], nil)
}

func refusesField(b *h.Berth, patch, field string) {
	b.T.Helper()
	_, err := b.Propose("a", patch, true)
	h.Equal(b.T, "the field at fault", h.Refused(b.T, err, status.CodeInvalid).Errors[0].Field, field)
}

func TestConsentNamesAllThatGoes(t *testing.T) {
	b, cloud := start(t)
	const boundary = "arn:aws:iam::123456789012:policy/boundary"
	role := func(name string) string {
		return "roles: [{name: " + name + ", services: [ec2.amazonaws.com], policyArns: ['arn:aws:iam::aws:policy/ReadOnlyAccess']}]"
	}
	b.Apply(tiny("a", oneLink+", identity: {permissionsBoundary: '"+boundary+"', "+role("Web")+"}"))

	outputs := b.Output("a")
	link := outputs.PrivateLink.Services["s"]
	for field, value := range map[string]string{"loadBalancer": link.LoadBalancer, "serviceName": link.ServiceName} {
		refusesField(b, fmt.Sprintf("{privateLink: {services: [{name: s, port: 1, %s: '%s'}]}}", field, value), "spec.privateLink.services[0]."+field)
	}
	name := cloud.List().Of(aws.TypeLoadBalancer).One(t).Properties.Text("name")
	refusesField(b, "{privateLink: {services: [{name: s, port: 1, loadBalancer: "+name+"}]}}", "spec.privateLink.services[0].loadBalancer")
	refusesField(b, "{dns: {localZoneId: "+outputs.DNS.LocalZoneID+"}}", "spec.dns.localZoneId")
	refusesField(b, "{network: {workerSubnets: [{id: "+outputs.Network.WorkerSubnets[0].ID+"}]}}", "spec.network.workerSubnets[0].id")

	h.Equal(t, "the losses of a new port", named(b, "{privateLink: {services: [{name: s, port: 2, records: [api]}]}}"), []string{"link-s-targets-1"})
	h.Equal(t, "the losses of no boundary", named(b, "{identity: {permissionsBoundary: null}}"), []string{"trust-role-Web"})
	_, err := b.Put(t.Context(), "a", []byte(tiny("a", oneLink+", identity: {"+role("Web")+"}")), client.WriteOptions{})
	h.Contains(t, h.Refused(t, err, status.ReasonDestructiveChange).Detail, boundary)

	// IAM takes the two names for one, so the old role must go first.
	patch := "{endpointAccess: Public, identity: {" + role("web") + "}}"
	losses := named(b, patch)
	h.Equal(t, "what went", gone(b.Succeeds(h.Must(b.Propose("a", patch, true))(t))), losses)
	h.Equal(t, "the role", cloud.List().Of(aws.TypeRole).IDs(), []string{"a-web"})
}

func TestWhatBerthStartsByItselfNeverDestroys(t *testing.T) {
	for name, tc := range map[string]struct{ cluster, balancer, service string }{
		"aws":   {tiny("a", oneLink+", driftPolicy: Repair"), aws.TypeLoadBalancer, aws.TypeEndpointService},
		"azure": {onAzure("a", oneLink+", network: {egress: None}, driftPolicy: Repair"), azure.TypeLoadBalancer, azure.TypeService},
	} {
		t.Run(name, func(t *testing.T) {
			b, cloud := start(t)
			b.Apply(tc.cluster)
			cloud.Remove(cloud.List().Of(tc.balancer).One(t))
			writesNothing(b, "a drift check", func() {
				b.Drift("a")
				b.Drift("a") // It would queue behind a repair.
			})
			h.Contains(t, b.Expect("a", status.Drifted, status.True, "").Message, "only a person", "link-s-service")
			b.Expect("a", status.EndpointServiceAvailable, status.False, status.ReasonResourceMissing)
			b.Expect("a", status.Ready, status.False, status.ReasonResourceMissing)
			h.Contains(t, fmt.Sprint(named(b, "{dns: {baseDomain: clusters.internal}}")), "link-s-service", "link-s-endpoint")

			b.Mend("a")
			cloud.List().Of(tc.service).One(t)
			b.Expect("a", status.Ready, status.True, "")
		})
	}
}

func TestAChangeOfTagsOrPoliciesLeavesAChangeByHand(t *testing.T) {
	b, cloud := start(t)
	cluster := func(more string) string {
		return tiny("a", "identity: {roles: [{name: r, services: [ec2.amazonaws.com]}]}, "+more)
	}
	b.Apply(cluster(""))
	role := cloud.List().Of(aws.TypeRole).One(t)
	const byHand = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"lambda.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	cloud.Set(role, "assumeRolePolicy", byHand)
	h.Equal(t, "the preview, with no refresh before it", outline(preview(b, "a", "")), []string{"update trust-role-r"})
	h.Equal(t, "the preview of a pause", preview(b, "a", cluster("paused: true")).Steps, nil)

	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeVPC, Error: "UnauthorizedOperation", Times: 1})
	b.Fails(h.Must(b.Propose("a", "{tags: {team: a}}", false))(t), "UnauthorizedOperation")
	b.Becomes("a", status.Ready)
	h.Equal(t, "the tag", tagValues(b, "a", "team"), []string{"a"})
	h.Equal(t, "the role's trust", cloud.List().Of(aws.TypeRole).One(t).Properties.Text("assumeRolePolicy"), byHand)

	h.Equal(t, "drifted resources", len(b.Drift("a")), 1)
	h.Equal(t, "the drift that trust shows", h.Must(b.Trust(t.Context(), "a"))(t).Drift, b.Cluster("a").Status.Drift)
	h.Equal(t, "the steps of applying the same spec", outline(b.Change("a", "{tags: {team: a}}")), []string{"update trust-role-r"})
}

func TestOnAzureNothingOwnIsBorrowedAndTagsLeaveAChangeByHand(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", oneLink+", network: {egress: None}, hub: {driver: csr}, "+
		"identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: Web, serviceAccounts: [a/b]}]}"))
	outputs := b.Output("a")
	link := outputs.PrivateLink.Services["s"]
	for field, value := range map[string]string{"loadBalancer": link.LoadBalancer, "serviceName": link.ServiceName} {
		refusesField(b, fmt.Sprintf("{privateLink: {services: [{name: s, port: 1, %s: '%s'}]}}", field, value), "spec.privateLink.services[0]."+field)
	}
	refusesField(b, "{dns: {localZoneId: "+outputs.DNS.LocalZoneID+"}}", "spec.dns.localZoneId")
	refusesField(b, "{network: {securityGroupId: "+outputs.Network.SecurityGroupID+"}}", "spec.network.securityGroupId")

	cloud.Set(cloud.List().Of(azure.TypeCredential).One(t), "subject", "by-hand")
	h.Equal(t, "the updates of a preview, with no refresh before it", preview(b, "a", "").Summary.Update, 1)
	h.Equal(t, "drifted resources", len(b.Drift("a")), 1)
	writesNothing(b, "a change of labels and policies", func() {
		const patch = "{labels: {env: dev}, spec: {paused: true, driftPolicy: Repair, deletionProtection: true}}"
		b.Succeeds(h.Must(b.Patch(t.Context(), "a", []byte(patch), client.WriteOptions{}))(t).OperationID)
	})
	b.Change("a", "{tags: {team: a}}")
	h.Equal(t, "the tag", tagValues(b, "a", "team"), []string{"a"})
	h.Equal(t, "the credential's subject", values(cloud.List(), "subject"), []string{"by-hand"})

	_, seen, err := b.Get(t.Context(), "a")
	h.OK(t, err)
	// Azure takes names that differ only in case for one.
	b.Force("a", "{identity: {issuerUrl: 'https://oidc.example.com/unseen', roles: [{name: web, serviceAccounts: [a/b]}]}}")
	h.Equal(t, "identities", cloud.List().Of(azure.TypeIdentity).IDs(), []string{cloud.List().Named(t, "trust-role-web").ID})
	h.Equal(t, "the renamed role's subject", values(cloud.List(), "subject"), []string{"system:serviceaccount:a:b"})
	h.Equal(t, "the status of accepting the earlier issuer", b.Raw("POST", "/v1/clusters/a/accept", "", "If-Match", seen).Status, 412)
}
