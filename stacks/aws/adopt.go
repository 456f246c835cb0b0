package aws

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// adoptions implements Traits.Adoptions.
func adoptions(s cloud.Spec, r *spec.Resolved) []cloud.Adoption {
	const network = cloud.NetworkName
	adopt := s.Adopted()
	var list cloud.AdoptionList
	list.Add(spec.PartNetwork, TypeVPC, network.VPC(), adopt.Network)
	list.Add(spec.PartNetwork, TypeGateway, network.InternetGateway(), adopt.InternetGateway)
	for _, subnet := range adopt.Subnets {
		list.Add(spec.PartNetwork, TypeSubnet, network.Subnet(s.AdoptedSubnetKey(subnet)), subnet.ID)
	}
	for _, nat := range adopt.NATGateways {
		zone := adopt.Subnet(nat.Subnet).Zone
		list.Add(spec.PartNetwork, TypeAddress, network.Address(zone), nat.Address)
		list.Add(spec.PartNetwork, TypeNAT, network.NAT(zone), nat.ID)
	}
	for _, table := range adopt.RouteTables {
		list.Add(spec.PartNetwork, TypeRouteTable, network.RouteTable(table.ID), table.ID)
	}
	for _, group := range adopt.SecurityGroups {
		list.Add(spec.PartNetwork, TypeSecurityGroup, network.AdoptedGroup(group.ID), group.ID)
	}
	for _, endpoint := range adopt.Endpoints {
		name := network.ServiceEndpoint(endpoint.Service)
		if endpoint.Service == StorageService {
			name = network.StorageEndpoint()
		}
		list.Add(spec.PartNetwork, TypeEndpoint, name, endpoint.ID)
	}
	list.Add(spec.PartDNS, TypeZone, cloud.DNSName.Zone(cloud.LocalZone), adopt.LocalZone)
	list.Add(spec.PartDNS, TypeZone, cloud.DNSName.Zone(cloud.PrivateZone), adopt.PrivateZone)
	list.Add(spec.PartIdentity, TypeOIDCProvider, cloud.TrustName.Provider(policy.IssuerURL(adopt.Provider)), adopt.Provider)
	if r.Identity == nil {
		return list
	}
	for _, role := range r.Identity.Roles {
		found := adopt.Role(role.Name)
		list.Add(spec.PartIdentity, TypeRole, cloud.TrustName.Role(role.Key), found.ID)
		list.Add(spec.PartIdentity, TypeInstanceProfile, cloud.TrustName.Profile(role.Key), found.InstanceProfile)
	}
	return list
}

// asAdopted gives a role the names and the trust policy that it came with.
func (s cluster) asAdopted(role spec.ResolvedRole) spec.ResolvedRole {
	found := s.Adopted().Role(role.Name)
	role.PolicyName = found.PolicyName
	if role.InstanceProfile != "" {
		role.InstanceProfile = cmp.Or(found.InstanceProfile, role.InstanceProfile)
	}
	trusted, err := policy.ReadTrust(found.TrustPolicy)
	if err != nil {
		return role
	}
	if s.trustsAlike(role, trusted) {
		role.TrustPolicy = found.TrustPolicy
	}
	// A role that took only some of its provider's audiences gains no other when its policy is rewritten.
	for _, tokens := range trusted.Issuers {
		if kept := slices.DeleteFunc(slices.Clone(tokens.Audiences), s.refusesAudience); len(kept) > 0 {
			role.Audiences = kept
		}
	}
	return role
}

func (s cluster) refusesAudience(audience string) bool {
	return !slices.Contains(s.Identity.Audiences, audience)
}

// trustsAlike reports whether a policy lets in those whom the spec wants a role to, and nobody else.
func (s cluster) trustsAlike(role spec.ResolvedRole, trusted policy.Trusted) bool {
	if len(role.Pods) > 0 || !slices.Equal(cloud.Set(role.ServiceAccounts), trusted.ServiceAccounts) || !slices.Equal(cloud.Set(role.Services), trusted.Services) {
		return false
	}
	for _, tokens := range trusted.Issuers {
		accepted := tokens.Audiences
		// Without a condition on the audience the provider's list decides, and only an own provider's follows the spec.
		borrowedList := len(accepted) == 0 && s.Identity.ProviderARN != ""
		if borrowedList {
			accepted = s.Adopted().Audiences
		}
		unwanted := slices.ContainsFunc(accepted, s.refusesAudience) || borrowedList && len(accepted) == 0
		if unwanted || len(s.issuers()) != 1 || tokens.ProviderARN != s.tokens().ProviderARN {
			return false
		}
	}
	return true
}

// tolerated lists the IDs of others' routes that came with the adopted tables.
func (p resolving) tolerated() (ids []string) {
	for _, table := range p.Adopted().RouteTables {
		for _, destination := range table.OthersRoutes {
			ids = append(ids, Route{TableID: table.ID, Destination: destination}.Attachment().ID)
		}
	}
	return ids
}

func (p resolving) adoptedVPCNeedsDNS() bool {
	named := slices.ContainsFunc(p.Network.Endpoints, func(key string) bool { return key != StorageService })
	return p.Adopted().Network != "" && (named || p.Uses(spec.ForDNS) || p.forEKS())
}

// adoptedStorage resolves the endpoint for S3 of an adopted VPC. An endpoint that came with the VPC stays out of the
// tables that it was not in. The result is nil for any other VPC.
func (p resolving) adoptedStorage() *spec.ResolvedStorage {
	adopt := p.Adopted()
	switch {
	case adopt.Network == "":
		return nil
	case !slices.Contains(p.Network.Endpoints, StorageService):
		return &spec.ResolvedStorage{Absent: true}
	}
	found := adopt.Endpoint(StorageService)
	storage := &spec.ResolvedStorage{}
	for _, table := range p.layout.RouteTables() {
		if found.ID == "" || adopt.Table(table.Key).ID == "" || slices.Contains(found.RouteTables, table.Key) {
			storage.Tables = append(storage.Tables, table.Key)
		}
	}
	return storage
}

// placeAdoptedEndpoint keeps an adopted endpoint in its subnets and groups. picked has the subnets that a new endpoint
// would get, by zone: they serve the zones that are new, or whose subnet has gone.
func (p resolving) placeAdoptedEndpoint(endpoint *spec.ResolvedEndpoint, picked map[string]string) {
	adopt := p.Adopted()
	found := adopt.Endpoint(endpoint.Key)
	if found.ID == "" {
		return
	}
	placed := maps.Clone(picked)
	for _, subnet := range adopt.Subnets {
		delete(placed, subnet.Zone)
	}
	for _, id := range found.Subnets {
		subnet := adopt.Subnet(id)
		if planned, stays := p.layout.Subnet(p.AdoptedSubnetKey(subnet)); stays && planned.Zone == subnet.Zone {
			placed[subnet.Zone] = planned.Key
		} else if picked[subnet.Zone] != "" {
			placed[subnet.Zone] = picked[subnet.Zone]
		}
	}
	if len(placed) > 0 {
		endpoint.Subnets = slices.Sorted(maps.Values(placed))
	}
	for _, id := range found.SecurityGroups {
		if p.in.Keeps(adopt.Network) && (adopt.Group(id).ID == "" || p.in.Keeps(id)) {
			endpoint.Groups = append(endpoint.Groups, id)
		}
	}
}

// adoptedGroups lists the adopted security groups that some endpoints use.
func (p resolving) adoptedGroups(endpoints []spec.ResolvedEndpoint) []string {
	var used []string
	for _, endpoint := range endpoints {
		used = append(used, endpoint.Groups...)
	}
	return cloud.Set(slices.DeleteFunc(used, func(id string) bool { return p.Adopted().Group(id).ID == "" }))
}
