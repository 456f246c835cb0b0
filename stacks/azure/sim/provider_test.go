package sim

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func TestAzureDiffComparesInputsWithInputs(t *testing.T) {
	w := newWorld(t)
	endpoint := w.endpoint()
	w.network.outputs["dhcpOptions"] = map[string]any{"dnsServers": []any{"10.0.0.9"}}
	for _, tc := range []struct {
		entry      *stateEntry
		over, want string
	}{
		{w.network, "location: East US, resourceGroupName: G", "{}"},
		{w.network, "subnets: [], tags: {a.b: c}", `{"subnets":"ADD","tags":"ADD"}`},
		{w.network, "addressSpace: {addressPrefixes: [10.1.0.0/16, 10.0.0.0/16]}", `{"addressSpace.addressPrefixes[0]":"UPDATE","addressSpace.addressPrefixes[1]":"ADD"}`},
		{w.network, "location: westus", `{"location":"UPDATE_REPLACE"}`},
		{w.subnet, "subnetName: b, defaultOutboundAccess: null", `{"defaultOutboundAccess":"DELETE","subnetName":"UPDATE_REPLACE"}`},
		{endpoint, "subnet: {id: b, privateEndpointNetworkPolicies: Disabled}", `{"subnet.id":"UPDATE_REPLACE","subnet.privateEndpointNetworkPolicies":"ADD"}`},
		{endpoint, "manualPrivateLinkServiceConnections: [{name: c, privateLinkServiceId: b}]", `{"manualPrivateLinkServiceConnections[0].privateLinkServiceId":"UPDATE"}`},
	} {
		e := tc.entry
		diff, err := w.provider.Diff(t.Context(), &rpc.DiffRequest{Urn: e.urn(), Olds: wire(e.outputs), OldInputs: wire(e.inputs), News: wire(w.with(e, tc.over))})
		wantCode(t, err, "")
		got := map[string]string{}
		for path, change := range diff.GetDetailedDiff() {
			got[path] = change.GetKind().String()
		}
		if sandbox.Encode(got) != tc.want || diff.GetDeleteBeforeReplace() != strings.Contains(tc.want, "REPLACE") {
			t.Errorf("%s gave %v, want %s", tc.over, diff, tc.want)
		}
	}
}

func TestAzurePutDropsWhatItLeavesOutButForAbsentLists(t *testing.T) {
	w := newWorld(t)
	w.set(w.network, "dhcpOptions: {dnsServers: [10.0.0.9]}, virtualNetworkPeerings: [{name: hub}], tags.theirs: x")
	wantCode(t, w.update(w.network, w.with(w.network, "tags: {k: v}")), "")
	w.has("the network", w.stored(w.network.id), "dhcpOptions: null, tags: {k: v}, virtualNetworkPeerings: [{name: hub}]")
	w.has("the outputs", w.network.outputs, "resourceGroupName: null, virtualNetworkPeerings: [{name: hub, id: NET/virtualNetworks/net/virtualNetworkPeerings/hub}]")
	if got := w.network.outputs.Joined("subnets.id"); got != w.subnet.id {
		t.Errorf("the outputs list the subnets %q", got)
	}
}

func TestAzureRefreshPutsEmptyListsInTheInputsAndTheNextPutSendsThem(t *testing.T) {
	w := newWorld(t)
	guard := w.make(typeSecurityGroup, "networkSecurityGroupName: nsg")
	w.has("a new group's outputs", guard.outputs, "securityRules: []")
	w.set(guard, "securityRules: [{name: theirs}]")
	w.refresh(guard)
	w.has("the inputs after a refresh alone", guard.inputs, "securityRules: null")

	for _, e := range []*stateEntry{guard, w.network} {
		wantCode(t, w.update(e, w.with(e, "tags: {k: v}")), "")
		w.refresh(e)
	}
	w.has("the group's inputs", guard.inputs, "securityRules: []")
	wantCode(t, w.update(guard, guard.inputs), "")
	w.has("the group", w.stored(guard.id), "securityRules: []")

	balancer := w.balancer()
	wantCode(t, w.update(w.network, w.network.inputs), "InUseSubnetCannotBeDeleted")
	wantCode(t, w.Remove(t.Context(), balancer.id), "")
	wantCode(t, w.update(w.network, w.network.inputs), "")
	if w.stored(w.subnet.id) != nil {
		t.Error("the subnet outlived a PUT with an empty list")
	}
}

func TestAzureReadCopiesDifferencesAndImportsOnlyWithoutInputs(t *testing.T) {
	w := newWorld(t)
	w.set(w.subnet, "routeTable: {id: theirs}, addressPrefix: 10.0.1.0/24")
	w.refresh(w.subnet)
	w.has("refreshed inputs", w.subnet.inputs, "routeTable: {id: theirs}, addressPrefix: 10.0.1.0/24, name: null, provisioningState: null")

	adopted := &stateEntry{token: typeNetwork, id: w.network.id, inputs: w.parse("virtualNetworkName: net")}
	w.refresh(adopted)
	w.has("adopted inputs", adopted.inputs, "subnets: [], location: eastus, resourceGroupName: null")

	imported := &stateEntry{token: typeNetwork, id: w.network.id}
	w.refresh(imported)
	w.has("imported inputs", imported.inputs, "resourceGroupName: g, virtualNetworkName: net")
	if got := imported.inputs.Joined("subnets.name"); got != "a" {
		t.Errorf("imported inputs list the subnets %q", got)
	}
	before := w.stored(w.subnet.id)
	wantCode(t, w.update(imported, imported.inputs), "")
	if diff := cmp.Diff(before, w.stored(w.subnet.id)); diff != "" {
		t.Errorf("a PUT that lists the subnet changed it:\n%s", diff)
	}
}

func TestAzureTakesBackWhatOthersWroteHoweverSketchy(t *testing.T) {
	w := newWorld(t)
	balancer := w.balancer()
	const theirs = `outboundRules: [{name: o, protocol: any, backendAddressPool: {id: nowhere}}], inboundNatRules: [{port: ssh}],
		backendAddressPools: [{name: p, backendIPConfigurations: [{id: nic}]}],
		frontendIPConfigurations: [{name: f, subnet: {id: NET/virtualNetworks/net/subnets/a}}, {name: public, publicIPAddress: {id: nowhere}}]`
	w.set(balancer, theirs+", tags.a/b: c")
	carried := sandbox.Properties(w.describe(balancer).Properties)
	maps.Copy(carried, w.parse("resourceGroupName: g, loadBalancerName: lb, probes: [{name: ours, port: 443, protocol: Tcp}]"))
	wantCode(t, w.update(balancer, carried), "")
	w.has("the balancer", w.stored(balancer.id), theirs+", tags: {a/b: c}, probes: [{name: ours, port: 443, protocol: Tcp}]")

	wantCode(t, w.update(balancer, w.with(balancer, "backendAddressPools: [{name: p}]")), "")
	w.has("the balancer", w.stored(balancer.id), "backendAddressPools: [{name: p, backendIPConfigurations: [{id: nic}]}]")
	wantCode(t, w.update(balancer, w.with(balancer, "probes: [{name: ours, protocol: any}]")), "InvalidRequestFormat")
	wantCode(t, w.update(balancer, w.with(balancer, "frontendIPConfigurations: [{name: public, publicIPAddress: {id: elsewhere}}]")), "InvalidResourceReference")
}

func TestAzurePublicBalancerTakesAnOutboundRule(t *testing.T) {
	w := newWorld(t)
	address := w.make(typeAddress, "publicIpAddressName: ip, sku: {name: Standard}, publicIPAllocationMethod: Static")
	balancer := w.make(typeLoadBalancer, `loadBalancerName: out, sku: {name: Standard}, backendAddressPools: [{name: p}],
		frontendIPConfigurations: [{name: f, publicIPAddress: {id: NET/publicIPAddresses/ip}}],
		outboundRules: [{name: o, protocol: All, allocatedOutboundPorts: 1024, enableTcpReset: true,
			backendAddressPool: {id: NET/loadBalancers/out/backendAddressPools/p}, frontendIPConfigurations: [{id: NET/loadBalancers/out/frontendIPConfigurations/f}]}]`)
	wantCode(t, w.update(balancer, w.with(balancer, "backendAddressPools: []")), "InvalidResourceReference")
	_, err := w.provider.Delete(t.Context(), &rpc.DeleteRequest{Urn: address.urn(), Id: address.id})
	wantCode(t, err, "PublicIPAddressCannotBeDeleted")
	wantCode(t, w.update(address, w.with(address, "idleTimeoutInMinutes: 10")), "")
	if got, want := w.stored(address.id).Text("ipAddress"), "203.0.113."; !strings.HasPrefix(got, want) {
		t.Errorf("after a PUT the address is %q", got)
	}
}

func TestAzureConnectionStateIsTheServiceOwners(t *testing.T) {
	w := newWorld(t)
	endpoint := w.endpoint()
	const path = "manualPrivateLinkServiceConnections." + connectionState + ".status"
	w.set(endpoint, "state: Approved")
	w.refresh(endpoint)
	approved := endpoint.inputs.Joined(path)
	w.set(endpoint, "state: Rejected")
	wantCode(t, w.update(endpoint, endpoint.inputs), "")
	if got := approved + " " + endpoint.outputs.Joined(path); got != "Approved Rejected" {
		t.Errorf("the refreshed inputs and the next outputs say %q", got)
	}
	moved := w.with(endpoint, "manualPrivateLinkServiceConnections: [{name: c, privateLinkServiceId: another}]")
	wantCode(t, w.update(endpoint, moved), "CannotChangePrivateLinkConnectionOnPrivateEndpoint")
}

func TestAzurePreviewOfAnUpdateKnowsNoDerivedOutput(t *testing.T) {
	w := newWorld(t)
	address := w.make(typeAddress, "publicIpAddressName: ip")
	request := &rpc.UpdateRequest{Urn: address.urn(), Id: address.id, Olds: wire(address.outputs), News: wire(w.with(address, "tags: {k: v}")), Preview: true}
	previewed, err := w.provider.Update(t.Context(), request)
	wantCode(t, err, "")
	w.has("the preview", sandbox.PropertiesOf(previewed.GetProperties()), "name: ip, tags: {k: v}, ipAddress: null")
	w.has("the address", w.stored(address.id), "tags: null")
}

func TestOnlyTheNewerSubnetKnowsOutboundAccess(t *testing.T) {
	w := newWorld(t)
	w.has("the newer subnet", w.subnet.outputs, "defaultOutboundAccess: false")
	older := w.make(typeSubnet, "virtualNetworkName: net, subnetName: b, addressPrefix: 10.0.1.0/24, defaultOutboundAccess: false")
	w.has("the older subnet", w.stored(older.id), "defaultOutboundAccess: null")
	w.fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: typeSubnet2023, Error: "Conflict"})
	wantCode(t, w.update(older, older.inputs), "Conflict")
}

// partialState is what an error hands the engine to store, or nil.
func partialState(err error) *rpc.ErrorResourceInitFailed {
	for _, detail := range rpcerror.Convert(err).Details() {
		if partial, ok := detail.(*rpc.ErrorResourceInitFailed); ok {
			return partial
		}
	}
	return nil
}

func TestAzureWriteThatFailsLateLeavesAFailedResource(t *testing.T) {
	w := newWorld(t)
	w.fault(sandbox.Fault{Op: sandbox.OpCreate, Type: typeSecurityGroup, Error: "InternalServerError", Partway: true})
	guard, err := w.try(typeSecurityGroup, "networkSecurityGroupName: nsg")
	guard.id = partialState(err).GetId()
	w.has("the partial state", sandbox.PropertiesOf(partialState(err).GetProperties()), "provisioningState: Failed, name: nsg")
	wantCode(t, w.direct().Retag(t.Context(), cloud.Resource{Type: typeSecurityGroup, ID: guard.id}, inspect.TagChange{Set: map[string]string{"k": "v"}}), "")
	retagged := w.describe(guard)
	wantCode(t, w.update(guard, guard.inputs), "")
	if got := w.describe(guard).Health; retagged.Health != inspect.Broken || got != inspect.Sound {
		t.Errorf("health is %q after a retag, and %q after a PUT", retagged.Health, got)
	}
	w.has("the description", retagged.Properties, "provisioningState: null, tags: {k: v}")
}

func TestAzureCreateThatIsCancelledHasAnIDAndNoOutputs(t *testing.T) {
	w := newWorld(t)
	w.fault(sandbox.Fault{Op: sandbox.OpCreate, Type: typeSecurityGroup, Delay: time.Hour})
	go func() {
		for faults := []sandbox.Fault{{}}; len(faults) > 0; faults, _ = w.Faults(t.Context()) {
			time.Sleep(time.Millisecond)
		}
		_, _ = w.provider.Cancel(t.Context(), nil)
	}()
	_, err := w.try(typeSecurityGroup, "networkSecurityGroupName: nsg")
	partial := partialState(err)
	if w.stored(partial.GetId()) == nil || partial.GetProperties() != nil || partial.GetInputs() == nil {
		t.Errorf("got %v with %v", err, partial)
	}
}

func TestAzureErrorsHaveTheProvidersWords(t *testing.T) {
	w := newWorld(t)
	const check = "cannot check existence of resource '" + networkIDs + "networkSecurityGroups/nsg': status code "
	for _, tc := range [][3]string{
		{sandbox.OpRead, "403", check + `403, {"error":{"code":"AuthorizationFailed","message":"injected by a sandbox fault"}}`},
		{sandbox.OpRead, "503", check + "503, injected by a sandbox fault"},
		{sandbox.OpCreate, "503", `sandbox: Status=503 Message="injected by a sandbox fault"`},
		{sandbox.OpCreate, "Conflict", `sandbox: Status=409 Code="Conflict" Message="injected by a sandbox fault"`},
	} {
		w.fault(sandbox.Fault{Op: tc[0], Type: typeSecurityGroup, Error: tc[1]})
		if _, err := w.try(typeSecurityGroup, "networkSecurityGroupName: nsg"); err == nil || err.Error() != tc[2] {
			t.Errorf("got %v, want %s", err, tc[2])
		}
	}
}

func TestAzureRetagChangesTagsAlone(t *testing.T) {
	w := newWorld(t)
	w.set(w.network, "dhcpOptions: {dnsServers: [10.0.0.9]}, tags: {theirs: x, old: x, changed: since, Case: x}")
	want := w.stored(w.network.id)
	wantCode(t, json.Unmarshal([]byte(`{"tags": {"theirs": "x", "changed": "since", "Case": "new", "k": "v"}}`), &want), "")
	network := cloud.Resource{Type: typeNetwork, ID: w.network.id}
	change := inspect.TagChange{Remove: map[string]string{"old": "x", "changed": "x"}, Set: map[string]string{"case": "new", "k": "v"}}
	w.fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: typeNetwork, Error: "403"})
	wantCode(t, w.direct().Retag(t.Context(), network, change), "AuthorizationFailed")
	wantCode(t, w.direct().Retag(t.Context(), network, change), "")
	wantCode(t, w.direct().Retag(t.Context(), network, inspect.TagChange{Set: map[string]string{"a/b": "c"}}), "InvalidTagNameCharacters")
	if diff := cmp.Diff(want, w.stored(network.ID)); diff != "" {
		t.Error(diff)
	}
	calls, err := w.Calls(t.Context())
	if err != nil || len(calls) != 4 || calls[3].Op != sandbox.OpUpdate {
		t.Errorf("calls %v, error %v", calls, err)
	}
}
