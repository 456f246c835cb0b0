package client

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// whole serves the kinds of which EC2's list has everything.
func whole[Item any](list ec2List[Item]) snapshotter {
	return func(a *account, ctx context.Context, resource stored) (any, error) {
		return list.one(ctx, a, resource.id)
	}
}

func (a *account) snapshotVPC(ctx context.Context, resource stored) (any, error) {
	vpc, err := vpcList.one(ctx, a, resource.id)
	if vpc == nil {
		return nil, err
	}
	disabled, err := a.DisabledDNS(ctx, resource.id)
	return struct {
		VPC         *types.Vpc
		DisabledDNS []string
	}{vpc, disabled}, err
}

func (a *account) snapshotRange(ctx context.Context, resource stored) (any, error) {
	vpc, err := vpcList.one(ctx, a, resource.inputs.VPCID)
	if vpc == nil {
		return nil, err
	}
	return first(vpc.CidrBlockAssociationSet, func(block types.VpcCidrBlockAssociation) bool {
		return aws.ToString(block.AssociationId) == resource.id
	}), nil
}

func (a *account) snapshotTag(ctx context.Context, resource stored) (any, error) {
	subnet, err := subnetList.one(ctx, a, resource.inputs.ResourceID)
	if subnet == nil {
		return nil, err
	}
	return first(subnet.Tags, func(tag types.Tag) bool { return aws.ToString(tag.Key) == resource.inputs.Key }), nil
}

// snapshotTable leaves out the routes and the associations. berth's are resources of their own, and Grants has others'.
func (a *account) snapshotTable(ctx context.Context, resource stored) (any, error) {
	table, err := tableList.one(ctx, a, resource.id)
	if table == nil {
		return nil, err
	}
	table.Routes = nil
	table.Associations = nil
	return table, nil
}

func (a *account) snapshotRoute(ctx context.Context, resource stored) (any, error) {
	table, err := tableList.one(ctx, a, resource.inputs.RouteTableID)
	if table == nil {
		return nil, err
	}
	// A gateway may propagate a route to the same destination, which is not berth's.
	return first(table.Routes, func(route types.Route) bool {
		return aws.ToString(route.DestinationCidrBlock) == resource.inputs.Destination && route.Origin != types.RouteOriginEnableVgwRoutePropagation
	}), nil
}

func (a *account) snapshotAssociation(ctx context.Context, resource stored) (any, error) {
	table, err := tableList.one(ctx, a, resource.inputs.RouteTableID)
	if table == nil {
		return nil, err
	}
	return first(table.Associations, func(one types.RouteTableAssociation) bool {
		return aws.ToString(one.RouteTableAssociationId) == resource.id
	}), nil
}

func (a *account) snapshotService(ctx context.Context, resource stored) (any, error) {
	service, err := serviceList.one(ctx, a, resource.id)
	if service == nil {
		return nil, err
	}
	pages := ec2.NewDescribeVpcEndpointServicePermissionsPaginator(a.ec2, &ec2.DescribeVpcEndpointServicePermissionsInput{ServiceId: &resource.id})
	allowed, err := all(ctx, pages, func(page *ec2.DescribeVpcEndpointServicePermissionsOutput) []types.AllowedPrincipal {
		return page.AllowedPrincipals
	})
	return struct {
		Service *types.ServiceConfiguration
		Allowed []types.AllowedPrincipal
	}{service, allowed}, err
}
