package spec

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
)

// Adopt lists the existing resources that a cluster takes over, and says how they were tied together when it did.
// The rest of the spec says what the cluster wants of them from then on.
type Adopt struct {
	From            string            `json:"from,omitempty" doc:"The UID of a cluster that is gone, whose mark the resources may bear."`
	ResourceGroup   string            `json:"resourceGroup,omitempty" doc:"On Azure, the ID of the network's group."`
	Network         string            `json:"network,omitempty" doc:"The ID of a VPC or a VNet."`
	InternetGateway string            `json:"internetGateway,omitempty"`
	Subnets         []AdoptedSubnet   `json:"subnets,omitempty" doc:"A new subnet is set up like the first of these that suits it."`
	NATGateways     []AdoptedNAT      `json:"natGateways,omitempty"`
	RouteTables     []AdoptedTable    `json:"routeTables,omitempty"`
	Endpoints       []AdoptedEndpoint `json:"endpoints,omitempty"`
	SecurityGroups  []AdoptedGroup    `json:"securityGroups,omitempty"`
	LocalZone       string            `json:"localZone,omitempty" doc:"The ID of the hosted zone that dns.localZone names."`
	PrivateZone     string            `json:"privateZone,omitempty" doc:"The ID of the hosted zone under dns.baseDomain."`
	Provider        string            `json:"provider,omitempty" doc:"The ARN of the OIDC provider of identity.issuerUrl."`
	Audiences       []string          `json:"audiences,omitempty" doc:"Those that a borrowed provider accepted. A trust policy that names no audience stays while identity.audiences has them all."`
	Roles           []AdoptedRole     `json:"roles,omitempty"`
}

// AdoptedSubnet is a subnet. Other entries refer to it by its ID, and the lists under network by its name.
type AdoptedSubnet struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Zone          string `json:"zone,omitempty"`
	CIDR          string `json:"cidr,omitempty" doc:"Set for a subnet that is in no list under network, such as a public one. It stays as long as its zone does."`
	RouteTable    string `json:"routeTable,omitempty" doc:"On AWS, the table that it is associated with. Without one it follows the main table."`
	SecurityGroup string `json:"securityGroup,omitempty" doc:"On Azure, its network security group."`
	NATGateway    string `json:"natGateway,omitempty" doc:"On Azure, its NAT gateway. One that natGateways lacks stays others'."`
}

// AdoptedNAT is a NAT gateway with its public address.
type AdoptedNAT struct {
	ID      string `json:"id"`
	Subnet  string `json:"subnet,omitempty" doc:"On AWS, the subnet that it stands in."`
	Address string `json:"address"`
}

// AdoptedTable is a route table on AWS.
type AdoptedTable struct {
	ID           string   `json:"id"`
	Main         bool     `json:"main,omitempty" doc:"It is the VPC's main table, which goes with the VPC and gets no mark."`
	Via          string   `json:"via,omitempty" doc:"The internet or NAT gateway that its default route leads to."`
	OthersRoutes []string `json:"othersRoutes,omitempty" doc:"The destinations of its other routes to the internet. They stay others', and are no drift."`
}

// AdoptedEndpoint is an endpoint for one of AWS's own services.
type AdoptedEndpoint struct {
	ID             string   `json:"id"`
	Service        string   `json:"service" doc:"Its entry in network.endpoints."`
	RouteTables    []string `json:"routeTables,omitempty"`
	Subnets        []string `json:"subnets,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
}

// AdoptedGroup is a security group. berth leaves its rules as they are.
type AdoptedGroup struct {
	ID    string   `json:"id"`
	Rules []string `json:"rules,omitempty" doc:"On Azure, the names of the rules that it came with. They go with the group, and do not hold up its deletion."`
}

// AdoptedRole is an IAM role, which identity.roles describes.
type AdoptedRole struct {
	ID              string          `json:"id" doc:"The role's name."`
	TrustPolicy     policy.Document `json:"trustPolicy,omitzero" doc:"The policy that it came with, which stays until the spec trusts someone else."`
	PolicyName      string          `json:"policyName,omitempty" doc:"The name of its inline policy, unless that is the role's name."`
	InstanceProfile string          `json:"instanceProfile,omitempty" doc:"The name of its instance profile."`
}

// AdoptField is the path of the block.
const AdoptField = "spec.adopt"

// AdoptedID is the ID of one resource to take over, with the field that gives it.
type AdoptedID struct{ Field, ID string }

// IDs lists every resource that gets a mark or a place in the stack. a may be nil.
func (a *Adopt) IDs() []AdoptedID {
	if a == nil {
		return nil
	}
	var ids []AdoptedID
	add := func(field, id string) {
		if id != "" {
			ids = append(ids, AdoptedID{Field: AdoptField + "." + field, ID: id})
		}
	}
	add("resourceGroup", a.ResourceGroup)
	add("network", a.Network)
	add("internetGateway", a.InternetGateway)
	for i, subnet := range a.Subnets {
		add(fieldpath.Item("subnets", i)+".id", subnet.ID)
	}
	for i, nat := range a.NATGateways {
		add(fieldpath.Item("natGateways", i)+".id", nat.ID)
		add(fieldpath.Item("natGateways", i)+".address", nat.Address)
	}
	for i, table := range a.RouteTables {
		if !table.Main {
			add(fieldpath.Item("routeTables", i)+".id", table.ID)
		}
	}
	for i, endpoint := range a.Endpoints {
		add(fieldpath.Item("endpoints", i)+".id", endpoint.ID)
	}
	for i, group := range a.SecurityGroups {
		add(fieldpath.Item("securityGroups", i)+".id", group.ID)
	}
	add("localZone", a.LocalZone)
	add("privateZone", a.PrivateZone)
	add("provider", a.Provider)
	for i, role := range a.Roles {
		add(fieldpath.Item("roles", i)+".id", role.ID)
		add(fieldpath.Item("roles", i)+".instanceProfile", role.InstanceProfile)
	}
	return ids
}

// Adopted is the spec's block, or an empty one.
func (s Spec) Adopted() Adopt {
	if s.Adopt == nil {
		return Adopt{}
	}
	return *s.Adopt
}

// NetworkPart leaves out the zones and the identity, and the cluster that the resources came from.
func (a Adopt) NetworkPart() Adopt {
	a.From = ""
	a.LocalZone = ""
	a.PrivateZone = ""
	a.Provider = ""
	a.Audiences = nil
	a.Roles = nil
	return a
}

// Subnet returns the subnet with an ID, or the zero value.
func (a Adopt) Subnet(id string) AdoptedSubnet {
	return firstWhere(a.Subnets, func(subnet AdoptedSubnet) bool { return subnet.ID == id })
}

// NAT returns the gateway with an ID, or the zero value.
func (a Adopt) NAT(id string) AdoptedNAT {
	return firstWhere(a.NATGateways, func(nat AdoptedNAT) bool { return nat.ID == id })
}

// Table returns the route table with an ID, or the zero value.
func (a Adopt) Table(id string) AdoptedTable {
	return firstWhere(a.RouteTables, func(table AdoptedTable) bool { return table.ID == id })
}

// MainTable returns the VPC's main table, or the zero value.
func (a Adopt) MainTable() AdoptedTable {
	return firstWhere(a.RouteTables, func(table AdoptedTable) bool { return table.Main })
}

// Endpoint returns the endpoint for a service, or the zero value.
func (a Adopt) Endpoint(service string) AdoptedEndpoint {
	return firstWhere(a.Endpoints, func(endpoint AdoptedEndpoint) bool { return endpoint.Service == service })
}

// Group returns the security group with an ID, or the zero value.
func (a Adopt) Group(id string) AdoptedGroup {
	return firstWhere(a.SecurityGroups, func(group AdoptedGroup) bool { return group.ID == id })
}

// Role returns the role with a name, or the zero value.
func (a Adopt) Role(name string) AdoptedRole {
	return firstWhere(a.Roles, func(role AdoptedRole) bool { return role.ID == name })
}

func firstWhere[Item any](items []Item, match func(Item) bool) (found Item) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}
