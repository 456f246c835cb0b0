package stacks_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// An input that has no writer would be left out of an update, and Azure would then drop its value.
func TestEveryAzureInputHasAWriter(t *testing.T) {
	t.Parallel()
	sdk := map[string]pulumi.Input{
		azure.TypeGroup: resources.ResourceGroupArgs{}, azure.TypeNetwork: network.VirtualNetworkArgs{}, azure.TypeSubnet: network.SubnetArgs{},
		azure.TypeSecurityGroup: network.NetworkSecurityGroupArgs{}, azure.TypeAddress: network.PublicIPAddressArgs{},
		azure.TypeNAT: network.NatGatewayArgs{}, azure.TypeLoadBalancer: network.LoadBalancerArgs{},
		azure.TypeService: network.PrivateLinkServiceArgs{}, azure.TypeEndpoint: network.PrivateEndpointArgs{},
		azure.TypeZone: network.PrivateZoneArgs{}, azure.TypeZoneLink: network.VirtualNetworkLinkArgs{}, azure.TypeRecord: network.PrivateRecordSetArgs{},
		azure.TypeIdentity: managedidentity.UserAssignedIdentityArgs{}, azure.TypeCredential: managedidentity.FederatedIdentityCredentialArgs{},
		azure.TypeAssignment: authorization.RoleAssignmentArgs{},
	}
	for typ, kind := range (azure.Cloud{}).Traits().Kinds {
		covered := slices.Concat(kind.Writers.Inputs(), kind.Writers.Nested, kind.Writers.Address, []string{"tags", "id", "name", "type"})
		for _, field := range reflect.VisibleFields(sdk[typ].ElementType()) {
			if name := field.Tag.Get("pulumi"); !slices.Contains(covered, name) {
				t.Errorf("%s of %s has no writer", name, typ)
			}
		}
	}
}

// Otherwise the provider would find a difference in every run.
func TestAProgramOverItsOwnResultDeclaresTheSameButForNestedLists(t *testing.T) {
	t.Parallel()
	s := declareAll(t, nil)["azure-private"]
	s.Existing = map[string]spec.Existing{}
	want, got := map[string]map[string]any{}, map[string]map[string]any{}
	for _, r := range s.resources {
		if writers := cloud.KindOf(r.typ).Writers; writers != nil {
			s.Existing[r.name] = spec.Existing{ID: "@" + r.name, Properties: writers.Pick(r.inputs)}
			delete(r.inputs, "backendAddressPools")
			want[r.name] = r.inputs
		}
	}
	var again recorder
	if err := pulumi.RunErr(stacks.Program(s.Resolved), pulumi.WithMocks("berth", "stack", &again)); err != nil {
		t.Fatal(err)
	}
	for _, r := range again.resources {
		if r.cloud {
			got[r.name] = r.inputs
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("over %d resources:\n%s", len(want), diff)
	}
}

func TestASubnetKeepsOthersBlocksAndTheirUseOfTheClustersOwnResources(t *testing.T) {
	t.Parallel()
	const nodes, link = "network-private", "link-private-router-subnet"
	s := declareAll(t, nil)["azure-private"]
	blocks := []any{"10.30.0.0/20", "fd00::/64"}
	group, gateway := map[string]any{"id": "@network-nsg"}, map[string]any{"id": "@network-nat"}
	s.Existing = map[string]spec.Existing{
		"network-nsg": {ID: "@network-nsg"}, "network-nat": {ID: "@network-nat"},
		nodes: {Properties: map[string]any{"addressPrefixes": blocks}},
		link:  {Properties: map[string]any{"networkSecurityGroup": group, "natGateway": gateway}},
	}
	var r recorder
	if err := pulumi.RunErr(stacks.Program(s.Resolved), pulumi.WithMocks("berth", "stack", &r)); err != nil {
		t.Fatal(err)
	}
	inputs := map[string]map[string]any{}
	for _, d := range r.resources {
		inputs[d.name] = d.inputs
	}
	got := []any{inputs[nodes]["addressPrefix"], inputs[nodes]["addressPrefixes"], inputs[link]["networkSecurityGroup"], inputs[link]["natGateway"]}
	if diff := cmp.Diff([]any{nil, blocks, group, gateway}, got); diff != "" {
		t.Error(diff)
	}
}
