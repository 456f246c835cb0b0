package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const (
	ownSubscription   = "00000000-0000-0000-0000-000000000001"
	otherSubscription = "00000000-0000-0000-0000-000000000002"
	private           = "endpointAccess: Private"
)

// azure is a cluster in a group of its own. more is added to its spec, in YAML's flow style.
func onAzure(name, more string) string {
	return "name: " + name + "\nspec: {azure: {location: eastus, subscription: " + ownSubscription + "}, " + more + "}"
}

// others adds someone else's resource to the group "theirs". Its properties are in YAML's flow style.
func others(b *h.Berth, typ, subscription, properties string, args ...any) h.Resource {
	b.T.Helper()
	r := h.Resource{Type: typ, Account: subscription}
	h.OK(b.T, yaml.Unmarshal(fmt.Appendf(nil, "{resourceGroupName: theirs, "+properties+"}", args...), &r.Properties))
	return b.Cloud.Add(r)
}

// othersNetwork adds a group with a VNet, a subnet and an internal load balancer, and returns the frontend's ID.
func othersNetwork(b *h.Berth, subscription string) (network, frontend string) {
	others(b, azure.TypeGroup, subscription, "")
	network = others(b, azure.TypeNetwork, subscription, "virtualNetworkName: hub, addressSpace: {addressPrefixes: [10.9.0.0/16]}").ID
	subnet := others(b, azure.TypeSubnet, subscription, "virtualNetworkName: hub, subnetName: Nodes, addressPrefix: 10.9.0.0/24")
	balancer := others(b, azure.TypeLoadBalancer, subscription, "sku: {name: Standard}, frontendIPConfigurations: [{name: router, subnet: {id: %s}}]", subnet.ID)
	return network, balancer.ID + "/frontendIPConfigurations/router"
}

func values(list h.Resources, path string) (texts []string) {
	for _, r := range list {
		texts = append(texts, r.Properties.Texts(path)...)
	}
	slices.Sort(texts)
	return texts
}

func TestAzureClusterIsCreatedChangedRetaggedRepairedAndDestroyed(t *testing.T) {
	b, cloud := start(t)
	h.Equal(t, "attempts", b.Apply(h.Example(t, "azure-private")).Attempt, 1)
	list, outputs := cloud.List(), b.Output("prod-2")
	link, service := outputs.PrivateLink.Services["private-router"], list.Of(azure.TypeService).One(t).Properties
	h.Equal(t, "the platform and group", outputs.Platform+" "+outputs.ResourceGroup, "azure "+arm.ID(list.Of(azure.TypeGroup).One(t).ID).Name())
	h.Equal(t, "subnets", values(list, "addressPrefix"), []string{"10.30.0.0/20", "10.30.255.240/28"})
	h.Equal(t, "who may connect", slices.Concat(service.Texts("visibility.subscriptions"), service.Texts("autoApproval.subscriptions")), []string{ownSubscription, ownSubscription})
	h.Equal(t, "the records", values(list, "aRecords.ipv4Address"), []string{link.EndpointIP, link.EndpointIP})
	h.Equal(t, "the endpoint", []string{link.EndpointIP, link.ServiceName, link.DNSNames[1]}, []string{"10.30.0.4", service.Text("alias"), "api.prod-2.hypershift.local"})
	h.Equal(t, "subjects", values(list, "subject"), []string{"system:serviceaccount:velero:node-agent", "system:serviceaccount:velero:velero"})
	h.Equal(t, "the assignment's scope", values(list, "scope"), list.Of(azure.TypeGroup).IDs())
	h.Equal(t, "its principal", list.Of(azure.TypeAssignment).One(t).Properties.Text("principalId"), outputs.Identity.Roles["backups"].PrincipalID)
	h.Equal(t, "drift", b.Drift("prod-2"), nil)

	rests(b, setTags(b, "{tags: {fleet: all}, azure: {fleet: azure}, aws: {only: aws}}"), status.Succeeded)
	b.Change("prod-2", "{tags: {team: null}, identity: {issuerUrl: 'https://aks.example.com/tenant/'}, privateLink: {allowedPrincipals: ["+otherSubscription+"]}}")
	h.Equal(t, "tags", slices.Concat(tagValues(b, "prod-2", "fleet"), tagValues(b, "prod-2", "only"), tagValues(b, "prod-2", "team")), []string{"azure", "", ""})
	h.Equal(t, "resources after changes in place", cloud.List().IDs(), list.IDs())
	h.Equal(t, "issuers", slices.Compact(values(cloud.List(), "issuer")), []string{"https://aks.example.com/tenant/"})

	h.OK(t, cloud.Cloud.Set(t.Context(), list.Of(azure.TypeService).One(t).ID, map[string]any{"visibility.subscriptions": []string{"*"}}))
	cloud.Set(list.Of(azure.TypeNetwork).One(t), "tags.kubernetes.io_cluster_x", "shared")
	cloud.Remove(list.Named(t, "trust-role-backups"))
	drift := b.Drift("prod-2")
	h.Equal(t, "what drifted", []string{drift[0].Properties[0].Path, drift[len(drift)-1].Name}, []string{"visibility", "trust-role-backups"})
	b.Mend("prod-2")
	h.Equal(t, "who may see the service", values(cloud.List(), "visibility.subscriptions"), []string{ownSubscription, otherSubscription})
	h.Equal(t, "others' tags", len(cloud.List().With("tags.kubernetes.io_cluster_x", "shared")), 1)
	b.Steady("prod-2")

	seen := len(cloud.Writes(sandbox.OpDelete, ""))
	h.Equal(t, "attempts of the destroy", b.Destroy("prod-2").Attempt, 1)
	var order []string
	for _, call := range cloud.Writes(sandbox.OpDelete, "")[seen:] {
		order = append(order, call.Type[strings.LastIndex(call.Type, ":")+1:])
	}
	h.Equal(t, "the deletes after DNS", []string{order[3], order[4], order[5], order[6], order[len(order)-1]},
		[]string{"PrivateZone", "PrivateEndpoint", "PrivateLinkService", "Subnet", "ResourceGroup"})
}

func TestAzureEndpointsShareAZoneAndOneGoesWithoutTheOther(t *testing.T) {
	b, cloud := start(t)
	const a, c = "{name: a, port: 443, records: [api]}", "{name: c, port: 443, records: [oauth]}"
	op := b.Apply(onAzure("two", private+", network: {workerSubnets: [{name: w1}, {name: w2}]}, privateLink: {services: ["+a+", "+c+"]}"))
	h.Equal(t, "attempts, zones and subnets", []int{op.Attempt, len(cloud.List().Of(azure.TypeZone)), len(cloud.List().Of(azure.TypeSubnet))}, []int{1, 1, 5})
	kept := b.Output("two").PrivateLink.Services["c"]
	stranger := others(b, azure.TypeEndpoint, otherSubscription, "manualPrivateLinkServiceConnections: [{privateLinkServiceId: %s}]", b.Output("two").PrivateLink.Services["a"].ServiceName)

	b.Force("two", "{privateLink: {services: ["+c+"]}}")
	h.Equal(t, "the chain that stays", b.Output("two").PrivateLink.Services["c"], kept)
	h.Equal(t, "the stranger's connection", cloud.List().With("state", "Rejected").IDs(), []string{stranger.ID})
	h.Equal(t, "subnets", len(cloud.List().Of(azure.TypeSubnet)), 4)

	b.Force("two", "{dns: {localZone: two.internal}, network: {egress: None, controlPlaneSubnets: [{name: w2}]}}")
	h.Equal(t, "records", values(cloud.List().Of(azure.TypeRecord), "privateZoneName"), []string{"two.internal"})
	b.Steady("two")
	b.Destroy("two", stranger)
}

func TestAzureClustersShareAGroupAndANetworkAndChangeNeither(t *testing.T) {
	b, cloud := start(t)
	network, _ := othersNetwork(b, ownSubscription)
	theirs := cloud.List()
	for name, subnets := range map[string]string{"a": "workerSubnets: [{name: nodes}]", "b": "workerSubnets: [{id: " + strings.ToUpper(network+"/subnets/nodes") + "}]"} {
		b.Apply(strings.Replace(onAzure(name, private+", tags: {k: v}, network: {id: "+network+", "+subnets+"}"), "location:", "resourceGroup: THEIRS, location:", 1))
		h.Equal(t, "the workers' block", b.Output(name).Network.WorkerSubnets[0].CIDR, "10.9.0.0/24")
	}
	h.Equal(t, "endpoints", len(cloud.List().Of(azure.TypeEndpoint).With("state", "Approved")), 2)
	b.Steady("a")
	b.Succeeds(b.Remove("a"))
	h.Equal(t, "drift of the other", b.Drift("b"), nil)
	b.Destroy("b", theirs...)
	h.Equal(t, "what was borrowed", cloud.List(), theirs)
}

func TestAzureServiceSideInAnotherSubscription(t *testing.T) {
	b, cloud := start(t)
	network, frontend := othersNetwork(b, otherSubscription)
	theirs := cloud.List()
	b.Apply(onAzure("a", private+", privateLink: {subscription: "+otherSubscription+", services: [{name: private-router, loadBalancer: "+frontend+"}]}"))
	service := cloud.List().Of(azure.TypeService).One(t)
	h.Equal(t, "where the service and its subnet are", []string{service.Account, string(arm.ID(service.Properties.Texts("ipConfigurations.subnet.id")[0]).Parent())},
		[]string{otherSubscription, network})
	b.Change("a", "{tags: {k: v}}")
	b.Steady("a")

	// A second cluster connects to that service by its alias, from a subscription that may see it but is not approved.
	const third = "00000000-0000-0000-0000-000000000003"
	h.OK(t, cloud.Cloud.Set(t.Context(), service.ID, map[string]any{"visibility.subscriptions": []string{third}}))
	guest := onAzure("guest", private+", privateLink: {services: [{name: private-router, serviceName: "+service.Properties.Text("alias")+"}]}")
	b.Fails(b.Submit(strings.Replace(guest, ownSubscription, third, 1)), status.ReasonPendingAcceptance)
	b.Expect("guest", status.EndpointAvailable, status.False, status.ReasonPendingAcceptance)
	cloud.Set(cloud.List().With("state", "Pending").One(t), "state", "Approved")
	b.Becomes("guest", status.Ready)
	b.Succeeds(b.Remove("guest"))
	b.Destroy("a", theirs...)
}

func TestAzurePresetIsScopedToTheBorrowedNetworkAlone(t *testing.T) {
	b, cloud := start(t)
	network, _ := othersNetwork(b, ownSubscription)
	theirs := cloud.List()
	b.Apply(onAzure("a", "network: {id: "+network+"}, dns: {baseDomain: example.com}, identity: {preset: hypershift}"))
	b.Expect("a", status.IdentityReady, status.False, status.ReasonAwaitingIssuer)
	h.Equal(t, "attempts", b.Change("a", "{identity: {issuerUrl: 'https://oidc.example.com/a'}}").Attempt, 1)
	list := cloud.List()
	counts := list.Counts()
	h.Equal(t, "identities, credentials and zones", []int{counts[azure.TypeIdentity], counts[azure.TypeCredential], counts[azure.TypeZone]}, []int{8, 13, 1})
	h.Equal(t, "audiences", slices.Compact(values(list, "audiences")), []string{"openshift"})
	h.Equal(t, "scopes", slices.Compact(values(list, "scope")), []string{list.Named(t, "network-group").ID, network})
	h.Equal(t, "assignments on the network", len(list.With("scope", network)), 6)
	b.Destroy("a", theirs...)
}

func TestAzureDNSTakesFifteenPlainTagsAndPlansNoChange(t *testing.T) {
	b, cloud := start(t)
	many := "'a:b': x"
	for i := range 14 {
		many += fmt.Sprintf(", k%02d: x", i)
	}
	b.Apply(onAzure("a", "dns: {baseDomain: example.com}, tags: {"+many+"}"))
	h.Contains(t, b.Expect("a", status.TagsPropagated, status.False, status.ReasonTagsLeftOff).Message, ": a:b, k13")
	list := cloud.List()
	h.Equal(t, "tags on the zone and on the network", []int{len(list.Named(t, "dns-private").Properties.Tags()), len(list.Named(t, "network-vpc").Properties.Tags())}, []int{15, 17})
	b.Steady("a")
}
