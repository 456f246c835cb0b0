package awsinspect

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth-infra/berth/automation/inspect"
)

// holders recognise, by its description, what an interface that AWS manages belongs to.
var holders = []struct {
	noun    string
	pattern *regexp.Regexp
}{
	{"NAT gateway", regexp.MustCompile(`\b(nat-[0-9a-f]+)$`)},
	{"endpoint", regexp.MustCompile(`\b(vpce-[0-9a-f]+)$`)},
	{"load balancer", regexp.MustCompile(`^ELB (\S+)$`)},
}

func (a *account) Occupants(ctx context.Context, subnetIDs []string) ([]inspect.Occupant, error) {
	interfaces, err := all(ctx, ec2.NewDescribeNetworkInterfacesPaginator(a.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filter("subnet-id", subnetIDs...)}),
		func(page *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface {
			return page.NetworkInterfaces
		})
	occupants := make([]inspect.Occupant, len(interfaces))
	for i, nic := range interfaces {
		occupant := inspect.Occupant{ID: aws.ToString(nic.NetworkInterfaceId), Noun: "network interface", SubnetID: aws.ToString(nic.SubnetId)}
		for _, holder := range holders {
			if match := holder.pattern.FindStringSubmatch(aws.ToString(nic.Description)); match != nil {
				occupant.ID, occupant.Noun = match[1], holder.noun
			}
		}
		if nic.Attachment != nil && aws.ToString(nic.Attachment.InstanceId) != "" {
			occupant.ID, occupant.Noun = *nic.Attachment.InstanceId, "instance"
		}
		occupants[i] = occupant
	}
	return occupants, err
}

func (a *account) EndpointState(ctx context.Context, id string) (string, error) {
	out, err := a.ec2.DescribeVpcEndpoints(ctx, &ec2.DescribeVpcEndpointsInput{VpcEndpointIds: []string{id}})
	if err != nil || len(out.VpcEndpoints) == 0 || gone(out.VpcEndpoints[0].State) {
		return "", classify(err, "InvalidVpcEndpointId.NotFound")
	}
	return strings.ToLower(string(out.VpcEndpoints[0].State)), nil
}

// gone reads a state in any letter case: the API's model and its answers disagree on that.
func gone[State ~string](state State) bool { return strings.EqualFold(string(state), "deleted") }

func (a *account) RejectConnections(ctx context.Context, serviceID string) ([]string, error) {
	connections, err := all(ctx, ec2.NewDescribeVpcEndpointConnectionsPaginator(a.ec2, &ec2.DescribeVpcEndpointConnectionsInput{Filters: filter("service-id", serviceID)}),
		func(page *ec2.DescribeVpcEndpointConnectionsOutput) []ec2types.VpcEndpointConnection {
			return page.VpcEndpointConnections
		})
	var live []string
	for _, c := range connections {
		if slices.Contains([]string{"pendingacceptance", "pending", "available"}, strings.ToLower(string(c.VpcEndpointState))) {
			live = append(live, aws.ToString(c.VpcEndpointId))
		}
	}
	if err != nil || len(live) == 0 {
		return nil, err
	}
	out, err := a.ec2.RejectVpcEndpointConnections(ctx, &ec2.RejectVpcEndpointConnectionsInput{ServiceId: &serviceID, VpcEndpointIds: live})
	if err != nil {
		return nil, classify(err, "InvalidVpcEndpointServiceId.NotFound", "InvalidVpcEndpointService.NotFound")
	}
	// EC2 reports these failures inside a successful reply.
	for _, item := range out.Unsuccessful {
		if item.Error != nil && !strings.HasSuffix(aws.ToString(item.Error.Code), "NotFound") {
			return nil, &inspect.Error{
				Code: aws.ToString(item.Error.Code),
				Err:  fmt.Errorf("rejecting %s: %s", aws.ToString(item.ResourceId), aws.ToString(item.Error.Message)),
			}
		}
	}
	return live, nil
}
