package aws

import (
	"slices"
	"strconv"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Inventory implements cloud.Resolver.
func (Cloud) Inventory(whole *spec.Resolved) []cloud.Planned {
	r := resolved{whole}
	list := r.networkInventory()
	for _, zone := range r.Zones {
		if zone.ID == "" {
			list = append(list, cloud.Planned{Type: TypeZone, Name: cloud.DNSName.Zone(zone.Key), Part: spec.PartDNS, Values: cloud.Properties{"name": {zone.Name}}})
		}
	}
	for _, service := range r.Services {
		list = append(list, r.linkInventory(service)...)
	}
	if id := r.Identity; id != nil {
		if id.Tokens.IssuerURL != "" && !id.BorrowedProvider {
			list = append(list, cloud.Planned{Type: TypeOIDCProvider, Name: cloud.TrustName.Provider(id.Tokens.IssuerURL), Part: spec.PartIdentity})
		}
		for _, role := range id.Roles {
			list = append(list, cloud.Planned{Type: TypeRole, Name: cloud.TrustName.Role(role.Key), Part: spec.PartIdentity, Values: cloud.Properties{"name": {role.Name}}, Boundary: id.Boundary})
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		list = append(list, cloud.Planned{Type: TypeRole, Name: cloud.HubName.Role("hub"), Part: spec.PartHub, Values: cloud.Properties{"name": {r.Hub.Registration.HubRole()}}})
	}
	return slices.DeleteFunc(list, func(p cloud.Planned) bool { return !r.Declares(p.Part) })
}

// inVPC adds the reference to the cluster's VPC, made or borrowed.
func (r resolved) inVPC(p cloud.Planned) cloud.Planned {
	if p.Refs == nil {
		p.Refs = cloud.Properties{}
	}
	if r.Network.NetworkID != "" {
		p.Values["vpcId"] = []string{r.Network.NetworkID}
	} else {
		p.Refs["vpcId"] = []string{cloud.NetworkName.VPC()}
	}
	return p
}

func (r resolved) networkInventory() []cloud.Planned {
	var list []cloud.Planned
	if r.Network.NetworkID == "" {
		list = append(list, cloud.Planned{Type: TypeVPC, Name: cloud.NetworkName.VPC(), Values: cloud.Properties{"cidrBlock": r.Network.Ranges}},
			r.inVPC(cloud.Planned{Type: TypeEndpoint, Name: cloud.NetworkName.StorageEndpoint(), Values: cloud.Properties{"serviceName": {"com.amazonaws." + r.Region + ".s3"}}}))
	}
	for _, subnet := range r.Network.Subnets {
		if subnet.Owned() {
			list = append(list, r.inVPC(cloud.Planned{
				Type: TypeSubnet, Name: cloud.NetworkName.Subnet(subnet.Key), Values: cloud.Properties{"availabilityZone": {subnet.Zone}, "cidrBlock": {subnet.CIDR}},
			}))
		}
	}
	for _, zone := range r.Network.NATZones {
		list = append(list, cloud.Planned{Type: TypeAddress, Name: cloud.NetworkName.Address(zone)},
			cloud.Planned{Type: TypeNAT, Name: cloud.NetworkName.NAT(zone), Refs: cloud.Properties{"subnetId": {cloud.NetworkName.Subnet("public-" + zone)}, "allocationId": {cloud.NetworkName.Address(zone)}}})
	}
	for i := range list {
		list[i].Part = spec.PartNetwork
	}
	return list
}

func (r resolved) linkInventory(s spec.ResolvedService) []cloud.Planned {
	link := cloud.LinkName(s.Name)
	endpoint := r.inVPC(cloud.Planned{Type: TypeEndpoint, Name: link.Endpoint(), Part: spec.PartEndpoint, Values: cloud.Properties{}})
	for _, key := range s.EndpointSubnets {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			endpoint.Subnets = append(endpoint.Subnets, cloud.NetworkName.Subnet(key))
		}
	}
	if s.ServiceName != "" {
		endpoint.Values["serviceName"] = []string{s.ServiceName}
		return []cloud.Planned{endpoint}
	}
	endpoint.Refs["serviceName"] = []string{link.Service()}
	service := cloud.Planned{Type: TypeEndpointService, Name: link.Service(), Part: spec.PartService}
	if s.LoadBalancerARN != "" {
		service.Values = cloud.Properties{"networkLoadBalancerArns": {s.LoadBalancerARN}}
		return []cloud.Planned{service, endpoint}
	}
	service.Refs = cloud.Properties{"networkLoadBalancerArns": {link.LoadBalancer()}}
	balancer := cloud.Planned{Type: TypeLoadBalancer, Name: link.LoadBalancer(), Part: spec.PartService, Values: cloud.Properties{}, Refs: cloud.Properties{}}
	balancer.Values["name"] = []string{names.Physical(names.BalancerLimit, r.UID, r.InfraID+"-"+s.Name)}
	for _, key := range s.LoadBalancerSubnets {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			balancer.Refs["subnets"] = append(balancer.Refs["subnets"], cloud.NetworkName.Subnet(key))
		} else {
			balancer.Values["subnets"] = append(balancer.Values["subnets"], subnet.ID)
		}
	}
	targets := r.inVPC(cloud.Planned{Type: TypeTargetGroup, Name: link.Of("targets", strconv.Itoa(s.Port)), Part: spec.PartService, Values: cloud.Properties{}})
	return []cloud.Planned{balancer, targets, service, endpoint}
}

// Borrowed implements cloud.Resolver.
func (Cloud) Borrowed(r *spec.Resolved) []status.Resource {
	var list cloud.BorrowedList
	list.Add(TypeVPC, cloud.NetworkName.VPC(), r.Network.NetworkID)
	list.Add(TypeGateway, cloud.NetworkName.Of("igw"), r.Network.GatewayID)
	for _, subnet := range r.Network.Subnets {
		list.Add(TypeSubnet, cloud.NetworkName.Subnet(subnet.Key), subnet.ID)
	}
	for _, zone := range r.Zones {
		list.Add(TypeZone, cloud.DNSName.Zone(zone.Key), zone.ID)
	}
	list.Add(TypeZone, cloud.DNSName.Zone("public"), r.PublicZoneID)
	for _, service := range r.Services {
		list.Add(TypeLoadBalancer, cloud.LinkName(service.Name).LoadBalancer(), service.LoadBalancerARN)
		list.Add(TypeEndpointService, cloud.LinkName(service.Name).Service(), service.ServiceName)
	}
	if id := r.Identity; id != nil && id.BorrowedProvider {
		list.Add(TypeOIDCProvider, cloud.TrustName.Provider(id.Tokens.IssuerURL), id.Tokens.ProviderARN)
	}
	return list
}
