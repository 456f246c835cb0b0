// Package awsprivatelink holds the two sides of AWS PrivateLink as Pulumi components: Service offers a
// network load balancer to chosen principals, and Endpoint connects a VPC to such a service. Each can be
// used alone, and they may have providers in different accounts.
package awsprivatelink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
)

// ServiceArgs describe the side that offers a service.
type ServiceArgs struct {
	// Name begins the names of its resources in the cloud.
	Name string
	// LoadBalancerARN publishes an existing network load balancer. Without it an internal load balancer is made
	// in SubnetIDs, one per zone of VPCID, that listens on Port.
	LoadBalancerARN pulumi.StringInput
	VPCID           pulumi.StringInput
	SubnetIDs       pulumi.StringArrayInput
	Port            int
	// AllowedPrincipals are the only access control, since connections need no acceptance.
	AllowedPrincipals []string
	Tagging           tagging.Policy
}

// Service is an endpoint service.
type Service struct {
	pulumi.ResourceState

	ServiceName     pulumi.StringOutput
	LoadBalancerARN pulumi.StringOutput
	// TargetGroupARN is where to register targets, by IP address. It is empty for an existing load balancer.
	TargetGroupARN pulumi.StringOutput
}

// NewService declares an endpoint service.
func NewService(ctx *pulumi.Context, name string, args ServiceArgs, opts ...pulumi.ResourceOption) (*Service, error) {
	if slices.ContainsFunc(args.AllowedPrincipals, func(p string) bool { return strings.Contains(p, "*") }) {
		return nil, fmt.Errorf("service %s: a wildcard in AllowedPrincipals would open it to any account; name each principal", name)
	}
	if args.LoadBalancerARN == nil && (args.VPCID == nil || args.SubnetIDs == nil || args.Port == 0) {
		return nil, fmt.Errorf("service %s: give LoadBalancerARN, or VPCID, SubnetIDs and Port", name)
	}
	s := &Service{TargetGroupARN: pulumi.String("").ToStringOutput()}
	if err := ctx.RegisterComponentResource(names.TypeService, name, s, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	if args.LoadBalancerARN != nil {
		s.LoadBalancerARN = args.LoadBalancerARN.ToStringOutput()
	} else if err := s.makeLoadBalancer(ctx, names.Child(name), args); err != nil {
		return nil, fmt.Errorf("service %s: %w", name, err)
	}
	service, err := ec2.NewVpcEndpointService(ctx, names.Child(name).Service(), &ec2.VpcEndpointServiceArgs{
		AcceptanceRequired:      pulumi.Bool(false),
		NetworkLoadBalancerArns: pulumi.StringArray{s.LoadBalancerARN},
		AllowedPrincipals:       pulumi.ToStringArray(args.AllowedPrincipals),
		Tags:                    pulumi.StringMap{"Name": pulumi.String(args.Name)},
	}, pulumi.Parent(s))
	if err != nil {
		return nil, fmt.Errorf("service %s: %w", name, err)
	}
	s.ServiceName = service.ServiceName
	return s, ctx.RegisterResourceOutputs(s, pulumi.Map{"serviceName": s.ServiceName})
}

func (s *Service) makeLoadBalancer(ctx *pulumi.Context, name names.Child, args ServiceArgs) error {
	parent := pulumi.Parent(s)
	port := strconv.Itoa(args.Port)
	balancer, err := lb.NewLoadBalancer(ctx, name.LoadBalancer(), &lb.LoadBalancerArgs{
		Name:                         pulumi.String(names.Physical(names.BalancerLimit, args.Tagging.Owner, args.Name)),
		LoadBalancerType:             pulumi.String("network"),
		Internal:                     pulumi.Bool(true),
		EnableCrossZoneLoadBalancing: pulumi.Bool(true),
		Subnets:                      args.SubnetIDs,
	}, parent, pulumi.DeleteBeforeReplace(true), pulumi.IgnoreChanges([]string{"minimumLoadBalancerCapacity"})) // Whoever expects traffic reserves that.
	if err != nil {
		return fmt.Errorf("declaring the load balancer: %w", err)
	}
	// The port is in both names, so that a new port gets a new group before the listener leaves the old one.
	group, err := lb.NewTargetGroup(ctx, name.Of("targets", port), &lb.TargetGroupArgs{
		Name:       pulumi.String(names.Physical(names.BalancerLimit, args.Tagging.Owner, args.Name, port)),
		VpcId:      args.VPCID.ToStringOutput(),
		Port:       pulumi.Int(args.Port),
		Protocol:   pulumi.String("TCP"),
		TargetType: pulumi.String("ip"),
	}, parent, pulumi.DeleteBeforeReplace(true))
	if err != nil {
		return fmt.Errorf("declaring the target group: %w", err)
	}
	_, err = lb.NewListener(ctx, name.Of("listener"), &lb.ListenerArgs{
		LoadBalancerArn: balancer.Arn,
		Port:            pulumi.Int(args.Port),
		Protocol:        pulumi.String("TCP"),
		DefaultActions:  lb.ListenerDefaultActionArray{lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: group.Arn}},
	}, parent)
	if err != nil {
		return fmt.Errorf("declaring the listener: %w", err)
	}
	s.LoadBalancerARN = balancer.Arn
	s.TargetGroupARN = group.Arn
	return nil
}
