package azurenetwork

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/topology"
)

// NodeBalancer describes the public load balancer in which HyperShift expects to put a cluster's nodes. The
// load balancer and each of its parts are named after the layout's InfraID. The cluster's cloud provider
// later adds frontends, probes and rules of its own, which any update must carry.
type NodeBalancer struct {
	// Outbound gives the nodes a way to the internet. In a subnet with a NAT gateway, the gateway takes precedence.
	Outbound bool
}

// These are the values of HyperShift's own infra step.
const (
	probePort          = 30595
	probeSeconds       = 5
	probeThreshold     = 2
	portsPerNode       = 1024
	idleTimeoutMinutes = 4
)

func (b *builder) nodeBalancer() error {
	if b.args.NodeBalancer == nil {
		return nil
	}
	group := armid.Group(b.made.GroupID)
	location := pulumi.String(b.args.Location)
	// The frontend is there even without an outbound rule: the cloud provider deletes a load balancer when its last frontend goes.
	address, err := network.NewPublicIPAddress(b.ctx, b.child.NodeBalancerAddress(), &network.PublicIPAddressArgs{
		ResourceGroupName:        group,
		PublicIpAddressName:      b.name("lb", "ip"),
		Location:                 location,
		Sku:                      network.PublicIPAddressSkuArgs{Name: standardSKU},
		PublicIPAllocationMethod: pulumi.String("Static"),
		PublicIPAddressVersion:   pulumi.String("IPv4"),
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the load balancer's address: %w", err)
	}
	name := pulumi.String(b.args.Layout.InfraID)
	_, err = network.NewLoadBalancer(b.ctx, b.child.NodeBalancer(), &network.LoadBalancerArgs{
		ResourceGroupName: group,
		LoadBalancerName:  name,
		Location:          location,
		Sku:               network.LoadBalancerSkuArgs{Name: standardSKU},
		FrontendIPConfigurations: network.FrontendIPConfigurationArray{network.FrontendIPConfigurationArgs{
			Name:                      name,
			PrivateIPAllocationMethod: pulumi.String("Dynamic"),
			PublicIPAddress:           network.PublicIPAddressTypeArgs{Id: address.ID()},
		}},
		BackendAddressPools: network.BackendAddressPoolArray{network.BackendAddressPoolArgs{Name: name}},
		Probes: network.ProbeArray{network.ProbeArgs{
			Name:              name,
			Protocol:          pulumi.String("Http"),
			Port:              pulumi.Int(probePort),
			RequestPath:       pulumi.String("/healthz"),
			IntervalInSeconds: pulumi.Int(probeSeconds),
			ProbeThreshold:    pulumi.Int(probeThreshold),
		}},
		OutboundRules: b.outboundRules(),
	}, pulumi.Parent(b.made))
	if err != nil {
		return fmt.Errorf("declaring the load balancer: %w", err)
	}
	// The subnets that the component makes leave through its NAT gateway.
	borrows := slices.ContainsFunc(b.args.Layout.Subnets, func(s topology.Subnet) bool { return !s.Owned() })
	if b.args.NodeBalancer.Outbound && borrows {
		b.made.EgressIPs = append(b.made.EgressIPs, address.IpAddress.Elem())
	}
	return nil
}

func (b *builder) outboundRules() network.OutboundRuleArray {
	if !b.args.NodeBalancer.Outbound {
		return network.OutboundRuleArray{}
	}
	// A load balancer's parts name each other by ID, in the very call that makes them.
	name := b.args.Layout.InfraID
	part := func(kind string) network.SubResourceArgs {
		return network.SubResourceArgs{Id: armid.Map(b.made.GroupID, func(id arm.ID) string {
			return string(arm.Group(id.Subscription(), id.GroupName()).Provided(arm.LoadBalancers, name).Child(kind, name))
		})}
	}
	return network.OutboundRuleArray{network.OutboundRuleArgs{
		Name:                     pulumi.String(name),
		Protocol:                 pulumi.String("All"),
		EnableTcpReset:           pulumi.Bool(true),
		BackendAddressPool:       part("backendAddressPools"),
		FrontendIPConfigurations: network.SubResourceArray{part("frontendIPConfigurations")},
		AllocatedOutboundPorts:   pulumi.Int(portsPerNode),
		IdleTimeoutInMinutes:     pulumi.Int(idleTimeoutMinutes),
	}}
}
