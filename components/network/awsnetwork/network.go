// Package awsnetwork is a Pulumi component for a cluster's VPC: subnets, gateways, routes, endpoints, and the
// tags by which Kubernetes finds them. It never changes what it borrows, but for one tag on each subnet.
package awsnetwork

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/components/tagging"
)

// Args describe a network.
type Args struct {
	// Region must be that of the component's provider.
	Region string
	// Layout comes from topology.Plan.
	Layout  topology.Layout
	Tagging tagging.Policy
	// ClusterName is the name in the tag kubernetes.io/cluster/<name>. The default is the layout's InfraID.
	ClusterName string
	// SubnetTags are further tags for the subnets that the component makes, by their keys.
	SubnetTags map[string]map[string]string
	Endpoints  []Endpoint
	// EndpointIngress are the ranges that may reach the Endpoints. The default is the layout's ranges.
	EndpointIngress []string
	// Storage is for a VPC that was adopted. Any other that the component owns has an endpoint for S3 in every table.
	Storage *Storage
	// AdoptedGroups are the IDs of those of the Endpoints' Groups that the stack holds already, and is to keep.
	AdoptedGroups []string
	Transit       *Transit
	FlowLog       *FlowLog
}

// Network is a VPC with its subnets.
type Network struct {
	pulumi.ResourceState

	ID pulumi.StringOutput
	// SubnetIDs holds every subnet of the layout, made or borrowed, by its key.
	SubnetIDs map[string]pulumi.StringOutput
	// EgressIPs are the NAT gateways' addresses, in the order of their zones.
	EgressIPs pulumi.StringArray
	// RouteTableIDs are the private tables in order, then the public ones.
	RouteTableIDs pulumi.StringArray
	// SubnetTables holds the table of each subnet that uses one of those, by the subnet's key.
	SubnetTables map[string]pulumi.StringOutput
	// EndpointIDs holds the interface endpoints by their keys.
	EndpointIDs map[string]pulumi.StringOutput
	// Each of these is set only if the network has the resource.
	StorageEndpointID, EndpointGroupID, AttachmentID, FlowLogID pulumi.StringOutput
}

// New declares a network.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Network, error) {
	if args.Region == "" || args.Layout.InfraID == "" || len(args.Layout.Ranges) == 0 {
		return nil, fmt.Errorf("network %s: Region and Layout are required; get a layout from topology.Plan", name)
	}
	args.ClusterName = cmp.Or(args.ClusterName, args.Layout.InfraID)
	n := &Network{
		SubnetIDs:     map[string]pulumi.StringOutput{},
		EgressIPs:     pulumi.StringArray{},
		RouteTableIDs: pulumi.StringArray{},
		SubnetTables:  map[string]pulumi.StringOutput{},
		EndpointIDs:   map[string]pulumi.StringOutput{},
	}
	if err := ctx.RegisterComponentResource(names.TypeNetwork, name, n, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	b := builder{Network: n, Args: args, ctx: ctx, name: names.Child(name), parent: pulumi.Parent(n), nats: map[string]*ec2.NatGateway{}}
	b.ranges = map[netip.Prefix]pulumi.Resource{}
	b.tableIDs = map[string]pulumi.StringOutput{}
	for _, step := range []func() error{
		b.vpc, b.secondaryRanges, b.subnets, b.gateways, b.attach, b.routeTables,
		b.storageEndpoint, b.endpointGroup, b.interfaceEndpoints, b.flowLog,
	} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("network %s: %w", name, err)
		}
	}
	return n, ctx.RegisterResourceOutputs(n, pulumi.Map{"id": n.ID})
}

type builder struct {
	*Network
	Args
	ctx    *pulumi.Context
	name   names.Child
	parent pulumi.ResourceOption

	gatewayID pulumi.StringInput
	nats      map[string]*ec2.NatGateway
	ranges    map[netip.Prefix]pulumi.Resource
	tableIDs  map[string]pulumi.StringOutput
	// attachment holds the attachment to a transit gateway, if the component makes one.
	attachment []pulumi.Resource
}

// named returns the tags of a resource that shows in the console as <infraId>-<suffix>.
func (b *builder) named(suffix string) pulumi.StringMap {
	return pulumi.StringMap{
		"Name":                         pulumi.String(b.Layout.InfraID + "-" + suffix),
		tags.ClusterKey(b.ClusterName): pulumi.String("owned"),
	}
}

func (b *builder) vpc() error {
	if b.Layout.NetworkID != "" {
		b.ID = pulumi.String(b.Layout.NetworkID).ToStringOutput()
		return nil
	}
	vpc, err := ec2.NewVpc(b.ctx, b.name.VPC(), &ec2.VpcArgs{
		CidrBlock:          pulumi.String(b.Layout.Ranges[0]),
		EnableDnsSupport:   pulumi.Bool(true),
		EnableDnsHostnames: pulumi.Bool(true),
		Tags:               b.named("vpc"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the VPC: %w", err)
	}
	b.ID = vpc.ID().ToStringOutput()
	return nil
}

func (b *builder) secondaryRanges() error {
	for _, text := range b.Layout.Secondary() {
		block, err := netip.ParsePrefix(text)
		if err != nil {
			return fmt.Errorf("reading a secondary range: %w", err)
		}
		args := &ec2.VpcIpv4CidrBlockAssociationArgs{VpcId: b.ID, CidrBlock: pulumi.String(text)}
		b.ranges[block], err = ec2.NewVpcIpv4CidrBlockAssociation(b.ctx, b.name.Range(text), args, b.parent)
		if err != nil {
			return fmt.Errorf("declaring the range %s: %w", text, err)
		}
	}
	return nil
}

func (b *builder) subnetIDs(keys []string) pulumi.StringArray {
	ids := make(pulumi.StringArray, len(keys))
	for i, key := range keys {
		ids[i] = b.SubnetIDs[key]
	}
	return ids
}

func (b *builder) subnets() error {
	for _, s := range b.Layout.Subnets {
		declare := b.borrowSubnet
		if s.Owned() {
			declare = b.makeSubnet
		}
		if err := declare(s); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) makeSubnet(s topology.Subnet) error {
	var within []pulumi.Resource
	block, _ := netip.ParsePrefix(s.CIDR) // The provider refuses a block that is not valid.
	for secondary, resource := range b.ranges {
		if secondary.Overlaps(block) {
			within = append(within, resource)
		}
	}
	subnet, err := ec2.NewSubnet(b.ctx, b.name.Subnet(s.Key), &ec2.SubnetArgs{
		VpcId:            b.ID,
		AvailabilityZone: pulumi.String(s.Zone),
		CidrBlock:        pulumi.String(s.CIDR),
		Tags:             pulumi.ToStringMap(tags.OfSubnet(s, b.ClusterName, b.SubnetTags[s.Key])),
	}, b.parent, pulumi.DependsOn(within))
	if err != nil {
		return fmt.Errorf("declaring subnet %s: %w", s.Key, err)
	}
	b.SubnetIDs[s.Key] = subnet.ID().ToStringOutput()
	return nil
}

func (b *builder) borrowSubnet(s topology.Subnet) error {
	b.SubnetIDs[s.Key] = pulumi.String(s.ID).ToStringOutput()
	if !s.Mark {
		return nil
	}
	_, err := ec2.NewTag(b.ctx, b.name.Of("tag", s.ID), &ec2.TagArgs{
		ResourceId: pulumi.String(s.ID),
		Key:        pulumi.String(tags.ClusterKey(b.ClusterName)),
		Value:      pulumi.String("shared"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the tag on %s: %w", s.ID, err)
	}
	return nil
}
