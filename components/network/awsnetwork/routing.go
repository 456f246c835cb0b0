package awsnetwork

import (
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
)

func (b *builder) gateways() error {
	b.gatewayID = pulumi.String(b.Layout.GatewayID)
	var attached []pulumi.Resource
	if b.Layout.MakesGateway() {
		gateway, err := ec2.NewInternetGateway(b.ctx, b.name.InternetGateway(), &ec2.InternetGatewayArgs{VpcId: b.ID, Tags: b.named("igw")}, b.parent)
		if err != nil {
			return fmt.Errorf("declaring the internet gateway: %w", err)
		}
		b.gatewayID = gateway.ID().ToStringOutput()
		attached = []pulumi.Resource{gateway}
	}
	for _, zone := range b.Layout.NATZones {
		address, err := ec2.NewEip(b.ctx, b.name.Address(zone), &ec2.EipArgs{Domain: pulumi.String("vpc"), Tags: b.named("eip-" + zone)}, b.parent)
		if err != nil {
			return fmt.Errorf("declaring the address in %s: %w", zone, err)
		}
		// A NAT gateway fails unless the internet gateway is attached, and an address serves one NAT gateway at a time.
		b.nats[zone], err = ec2.NewNatGateway(b.ctx, b.name.NAT(zone), &ec2.NatGatewayArgs{
			AllocationId: address.ID().ToStringOutput(),
			SubnetId:     b.SubnetIDs[b.Layout.NATSubnet(zone)],
			Tags:         b.named("nat-" + zone),
		}, b.parent, pulumi.DependsOn(attached), pulumi.DeleteBeforeReplace(true))
		if err != nil {
			return fmt.Errorf("declaring the NAT gateway in %s: %w", zone, err)
		}
		b.EgressIPs = append(b.EgressIPs, address.PublicIp)
	}
	return nil
}

func (b *builder) routeTables() error {
	for _, table := range b.Layout.RouteTables() {
		id, err := b.routeTable(table)
		if err != nil {
			return err
		}
		b.tableIDs[table.Key] = id
		b.RouteTableIDs = append(b.RouteTableIDs, id)
		for _, key := range table.Users() {
			b.SubnetTables[key] = id
		}
		for _, declare := range []func(topology.Table, pulumi.StringOutput) error{b.defaultRoute, b.associations, b.transitRoutes} {
			if err := declare(table, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// routeTable declares a table, unless it is the main table. That comes and goes with the VPC, on which its ID depends.
func (b *builder) routeTable(table topology.Table) (id pulumi.StringOutput, err error) {
	if table.MainID != "" {
		return b.ID.ApplyT(func(string) string { return table.MainID }).(pulumi.StringOutput), nil //nolint:forcetypeassert // The callback returns a string.
	}
	made, err := ec2.NewRouteTable(b.ctx, b.name.RouteTable(table.Key), &ec2.RouteTableArgs{VpcId: b.ID, Tags: b.named(table.Key)}, b.parent)
	if err != nil {
		return id, fmt.Errorf("declaring route table %s: %w", table.Key, err)
	}
	return made.ID().ToStringOutput(), nil
}

func (b *builder) defaultRoute(table topology.Table, id pulumi.StringOutput) error {
	route := &ec2.RouteArgs{RouteTableId: id, DestinationCidrBlock: pulumi.String(names.DefaultRoute)}
	switch {
	case table.Public:
		route.GatewayId = b.gatewayID.ToStringOutput()
	case table.NAT != "":
		route.NatGatewayId = b.nats[table.NAT].ID().ToStringOutput()
	default:
		return nil
	}
	if _, err := ec2.NewRoute(b.ctx, b.name.Route(table.Key, names.DefaultRoute), route, b.parent); err != nil {
		return fmt.Errorf("declaring the default route of %s: %w", table.Key, err)
	}
	return nil
}

func (b *builder) associations(table topology.Table, id pulumi.StringOutput) error {
	for _, key := range table.Subnets {
		args := &ec2.RouteTableAssociationArgs{RouteTableId: id, SubnetId: b.SubnetIDs[key]}
		if _, err := ec2.NewRouteTableAssociation(b.ctx, b.name.Association(key), args, b.parent); err != nil {
			return fmt.Errorf("declaring the association of subnet %s: %w", key, err)
		}
	}
	return nil
}
