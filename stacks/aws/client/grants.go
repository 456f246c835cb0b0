package client

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func (a *account) managedPolicies(ctx context.Context, role string) ([]inspect.Attachment, error) {
	return inspect.Shared(ctx, a.key("attached", role), func() ([]inspect.Attachment, error) {
		pages := iam.NewListAttachedRolePoliciesPaginator(a.iam, &iam.ListAttachedRolePoliciesInput{RoleName: &role})
		return all(ctx, pages, func(page *iam.ListAttachedRolePoliciesOutput) (list []inspect.Attachment) {
			for _, policy := range page.AttachedPolicies {
				list = append(list, awscloud.ManagedPolicy(role, aws.ToString(policy.PolicyArn)))
			}
			return list
		}, noSuchEntity)
	})
}

func (a *account) detachPolicy(ctx context.Context, role, id string) error {
	_, err := a.iam.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{
		RoleName:  &role,
		PolicyArn: new(strings.TrimPrefix(id, role+"/")),
	})
	return classify(err, noSuchEntity)
}

func (a *account) inlinePolicies(ctx context.Context, role string) ([]inspect.Attachment, error) {
	pages := iam.NewListRolePoliciesPaginator(a.iam, &iam.ListRolePoliciesInput{RoleName: &role})
	return all(ctx, pages, func(page *iam.ListRolePoliciesOutput) (list []inspect.Attachment) {
		for _, name := range page.PolicyNames {
			list = append(list, awscloud.InlinePolicy(role, name))
		}
		return list
	}, noSuchEntity)
}

func (a *account) deleteInlinePolicy(ctx context.Context, role, id string) error {
	_, err := a.iam.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{
		RoleName:   &role,
		PolicyName: new(strings.TrimPrefix(id, role+":")),
	})
	return classify(err, noSuchEntity)
}

func (a *account) accessPolicies(ctx context.Context, entryID string) ([]inspect.Attachment, error) {
	cluster, principal, _ := strings.Cut(entryID, ":")
	pages := eks.NewListAssociatedAccessPoliciesPaginator(a.eks, &eks.ListAssociatedAccessPoliciesInput{
		ClusterName:  &cluster,
		PrincipalArn: &principal,
	})
	return all(ctx, pages, func(page *eks.ListAssociatedAccessPoliciesOutput) (list []inspect.Attachment) {
		for _, policy := range page.AssociatedAccessPolicies {
			list = append(list, awscloud.AccessPolicy(cluster, principal, aws.ToString(policy.PolicyArn)))
		}
		return list
	}, cloud.KindOf(awscloud.TypeAccessEntry).Gone...)
}

func (a *account) disassociateAccessPolicy(ctx context.Context, entryID, id string) error {
	cluster, principal, _ := strings.Cut(entryID, ":")
	policyARN := id[strings.LastIndex(id, "#")+1:]
	_, err := a.eks.DisassociateAccessPolicy(ctx, &eks.DisassociateAccessPolicyInput{
		ClusterName:  &cluster,
		PrincipalArn: &principal,
		PolicyArn:    &policyARN,
	})
	return classify(err, cloud.KindOf(awscloud.TypeAccessEntry).Gone...)
}

func (a *account) listeners(ctx context.Context, balancerARN string) (list []inspect.Attachment, err error) {
	listeners, err := a.listenersOf(ctx, balancerARN)
	for _, listener := range listeners {
		list = append(list, awscloud.Listener(aws.ToString(listener.ListenerArn), aws.ToInt32(listener.Port)))
	}
	return list, err
}

func (a *account) deleteListener(ctx context.Context, _, arn string) error {
	_, err := a.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: &arn})
	return classify(err, "ListenerNotFound")
}

func (a *account) connections(ctx context.Context, serviceID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeVpcEndpointConnectionsPaginator(a.ec2, &ec2.DescribeVpcEndpointConnectionsInput{Filters: filter("service-id", serviceID)})
	return all(ctx, pages, func(page *ec2.DescribeVpcEndpointConnectionsOutput) (list []inspect.Attachment) {
		for _, c := range page.VpcEndpointConnections {
			if awscloud.Connected(string(c.VpcEndpointState)) {
				list = append(list, awscloud.Connection(aws.ToString(c.VpcEndpointId), aws.ToString(c.VpcEndpointOwner)))
			}
		}
		return list
	}, cloud.KindOf(awscloud.TypeEndpointService).Gone...)
}

// rejectConnection lists the connections first, so that a connection which has ended meanwhile cannot fail the call.
func (a *account) rejectConnection(ctx context.Context, serviceID, endpointID string) error {
	live, err := a.connections(ctx, serviceID)
	if !slices.ContainsFunc(live, func(c inspect.Attachment) bool { return c.ID == endpointID }) {
		return err
	}
	return a.reject(ctx, serviceID, []string{endpointID})
}

func (a *account) internetRoutes(ctx context.Context, tableID string) ([]inspect.Attachment, error) {
	return a.routes(ctx, filter("route-table-id", tableID), awscloud.Route.ToInternet)
}

// routes lists the chosen routes of the tables that match a filter.
func (a *account) routes(ctx context.Context, filters []ec2types.Filter, chosen func(awscloud.Route) bool) ([]inspect.Attachment, error) {
	tables, err := tableList.read(ctx, a, filters)
	var list []inspect.Attachment
	for _, table := range tables {
		for _, route := range routesOf(table) {
			if chosen(route) {
				list = append(list, route.Attachment())
			}
		}
	}
	return list, err
}

func routesOf(table ec2types.RouteTable) (routes []awscloud.Route) {
	for _, r := range table.Routes {
		routes = append(routes, awscloud.Route{
			TableID:     aws.ToString(table.RouteTableId),
			Created:     r.Origin == ec2types.RouteOriginCreateRoute,
			Destination: firstOf(r.DestinationCidrBlock, r.DestinationIpv6CidrBlock, r.DestinationPrefixListId),
			Target: firstOf(r.GatewayId, r.NatGatewayId, r.TransitGatewayId, r.VpcPeeringConnectionId, r.EgressOnlyInternetGatewayId,
				r.CarrierGatewayId, r.NetworkInterfaceId, r.InstanceId, r.LocalGatewayId, r.CoreNetworkArn, r.OdbNetworkArn, r.IpAddress),
		})
	}
	return routes
}

// firstOf is the first of some optional texts that is set.
func firstOf(texts ...*string) string {
	for _, text := range texts {
		if aws.ToString(text) != "" {
			return *text
		}
	}
	return ""
}

func (a *account) deleteRoute(ctx context.Context, tableID, id string) error {
	in := &ec2.DeleteRouteInput{RouteTableId: &tableID}
	destination := strings.TrimPrefix(id, tableID+"_")
	switch {
	case strings.HasPrefix(destination, "pl-"):
		in.DestinationPrefixListId = &destination
	case strings.Contains(destination, ":"):
		in.DestinationIpv6CidrBlock = &destination
	default:
		in.DestinationCidrBlock = &destination
	}
	_, err := a.ec2.DeleteRoute(ctx, in)
	return classify(err, cloud.KindOf(awscloud.TypeRoute).Gone...)
}
