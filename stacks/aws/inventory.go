package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Inventory implements cloud.Resolver.
func (Cloud) Inventory(whole *spec.Resolved) []cloud.Planned {
	r := resolved{whole}
	list := r.networkInventory()
	for _, zone := range r.Zones {
		if zone.ID == "" {
			list = append(list, cloud.Planned{
				Type:   TypeZone,
				Name:   cloud.DNSName.Zone(zone.Key),
				Part:   spec.PartDNS,
				Values: cloud.Properties{"name": {zone.Name}},
			})
		}
	}
	for _, service := range r.Services {
		list = append(list, r.linkInventory(service)...)
	}
	list = append(list, r.identityInventory()...)
	if r.Hub != nil && r.Hub.Granted {
		list = append(list, cloud.Planned{
			Type:   TypeRole,
			Name:   cloud.HubName.Role("hub"),
			Part:   spec.PartHub,
			Values: cloud.Properties{"name": {r.Hub.Registration.HubRole()}, "path": {rootPath}},
		})
	}
	return slices.DeleteFunc(list, func(planned cloud.Planned) bool { return !r.Declares(planned.Part) })
}

func (r resolved) identityInventory() (list []cloud.Planned) {
	if r.Identity == nil {
		return nil
	}
	for _, issuer := range r.Issuers() {
		if !issuer.Borrowed {
			list = append(list, cloud.Planned{Type: TypeOIDCProvider, Name: cloud.TrustName.Provider(issuer.URL), Part: spec.PartIdentity})
		}
	}
	for _, role := range r.Identity.Roles {
		path := []string{cmp.Or(PathOf(r.Identity, role), rootPath)}
		list = append(list, cloud.Planned{
			Type:     TypeRole,
			Name:     cloud.TrustName.Role(role.Key),
			Part:     spec.PartIdentity,
			Values:   cloud.Properties{"name": {role.Name}, "path": path},
			Boundary: r.Identity.Boundary,
		})
		for _, account := range associated(r.Resolved, role) {
			list = append(list, cloud.Planned{
				Type:   TypePodIdentity,
				Name:   cloud.TrustName.Pod(account),
				Part:   spec.PartIdentity,
				Values: cloud.Properties{"clusterName": {r.Identity.PodIdentity.ClusterName}},
			})
		}
		if role.InstanceProfile != "" {
			list = append(list, cloud.Planned{
				Type:   TypeInstanceProfile,
				Name:   cloud.TrustName.Profile(role.Key),
				Part:   spec.PartIdentity,
				Values: cloud.Properties{"name": {role.InstanceProfile}, "path": path},
			})
		}
	}
	return list
}

// ownSubnets are the logical names of those of some subnets that the cluster makes.
func (r resolved) ownSubnets(keys []string) (list []string) {
	for _, key := range keys {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			list = append(list, cloud.NetworkName.Subnet(key))
		}
	}
	return list
}

// TrafficType is EC2's word for what a flow log records.
func TrafficType(traffic spec.Traffic) string { return strings.ToUpper(string(traffic)) }

// vpcInventory lists what the VPC has beside its subnets and gateways.
func (r resolved) vpcInventory() (list []cloud.Planned) {
	for _, endpoint := range MadeEndpoints(r.Resolved) {
		list = append(list, r.inVPC(cloud.Planned{
			Type:    TypeEndpoint,
			Name:    cloud.NetworkName.ServiceEndpoint(endpoint.Key),
			Values:  cloud.Properties{"serviceName": {endpoint.ServiceName}},
			Subnets: r.ownSubnets(endpoint.Subnets),
		}))
	}
	if transit := r.AWS.Transit; transit != nil && transit.AttachmentID == "" {
		list = append(list, r.inVPC(cloud.Planned{
			Type:    TypeTransit,
			Name:    cloud.NetworkName.Transit(),
			Values:  cloud.Properties{"transitGatewayId": {transit.GatewayID}},
			Subnets: r.ownSubnets(transit.Subnets),
		}))
	}
	if logs := r.AWS.FlowLogs; logs != nil {
		list = append(list, r.inVPC(cloud.Planned{
			Type:   TypeFlowLog,
			Name:   cloud.NetworkName.FlowLog(),
			Values: cloud.Properties{"logDestination": {logs.Destination}, "trafficType": {TrafficType(logs.Traffic)}},
		}))
	}
	return list
}

// inVPC adds the reference to the cluster's VPC, made or borrowed.
func (r resolved) inVPC(planned cloud.Planned) cloud.Planned {
	if planned.Refs == nil {
		planned.Refs = cloud.Properties{}
	}
	if r.Network.NetworkID != "" {
		planned.Values["vpcId"] = []string{r.Network.NetworkID}
	} else {
		planned.Refs["vpcId"] = []string{cloud.NetworkName.VPC()}
	}
	return planned
}

func (r resolved) networkInventory() []cloud.Planned {
	var list []cloud.Planned
	if r.Network.NetworkID == "" {
		vpc := cloud.Planned{
			Type:   TypeVPC,
			Name:   cloud.NetworkName.VPC(),
			Values: cloud.Properties{"cidrBlock": r.Network.Ranges[:min(len(r.Network.Ranges), 1)]},
		}
		storage := cloud.Planned{
			Type:   TypeEndpoint,
			Name:   cloud.NetworkName.StorageEndpoint(),
			Values: cloud.Properties{"serviceName": {storageServiceName(r.Region)}},
			Free:   true,
		}
		list = append(list, vpc)
		if r.AWS.Storage == nil || !r.AWS.Storage.Absent {
			list = append(list, r.inVPC(storage))
		}
	}
	for _, subnet := range r.Network.Subnets {
		if subnet.Owned() {
			list = append(list, r.inVPC(cloud.Planned{
				Type:   TypeSubnet,
				Name:   cloud.NetworkName.Subnet(subnet.Key),
				Values: cloud.Properties{"availabilityZone": {subnet.Zone}, "cidrBlock": {subnet.CIDR}},
			}))
		}
	}
	for _, zone := range r.Network.NATZones {
		address := cloud.Planned{Type: TypeAddress, Name: cloud.NetworkName.Address(zone)}
		gateway := cloud.Planned{
			Type: TypeNAT,
			Name: cloud.NetworkName.NAT(zone),
			Refs: cloud.Properties{"subnetId": {cloud.NetworkName.Subnet(r.Network.NATSubnet(zone))}, "allocationId": {address.Name}},
		}
		list = append(list, address, gateway)
	}
	list = append(list, r.vpcInventory()...)
	for i := range list {
		list[i].Part = spec.PartNetwork
	}
	return list
}

func (r resolved) linkInventory(chain spec.ResolvedService) []cloud.Planned {
	link := cloud.LinkName(chain.Name)
	endpoint := r.inVPC(cloud.Planned{
		Type:    TypeEndpoint,
		Name:    link.Endpoint(),
		Part:    spec.PartEndpoint,
		Values:  cloud.Properties{},
		Subnets: r.ownSubnets(chain.EndpointSubnets),
	})
	if chain.ServiceName != "" {
		endpoint.Values["serviceName"] = []string{chain.ServiceName}
		return []cloud.Planned{endpoint}
	}
	endpoint.Refs["serviceName"] = []string{link.Service()}
	service := cloud.Planned{Type: TypeEndpointService, Name: link.Service(), Part: spec.PartService}
	if chain.LoadBalancerARN != "" {
		service.Values = cloud.Properties{"networkLoadBalancerArns": {chain.LoadBalancerARN}}
		return []cloud.Planned{service, endpoint}
	}
	service.Refs = cloud.Properties{"networkLoadBalancerArns": {link.LoadBalancer()}}
	balancer := cloud.Planned{
		Type:   TypeLoadBalancer,
		Name:   link.LoadBalancer(),
		Part:   spec.PartService,
		Values: cloud.Properties{},
		Refs:   cloud.Properties{},
	}
	balancer.Values["name"] = []string{names.Physical(names.BalancerLimit, r.UID, r.InfraID+"-"+chain.Name)}
	for _, key := range chain.LoadBalancerSubnets {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			balancer.Refs["subnets"] = append(balancer.Refs["subnets"], cloud.NetworkName.Subnet(key))
		} else {
			balancer.Values["subnets"] = append(balancer.Values["subnets"], subnet.ID)
		}
	}
	targets := r.inVPC(cloud.Planned{
		Type:   TypeTargetGroup,
		Name:   link.Of("targets", strconv.Itoa(chain.Port)),
		Part:   spec.PartService,
		Values: cloud.Properties{},
	})
	return []cloud.Planned{balancer, targets, service, endpoint}
}
