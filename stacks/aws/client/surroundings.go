package client

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	awscloud "github.com/berth-infra/berth/stacks/aws"
)

const eksNotFound = "ResourceNotFoundException"

func (a *account) Endpoints(ctx context.Context, vpcID string) ([]awscloud.Endpoint, error) {
	pages := ec2.NewDescribeVpcEndpointsPaginator(a.ec2, &ec2.DescribeVpcEndpointsInput{Filters: filter("vpc-id", vpcID)})
	return all(ctx, pages, func(page *ec2.DescribeVpcEndpointsOutput) (list []awscloud.Endpoint) {
		for _, endpoint := range page.VpcEndpoints {
			if !awscloud.Connected(string(endpoint.State)) {
				continue
			}
			var groups []string
			for _, group := range endpoint.Groups {
				groups = append(groups, aws.ToString(group.GroupId))
			}
			list = append(list, awscloud.Endpoint{
				ID:            aws.ToString(endpoint.VpcEndpointId),
				ServiceName:   aws.ToString(endpoint.ServiceName),
				Gateway:       strings.EqualFold(string(endpoint.VpcEndpointType), string(types.VpcEndpointTypeGateway)),
				RouteTableIDs: endpoint.RouteTableIds,
				SubnetIDs:     endpoint.SubnetIds,
				GroupIDs:      groups,
				PrivateDNS:    aws.ToBool(endpoint.PrivateDnsEnabled),
				Tags:          ec2Tags(endpoint.Tags),
			})
		}
		return list
	})
}

func (a *account) RouteTables(ctx context.Context, vpcID string) (awscloud.RouteTables, error) {
	tables, err := tableList.read(ctx, a, filter("vpc-id", vpcID))
	found := awscloud.RouteTables{BySubnet: map[string]string{}}
	for _, table := range tables {
		wired := tableOf(table)
		if wired.Main {
			found.Main = wired.ID
		}
		for _, subnet := range wired.Subnets {
			found.BySubnet[subnet] = wired.ID
		}
	}
	return found, err
}

// dissociated is true of an association that has ended, which EC2 goes on listing for a while.
func dissociated(association types.RouteTableAssociation) bool {
	return association.AssociationState != nil && association.AssociationState.State == types.RouteTableAssociationStateCodeDisassociated
}

func (a *account) TransitGateway(ctx context.Context, id, vpcID string) (*awscloud.TransitGateway, error) {
	out, err := a.ec2.DescribeTransitGateways(ctx, &ec2.DescribeTransitGatewaysInput{TransitGatewayIds: []string{id}})
	if err != nil || len(out.TransitGateways) == 0 || gone(out.TransitGateways[0].State) {
		return nil, classify(err, "InvalidTransitGatewayID.NotFound", "InvalidTransitGatewayID.Malformed")
	}
	found := out.TransitGateways[0]
	gateway := &awscloud.TransitGateway{
		Owner:      aws.ToString(found.OwnerId),
		State:      string(found.State),
		AutoAccept: found.Options != nil && found.Options.AutoAcceptSharedAttachments == types.AutoAcceptSharedAttachmentsValueEnable,
	}
	if vpcID == "" {
		return gateway, nil
	}
	attachments, err := transitList.read(ctx, a, slices.Concat(filter("transit-gateway-id", id), filter("vpc-id", vpcID)))
	if err != nil {
		return nil, err
	}
	for _, attachment := range attachments {
		if !gone(attachment.State) && !going(attachment.State) {
			gateway.Attachments = append(gateway.Attachments, awscloud.TransitAttachment{
				ID:    aws.ToString(attachment.TransitGatewayAttachmentId),
				State: string(attachment.State),
				Tags:  ec2Tags(attachment.Tags),
			})
		}
	}
	return gateway, nil
}

func (a *account) EKSCluster(ctx context.Context, name string) (*awscloud.EKSCluster, error) {
	out, err := a.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, classify(err, eksNotFound)
	}
	cluster := &awscloud.EKSCluster{Status: string(out.Cluster.Status)}
	if network := out.Cluster.ResourcesVpcConfig; network != nil {
		cluster.VPCID = aws.ToString(network.VpcId)
	}
	return cluster, nil
}
