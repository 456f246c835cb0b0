package azure

import (
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Inventory implements cloud.Resolver.
func (Cloud) Inventory(whole *spec.Resolved) []cloud.Planned {
	r := resolved{whole}
	var list []cloud.Planned
	add := func(wanted bool, part spec.Part, typ, name string, values cloud.Properties) {
		if wanted {
			list = append(list, cloud.Planned{Type: typ, Name: name, Part: part, Values: values})
		}
	}
	add(!r.Azure.BorrowedGroup, spec.PartNetwork, TypeGroup, cloud.NetworkName.Group(), nil)
	add(r.Network.NetworkID == "", spec.PartNetwork, TypeNetwork, cloud.NetworkName.VPC(), nil)
	add(r.Azure.SecurityGroup == "", spec.PartNetwork, TypeSecurityGroup, cloud.NetworkName.Of("nsg"), nil)
	add(r.Network.NAT, spec.PartNetwork, TypeAddress, cloud.NetworkName.GatewayAddress(), nil)
	add(r.Network.NAT, spec.PartNetwork, TypeNAT, cloud.NetworkName.Gateway(), nil)
	add(r.Azure.NodeBalancer.Made(), spec.PartNetwork, TypeAddress, cloud.NetworkName.NodeBalancerAddress(), nil)
	add(r.Azure.NodeBalancer.Made(), spec.PartNetwork, TypeLoadBalancer, cloud.NetworkName.NodeBalancer(), nil)
	for _, subnet := range r.Network.Subnets {
		add(subnet.Owned(), spec.PartNetwork, TypeSubnet, cloud.NetworkName.Subnet(subnet.Key), cloud.Properties{"addressPrefix": {subnet.CIDR}, "virtualNetworkName": {r.Azure.Network.Name()}})
	}
	for _, zone := range r.Zones {
		add(zone.ID == "", spec.PartDNS, TypeZone, cloud.DNSName.Zone(zone.Key), cloud.Properties{"privateZoneName": {zone.Name}})
	}
	for _, service := range r.Services {
		list = append(list, r.linkInventory(service)...)
	}
	if r.Identity != nil {
		for _, role := range r.Identity.Roles {
			add(true, spec.PartIdentity, TypeIdentity, cloud.TrustName.Role(role.Key), nil)
		}
	}
	return list
}

func (r resolved) linkInventory(s spec.ResolvedService) (list []cloud.Planned) {
	// inSubnet plans a resource that has a property which names one of the layout's subnets.
	inSubnet := func(typ, name string, part spec.Part, property, key string) cloud.Planned {
		subnet, _ := r.Network.Subnet(key)
		return cloud.Planned{Type: typ, Name: name, Part: part, Values: cloud.Properties{property: {subnet.ID}}, Refs: cloud.Properties{property: {cloud.NetworkName.Subnet(key)}}}
	}
	const target, frontend, natSubnet = "manualPrivateLinkServiceConnections.privateLinkServiceId", "loadBalancerFrontendIpConfigurations.id", "ipConfigurations.subnet.id"
	link, side := cloud.LinkName(s.Name), s.Azure
	endpoint := inSubnet(TypeEndpoint, link.Endpoint(), spec.PartEndpoint, "subnet.id", s.EndpointSubnets[0])
	if side == nil {
		endpoint.Values[target] = []string{s.ServiceName}
		return []cloud.Planned{endpoint}
	}
	endpoint.Refs[target] = []string{link.Service()}
	service := cloud.Planned{Type: TypeService, Name: link.Service(), Part: spec.PartService, Refs: cloud.Properties{}, Values: cloud.Properties{"resourceGroupName": {side.Group.GroupName()}}}
	if side.Frontend == "" {
		service.Refs[frontend] = []string{link.LoadBalancer()}
		list = append(list, inSubnet(TypeLoadBalancer, link.LoadBalancer(), spec.PartService, "frontendIPConfigurations.subnet.id", s.LoadBalancerSubnets[0]))
	} else {
		service.Values[frontend] = []string{string(side.Frontend)}
	}
	if side.NATBlock == "" {
		service.Values[natSubnet] = []string{string(side.NATSubnet)}
	} else {
		service.Refs[natSubnet] = []string{link.NATSubnet()}
		list = append(list, cloud.Planned{Type: TypeSubnet, Name: link.NATSubnet(), Part: spec.PartService, Values: cloud.Properties{
			"addressPrefix": {side.NATBlock}, "virtualNetworkName": {side.NATSubnet.Parent().Name()},
		}})
	}
	return append(list, service, endpoint)
}

// Borrowed implements cloud.Resolver.
func (Cloud) Borrowed(r *spec.Resolved) []status.Resource {
	var list cloud.BorrowedList
	if r.Azure.BorrowedGroup {
		list.Add(TypeGroup, cloud.NetworkName.Group(), string(r.Azure.Group))
	}
	list.Add(TypeNetwork, cloud.NetworkName.VPC(), r.Network.NetworkID)
	list.Add(TypeSecurityGroup, cloud.NetworkName.Of("nsg"), string(r.Azure.SecurityGroup))
	if balancer := r.Azure.NodeBalancer; balancer != nil && balancer.Borrowed {
		list.Add(TypeLoadBalancer, cloud.NetworkName.NodeBalancer(), string(balancer.ID))
	}
	for _, subnet := range r.Network.Subnets {
		list.Add(TypeSubnet, cloud.NetworkName.Subnet(subnet.Key), subnet.ID)
	}
	for _, zone := range r.Zones {
		list.Add(TypeZone, cloud.DNSName.Zone(zone.Key), zone.ID)
	}
	list.Add("azure-native:network:Zone", cloud.DNSName.Zone("public"), r.PublicZoneID)
	for _, service := range r.Services {
		link := cloud.LinkName(service.Name)
		list.Add(TypeService, link.Service(), service.ServiceName)
		if side := service.Azure; side != nil {
			list.Add(TypeLoadBalancer, link.LoadBalancer(), string(side.Frontend))
			if side.NATBlock == "" {
				list.Add(TypeSubnet, link.NATSubnet(), string(side.NATSubnet))
			}
		}
	}
	return list
}
