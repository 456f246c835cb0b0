package azure

import (
	"maps"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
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
	add(r.Azure.SecurityGroup == "" && r.Azure.Adopted == nil, spec.PartNetwork, TypeSecurityGroup, cloud.NetworkName.Of("nsg"), nil)
	for _, id := range cloud.OrZero(r.Azure.Adopted).SecurityGroups {
		add(true, spec.PartNetwork, TypeSecurityGroup, adoptedGroupName(string(id)), nil)
	}
	add(r.Network.NAT, spec.PartNetwork, TypeAddress, cloud.NetworkName.GatewayAddress(), nil)
	add(r.Network.NAT, spec.PartNetwork, TypeNAT, cloud.NetworkName.Gateway(), nil)
	add(r.Azure.NodeBalancer.Made(), spec.PartNetwork, TypeAddress, cloud.NetworkName.NodeBalancerAddress(), nil)
	add(r.Azure.NodeBalancer.Made(), spec.PartNetwork, TypeLoadBalancer, cloud.NetworkName.NodeBalancer(), inGroup(r.Azure.Group))
	for _, subnet := range r.Network.Subnets {
		add(subnet.Owned(), spec.PartNetwork, TypeSubnet, cloud.NetworkName.Subnet(subnet.Key), subnetValues(r.Azure.Network, subnet.CIDR))
	}
	for _, zone := range r.Zones {
		add(zone.ID == "", spec.PartDNS, TypeZone, cloud.DNSName.Zone(zone.Key), cloud.Properties{"privateZoneName": {zone.Name}})
	}
	for _, service := range r.Services {
		list = append(list, r.linkInventory(service)...)
	}
	for _, role := range r.roles() {
		name := r.place().identityID(role).Name()
		add(true, spec.PartIdentity, TypeIdentity, cloud.TrustName.Role(role.Key), cloud.Properties{"resourceName": {name}})
	}
	return list
}

func (r resolved) linkInventory(chain spec.ResolvedService) (list []cloud.Planned) {
	// inSubnet plans a resource that has a property which names one of the layout's subnets.
	inSubnet := func(typ, name string, part spec.Part, property, key string) cloud.Planned {
		subnet, _ := r.Network.Subnet(key)
		return cloud.Planned{
			Type:   typ,
			Name:   name,
			Part:   part,
			Values: cloud.Properties{property: {subnet.ID}},
			Refs:   cloud.Properties{property: {cloud.NetworkName.Subnet(key)}},
		}
	}
	const (
		target    = "manualPrivateLinkServiceConnections.privateLinkServiceId"
		frontend  = "loadBalancerFrontendIpConfigurations.id"
		natSubnet = "ipConfigurations.subnet.id"
	)
	link := cloud.LinkName(chain.Name)
	side := chain.Azure
	endpoint := inSubnet(TypeEndpoint, link.Endpoint(), spec.PartEndpoint, "subnet.id", chain.EndpointSubnets[0])
	if side == nil {
		endpoint.Values[target] = []string{chain.ServiceName}
		return []cloud.Planned{endpoint}
	}
	endpoint.Refs[target] = []string{link.Service()}
	service := cloud.Planned{
		Type:   TypeService,
		Name:   link.Service(),
		Part:   spec.PartService,
		Refs:   cloud.Properties{},
		Values: inGroup(side.Group),
	}
	if side.Frontend == "" {
		service.Refs[frontend] = []string{link.LoadBalancer()}
		subnet := chain.LoadBalancerSubnets[0]
		balancer := inSubnet(TypeLoadBalancer, link.LoadBalancer(), spec.PartService, "frontendIPConfigurations.subnet.id", subnet)
		maps.Copy(balancer.Values, inGroup(side.Group))
		list = append(list, balancer)
	} else {
		service.Values[frontend] = []string{string(side.Frontend)}
	}
	if side.NATBlock == "" {
		service.Values[natSubnet] = []string{string(side.NATSubnet)}
	} else {
		service.Refs[natSubnet] = []string{link.NATSubnet()}
		list = append(list, cloud.Planned{
			Type:   TypeSubnet,
			Name:   link.NATSubnet(),
			Part:   spec.PartService,
			Values: subnetValues(side.NATSubnet.Parent(), side.NATBlock),
		})
	}
	return append(list, service, endpoint)
}

// inGroup plans a resource in the group that an ID names or lies in.
func inGroup(id arm.ID) cloud.Properties {
	return cloud.Properties{"resourceGroupName": {id.GroupName()}}
}

func subnetValues(network arm.ID, block string) cloud.Properties {
	values := inGroup(network)
	values["virtualNetworkName"] = []string{network.Name()}
	values["addressPrefix"] = []string{block}
	return values
}
