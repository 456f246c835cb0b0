package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// write sets properties as someone else would. They are in YAML's flow style.
func write(b *h.Berth, r h.Resource, properties string) {
	b.T.Helper()
	var values map[string]any
	h.OK(b.T, yaml.Unmarshal([]byte("{"+properties+"}"), &values))
	h.OK(b.T, b.Sandbox().Cloud.Set(b.T.Context(), r.ID, values))
}

// add puts one more element in front of a list.
func add(b *h.Berth, r h.Resource, list string, element map[string]any) {
	b.T.Helper()
	held, _ := r.Properties[list].([]any)
	h.OK(b.T, b.Sandbox().Cloud.Set(b.T.Context(), r.ID, map[string]any{list: append([]any{element}, held...)}))
}

func TestAzureUpdatesStartFromWhatAzureHoldsAndTagsChangeAlone(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", private))
	list := cloud.List()
	network, balancer := list.Of(azure.TypeNetwork).One(t), list.Of(azure.TypeLoadBalancer).One(t)
	subnets := list.Of(azure.TypeSubnet)
	subnet := subnets.With("addressPrefix", "10.0.0.0/20").One(t)
	h.Equal(t, "the subnets' implicit way out", []any{subnets[0].Properties["defaultOutboundAccess"], subnets[1].Properties["defaultOutboundAccess"]}, []any{false, false})

	write(b, subnet, "routeTable: {id: /old}")
	h.Equal(t, "drift", b.Drift("a"), nil)
	write(b, subnet, "routeTable: null, serviceEndpoints: [{service: Microsoft.Storage}], delegations: [{name: d, serviceName: Microsoft.Web/serverFarms}]")
	write(b, network, "addressSpace: {addressPrefixes: [10.0.0.0/16, 10.1.0.0/16]}, dhcpOptions: {dnsServers: [10.0.0.53]}")
	write(b, balancer, "backendAddressPools: [{name: default, loadBalancerBackendAddresses: [{name: node}]}], tags.kubernetes.io_x: theirs")
	add(b, balancer, "probes", map[string]any{"name": "theirs", "protocol": "Tcp", "port": 80})
	add(b, balancer, "frontendIPConfigurations", map[string]any{"name": "theirs", "subnet": map[string]any{"id": subnets[1].ID}})
	b.Force("a", "{network: {egress: None}, privateLink: {services: [{name: private-router, port: 8443}]}}")

	list = cloud.List()
	h.Equal(t, "the subnet", slices.Concat(values(list, "routeTable.id"), values(list, "natGateway.id"), values(list, "serviceEndpoints.service"), values(list, "delegations.name")),
		[]string{"Microsoft.Storage", "d"})
	h.Equal(t, "the load balancer", slices.Concat(values(list, "backendAddressPools.loadBalancerBackendAddresses.name"), values(list, "probes.name"),
		values(list, "frontendIPConfigurations.name")), []string{"node", "default", "theirs", "default", "theirs"})
	h.Contains(t, fmt.Sprint(list.Of(azure.TypeLoadBalancer).One(t).Properties["loadBalancingRules"]), "frontendPort:8443")
	h.Equal(t, "deleted services", cloud.Writes(sandbox.OpDelete, azure.TypeService), nil)

	// A whole PUT would lose what is written while it is on its way.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: azure.TypeNetwork, Delay: 2 * time.Second, Times: 1})
	updates := len(cloud.Writes(sandbox.OpUpdate, azure.TypeNetwork))
	id := h.Must(b.Propose("a", "{tags: {team: a}}", false))(t)
	h.Eventually(t, "the write has reached the cloud", func() bool { return len(h.Must(cloud.Faults(t.Context()))(t)) == 0 })
	write(b, network, "dhcpOptions: {dnsServers: [10.0.0.54]}")
	b.Succeeds(id)
	list = cloud.List()
	h.Equal(t, "writes to the network", len(cloud.Writes(sandbox.OpUpdate, azure.TypeNetwork)), updates+1)
	h.Equal(t, "what others wrote", slices.Concat(values(list, "addressSpace.addressPrefixes"), values(list, "dhcpOptions.dnsServers"), values(list, "tags.kubernetes.io_x")),
		[]string{"10.0.0.0/16", "10.1.0.0/16", "10.0.0.54", "theirs"})
	h.Equal(t, "the tag", tagValues(b, "a", "team"), []string{"a"})
	b.Steady("a")
}

func TestAzureAdoptedResourcesKeepOthersRulesAndFailedOnesAreMended(t *testing.T) {
	b, cloud := start(t)
	cloud.HangCreate(azure.TypeSecurityGroup)
	id := b.Submit(onAzure("a", "network: {egress: None}"))
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	b.Kill()
	group := cloud.List().Of(azure.TypeSecurityGroup).One(t)
	write(b, group, "provisioningState: Failed, securityRules: [{name: theirs, access: Allow, direction: Inbound, priority: 500, protocol: Tcp}]")
	b.Restart()
	b.Succeeds(id)
	mended := func() {
		t.Helper()
		list := cloud.List()
		h.Equal(t, "what is in a failed state", list.With("provisioningState", "Failed").IDs(), nil)
		h.Equal(t, "others' rules", values(list, "securityRules.name"), []string{"theirs"})
	}
	mended()
	h.Equal(t, "drift", b.Drift("a"), nil)

	write(b, group, "provisioningState: Failed")
	h.Equal(t, "drift", b.Drift("a"), []status.Drift{{
		Type: group.Type, Name: "network-nsg", ID: group.ID, Kind: status.DriftChanged, Properties: []status.Property{{Path: "state", Want: "available", Got: "failed"}},
	}})
	b.Mend("a")
	mended()
}

func TestAzureDeleteThatACancelAbortsIsSeenByTheNextUp(t *testing.T) {
	for _, typ := range []string{azure.TypeRecord, azure.TypeNetwork} {
		t.Run(typ, func(t *testing.T) {
			b, cloud := start(t)
			cluster := onAzure("a", "network: {egress: None}")
			if typ == azure.TypeRecord {
				cluster = onAzure("a", private+", network: {egress: None}")
			}
			b.Apply(cluster)
			before := cloud.List().IDs()
			cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: typ, Delay: time.Hour, Times: 1})
			id := b.Remove("a")
			h.Eventually(t, "the call has reached the cloud", func() bool { return len(h.Must(cloud.Faults(t.Context()))(t)) == 0 })
			h.Must(b.Cancel(t.Context(), id))(t)
			b.Ends(id, status.Cancelled)
			b.Expect("a", status.Drifted, status.Unknown, status.ReasonNotChecked)
			b.Apply(cluster)
			h.Equal(t, "resources", cloud.List().IDs(), before)
		})
	}
}
