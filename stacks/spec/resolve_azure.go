package spec

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

// ResolvedAzure is where a cluster's resources go. On Azure an ID is known before its resource exists.
type ResolvedAzure struct {
	Group         arm.ID `json:"group"`
	BorrowedGroup bool   `json:"borrowedGroup,omitempty"`
	Network       arm.ID `json:"network"`
	// SecurityGroup is set only if it is borrowed.
	SecurityGroup arm.ID `json:"securityGroup,omitempty"`
	// NodeBalancer is set with the hypershift preset.
	NodeBalancer *NodeBalancer `json:"nodeBalancer,omitempty"`
}

// ResolvedAzureService is a Private Link service.
type ResolvedAzureService struct {
	Group arm.ID `json:"group"`
	// Frontend is set if the load balancer is borrowed.
	Frontend arm.ID `json:"frontend,omitempty"`
	// NATSubnet is made if it has a NATBlock, and borrowed otherwise.
	NATSubnet arm.ID `json:"natSubnet"`
	NATBlock  string `json:"natBlock,omitempty"`
}

// azureGroup is the resource group of a defaulted spec's cluster, made or borrowed.
func (s Spec) azureGroup(uid string) arm.ID {
	return arm.Group(s.Azure.Subscription, cmp.Or(s.Azure.ResourceGroup, names.Azure(uid, s.InfraID)))
}

func (r *Resolved) placeOnAzure(s Spec) {
	r.Region, r.Account.ID = s.Azure.Location, s.Azure.Subscription
	a := &ResolvedAzure{BorrowedGroup: s.Azure.ResourceGroup != "", SecurityGroup: arm.ID(s.Network.SecurityGroupID)}
	a.Group = s.azureGroup(r.UID)
	a.Network = cmp.Or(arm.ID(s.Network.ID), a.Group.Provided(arm.Networks, names.Azure(r.UID, r.InfraID, "vnet")))
	r.Azure, r.Identity = a, s.azureIdentity(a)
}

func (r *Resolved) completeAzure(s Spec, in Input, facts Facts) error {
	if !facts.assumed {
		for _, needed := range s.Needed() {
			if !slices.Contains(facts.Present, needed.Key) {
				return notFound(PartNetwork, needed.Field, needed.Key, r.Access[ForCluster])
			}
		}
		if n := facts.Network; n != nil && n.Location != r.Region {
			return unresolvable(PartNetwork, "spec.network.id", "the network is in %s; name one in %s", n.Location, r.Region)
		}
	}
	r.Zones = slices.Concat(keptLocalZone(s, in.Standing), r.Zones)
	r.Azure.NodeBalancer = resolveNodeBalancer(s, in, facts)
	for _, service := range s.Services() {
		was := in.Previous.service(service.Name)
		resolved := ResolvedService{Name: service.Name, Port: service.Port, Records: service.Records, ServiceName: service.ServiceName}
		resolved.EndpointSubnets = []string{onePerZone(&r.Network, was.EndpointSubnets, func(topology.Subnet) bool { return true })[""]}
		if service.ServiceName == "" {
			resolved.Principals = set(s.PrivateLink.AllowedPrincipals, []string{s.Azure.Subscription})
			if err := r.resolveServiceSide(s, service, &resolved, was, facts); err != nil {
				return err
			}
		}
		r.Services = append(r.Services, resolved)
	}
	return nil
}

func (r *Resolved) resolveServiceSide(s Spec, service Service, resolved *ResolvedService, was ResolvedService, facts Facts) error {
	field, link := "spec.privateLink.services["+service.Name+"]", s.PrivateLink
	side := &ResolvedAzureService{Group: r.Azure.Group, Frontend: arm.ID(service.LoadBalancer), NATSubnet: arm.ID(service.NATSubnetID)}
	resolved.Azure = side
	if link.ResourceGroup != "" || link.Subscription != s.Azure.Subscription {
		side.Group = arm.Group(link.Subscription, cmp.Or(link.ResourceGroup, side.Frontend.GroupName()))
	}
	// network is the load balancer's. It is nil while that is unknown.
	network := &NetworkFacts{ID: string(r.Azure.Network), Ranges: r.Network.Ranges}
	if facts.Network != nil {
		network.Subnets, network.Linkable = facts.Network.Subnets, facts.Network.Linkable
	}
	if side.Frontend == "" {
		resolved.LoadBalancerSubnets = []string{onePerZone(&r.Network, was.LoadBalancerSubnets, func(subnet topology.Subnet) bool { return subnet.ControlPlane })[""]}
	} else {
		network = facts.Sources[service.Name].Network
	}
	switch {
	case facts.assumed && (side.Frontend != "" || side.NATSubnet != ""):
		if side.NATSubnet == "" && was.Azure != nil && was.Azure.NATBlock != "" {
			side.NATSubnet, side.NATBlock = was.Azure.NATSubnet, was.Azure.NATBlock
		}
	case network == nil:
		return notFound(PartService, field+".loadBalancer", "internal frontend "+service.LoadBalancer, r.Access.For(ForServices))
	case side.Frontend != "" && network.Location != r.Region:
		return unresolvable(PartService, field+".loadBalancer", "the load balancer is in %s; name one in %s", network.Location, r.Region)
	case side.NATSubnet == "":
		return r.placeNATSubnet(service.Name, side, was.Azure, network)
	case !side.NATSubnet.Within(arm.ID(network.ID)):
		return unresolvable(PartService, field+".natSubnetId", "it must be in the load balancer's network %s; name a subnet there, or leave it out", network.ID)
	case side.NATSubnet.Is(r.natSubnet(service.Name, network)):
		return r.placeNATSubnet(service.Name, side, was.Azure, network) // To borrow one's own subnet would be to delete it.
	case !containsFold(network.Linkable, string(side.NATSubnet)):
		return notFound(PartService, field+".natSubnetId", "subnet "+string(side.NATSubnet)+" with privateLinkServiceNetworkPolicies disabled", r.Access.For(ForServices))
	}
	return nil
}

func (r *Resolved) natSubnet(service string, network *NetworkFacts) arm.ID {
	return arm.ID(network.ID).Child("subnets", names.Azure(r.UID, r.InfraID+"-"+service, "nat"))
}

// placeNATSubnet keeps the block that the subnet has or was promised, or else takes the network's last free one.
func (r *Resolved) placeNATSubnet(service string, side, was *ResolvedAzureService, network *NetworkFacts) error {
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
		return unresolvable(PartService, "spec.privateLink.services["+service+"].natSubnetId", "%s has no free /%d for a NAT subnet; free one, or name a subnet", network.ID, cidr.Smallest)
	}
	side.NATBlock = block.String()
	return nil
}

// azureIdentity makes identities even without an issuer, so that their client IDs are known early.
func (s Spec) azureIdentity(a *ResolvedAzure) *ResolvedIdentity {
	if !s.HasIdentity() {
		return nil
	}
	id := &ResolvedIdentity{Tokens: policy.Issued{IssuerURL: s.Identity.IssuerURL}, Roles: s.azureRoles(a.Group, a.Network)}
	for i, role := range id.Roles {
		if s.Identity.IssuerURL == "" {
			id.Waiting, id.Roles[i].ServiceAccounts = append(id.Waiting, role.Name), nil
		}
	}
	return id
}

func (s Spec) azureRoles(group, network arm.ID) []ResolvedRole {
	var roles []ResolvedRole
	add := func(key string, accounts []string, audience string, assignments []Assignment) {
		role := ResolvedRole{Key: key, Name: s.InfraID + "-" + key, ServiceAccounts: accounts, Audiences: []string{audience}}
		for _, a := range assignments {
			a.Scope = cmp.Or(a.Scope, string(group))
			a.RoleDefinitionID = string(arm.RoleDefinition(arm.ID(a.Scope), a.RoleDefinitionID))
			if !slices.ContainsFunc(role.Assignments, func(other Assignment) bool { return other.key() == a.key() }) {
				role.Assignments = append(role.Assignments, a)
			}
		}
		roles = append(roles, role)
	}
	// A credential takes one audience. With the preset, the spec's own is the other one if there is any.
	audience := policy.HyperShiftAudience
	if i := slices.IndexFunc(s.Identity.Audiences, func(a string) bool { return a != audience }); i >= 0 {
		audience = s.Identity.Audiences[i]
	}
	for _, role := range s.ownRoles() {
		add(role.Name, role.ServiceAccounts, audience, role.Assignments)
	}
	if s.Identity.Preset != PresetHyperShift {
		return roles
	}
	for _, operator := range policy.AzureOperators() {
		assignments := []Assignment{{RoleDefinitionID: operator.Role}}
		for _, outside := range []struct {
			used bool
			id   string
		}{
			{operator.Network, string(network)}, {operator.SecurityGroup, s.Network.SecurityGroupID},
			{operator.Zones, s.DNS.PrivateZoneID}, {operator.Zones, s.DNS.PublicZoneID},
		} {
			if outside.used && strings.HasPrefix(outside.id, "/") && !arm.ID(outside.id).Within(group) {
				assignments = append(assignments, Assignment{RoleDefinitionID: operator.Role, Scope: outside.id})
			}
		}
		add(operator.Suffix, operator.ServiceAccounts, policy.HyperShiftAudience, slices.Concat(assignments, s.addedTo(operator.Suffix).Assignments))
	}
	return roles
}
