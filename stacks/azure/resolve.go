package azure

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// resourceGroup is the resource group of a defaulted spec's cluster, made or borrowed.
func (s cluster) resourceGroup(uid string) arm.ID {
	return arm.Group(s.Azure.Subscription, cmp.Or(s.Azure.ResourceGroup, names.Azure(uid, s.InfraID)))
}

// Place implements cloud.Resolver.
func (Cloud) Place(r *spec.Resolved, defaulted cloud.Spec, _ cloud.Input) {
	s := cluster{defaulted}
	r.Region, r.Account.ID = s.Azure.Location, s.Azure.Subscription
	a := &spec.ResolvedAzure{BorrowedGroup: s.Azure.ResourceGroup != "", SecurityGroup: arm.ID(s.Network.SecurityGroupID)}
	a.Group = s.resourceGroup(r.UID)
	a.Network = cmp.Or(arm.ID(s.Network.ID), a.Group.Provided(arm.Networks, names.Azure(r.UID, r.InfraID, "vnet")))
	r.Azure, r.Identity = a, s.identity(a)
}

// CheckNetwork implements cloud.Resolver. Complete checks the network's location, once it has checked the groups.
func (Cloud) CheckNetwork(cloud.Spec, cloud.Facts) error { return nil }

// Complete implements cloud.Resolver.
func (Cloud) Complete(whole *spec.Resolved, defaulted cloud.Spec, in cloud.Input, facts cloud.Facts) error {
	r, s := resolved{whole}, cluster{defaulted}
	if !facts.Assumed {
		for _, needed := range s.needed() {
			if !slices.Contains(extra(facts).Present, needed.Key) {
				return cloud.NotFound(spec.PartNetwork, needed.Field, needed.Key, r.Access[spec.ForCluster])
			}
		}
		if n := facts.Network; n != nil && n.Location != r.Region {
			return cloud.Unresolvable(spec.PartNetwork, "spec.network.id", "the network is in %s; name one in %s", n.Location, r.Region)
		}
	}
	r.Zones = slices.Concat(keptLocalZone(s, in.Resources), r.Zones)
	r.Azure.NodeBalancer = resolveNodeBalancer(s, in, facts)
	for _, service := range s.Services() {
		was := in.Previous.Service(service.Name)
		resolved := spec.ResolvedService{Name: service.Name, Port: service.Port, Records: service.Records, ServiceName: service.ServiceName}
		resolved.EndpointSubnets = []string{cloud.OnePerZone(&r.Network, was.EndpointSubnets, func(topology.Subnet) bool { return true })[""]}
		if service.ServiceName == "" {
			resolved.Principals = cloud.Set(s.PrivateLink.AllowedPrincipals, []string{s.Azure.Subscription})
			if err := r.resolveServiceSide(s, service, &resolved, was, facts); err != nil {
				return err
			}
		}
		r.Services = append(r.Services, resolved)
	}
	if facts.Assumed {
		return nil
	}
	return r.checkFit(extra(facts))
}

func (r resolved) resolveServiceSide(s cluster, service spec.Service, resolved *spec.ResolvedService, was spec.ResolvedService, facts cloud.Facts) error {
	field, link := "spec.privateLink.services["+service.Name+"]", s.PrivateLink
	side := &spec.ResolvedAzureService{Group: r.Azure.Group, Frontend: arm.ID(service.LoadBalancer), NATSubnet: arm.ID(service.NATSubnetID)}
	resolved.Azure = side
	if link.ResourceGroup != "" || link.Subscription != s.Azure.Subscription {
		side.Group = arm.Group(link.Subscription, cmp.Or(link.ResourceGroup, side.Frontend.GroupName()))
	}
	// network is the load balancer's. It is nil while that is unknown.
	network := &cloud.NetworkFacts{ID: string(r.Azure.Network), Ranges: r.Network.Ranges}
	if facts.Network != nil {
		network.Subnets, network.Linkable = facts.Network.Subnets, facts.Network.Linkable
	}
	if side.Frontend == "" {
		resolved.LoadBalancerSubnets = []string{cloud.OnePerZone(&r.Network, was.LoadBalancerSubnets, func(subnet topology.Subnet) bool { return subnet.ControlPlane })[""]}
	} else {
		network = facts.Sources[service.Name].Network
	}
	switch {
	case facts.Assumed && (side.Frontend != "" || side.NATSubnet != ""):
		if side.NATSubnet == "" && was.Azure != nil && was.Azure.NATBlock != "" {
			side.NATSubnet, side.NATBlock = was.Azure.NATSubnet, was.Azure.NATBlock
		}
	case network == nil:
		return cloud.NotFound(spec.PartService, field+".loadBalancer", "internal frontend "+service.LoadBalancer, r.Access.For(spec.ForServices))
	case side.Frontend != "" && network.Location != r.Region:
		return cloud.Unresolvable(spec.PartService, field+".loadBalancer", "the load balancer is in %s; name one in %s", network.Location, r.Region)
	case side.NATSubnet == "":
		return r.placeNATSubnet(service.Name, side, was.Azure, network)
	case !side.NATSubnet.Within(arm.ID(network.ID)):
		return cloud.Unresolvable(spec.PartService, field+".natSubnetId", "it must be in the load balancer's network %s; name a subnet there, or leave it out", network.ID)
	case side.NATSubnet.Is(r.natSubnet(service.Name, network)):
		return r.placeNATSubnet(service.Name, side, was.Azure, network) // To borrow one's own subnet would be to delete it.
	case !cloud.ContainsFold(network.Linkable, string(side.NATSubnet)):
		return cloud.NotFound(spec.PartService, field+".natSubnetId", "subnet "+string(side.NATSubnet)+" with privateLinkServiceNetworkPolicies disabled", r.Access.For(spec.ForServices))
	}
	return nil
}

func (r resolved) natSubnet(service string, network *cloud.NetworkFacts) arm.ID {
	return arm.ID(network.ID).Child("subnets", names.Azure(r.UID, r.InfraID+"-"+service, "nat"))
}

// placeNATSubnet keeps the block that the subnet has or was promised, or else takes the network's last free one.
func (r resolved) placeNATSubnet(service string, side, was *spec.ResolvedAzureService, network *cloud.NetworkFacts) error {
	side.NATSubnet = r.natSubnet(service, network)
	var taken []cidr.Block
	take := func(in arm.ID, block string) {
		if prefix, err := netip.ParsePrefix(block); err == nil && in.Within(arm.ID(network.ID)) {
			taken = append(taken, cidr.Block{Prefix: prefix})
		}
	}
	for _, subnet := range network.Subnets {
		if side.NATSubnet.Is(arm.ID(subnet.ID)) {
			side.NATBlock = subnet.CIDR
			return nil
		}
		take(arm.ID(network.ID), subnet.CIDR)
	}
	for _, subnet := range r.Network.Subnets {
		take(r.Azure.Network, subnet.CIDR)
	}
	for _, other := range r.Services {
		if other.Azure != nil {
			take(other.Azure.NATSubnet, other.Azure.NATBlock)
		}
	}
	var ranges []netip.Prefix
	if was != nil && was.NATSubnet.Is(side.NATSubnet) && was.NATBlock != "" {
		ranges = append(ranges, netip.MustParsePrefix(was.NATBlock))
	}
	for _, text := range network.Ranges {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
			ranges = append(ranges, prefix)
		}
	}
	block, ok := cidr.Last(ranges, taken)
	if !ok {
		return cloud.Unresolvable(spec.PartService, "spec.privateLink.services["+service+"].natSubnetId", "%s has no free /%d for a NAT subnet; free one, or name a subnet", network.ID, cidr.Smallest)
	}
	side.NATBlock = block.String()
	return nil
}

// DefaultTags implements cloud.Resolver. That output is for a controller on another cloud.
func (Cloud) DefaultTags(*spec.Resolved) string { return "" }
