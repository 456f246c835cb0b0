// Package awsnetwork is a Pulumi component for a cluster's VPC: subnets, gateways, routes, and the tags
// by which Kubernetes finds them. It never changes what it borrows, but for one tag on each subnet.
package awsnetwork

import (
	"fmt"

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
}

// Network is a VPC with its subnets.
type Network struct {
	pulumi.ResourceState

	ID pulumi.StringOutput
	// SubnetIDs holds every subnet of the layout, made or borrowed, by its key.
	SubnetIDs map[string]pulumi.StringOutput
	// EgressIPs are the NAT gateways' addresses, in the order of their zones.
	EgressIPs pulumi.StringArray
	// RouteTableIDs are the tables of the private zones in order, then the public table.
	RouteTableIDs pulumi.StringArray
}

// New declares a network.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Network, error) {
	if args.Region == "" || args.Layout.InfraID == "" || len(args.Layout.Ranges) == 0 {
		return nil, fmt.Errorf("network %s: Region and Layout are required; get a layout from topology.Plan", name)
	}
	n := &Network{SubnetIDs: map[string]pulumi.StringOutput{}, EgressIPs: pulumi.StringArray{}, RouteTableIDs: pulumi.StringArray{}}
	if err := ctx.RegisterComponentResource(names.TypeNetwork, name, n, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	b := builder{Network: n, Args: args, ctx: ctx, name: names.Child(name), parent: pulumi.Parent(n), nats: map[string]*ec2.NatGateway{}}
	for _, step := range []func() error{b.vpc, b.subnets, b.gateways, b.privateRoutes, b.publicRoutes, b.storageEndpoint} {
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
}

// named returns the tags of a resource that shows in the console as <infraId>-<suffix>.
func (b *builder) named(suffix string) pulumi.StringMap {
	return pulumi.StringMap{
		"Name":                            pulumi.String(b.Layout.InfraID + "-" + suffix),
		tags.ClusterKey(b.Layout.InfraID): pulumi.String("owned"),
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
	role := "kubernetes.io/role/internal-elb"
	if s.Public {
		role = "kubernetes.io/role/elb"
	}
	own := b.named("")
	own["Name"] = pulumi.String(s.Name)
	own[role] = pulumi.String("1")
	subnet, err := ec2.NewSubnet(b.ctx, b.name.Subnet(s.Key), &ec2.SubnetArgs{
		VpcId:            b.ID,
		AvailabilityZone: pulumi.String(s.Zone),
		CidrBlock:        pulumi.String(s.CIDR),
		Tags:             own,
	}, b.parent)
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
		Key:        pulumi.String(tags.ClusterKey(b.Layout.InfraID)),
		Value:      pulumi.String("shared"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the tag on %s: %w", s.ID, err)
	}
	return nil
}

// storageEndpoint keeps S3 traffic, which includes image layers, off the NAT gateways.
func (b *builder) storageEndpoint() error {
	if b.Layout.NetworkID != "" {
		return nil
	}
	_, err := ec2.NewVpcEndpoint(b.ctx, b.name.StorageEndpoint(), &ec2.VpcEndpointArgs{
		VpcId:           b.ID,
		VpcEndpointType: pulumi.String("Gateway"),
		ServiceName:     pulumi.String("com.amazonaws." + b.Region + ".s3"),
		RouteTableIds:   b.RouteTableIDs,
		Tags:            b.named("s3"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the S3 endpoint: %w", err)
	}
	return nil
}
