package client

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// byID describes the items of a type. id returns nil for an item that does not count.
func byID[Item any](typ string, items []Item, id func(Item) *string) []inspect.Attachment {
	var list []inspect.Attachment
	for _, item := range items {
		if text := id(item); text != nil {
			list = append(list, awscloud.ByID(typ, *text))
		}
	}
	return list
}

// when is the ID if the item counts, and otherwise nil.
func when(counts bool, id *string) *string {
	if !counts {
		return nil
	}
	return id
}

// filtered lists everything of a type that a filter ties to the host.
func filtered(typ, hostFilter string, list ec2Lister) attachmentLister {
	return func(a *account, ctx context.Context, hostID string) ([]inspect.Attachment, error) {
		found, err := list(a, ctx, filter(hostFilter, hostID))
		return byID(typ, found, func(candidate inspect.Candidate) *string { return &candidate.ID }), err
	}
}

// addedGroups, addedRouteTables and addedACLs omit the default group, table or ACL, which EC2 makes and deletes with
// the VPC.
func (a *account) addedGroups(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeSecurityGroupsPaginator(a.ec2, &ec2.DescribeSecurityGroupsInput{Filters: filter("vpc-id", vpcID)})
	groups, err := all(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	return byID(awscloud.TypeSecurityGroup, groups, func(g types.SecurityGroup) *string {
		return when(aws.ToString(g.GroupName) != "default", g.GroupId)
	}), err
}

func (a *account) addedRouteTables(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	tables, err := tableList.read(ctx, a, filter("vpc-id", vpcID))
	return byID(awscloud.TypeRouteTable, tables, func(table types.RouteTable) *string {
		main := slices.ContainsFunc(table.Associations, func(r types.RouteTableAssociation) bool { return aws.ToBool(r.Main) })
		return when(!main, table.RouteTableId)
	}), err
}

func (a *account) addedACLs(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeNetworkAclsPaginator(a.ec2, &ec2.DescribeNetworkAclsInput{Filters: filter("vpc-id", vpcID)})
	acls, err := all(ctx, pages, func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls })
	return byID(awscloud.TypeNetworkACL, acls, func(acl types.NetworkAcl) *string {
		return when(!aws.ToBool(acl.IsDefault), acl.NetworkAclId)
	}), err
}

// gatewayEndpoints are the endpoints that are in no subnet. Occupants lists the other endpoints.
func (a *account) gatewayEndpoints(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeVpcEndpointsPaginator(a.ec2, &ec2.DescribeVpcEndpointsInput{Filters: filter("vpc-id", vpcID)})
	endpoints, err := all(ctx, pages, func(page *ec2.DescribeVpcEndpointsOutput) []types.VpcEndpoint { return page.VpcEndpoints })
	return byID(awscloud.TypeEndpoint, endpoints, func(e types.VpcEndpoint) *string {
		return when(len(e.SubnetIds) == 0 && !gone(e.State) && !going(e.State), e.VpcEndpointId)
	}), err
}

// egressGateways reads all of the region's egress-only gateways, since EC2 filters them by tag only.
func (a *account) egressGateways(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeEgressOnlyInternetGatewaysPaginator(a.ec2, &ec2.DescribeEgressOnlyInternetGatewaysInput{})
	gateways, err := all(ctx, pages, func(page *ec2.DescribeEgressOnlyInternetGatewaysOutput) []types.EgressOnlyInternetGateway {
		return page.EgressOnlyInternetGateways
	})
	return byID(awscloud.TypeEgressGateway, gateways, func(g types.EgressOnlyInternetGateway) *string {
		attached := slices.ContainsFunc(g.Attachments, func(to types.InternetGatewayAttachment) bool {
			return aws.ToString(to.VpcId) == vpcID
		})
		return when(attached, g.EgressOnlyInternetGatewayId)
	}), err
}

func (a *account) vpnGateways(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	out, err := a.ec2.DescribeVpnGateways(ctx, &ec2.DescribeVpnGatewaysInput{Filters: filter("attachment.vpc-id", vpcID)})
	if err != nil {
		return nil, classify(err)
	}
	return byID(awscloud.TypeVPNGateway, out.VpnGateways, func(g types.VpnGateway) *string {
		attached := slices.ContainsFunc(g.VpcAttachments, func(to types.VpcAttachment) bool {
			return aws.ToString(to.VpcId) == vpcID && (to.State == types.AttachmentStatusAttached || to.State == types.AttachmentStatusAttaching)
		})
		return when(attached, g.VpnGatewayId)
	}), nil
}

// peerings asks by state, since one call cannot filter for either side of a peering.
func (a *account) peerings(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	live := []string{"initiating-request", "pending-acceptance", "provisioning", "active"}
	pages := ec2.NewDescribeVpcPeeringConnectionsPaginator(a.ec2, &ec2.DescribeVpcPeeringConnectionsInput{Filters: filter("status-code", live...)})
	peerings, err := all(ctx, pages, func(page *ec2.DescribeVpcPeeringConnectionsOutput) []types.VpcPeeringConnection {
		return page.VpcPeeringConnections
	})
	isVPC := func(side *types.VpcPeeringConnectionVpcInfo) bool {
		return side != nil && aws.ToString(side.VpcId) == vpcID
	}
	return byID(awscloud.TypePeering, peerings, func(p types.VpcPeeringConnection) *string {
		// An ended peering stays listed for a while, and moto ignores the filter.
		ended := p.Status != nil && !slices.Contains(live, string(p.Status.Code))
		return when(!ended && (isVPC(p.RequesterVpcInfo) || isVPC(p.AccepterVpcInfo)), p.VpcPeeringConnectionId)
	}), err
}
