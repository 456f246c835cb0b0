package sim

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func TestAzureBorrowedThingsMustBeFit(t *testing.T) {
	t.Parallel()
	const (
		in       = "/subscriptions/" + defaultSubscription + "/resourceGroups/g/providers/Microsoft.Network/"
		network  = "network: {id: " + in + "virtualNetworks/net, controlPlaneSubnets: [{name: control}], workerSubnets: [{name: nodes}]}"
		linked   = "endpointAccess: Private, " + network
		frontend = linked + ", privateLink: {services: [{name: a, port: 443, loadBalancer: " + in + "loadBalancers/lb/frontendIPConfigurations/f}]}"
		balancer = "name: lb, frontendIPConfigurations: [{name: f, subnet: {id: " + in + "virtualNetworks/net/subnets/nodes}}]"
		pool     = balancer + ", backendAddressPools: [{name: p, loadBalancerBackendAddresses: [{ipAddress: 10.0.0.4%s}]}]"
		guarded  = "network: {securityGroupId: " + in + "networkSecurityGroups/nsg}"
		preset   = "identity: {preset: hypershift}, dns: {baseDomain: example.com}"
		nodes    = "id: /subscriptions/" + defaultSubscription + "/resourceGroups/own/providers/Microsoft.Network/loadBalancers/x"
		subnet   = "virtualNetworkName: net, addressPrefix: 10.0.9.0/24, delegations: [{serviceName: Microsoft.Web/serverFarms}], name: "
		link     = "id: /subscriptions/t/resourceGroups/dns/providers/Microsoft.Network/privateDnsZones/%s/virtualNetworkLinks/l, virtualNetwork: {id: " + in + "virtualNetworks/%s}"
	)
	endpoint := cloud.Resource{Name: "link-private-router-endpoint", Fixed: map[string][]string{"subnet.id": {in + "virtualNetworks/net/subnets/web"}}}
	for name, c := range map[string]struct {
		spec, typ, added string
		existing         []cloud.Resource
		field, says      string
	}{
		"a Basic load balancer":   {spec: frontend, typ: typeLoadBalancer, added: balancer + ", sku: {name: Basic}", field: "privateLink.services[a].loadBalancer", says: "is a Basic"},
		"a pool of addresses":     {spec: frontend, typ: typeLoadBalancer, added: fmt.Sprintf(pool, ""), field: "privateLink.services[a].loadBalancer", says: "pool p by IP address"},
		"a pool of interfaces":    {spec: frontend, typ: typeLoadBalancer, added: fmt.Sprintf(pool, ", networkInterfaceIPConfiguration: {id: c}")},
		"no pool for the nodes":   {spec: preset, typ: typeLoadBalancer, added: nodes + ", backendAddressPools: []", field: "identity.preset", says: "has no such pool"},
		"the nodes' pool":         {spec: preset, typ: typeLoadBalancer, added: nodes + ", backendAddressPools: [{name: X}]"},
		"pools that are unstated": {spec: preset, typ: typeLoadBalancer, added: nodes},
		"a far security group":    {spec: guarded, typ: typeSecurityGroup, added: "name: nsg, location: West US", field: "network.securityGroupId", says: "is in westus; name one in eastus"},
		"a near security group":   {spec: guarded, typ: typeSecurityGroup, added: "name: nsg, location: East US"},
		"a delegated subnet for the endpoint": {
			spec: strings.Replace(linked, "nodes", "web", 1), typ: typeSubnet, added: subnet + "web", field: "network.workerSubnets", says: "cannot hold the private endpoint",
		},
		"a delegated subnet for the load balancer": {
			spec: strings.Replace(linked, "name: control", "name: web", 1), typ: typeSubnet, added: subnet + "web", field: "network.controlPlaneSubnets", says: "cannot hold the load balancer",
		},
		"a subnet that was delegated later": {spec: strings.Replace(linked, "nodes", "web", 1), typ: typeSubnet, added: subnet + "web", existing: []cloud.Resource{endpoint}},
		"a delegated subnet without a link": {spec: strings.Replace(network, "nodes", "web", 1), typ: typeSubnet, added: subnet + "web"},
		"a linked namesake":                 {spec: linked, typ: typeLink, added: fmt.Sprintf(link, "x.hypershift.local", "net"), field: "dns.localZoneId", says: "/resourceGroups/dns/"},
		"a namesake on another network":     {spec: linked, typ: typeLink, added: fmt.Sprintf(link, "x.hypershift.local", "other")},
		"a linked zone of another name":     {spec: linked, typ: typeLink, added: fmt.Sprintf(link, "y.hypershift.local", "net")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.add(typeNetwork, "", "name: net, addressSpace: {addressPrefixes: [10.0.0.0/16]}")
			w.add(typeSubnet, "", "virtualNetworkName: net, name: nodes, addressPrefix: 10.0.0.0/24")
			_, err := w.Add(t.Context(), sandbox.Resource{Type: typeGroup, Properties: w.parse("resourceGroupName: own")})
			wantCode(t, err, "")
			added := w.parse("resourceGroupName: g, " + c.added)
			_, err = w.Add(t.Context(), sandbox.Resource{Type: c.typ, ID: added.Text("id"), Properties: added})
			wantCode(t, err, "")
			document := document.Read([]byte("{name: x, spec: {azure: {location: eastus, resourceGroup: own, subscription: " + defaultSubscription + "}, " + c.spec + "}}"))
			if faults := document.Check(); len(faults) > 0 {
				t.Fatal(faults)
			}
			input := cloud.Input{Name: "x", UID: "u", Spec: document.Spec, Resources: c.existing}
			facts, err := inspect.Gather(t.Context(), inspect.NewAccounts(w.Cloud), input)
			wantCode(t, err, "")
			_, err = cloud.Resolve(input, facts)
			if c.field == "" {
				wantCode(t, err, "")
				return
			}
			failure, failed := errors.AsType[*cloud.Failure](err)
			if !failed || failure.Code != status.ReasonUnresolvable || failure.Resource != "spec."+c.field || !strings.Contains(failure.Message, c.says) {
				t.Errorf("got %v, want a refusal of %s that says %q", err, c.field, c.says)
			}
		})
	}
}

func TestAzureRefusesDelegatedSubnetsAndPoolsOfAddresses(t *testing.T) {
	w := newWorld(t)
	w.add(typeLoadBalancer, "s", `name: lb, frontendIPConfigurations: [{name: f, subnet: {id: NET/virtualNetworks/net/subnets/a}}],
		backendAddressPools: [{name: p, loadBalancerBackendAddresses: [{ipAddress: 10.0.0.4}]}]`)
	_, err := w.try(typeService, `serviceName: pls, loadBalancerFrontendIpConfigurations: [{id: NET/loadBalancers/lb/frontendIPConfigurations/f}],
		ipConfigurations: [{name: nat, subnet: {id: NET/virtualNetworks/net/subnets/a}}]`)
	wantCode(t, err, "PrivateLinkServiceIsNotSupportedForIPBasedLoadBalancer")

	service := w.add(typeService, "s", "name: pls")
	w.set(w.subnet, "delegations: [{name: d, serviceName: Microsoft.Web/serverFarms}]")
	_, err = w.try(typeEndpoint, "privateEndpointName: pe, subnet: {id: "+w.subnet.id+"}, manualPrivateLinkServiceConnections: [{privateLinkServiceId: "+service.id+"}]")
	wantCode(t, err, "PrivateEndpointCreationNotAllowedAsSubnetIsDelegated")
}
