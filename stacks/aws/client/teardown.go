package client

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// balancerInterface is how a load balancer describes its interfaces, which nothing else ties to it.
var balancerInterface = regexp.MustCompile(`^ELB (\S+)$`)

// transitInterface is the same for a transit gateway attachment.
var transitInterface = regexp.MustCompile(`(?i)^Network Interface for Transit Gateway Attachment (tgw-attach-\w+)$`)

func (a *account) Occupants(ctx context.Context, subnetIDs []string) ([]inspect.Occupant, error) {
	return a.occupants(ctx, filter("subnet-id", subnetIDs...))
}

// occupants lists the holder of each network interface that matches some filters. The interfaces must be in one VPC.
func (a *account) occupants(ctx context.Context, filters []ec2types.Filter) ([]inspect.Occupant, error) {
	pages := ec2.NewDescribeNetworkInterfacesPaginator(a.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filters})
	interfaces, err := all(ctx, pages, func(page *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface {
		return page.NetworkInterfaces
	})
	if len(interfaces) == 0 {
		return nil, err
	}
	holders, err := a.holders(ctx, aws.ToString(interfaces[0].VpcId))
	var occupants []inspect.Occupant
	for _, nic := range interfaces {
		id := aws.ToString(nic.NetworkInterfaceId)
		occupant, held := holders[id]
		balancer := balancerInterface.FindStringSubmatch(aws.ToString(nic.Description))
		transit := transitInterface.FindStringSubmatch(aws.ToString(nic.Description))
		switch {
		case held && occupant.ID == "":
			continue
		case held:
		case balancer != nil:
			occupant = inspect.Occupant{ID: balancer[1], Noun: "load balancer"}
		case transit != nil:
			occupant = inspect.Occupant{ID: transit[1], Noun: "transit gateway attachment"}
		case nic.Attachment != nil && aws.ToString(nic.Attachment.InstanceId) != "":
			occupant = inspect.Occupant{ID: *nic.Attachment.InstanceId, Noun: "instance"}
		default:
			occupant = inspect.Occupant{ID: id, Noun: "network interface"}
		}
		occupant.SubnetID = aws.ToString(nic.SubnetId)
		occupants = append(occupants, occupant)
	}
	return occupants, err
}

// holders maps the interfaces of a VPC's NAT gateways and endpoints to their holders. If a holder is deleted, its
// interface is about to go too, and has an occupant with no ID.
func (a *account) holders(ctx context.Context, vpcID string) (map[string]inspect.Occupant, error) {
	holders := map[string]inspect.Occupant{}
	nats, err := all(ctx, ec2.NewDescribeNatGatewaysPaginator(a.ec2, &ec2.DescribeNatGatewaysInput{Filter: filter("vpc-id", vpcID)}),
		func(page *ec2.DescribeNatGatewaysOutput) []ec2types.NatGateway { return page.NatGateways })
	if err != nil {
		return nil, err
	}
	for _, nat := range nats {
		for _, address := range nat.NatGatewayAddresses {
			holders[aws.ToString(address.NetworkInterfaceId)] = inspect.Occupant{
				ID:   aws.ToString(unlessGone(nat.NatGatewayId, nat.State)),
				Noun: "NAT gateway",
			}
		}
	}
	endpoints, err := all(ctx, ec2.NewDescribeVpcEndpointsPaginator(a.ec2, &ec2.DescribeVpcEndpointsInput{Filters: filter("vpc-id", vpcID)}),
		func(page *ec2.DescribeVpcEndpointsOutput) []ec2types.VpcEndpoint { return page.VpcEndpoints })
	for _, endpoint := range endpoints {
		for _, id := range endpoint.NetworkInterfaceIds {
			holders[id] = inspect.Occupant{ID: aws.ToString(unlessGone(endpoint.VpcEndpointId, endpoint.State)), Noun: "endpoint"}
		}
	}
	return holders, err
}

func (a *account) EndpointState(ctx context.Context, id string) (string, error) {
	endpoint, err := endpointList.one(ctx, a, id)
	if endpoint == nil || gone(endpoint.State) {
		return "", err
	}
	return strings.ToLower(string(endpoint.State)), nil
}

// gone reads a state in any letter case: the API's model and its answers disagree on that.
func gone[State ~string](state State) bool { return strings.EqualFold(string(state), "deleted") }

func going[State ~string](state State) bool { return strings.EqualFold(string(state), "deleting") }

func (a *account) RejectConnections(ctx context.Context, serviceID string) ([]string, error) {
	connections, err := a.connections(ctx, serviceID)
	if len(connections) == 0 {
		return nil, err
	}
	var live []string
	for _, connection := range connections {
		live = append(live, connection.ID)
	}
	err = a.reject(ctx, serviceID, live)
	if err != nil {
		return nil, err
	}
	return live, nil
}

func (a *account) reject(ctx context.Context, serviceID string, endpointIDs []string) error {
	out, err := a.ec2.RejectVpcEndpointConnections(ctx, &ec2.RejectVpcEndpointConnectionsInput{
		ServiceId:      &serviceID,
		VpcEndpointIds: endpointIDs,
	})
	if err != nil {
		return classify(err, cloud.KindOf(awscloud.TypeEndpointService).Gone...)
	}
	// EC2 reports these failures inside a successful reply.
	for _, item := range out.Unsuccessful {
		if item.Error != nil && !strings.HasSuffix(aws.ToString(item.Error.Code), "NotFound") {
			return &inspect.Error{
				Code: aws.ToString(item.Error.Code),
				Err:  fmt.Errorf("rejecting %s: %s", aws.ToString(item.ResourceId), aws.ToString(item.Error.Message)),
			}
		}
	}
	return nil
}
