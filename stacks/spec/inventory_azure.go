package spec

func (r *Resolved) azureInventory() []Planned {
	var list []Planned
	add := func(wanted bool, part Part, typ, name string, values props) {
		if wanted {
			list = append(list, Planned{Type: typ, Name: name, Part: part, Values: values})
		}
	}
	add(!r.Azure.BorrowedGroup, PartNetwork, TypeAzureGroup, NetworkName.Group(), nil)
	add(r.Network.NetworkID == "", PartNetwork, TypeAzureNetwork, NetworkName.VPC(), nil)
	add(r.Azure.SecurityGroup == "", PartNetwork, TypeAzureSecurityGroup, NetworkName.Of("nsg"), nil)
	add(r.Network.NAT, PartNetwork, TypeAzureAddress, NetworkName.GatewayAddress(), nil)
	add(r.Network.NAT, PartNetwork, TypeAzureNAT, NetworkName.Gateway(), nil)
	add(r.Azure.NodeBalancer.Made(), PartNetwork, TypeAzureAddress, NetworkName.NodeBalancerAddress(), nil)
	add(r.Azure.NodeBalancer.Made(), PartNetwork, TypeAzureLoadBalancer, NetworkName.NodeBalancer(), nil)
	for _, subnet := range r.Network.Subnets {
		add(subnet.Owned(), PartNetwork, TypeAzureSubnet, NetworkName.Subnet(subnet.Key), props{"addressPrefix": {subnet.CIDR}, "virtualNetworkName": {r.Azure.Network.Name()}})
	}
	for _, zone := range r.Zones {
		add(zone.ID == "", PartDNS, TypeAzureZone, DNSName.Zone(zone.Key), props{"privateZoneName": {zone.Name}})
	}
	for _, service := range r.Services {
		list = append(list, r.azureLinkInventory(service)...)
	}
	if r.Identity != nil {
		for _, role := range r.Identity.Roles {
			add(true, PartIdentity, TypeAzureIdentity, TrustName.Role(role.Key), nil)
		}
	}
	return list
}

func (r *Resolved) azureLinkInventory(s ResolvedService) (list []Planned) {
	// inSubnet plans a resource that has a property which names one of the layout's subnets.
	inSubnet := func(typ, name string, part Part, property, key string) Planned {
		subnet, _ := r.Network.Subnet(key)
		return Planned{Type: typ, Name: name, Part: part, Values: props{property: {subnet.ID}}, Refs: props{property: {NetworkName.Subnet(key)}}}
	}
	const target, frontend, natSubnet = "manualPrivateLinkServiceConnections.privateLinkServiceId", "loadBalancerFrontendIpConfigurations.id", "ipConfigurations.subnet.id"
	link, side := LinkName(s.Name), s.Azure
	endpoint := inSubnet(TypeAzureEndpoint, link.Endpoint(), PartEndpoint, "subnet.id", s.EndpointSubnets[0])
	if side == nil {
		endpoint.Values[target] = []string{s.ServiceName}
		return []Planned{endpoint}
	}
	endpoint.Refs[target] = []string{link.Service()}
	service := Planned{Type: TypeAzureService, Name: link.Service(), Part: PartService, Refs: props{}, Values: props{"resourceGroupName": {side.Group.GroupName()}}}
	if side.Frontend == "" {
		service.Refs[frontend] = []string{link.LoadBalancer()}
		list = append(list, inSubnet(TypeAzureLoadBalancer, link.LoadBalancer(), PartService, "frontendIPConfigurations.subnet.id", s.LoadBalancerSubnets[0]))
	} else {
		service.Values[frontend] = []string{string(side.Frontend)}
	}
	if side.NATBlock == "" {
		service.Values[natSubnet] = []string{string(side.NATSubnet)}
	} else {
		service.Refs[natSubnet] = []string{link.NATSubnet()}
		list = append(list, Planned{Type: TypeAzureSubnet, Name: link.NATSubnet(), Part: PartService, Values: props{
			"addressPrefix": {side.NATBlock}, "virtualNetworkName": {side.NATSubnet.Parent().Name()},
		}})
	}
	return append(list, service, endpoint)
}

func (r *Resolved) azureBorrowed(add func(typ, name, id string)) {
	if r.Azure.BorrowedGroup {
		add(TypeAzureGroup, NetworkName.Group(), string(r.Azure.Group))
	}
	add(TypeAzureNetwork, NetworkName.VPC(), r.Network.NetworkID)
	add(TypeAzureSecurityGroup, NetworkName.Of("nsg"), string(r.Azure.SecurityGroup))
	if balancer := r.Azure.NodeBalancer; balancer != nil && balancer.Borrowed {
		add(TypeAzureLoadBalancer, NetworkName.NodeBalancer(), string(balancer.ID))
	}
	for _, subnet := range r.Network.Subnets {
		add(TypeAzureSubnet, NetworkName.Subnet(subnet.Key), subnet.ID)
	}
	for _, zone := range r.Zones {
		add(TypeAzureZone, DNSName.Zone(zone.Key), zone.ID)
	}
	add("azure-native:network:Zone", DNSName.Zone("public"), r.PublicZoneID)
	for _, service := range r.Services {
		link := LinkName(service.Name)
		add(TypeAzureService, link.Service(), service.ServiceName)
		if side := service.Azure; side != nil {
			add(TypeAzureLoadBalancer, link.LoadBalancer(), string(side.Frontend))
			if side.NATBlock == "" {
				add(TypeAzureSubnet, link.NATSubnet(), string(side.NATSubnet))
			}
		}
	}
}
