package sim

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// add is `sandbox add` in the world's group.
func (w *world) add(typ, subscription, text string) *stateEntry {
	w.t.Helper()
	r, err := w.Add(w.t.Context(), sandbox.Resource{Type: typ, Account: subscription, Properties: w.parse("resourceGroupName: g, " + text)})
	wantCode(w.t, err, "")
	return &stateEntry{token: typ, id: r.ID, outputs: r.Properties}
}

func (e *stateEntry) resource() cloud.Resource { return cloud.Resource{Type: e.token, ID: e.id} }

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("%s:\n%s", what, diff)
	}
}

// lines words attachments briefly.
func (w *world) lines(found []inspect.Attachment, err error) (lines []string) {
	w.t.Helper()
	wantCode(w.t, err, "")
	for _, a := range found {
		line := a.Noun + " " + strings.TrimPrefix(a.Label, networkIDs)
		if a.Contained {
			line += ", contained"
		}
		if a.Rule {
			line += ", rule"
		}
		if a.Trusts {
			line += ", trusts"
		}
		if a.Consumer != "" {
			line += ", from " + a.Consumer
		}
		lines = append(lines, line)
	}
	return lines
}

func (w *world) denied(typ string, call func() error) {
	w.t.Helper()
	wantCode(w.t, w.AddFault(w.t.Context(), sandbox.Fault{Op: sandbox.OpRead, Type: typ, Error: "403", Times: 1}), "")
	if refusal, refused := errors.AsType[*inspect.Error](call()); !refused || refusal.Code != "AuthorizationFailed" {
		w.t.Errorf("a denied read of a %s gave %v", typ, refusal)
	}
}

func TestAzureStraysAreFoundAndGoByTheirIDAlone(t *testing.T) {
	w := newWorld(t)
	const mark = "tags: {berth-uid: u, berth-resource: x}"
	zone := w.add(typeZone, "s", "privateZoneName: z.example, "+mark)
	record := w.add(typeRecord, "s", "privateZoneName: z.example, recordType: A, name: api")
	w.add(typeInterface, "s", mark)
	w.add(typeNAT, "elsewhere", mark)
	w.add(typeNAT, "s", "provisioningState: Deleting, "+mark)
	w.add(typeNAT, "s", "tags: {berth-uid: u, berth-resource: network-group}")
	w.add(typeNAT, "s", "tags: {berth-uid: other, berth-resource: u}")
	marked, err := w.direct().Marked(t.Context(), inspect.Mark{UID: "u"})
	wantCode(t, err, "")
	w.equal("the marked", marked, []inspect.Marked{{Type: typeZone, Name: "x", ID: zone.id, UID: "u"}})
	w.denied(typeZone, func() error {
		_, err := w.direct().Marked(t.Context(), inspect.Mark{UID: "u"})
		return err
	})

	stray := &stateEntry{token: typeZone, id: zone.id}
	w.refresh(stray)
	w.has("the import", stray.inputs, "resourceGroupName: g, privateZoneName: z.example")
	_, err = w.provider.Delete(t.Context(), &rpc.DeleteRequest{Urn: stray.urn(), Id: stray.id})
	wantCode(t, err, "")
	w.equal("the zone and its record", []sandbox.Properties{w.stored(zone.id), w.stored(record.id)}, []sandbox.Properties{nil, nil})
}

func TestAzureGrantsAreListedAndDetached(t *testing.T) {
	w := newWorld(t)
	a := w.direct()
	identity := w.make(typeIdentity, "resourceName: ident")
	w.add(typeCredential, "s", "resourceName: ident, issuer: 'https://a', subject: one")
	w.add(typeAssignment, "", "scope: /subscriptions/t, roleDefinitionId: owner, principalId: "+identity.outputs.Text("principalId"))
	theirs := w.add(typeAssignment, "", "scope: /subscriptions/t, roleDefinitionId: owner, principalId: someone")
	service := w.add(typeService, "s", "name: pls")
	for _, text := range []string{
		"name: pending, manualPrivateLinkServiceConnections: [{privateLinkServiceId: SERVICE}]",
		"name: direct, privateLinkServiceConnections: [{privateLinkServiceId: SERVICE}]",
		"name: rejected, state: Rejected, manualPrivateLinkServiceConnections: [{privateLinkServiceId: SERVICE}]",
	} {
		w.add(typeEndpoint, "t", strings.Replace(text, "SERVICE", service.id, 1))
	}
	const endpoints = "/subscriptions/t/resourceGroups/g/providers/Microsoft.Network/privateEndpoints/"
	w.denied(typeAssignment, func() error {
		_, err := a.Grants(t.Context(), identity.resource())
		return err
	})
	for host, want := range map[*stateEntry][]string{
		identity: {"federated credential one of https://a, trusts", "role assignment owner on /subscriptions/t"},
		service:  {"connection " + endpoints + "pending, from t", "connection " + endpoints + "direct, from t"},
	} {
		grants, err := a.Grants(t.Context(), host.resource())
		w.equal("the grants", w.lines(grants, err), want)
		for i, grant := range grants {
			wantCode(t, a.Detach(t.Context(), host.resource(), grant), "")
			wantCode(t, a.Detach(t.Context(), host.resource(), grant), "")
			w.equal("the grants that are left", strings.Join(w.lines(a.Grants(t.Context(), host.resource())), "; "), strings.Join(want[i+1:], "; "))
		}
	}
	w.has("a detached endpoint", w.stored(endpoints+"direct"), "state: Rejected")
	w.has("another principal's assignment", w.stored(theirs.id), "principalId: someone")
}

func TestAzureDependents(t *testing.T) {
	w := newWorld(t)
	guard := w.add(typeSecurityGroup, "s", "name: nsg, securityRules: [{name: r}, {name: k8s-azure-lb_r}]")
	gateway := w.add(typeNAT, "s", "name: nat")
	balancer := w.add(typeLoadBalancer, "s", "name: lb, frontendIPConfigurations: [{name: f}]")
	zone := w.add(typeZone, "s", "name: z.example")
	w.set(w.subnet, "networkSecurityGroup: {id: NET/networkSecurityGroups/nsg}, natGateway: {id: NET/natGateways/nat}")
	w.set(w.network, "virtualNetworkPeerings: [{name: p}]")
	w.add(typeInterface, "s", "name: vm, networkSecurityGroup: {id: NET/networkSecurityGroups/nsg}")
	w.add(typeInterface, "s", "name: pe, privateEndpoint: {id: pe}")
	w.add(typeService, "s", "name: pls, loadBalancerFrontendIpConfigurations: [{id: NET/loadBalancers/lb/frontendIPConfigurations/f}]")
	w.add(typeRecord, "s", "privateZoneName: z.example, recordType: SOA, name: '@'")
	w.add(typeRecord, "s", "privateZoneName: z.example, recordType: TXT, name: '@'")
	w.add(typeLink, "s", "privateZoneName: z.example, name: l")
	const subnet = "subnet virtualNetworks/net/subnets/a"
	for host, want := range map[*stateEntry][]string{
		zone:      {"DNS record privateDnsZones/z.example/TXT/@, contained", "DNS zone link privateDnsZones/z.example/virtualNetworkLinks/l"},
		w.network: {subnet + ", contained", "peering virtualNetworks/net/virtualNetworkPeerings/p, contained"},
		guard:     {"security rule networkSecurityGroups/nsg/securityRules/r, contained", "security rule networkSecurityGroups/nsg/securityRules/k8s-azure-lb_r, contained, rule", subnet, "network interface networkInterfaces/vm"},
		gateway:   {subnet},
		balancer:  {"Private Link service privateLinkServices/pls"},
		{token: typeGroup, id: "/subscriptions/s/resourceGroups/g"}: {
			"virtual network virtualNetworks/net, contained", "security group networkSecurityGroups/nsg, contained", "NAT gateway natGateways/nat, contained",
			"load balancer loadBalancers/lb, contained", "DNS zone privateDnsZones/z.example, contained", "network interface networkInterfaces/vm, contained",
			"Private Link service privateLinkServices/pls, contained", "DNS zone link privateDnsZones/z.example/virtualNetworkLinks/l, contained",
		},
		{token: typeZone, id: zone.id + "-gone"}: nil,
	} {
		w.equal(host.id, w.lines(w.direct().Dependents(t.Context(), host.resource())), want)
	}
	w.denied(typeRecord, func() error {
		_, err := w.direct().Dependents(t.Context(), zone.resource())
		return err
	})
}
