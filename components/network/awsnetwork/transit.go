package awsnetwork

import (
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2transitgateway"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/topology"
)

// Transit ties the VPC to a transit gateway.
type Transit struct {
	GatewayID string
	// AttachmentID names an attachment to borrow. Without it one is made in Subnets, which are keys of the layout, at
	// most one in each zone.
	AttachmentID string
	Subnets      []string
	// Routes are the ranges that the private route tables send to the gateway. They need an attachment that the
	// gateway's owner has accepted.
	Routes []string
}

// attach leaves the gateway's own route tables to its owner, whose defaults apply.
func (b *builder) attach() error {
	if b.Transit == nil {
		return nil
	}
	if b.Transit.AttachmentID != "" {
		b.AttachmentID = pulumi.String(b.Transit.AttachmentID).ToStringOutput()
		return nil
	}
	attachment, err := ec2transitgateway.NewVpcAttachment(b.ctx, b.name.Transit(), &ec2transitgateway.VpcAttachmentArgs{
		TransitGatewayId: pulumi.String(b.Transit.GatewayID),
		VpcId:            b.ID,
		SubnetIds:        b.subnetIDs(b.Transit.Subnets),
		Tags:             b.named("transit"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the attachment to %s: %w", b.Transit.GatewayID, err)
	}
	b.AttachmentID = attachment.ID().ToStringOutput()
	b.attachment = []pulumi.Resource{attachment}
	return nil
}

// transitRoutes declares the routes of one table. A route names the gateway, but fails without the attachment.
func (b *builder) transitRoutes(table topology.Table, id pulumi.StringOutput) error {
	if b.Transit == nil || !table.ServesPrivate() {
		return nil
	}
	for _, destination := range b.Transit.Routes {
		_, err := ec2.NewRoute(b.ctx, b.name.Route(table.Key, destination), &ec2.RouteArgs{
			RouteTableId:         id,
			DestinationCidrBlock: pulumi.String(destination),
			TransitGatewayId:     pulumi.String(b.Transit.GatewayID),
		}, b.parent, pulumi.DependsOn(b.attachment))
		if err != nil {
			return fmt.Errorf("declaring the route to %s in %s: %w", destination, table.Key, err)
		}
	}
	return nil
}
