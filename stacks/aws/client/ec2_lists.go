package client

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

const uidFilter = "tag:" + tags.KeyUID

// ec2List is one of EC2's calls that list a kind.
type ec2List[Item any] struct {
	idFilter string
	identify func(Item) (id *string, tags []types.Tag)
	call     func(context.Context, *ec2.Client, []types.Filter) ([]Item, error)
}

// read lists the items that match some filters. In a batch, one call lists the items of all its clusters, and that list
// answers the questions for a mark or an ID. An ID that it lacks is asked for by itself, since its item may have no mark.
func (l ec2List[Item]) read(ctx context.Context, a *account, filters []types.Filter) ([]Item, error) {
	batch := inspect.BatchOf(ctx)
	if batch == nil || len(filters) != 1 || len(filters[0].Values) != 1 {
		return l.call(ctx, a.ec2, filters)
	}
	name, value := aws.ToString(filters[0].Name), filters[0].Values[0]
	byMark := name == uidFilter && slices.Contains(batch.UIDs, value)
	if !byMark && name != l.idFilter {
		return l.call(ctx, a.ec2, filters)
	}
	index, err := inspect.Shared(ctx, a.regionalKey(l.idFilter), func() (map[string][]Item, error) { return l.index(ctx, a, batch.UIDs) })
	if found := index[value]; err != nil || byMark || len(found) > 0 {
		return slices.Clone(found), err
	}
	found, err := inspect.Shared(ctx, a.regionalKey(l.idFilter, value), func() ([]Item, error) { return l.call(ctx, a.ec2, filters) })
	return slices.Clone(found), err
}

// index lists the items of some clusters under their IDs, and again under their clusters' UIDs.
func (l ec2List[Item]) index(ctx context.Context, a *account, uids []string) (map[string][]Item, error) {
	items, err := l.call(ctx, a.ec2, filter(uidFilter, uids...))
	index := map[string][]Item{}
	for _, item := range items {
		id, itemTags := l.identify(item)
		for _, key := range []string{aws.ToString(id), ec2Tags(itemTags)[tags.KeyUID]} {
			index[key] = append(index[key], item)
		}
	}
	return index, err
}

// one is nil if there is no item with an ID.
func (l ec2List[Item]) one(ctx context.Context, a *account, id string) (*Item, error) {
	items, err := l.read(ctx, a, filter(l.idFilter, id))
	for _, item := range items {
		if itemID, _ := l.identify(item); aws.ToString(itemID) == id {
			return &item, err
		}
	}
	return nil, err
}

var (
	vpcList = ec2List[types.Vpc]{
		idFilter: "vpc-id",
		identify: func(v types.Vpc) (*string, []types.Tag) { return v.VpcId, v.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.Vpc, error) {
			return all(ctx, ec2.NewDescribeVpcsPaginator(c, &ec2.DescribeVpcsInput{Filters: filters}),
				func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
		},
	}
	subnetList = ec2List[types.Subnet]{
		idFilter: "subnet-id",
		identify: func(s types.Subnet) (*string, []types.Tag) { return s.SubnetId, s.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.Subnet, error) {
			return all(ctx, ec2.NewDescribeSubnetsPaginator(c, &ec2.DescribeSubnetsInput{Filters: filters}),
				func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
		},
	}
	gatewayList = ec2List[types.InternetGateway]{
		idFilter: "internet-gateway-id",
		identify: func(g types.InternetGateway) (*string, []types.Tag) { return g.InternetGatewayId, g.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.InternetGateway, error) {
			return all(ctx, ec2.NewDescribeInternetGatewaysPaginator(c, &ec2.DescribeInternetGatewaysInput{Filters: filters}),
				func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways })
		},
	}
	addressList = ec2List[types.Address]{
		idFilter: "allocation-id",
		identify: func(a types.Address) (*string, []types.Tag) { return a.AllocationId, a.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.Address, error) {
			out, err := c.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filters})
			if err != nil {
				return nil, classify(err)
			}
			return out.Addresses, nil
		},
	}
	natList = ec2List[types.NatGateway]{
		idFilter: "nat-gateway-id",
		identify: func(n types.NatGateway) (*string, []types.Tag) { return n.NatGatewayId, n.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.NatGateway, error) {
			return all(ctx, ec2.NewDescribeNatGatewaysPaginator(c, &ec2.DescribeNatGatewaysInput{Filter: filters}),
				func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
		},
	}
	tableList = ec2List[types.RouteTable]{
		idFilter: "route-table-id",
		identify: func(t types.RouteTable) (*string, []types.Tag) { return t.RouteTableId, t.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.RouteTable, error) {
			return all(ctx, ec2.NewDescribeRouteTablesPaginator(c, &ec2.DescribeRouteTablesInput{Filters: filters}),
				func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables })
		},
	}
	endpointList = ec2List[types.VpcEndpoint]{
		idFilter: "vpc-endpoint-id",
		identify: func(e types.VpcEndpoint) (*string, []types.Tag) { return e.VpcEndpointId, e.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.VpcEndpoint, error) {
			return all(ctx, ec2.NewDescribeVpcEndpointsPaginator(c, &ec2.DescribeVpcEndpointsInput{Filters: filters}),
				func(page *ec2.DescribeVpcEndpointsOutput) []types.VpcEndpoint { return page.VpcEndpoints })
		},
	}
	serviceList = ec2List[types.ServiceConfiguration]{
		idFilter: "service-id",
		identify: func(s types.ServiceConfiguration) (*string, []types.Tag) { return s.ServiceId, s.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.ServiceConfiguration, error) {
			pages := ec2.NewDescribeVpcEndpointServiceConfigurationsPaginator(c, &ec2.DescribeVpcEndpointServiceConfigurationsInput{Filters: filters})
			return all(ctx, pages, func(page *ec2.DescribeVpcEndpointServiceConfigurationsOutput) []types.ServiceConfiguration {
				return page.ServiceConfigurations
			})
		},
	}
	groupList = ec2List[types.SecurityGroup]{
		idFilter: "group-id",
		identify: func(g types.SecurityGroup) (*string, []types.Tag) { return g.GroupId, g.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.SecurityGroup, error) {
			return all(ctx, ec2.NewDescribeSecurityGroupsPaginator(c, &ec2.DescribeSecurityGroupsInput{Filters: filters}),
				func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
		},
	}
	flowLogList = ec2List[types.FlowLog]{
		idFilter: "flow-log-id",
		identify: func(f types.FlowLog) (*string, []types.Tag) { return f.FlowLogId, f.Tags },
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.FlowLog, error) {
			return all(ctx, ec2.NewDescribeFlowLogsPaginator(c, &ec2.DescribeFlowLogsInput{Filter: filters}),
				func(page *ec2.DescribeFlowLogsOutput) []types.FlowLog { return page.FlowLogs })
		},
	}
	transitList = ec2List[types.TransitGatewayVpcAttachment]{
		idFilter: "transit-gateway-attachment-id",
		identify: func(t types.TransitGatewayVpcAttachment) (*string, []types.Tag) {
			return t.TransitGatewayAttachmentId, t.Tags
		},
		call: func(ctx context.Context, c *ec2.Client, filters []types.Filter) ([]types.TransitGatewayVpcAttachment, error) {
			pages := ec2.NewDescribeTransitGatewayVpcAttachmentsPaginator(c, &ec2.DescribeTransitGatewayVpcAttachmentsInput{Filters: filters})
			return all(ctx, pages, func(page *ec2.DescribeTransitGatewayVpcAttachmentsOutput) []types.TransitGatewayVpcAttachment {
				return page.TransitGatewayVpcAttachments
			})
		},
	}
)
