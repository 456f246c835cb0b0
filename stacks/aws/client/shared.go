package client

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go/middleware"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// This file has the reads, beside EC2's lists, that several parts of a drift check need, or several clusters.

// key names a read of a global service in the account, for inspect.Shared.
func (a *account) key(read ...string) string { return a.id + " " + strings.Join(read, " ") }

func (a *account) regionalKey(read ...string) string { return a.region + " " + a.key(read...) }

// paced makes each attempt at a call wait for its turn.
func paced(access spec.Access) func(*middleware.Stack) error {
	wait := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		allowance := awscloud.Allowance(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx), access.Account, access.Region)
		if err := inspect.Pace(ctx, allowance); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		return next.HandleFinalize(ctx, in)
	}
	return func(stack *middleware.Stack) error {
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Pace", wait), "Retry", middleware.After)
	}
}

func (a *account) balancers(ctx context.Context) ([]elbtypes.LoadBalancer, error) {
	return inspect.Shared(ctx, a.regionalKey("load balancers"), func() ([]elbtypes.LoadBalancer, error) {
		pages := elb.NewDescribeLoadBalancersPaginator(a.elb, &elb.DescribeLoadBalancersInput{PageSize: aws.Int32(balancingPage)})
		return all(ctx, pages, func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancer { return page.LoadBalancers })
	})
}

func (a *account) targetGroups(ctx context.Context) ([]elbtypes.TargetGroup, error) {
	return inspect.Shared(ctx, a.regionalKey("target groups"), func() ([]elbtypes.TargetGroup, error) {
		pages := elb.NewDescribeTargetGroupsPaginator(a.elb, &elb.DescribeTargetGroupsInput{PageSize: aws.Int32(balancingPage)})
		return all(ctx, pages, func(page *elb.DescribeTargetGroupsOutput) []elbtypes.TargetGroup { return page.TargetGroups })
	})
}

func (a *account) listenersOf(ctx context.Context, balancerARN string) ([]elbtypes.Listener, error) {
	return inspect.Shared(ctx, a.key("listeners", balancerARN), func() ([]elbtypes.Listener, error) {
		pages := elb.NewDescribeListenersPaginator(a.elb, &elb.DescribeListenersInput{LoadBalancerArn: &balancerARN})
		return all(ctx, pages, func(page *elb.DescribeListenersOutput) []elbtypes.Listener { return page.Listeners }, "LoadBalancerNotFound")
	})
}

// The reads below return nil for what does not exist.

func (a *account) hostedZone(ctx context.Context, id string) (*route53.GetHostedZoneOutput, error) {
	return inspect.Shared(ctx, a.key("zone", id), func() (*route53.GetHostedZoneOutput, error) {
		out, err := a.route53.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &id})
		return out, classify(err, "NoSuchHostedZone")
	})
}

func (a *account) provider(ctx context.Context, arn string) (*iam.GetOpenIDConnectProviderOutput, error) {
	return inspect.Shared(ctx, a.key("provider", arn), func() (*iam.GetOpenIDConnectProviderOutput, error) {
		out, err := a.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
		return out, classify(err, noSuchEntity)
	})
}

func (a *account) role(ctx context.Context, name string) (*iamtypes.Role, error) {
	return inspect.Shared(ctx, a.key("role", name), func() (*iamtypes.Role, error) {
		out, err := a.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
		if err != nil {
			return nil, classify(err, noSuchEntity)
		}
		return out.Role, nil
	})
}

func (a *account) profile(ctx context.Context, name string) (*iamtypes.InstanceProfile, error) {
	return inspect.Shared(ctx, a.key("profile", name), func() (*iamtypes.InstanceProfile, error) {
		out, err := a.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
		if err != nil {
			return nil, classify(err, noSuchEntity)
		}
		return out.InstanceProfile, nil
	})
}
