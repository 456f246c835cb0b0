package azurenetwork

import (
	"reflect"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/v2/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
)

// The Go package of the version in arm.SubnetToken has 150,000 lines, which is why the few inputs are declared here.
const defaultSubnetType = "azure-native:network:Subnet"

// SubnetArgs describe one subnet.
type SubnetArgs struct {
	NetworkID   pulumi.StringInput
	Name, Block string
	// SecurityGroupID and GatewayID may be nil.
	SecurityGroupID, GatewayID pulumi.StringInput
	// Delegation is a service to hand the subnet to, and RouteTableID a table to attach. If empty, each is left to others.
	Delegation, RouteTableID string
	// ForPrivateLink lets a Private Link service take its addresses from the subnet.
	ForPrivateLink bool
}

// NewSubnet declares a subnet whose only ways to the internet are those that someone gives it. A subnet
// that exists already keeps Azure's default outbound access if it has it, since its machines may depend on that.
func NewSubnet(ctx *pulumi.Context, name string, args SubnetArgs, opts ...pulumi.ResourceOption) (*network.Subnet, error) {
	inputs := &subnetInputs{
		ResourceGroupName:                 armid.Group(args.NetworkID),
		VirtualNetworkName:                armid.Name(args.NetworkID),
		SubnetName:                        pulumi.String(args.Name),
		AddressPrefix:                     pulumi.String(args.Block),
		DefaultOutboundAccess:             pulumi.Bool(false),
		PrivateEndpointNetworkPolicies:    pulumi.String("Disabled"),
		PrivateLinkServiceNetworkPolicies: pulumi.String("Enabled"),
	}
	if args.SecurityGroupID != nil {
		inputs.NetworkSecurityGroup = network.SubResourceArgs{Id: args.SecurityGroupID}
	}
	if args.GatewayID != nil {
		inputs.NatGateway = network.SubResourceArgs{Id: args.GatewayID}
	}
	if args.ForPrivateLink {
		inputs.PrivateLinkServiceNetworkPolicies = pulumi.String("Disabled")
	}
	others := []string{"defaultOutboundAccess"}
	if args.RouteTableID == "" {
		others = append(others, "routeTable")
	} else {
		inputs.RouteTable = network.SubResourceArgs{Id: pulumi.String(args.RouteTableID)}
	}
	others = append(others, "serviceEndpoints")
	if args.Delegation == "" {
		others = append(others, "delegations")
	} else {
		inputs.Delegations = network.DelegationArray{network.DelegationArgs{
			Name:        pulumi.String(names.AzureDelegation),
			ServiceName: pulumi.String(args.Delegation),
		}}
	}
	opts = append(opts,
		pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(defaultSubnetType)}}),
		pulumi.IgnoreChanges(others))
	var subnet network.Subnet
	return &subnet, ctx.RegisterResource(arm.SubnetToken, name, inputs, &subnet, utilities.PkgResourceDefaultOpts(opts)...)
}

type subnetInputs struct {
	ResourceGroupName, VirtualNetworkName, SubnetName, AddressPrefix  pulumi.StringInput
	PrivateEndpointNetworkPolicies, PrivateLinkServiceNetworkPolicies pulumi.StringInput
	Delegations                                                       network.DelegationArrayInput
	NetworkSecurityGroup, NatGateway, RouteTable                      network.SubResourcePtrInput
	DefaultOutboundAccess                                             pulumi.BoolInput
}

func (subnetInputs) ElementType() reflect.Type {
	return reflect.TypeFor[struct {
		ResourceGroupName                 string               `pulumi:"resourceGroupName"`
		VirtualNetworkName                string               `pulumi:"virtualNetworkName"`
		SubnetName                        string               `pulumi:"subnetName"`
		AddressPrefix                     string               `pulumi:"addressPrefix"`
		PrivateEndpointNetworkPolicies    string               `pulumi:"privateEndpointNetworkPolicies"`
		PrivateLinkServiceNetworkPolicies string               `pulumi:"privateLinkServiceNetworkPolicies"`
		NetworkSecurityGroup              *network.SubResource `pulumi:"networkSecurityGroup"`
		NatGateway                        *network.SubResource `pulumi:"natGateway"`
		RouteTable                        *network.SubResource `pulumi:"routeTable"`
		Delegations                       []network.Delegation `pulumi:"delegations"`
		DefaultOutboundAccess             bool                 `pulumi:"defaultOutboundAccess"`
	}]()
}
