package spec

import (
	"slices"
	"strconv"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Standing is a resource that exists in the cloud and that the cluster owns.
type Standing struct {
	Type string `json:"type"`
	Name string `json:"name"`
	ID   string `json:"id"`
	Part Part   `json:"part"`
	ARN  string `json:"arn,omitempty"`
	// ServiceName is that of an endpoint service, or on Azure its alias.
	ServiceName string `json:"serviceName,omitempty"`
	// Boundary is a role's permissions boundary, and PrincipalID an Azure identity's.
	Boundary    string `json:"boundary,omitempty"`
	PrincipalID string `json:"principalId,omitempty"`
	// Fixed holds the values of its kind's fixed properties.
	Fixed map[string][]string `json:"fixed,omitempty"`
	// Subnets names those of the cluster's own that an AWS endpoint is in. It can move between subnets, but not outlast one.
	Subnets []string `json:"subnets,omitempty"`
	// Thumbprinted is true for an OIDC provider that has thumbprints among its inputs.
	Thumbprinted bool `json:"thumbprinted,omitempty"`
	// Replaced is true if another has taken its name and it only waits to be deleted.
	Replaced bool `json:"replaced,omitempty"`
}

// IsSubnet reports whether it is a subnet on any cloud.
func (s Standing) IsSubnet() bool { return s.Type == TypeSubnet || s.Type == TypeAzureSubnet }

// IsService reports whether it is the service side of a private link.
func (s Standing) IsService() bool {
	return s.Type == TypeEndpointService || s.Type == TypeAzureService
}

// IsEndpoint reports whether it is the consumer side of a private link.
func (s Standing) IsEndpoint() bool {
	return s.Part == PartEndpoint && (s.Type == TypeEndpoint || s.Type == TypeAzureEndpoint)
}

// Planned is a resource whose loss would be destructive, as a resolved spec wants it.
type Planned struct {
	Type, Name string
	Part       Part
	// Values and Refs say what the fixed properties may hold: these values, and whatever identifies
	// the resources with these logical names.
	Values, Refs map[string][]string
	// Subnets and Boundary are what they will be in Standing.
	Subnets  []string
	Boundary string
}

// Inventory lists the program's resources of the destructive kinds, each after those it refers to.
func (r *Resolved) Inventory() []Planned {
	if r.Azure != nil {
		return r.azureInventory()
	}
	list := r.networkInventory()
	for _, zone := range r.Zones {
		if zone.ID == "" {
			list = append(list, Planned{Type: TypeZone, Name: DNSName.Zone(zone.Key), Part: PartDNS, Values: props{"name": {zone.Name}}})
		}
	}
	for _, service := range r.Services {
		list = append(list, r.linkInventory(service)...)
	}
	if id := r.Identity; id != nil {
		if id.Tokens.IssuerURL != "" && !id.BorrowedProvider {
			list = append(list, Planned{Type: TypeOIDCProvider, Name: TrustName.Provider(id.Tokens.IssuerURL), Part: PartIdentity})
		}
		for _, role := range id.Roles {
			list = append(list, Planned{Type: TypeRole, Name: TrustName.Role(role.Key), Part: PartIdentity, Values: props{"name": {role.Name}}, Boundary: id.Boundary})
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		list = append(list, Planned{Type: TypeRole, Name: HubName.Role("hub"), Part: PartHub, Values: props{"name": {r.Hub.Registration.HubRole()}}})
	}
	return slices.DeleteFunc(list, func(p Planned) bool { return !r.Declares(p.Part) })
}

type props = map[string][]string

// inVPC adds the reference to the cluster's VPC, made or borrowed.
func (r *Resolved) inVPC(p Planned) Planned {
	if p.Refs == nil {
		p.Refs = props{}
	}
	if r.Network.NetworkID != "" {
		p.Values["vpcId"] = []string{r.Network.NetworkID}
	} else {
		p.Refs["vpcId"] = []string{NetworkName.VPC()}
	}
	return p
}

func (r *Resolved) networkInventory() []Planned {
	var list []Planned
	if r.Network.NetworkID == "" {
		list = append(list, Planned{Type: TypeVPC, Name: NetworkName.VPC(), Values: props{"cidrBlock": r.Network.Ranges}},
			r.inVPC(Planned{Type: TypeEndpoint, Name: NetworkName.StorageEndpoint(), Values: props{"serviceName": {"com.amazonaws." + r.Region + ".s3"}}}))
	}
	for _, subnet := range r.Network.Subnets {
		if subnet.Owned() {
			list = append(list, r.inVPC(Planned{
				Type: TypeSubnet, Name: NetworkName.Subnet(subnet.Key), Values: props{"availabilityZone": {subnet.Zone}, "cidrBlock": {subnet.CIDR}},
			}))
		}
	}
	for _, zone := range r.Network.NATZones {
		list = append(list, Planned{Type: TypeAddress, Name: NetworkName.Address(zone)},
			Planned{Type: TypeNAT, Name: NetworkName.NAT(zone), Refs: props{"subnetId": {NetworkName.Subnet("public-" + zone)}, "allocationId": {NetworkName.Address(zone)}}})
	}
	for i := range list {
		list[i].Part = PartNetwork
	}
	return list
}

func (r *Resolved) linkInventory(s ResolvedService) []Planned {
	link := LinkName(s.Name)
	endpoint := r.inVPC(Planned{Type: TypeEndpoint, Name: link.Endpoint(), Part: PartEndpoint, Values: props{}})
	for _, key := range s.EndpointSubnets {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			endpoint.Subnets = append(endpoint.Subnets, NetworkName.Subnet(key))
		}
	}
	if s.ServiceName != "" {
		endpoint.Values["serviceName"] = []string{s.ServiceName}
		return []Planned{endpoint}
	}
	endpoint.Refs["serviceName"] = []string{link.Service()}
	service := Planned{Type: TypeEndpointService, Name: link.Service(), Part: PartService}
	if s.LoadBalancerARN != "" {
		service.Values = props{"networkLoadBalancerArns": {s.LoadBalancerARN}}
		return []Planned{service, endpoint}
	}
	service.Refs = props{"networkLoadBalancerArns": {link.LoadBalancer()}}
	balancer := Planned{Type: TypeLoadBalancer, Name: link.LoadBalancer(), Part: PartService, Values: props{}, Refs: props{}}
	balancer.Values["name"] = []string{names.Physical(names.BalancerLimit, r.UID, r.InfraID+"-"+s.Name)}
	for _, key := range s.LoadBalancerSubnets {
		if subnet, _ := r.Network.Subnet(key); subnet.Owned() {
			balancer.Refs["subnets"] = append(balancer.Refs["subnets"], NetworkName.Subnet(key))
		} else {
			balancer.Values["subnets"] = append(balancer.Values["subnets"], subnet.ID)
		}
	}
	targets := r.inVPC(Planned{Type: TypeTargetGroup, Name: link.Of("targets", strconv.Itoa(s.Port)), Part: PartService, Values: props{}})
	return []Planned{balancer, targets, service, endpoint}
}

// Borrowed lists what a cluster uses but does not own.
func (r *Resolved) Borrowed() []status.Resource {
	var list []status.Resource
	add := func(typ, name, id string) {
		if id != "" {
			list = append(list, status.Resource{Type: typ, Name: name, ID: id, Borrowed: true})
		}
	}
	if r.Azure != nil {
		r.azureBorrowed(add)
		return list
	}
	add(TypeVPC, NetworkName.VPC(), r.Network.NetworkID)
	add(TypeGateway, NetworkName.Of("igw"), r.Network.GatewayID)
	for _, subnet := range r.Network.Subnets {
		add(TypeSubnet, NetworkName.Subnet(subnet.Key), subnet.ID)
	}
	for _, zone := range r.Zones {
		add(TypeZone, DNSName.Zone(zone.Key), zone.ID)
	}
	add(TypeZone, DNSName.Zone("public"), r.PublicZoneID)
	for _, service := range r.Services {
		add(TypeLoadBalancer, LinkName(service.Name).LoadBalancer(), service.LoadBalancerARN)
		add(TypeEndpointService, LinkName(service.Name).Service(), service.ServiceName)
	}
	if id := r.Identity; id != nil && id.BorrowedProvider {
		add(TypeOIDCProvider, TrustName.Provider(id.Tokens.IssuerURL), id.Tokens.ProviderARN)
	}
	return list
}
