// Package azureprivatelink has the two sides of an Azure Private Link as separate Pulumi components, so
// that each can have its own provider, or be used alone.
package azureprivatelink

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/network/azurenetwork"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
)

// ServiceArgs describe the service side.
type ServiceArgs struct {
	// Name begins the resources' names.
	Name, Location string
	GroupID        pulumi.StringInput
	// Subscriptions may see the service and are approved at once. No other subscription is.
	Subscriptions []string

	// FrontendID is an internal load balancer's frontend to publish. Without it a load balancer is made,
	// in SubnetID and for Port.
	FrontendID, SubnetID pulumi.StringInput
	Port                 int

	// NATSubnetID is a subnet to borrow. Without it a subnet is made in NetworkID, the load balancer's VNet,
	// with NATBlock, and only once the resources in After are written.
	NATSubnetID, NetworkID pulumi.StringInput
	NATBlock               string
	After                  []pulumi.Resource

	Tagging tagging.Policy
}

// Service is a Private Link service.
type Service struct {
	pulumi.ResourceState

	Alias, FrontendID pulumi.StringOutput
	// BackendPoolID is where the cluster registers its machines. It is set only if the load balancer is made.
	BackendPoolID pulumi.StringOutput
	// NATSubnet is nil unless it is made.
	NATSubnet pulumi.Resource
}

// NewService declares the service side.
func NewService(ctx *pulumi.Context, name string, args ServiceArgs, opts ...pulumi.ResourceOption) (*Service, error) {
	if len(args.Subscriptions) == 0 || slices.Contains(args.Subscriptions, "*") {
		return nil, errors.New("a service needs Subscriptions, and none may be *")
	}
	if args.FrontendID == nil && args.SubnetID == nil || args.NATSubnetID == nil && args.NetworkID == nil {
		return nil, errors.New("a service needs a FrontendID or a SubnetID, and a NATSubnetID or a NetworkID")
	}
	s := &Service{}
	child := names.Child(name)
	if err := ctx.RegisterComponentResource(names.TypeAzureService, name, s, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	natSubnetID, err := s.makeNATSubnet(ctx, child, args)
	if err != nil {
		return nil, fmt.Errorf("service %s: %w", name, err)
	}
	if err := s.makeLoadBalancer(ctx, child, args); err != nil {
		return nil, fmt.Errorf("service %s: %w", name, err)
	}
	subscriptions := pulumi.ToStringArray(args.Subscriptions)
	service, err := network.NewPrivateLinkService(ctx, child.Service(), &network.PrivateLinkServiceArgs{
		ResourceGroupName:                    armid.Group(args.GroupID),
		ServiceName:                          pulumi.String(names.Azure(args.Tagging.Owner, args.Name, "pls")),
		Location:                             pulumi.String(args.Location),
		LoadBalancerFrontendIpConfigurations: network.FrontendIPConfigurationArray{network.FrontendIPConfigurationArgs{Id: s.FrontendID}},
		IpConfigurations: network.PrivateLinkServiceIpConfigurationArray{network.PrivateLinkServiceIpConfigurationArgs{
			Name:                      pulumi.String("nat"),
			Primary:                   pulumi.Bool(true),
			PrivateIPAllocationMethod: pulumi.String("Dynamic"),
			Subnet:                    network.SubnetTypeArgs{Id: natSubnetID},
		}},
		Visibility:          network.PrivateLinkServicePropertiesVisibilityArgs{Subscriptions: subscriptions},
		AutoApproval:        network.PrivateLinkServicePropertiesAutoApprovalArgs{Subscriptions: subscriptions},
		EnableProxyProtocol: pulumi.Bool(false),
	}, pulumi.Parent(s))
	if err != nil {
		return nil, fmt.Errorf("service %s: %w", name, err)
	}
	s.Alias = service.Alias
	return s, ctx.RegisterResourceOutputs(s, pulumi.Map{"alias": s.Alias})
}

// makeNATSubnet declares the service's subnet unless it is borrowed, and returns the subnet's ID.
func (s *Service) makeNATSubnet(ctx *pulumi.Context, child names.Child, args ServiceArgs) (pulumi.StringInput, error) {
	if args.NATSubnetID != nil {
		return args.NATSubnetID, nil
	}
	subnet, err := azurenetwork.NewSubnet(ctx, child.NATSubnet(), azurenetwork.SubnetArgs{
		NetworkID:      args.NetworkID,
		Name:           names.Azure(args.Tagging.Owner, args.Name, "nat"),
		Block:          args.NATBlock,
		ForPrivateLink: true,
	}, pulumi.Parent(s), pulumi.DependsOn(args.After))
	if err != nil {
		return nil, fmt.Errorf("declaring the NAT subnet: %w", err)
	}
	s.NATSubnet = subnet
	return subnet.ID().ToStringOutput(), nil
}

func (s *Service) makeLoadBalancer(ctx *pulumi.Context, child names.Child, args ServiceArgs) error {
	if args.FrontendID != nil {
		s.FrontendID = args.FrontendID.ToStringOutput()
		return nil
	}
	// A load balancer's parts name each other by ID, in the very call that makes them.
	const only = pulumi.String("default")
	const tcp = pulumi.String("Tcp")
	name := names.Azure(args.Tagging.Owner, args.Name, "lb")
	port := pulumi.Int(args.Port)
	part := func(within pulumi.StringInput, kind string) pulumi.StringOutput {
		return armid.Map(within, func(id arm.ID) string {
			return string(arm.Group(id.Subscription(), id.GroupName()).Provided(arm.LoadBalancers, name).Child(kind, string(only)))
		})
	}
	reference := func(kind string) network.SubResourceArgs {
		return network.SubResourceArgs{Id: part(args.GroupID, kind)}
	}
	// The cluster puts its machines in the pool.
	balancer, err := network.NewLoadBalancer(ctx, child.LoadBalancer(), &network.LoadBalancerArgs{
		ResourceGroupName: armid.Group(args.GroupID),
		LoadBalancerName:  pulumi.String(name),
		Location:          pulumi.String(args.Location),
		Sku:               network.LoadBalancerSkuArgs{Name: pulumi.String("Standard")},
		FrontendIPConfigurations: network.FrontendIPConfigurationArray{network.FrontendIPConfigurationArgs{
			Name:                      only,
			PrivateIPAllocationMethod: pulumi.String("Dynamic"),
			Subnet:                    network.SubnetTypeArgs{Id: args.SubnetID},
		}},
		BackendAddressPools: network.BackendAddressPoolArray{network.BackendAddressPoolArgs{Name: only}},
		Probes:              network.ProbeArray{network.ProbeArgs{Name: only, Protocol: tcp, Port: port}},
		LoadBalancingRules: network.LoadBalancingRuleArray{network.LoadBalancingRuleArgs{
			Name:                    only,
			Protocol:                tcp,
			FrontendPort:            port,
			BackendPort:             port,
			FrontendIPConfiguration: reference("frontendIPConfigurations"),
			BackendAddressPool:      reference("backendAddressPools"),
			Probe:                   reference("probes"),
		}},
	}, pulumi.Parent(s), pulumi.IgnoreChanges([]string{"backendAddressPools"}))
	if err != nil {
		return fmt.Errorf("declaring the load balancer: %w", err)
	}
	s.FrontendID = part(balancer.ID().ToStringOutput(), "frontendIPConfigurations")
	s.BackendPoolID = part(balancer.ID().ToStringOutput(), "backendAddressPools")
	return nil
}
