// Package azurenetwork is a Pulumi component for a cluster's resource group, VNet, subnets, security
// group and NAT gateway. It takes a regional layout from package topology, and never changes what it borrows.
package azurenetwork

import (
	"fmt"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/components/tagging"
)

// standardSKU is the SKU of every address, gateway and load balancer.
const standardSKU = pulumi.String("Standard")

// Args describe a network.
type Args struct {
	Location string
	Layout   topology.Layout
	// GroupID and SecurityGroupID name a resource group and a security group to borrow. If an ID is
	// empty, the component makes the resource.
	GroupID, SecurityGroupID string
	// NodeBalancer, if set, adds a public load balancer for the nodes.
	NodeBalancer *NodeBalancer
	Tagging      tagging.Policy
	// Adopted is set for a network that someone else built. The component then makes no security group.
	Adopted *Adopted
}

// Adopted has the IDs of the resources that keep the names they came with. They are all in one resource group.
type Adopted struct {
	Group, Network, Gateway, Address arm.ID
	// SecurityGroups are those of the layout's that the component owns.
	SecurityGroups []arm.ID
}

// Network is a VNet with what a cluster needs in it.
type Network struct {
	pulumi.ResourceState

	GroupID, ID pulumi.StringOutput
	// SecurityGroupID is not set in an adopted network whose workers have no group.
	SecurityGroupID pulumi.StringOutput
	// SubnetIDs holds every subnet, made or borrowed, by its key in the layout.
	SubnetIDs map[string]pulumi.StringOutput
	EgressIPs pulumi.StringArray
	// LastSubnet is what another subnet of this VNet must depend on, since Azure refuses parallel writes
	// to a VNet. It is nil if no subnet is made.
	LastSubnet pulumi.Resource
}

// New declares a network.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Network, error) {
	n := &Network{SubnetIDs: map[string]pulumi.StringOutput{}, EgressIPs: pulumi.StringArray{}}
	if err := ctx.RegisterComponentResource(names.TypeAzureNetwork, name, n, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	b := &builder{args: args, made: n, ctx: ctx, child: names.Child(name), groups: map[string]pulumi.StringOutput{}}
	if args.Adopted != nil {
		b.adopted = *args.Adopted
	}
	for _, step := range []func() error{b.group, b.vnet, b.securityGroups, b.gateway, b.subnets, b.nodeBalancer} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("network %s: %w", name, err)
		}
	}
	return n, ctx.RegisterResourceOutputs(n, pulumi.Map{"id": n.ID})
}

type builder struct {
	args  Args
	made  *Network
	ctx   *pulumi.Context
	child names.Child
	nat   pulumi.StringInput

	adopted Adopted
	// groups holds the adopted security groups by the IDs that the layout has for them.
	groups map[string]pulumi.StringOutput
}

// nameOf is the name of an adopted resource, or else the name that the component gives.
func (b *builder) nameOf(adopted arm.ID, suffix ...string) pulumi.String {
	if adopted != "" {
		return pulumi.String(adopted.Name())
	}
	return b.name(suffix...)
}

func (b *builder) name(suffix ...string) pulumi.String {
	return pulumi.String(names.Azure(b.args.Tagging.Owner, append([]string{b.args.Layout.InfraID}, suffix...)...))
}

func (b *builder) group() error {
	if b.args.GroupID != "" {
		b.made.GroupID = pulumi.String(b.args.GroupID).ToStringOutput()
		return nil
	}
	group, err := resources.NewResourceGroup(b.ctx, b.child.Group(), &resources.ResourceGroupArgs{
		ResourceGroupName: b.nameOf(b.adopted.Group),
		Location:          pulumi.String(b.args.Location),
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the resource group: %w", err)
	}
	b.made.GroupID = group.ID().ToStringOutput()
	return nil
}

func (b *builder) vnet() error {
	layout := b.args.Layout
	if layout.NetworkID != "" {
		b.made.ID = pulumi.String(layout.NetworkID).ToStringOutput()
		return nil
	}
	// Subnets and peerings are resources of their own. Listing them here would delete everyone else's, and
	// so would ignoring them: a refresh puts empty lists in the state, which the engine would then send.
	vnet, err := network.NewVirtualNetwork(b.ctx, b.child.VPC(), &network.VirtualNetworkArgs{
		ResourceGroupName:  armid.Group(b.made.GroupID),
		VirtualNetworkName: b.nameOf(b.adopted.Network, "vnet"),
		Location:           pulumi.String(b.args.Location),
		AddressSpace:       network.AddressSpaceArgs{AddressPrefixes: pulumi.ToStringArray(layout.Ranges)},
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the VNet: %w", err)
	}
	b.made.ID = vnet.ID().ToStringOutput()
	return nil
}

func (b *builder) gateway() error {
	if !b.args.Layout.NAT {
		return nil
	}
	group := armid.Group(b.made.GroupID)
	location := pulumi.String(b.args.Location)
	address, err := network.NewPublicIPAddress(b.ctx, b.child.GatewayAddress(), &network.PublicIPAddressArgs{
		ResourceGroupName:        group,
		PublicIpAddressName:      b.nameOf(b.adopted.Address, "ip"),
		Location:                 location,
		Sku:                      network.PublicIPAddressSkuArgs{Name: standardSKU},
		PublicIPAllocationMethod: pulumi.String("Static"),
		PublicIPAddressVersion:   pulumi.String("IPv4"),
	}, pulumi.Parent(b.made), pulumi.IgnoreChanges([]string{"natGateway"}))
	if err != nil {
		return fmt.Errorf("declaring the NAT gateway's address: %w", err)
	}
	gateway, err := network.NewNatGateway(b.ctx, b.child.Gateway(), &network.NatGatewayArgs{
		ResourceGroupName: group,
		NatGatewayName:    b.nameOf(b.adopted.Gateway, "nat"),
		Location:          location,
		Sku:               network.NatGatewaySkuArgs{Name: standardSKU},
		PublicIpAddresses: network.SubResourceArray{network.SubResourceArgs{Id: address.ID()}},
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the NAT gateway: %w", err)
	}
	b.nat = gateway.ID().ToStringOutput()
	b.made.EgressIPs = pulumi.StringArray{address.IpAddress.Elem()}
	return nil
}

func (b *builder) subnets() error {
	n := b.made
	for _, s := range b.args.Layout.Subnets {
		if !s.Owned() {
			n.SubnetIDs[s.Key] = pulumi.String(s.ID).ToStringOutput()
			continue
		}
		opts := []pulumi.ResourceOption{pulumi.Parent(n)}
		if n.LastSubnet != nil {
			opts = append(opts, pulumi.DependsOn([]pulumi.Resource{n.LastSubnet}))
		}
		args := SubnetArgs{
			NetworkID:       n.ID,
			Name:            s.Name,
			Block:           s.CIDR,
			SecurityGroupID: b.securityGroupOf(s),
			Delegation:      s.Delegation,
			RouteTableID:    s.RouteTableID,
		}
		if !s.WithoutNAT {
			args.GatewayID = b.nat
		}
		subnet, err := NewSubnet(b.ctx, b.child.Subnet(s.Key), args, opts...)
		if err != nil {
			return fmt.Errorf("declaring subnet %s: %w", s.Key, err)
		}
		n.SubnetIDs[s.Key] = subnet.ID().ToStringOutput()
		n.LastSubnet = subnet
	}
	return nil
}
