package azure

import (
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Fittings implements cloud.Resolver.
func (Cloud) Fittings(r *spec.Resolved) []cloud.Fitting {
	var list cloud.FittingList
	for _, zone := range r.Zones {
		if zone.ID == "" || r.Network.NetworkID == "" {
			list.Add(cloud.DNSName.Of(zone.Key, "link"), cloud.DNSName.Zone(zone.Key))
		}
	}
	scopes := OwnScopes(r)
	for _, role := range (resolved{r}).roles() {
		host := cloud.TrustName.Role(role.Key)
		for _, credential := range (resolved{r}).credentials(role) {
			list.Add(credential.name, host)
		}
		for _, assignment := range role.Assignments {
			hosts := []string{host}
			if scope, own := scopes[strings.ToLower(assignment.Scope)]; own {
				hosts = append(hosts, scope)
			}
			list.Add(cloud.TrustName.Assignment(role.Key, assignment.RoleDefinitionID, assignment.Scope), hosts...)
		}
	}
	return list
}

// RecordName implements cloud.Resolver. Azure names a record within its zone.
func (Cloud) RecordName(_ *spec.Resolved, record string) string { return record }

// Crowding implements cloud.Resolver.
func (Cloud) Crowding(whole *spec.Resolved, existing []cloud.Resource) []string {
	r := resolved{whole}
	crowding := r.leftInOtherSubscription(existing)
	if !r.Declares(spec.PartIdentity) {
		return crowding
	}
	for _, role := range r.roles() {
		crowding = append(crowding, r.crowdingCredentials(role, existing)...)
	}
	return crowding
}
