package client

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
)

// withAttributes is a load balancer or a target group, with the settings that take a call of their own.
type withAttributes struct{ Value, Attributes any }

func (a *account) snapshotBalancer(ctx context.Context, resource stored) (any, error) {
	balancers, err := a.balancers(ctx)
	balancer := first(balancers, func(one elbtypes.LoadBalancer) bool { return aws.ToString(one.LoadBalancerArn) == resource.id })
	if balancer == nil {
		return nil, err
	}
	out, err := a.elb.DescribeLoadBalancerAttributes(ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &resource.id})
	if err != nil {
		return nil, classify(err, "LoadBalancerNotFound")
	}
	return withAttributes{balancer, out.Attributes}, nil
}

func (a *account) snapshotTargetGroup(ctx context.Context, resource stored) (any, error) {
	groups, err := a.targetGroups(ctx)
	group := first(groups, func(one elbtypes.TargetGroup) bool { return aws.ToString(one.TargetGroupArn) == resource.id })
	if group == nil {
		return nil, err
	}
	out, err := a.elb.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: &resource.id})
	if err != nil {
		return nil, classify(err, "TargetGroupNotFound")
	}
	return withAttributes{group, out.Attributes}, nil
}

func (a *account) snapshotListener(ctx context.Context, resource stored) (any, error) {
	listeners, err := a.listenersOf(ctx, resource.inputs.LoadBalancerARN)
	return first(listeners, func(one elbtypes.Listener) bool { return aws.ToString(one.ListenerArn) == resource.id }), err
}

func (a *account) snapshotZone(ctx context.Context, resource stored) (any, error) {
	zone, err := a.hostedZone(ctx, resource.id)
	if zone == nil {
		return nil, err
	}
	tags, err := a.zoneTags(ctx, resource.id)
	return withTags{Value: zone, Tags: tags}, err
}

// snapshotRecord has every set of the record's name, since one of another type or routing policy may take its place.
func (a *account) snapshotRecord(ctx context.Context, resource stored) (any, error) {
	sets, err := a.recordSets(ctx, resource.inputs.ZoneID)
	named := slices.DeleteFunc(slices.Clone(sets), func(set route53types.ResourceRecordSet) bool {
		return !strings.EqualFold(domain(set.Name), domain(&resource.inputs.Name))
	})
	if len(named) == 0 {
		return nil, err
	}
	return named, err
}
