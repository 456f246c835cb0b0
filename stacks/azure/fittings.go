package azure

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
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
	if r.Identity == nil {
		return list
	}
	for _, role := range r.Identity.Roles {
		host := cloud.TrustName.Role(role.Key)
		for _, account := range role.ServiceAccounts {
			list.Add(cloud.TrustName.Of("credential", role.Key+"/"+account), host)
		}
		for _, assignment := range role.Assignments {
			hash := names.Hash(strings.ToLower(assignment.RoleDefinitionID + " " + assignment.Scope))
			list.Add(cloud.TrustName.Of("assignment", role.Key, hash), host)
		}
	}
	return list
}

// RecordName implements cloud.Resolver. Azure names a record within its zone.
func (Cloud) RecordName(_ *spec.Resolved, record string) string { return record }

// Crowding implements cloud.Resolver. Pulumi makes an identity's new federated credentials before it deletes the
// old credentials, and the two sets together may exceed Azure's limit.
func (Cloud) Crowding(r *spec.Resolved, existing []cloud.Resource) []string {
	if r.Identity == nil || !r.Declares(spec.PartIdentity) {
		return nil
	}
	var crowding []string
	for _, role := range r.Identity.Roles {
		var dropped []string
		for _, resource := range existing {
			account, ofRole := strings.CutPrefix(resource.Name, cloud.TrustName.Of("credential", role.Key+"/"))
			if ofRole && resource.Type == TypeCredential && !slices.Contains(role.ServiceAccounts, account) {
				dropped = append(dropped, resource.Name)
			}
		}
		if excess := len(role.ServiceAccounts) + len(dropped) - maxCredentials; excess > 0 {
			crowding = append(crowding, dropped[:min(excess, len(dropped))]...)
		}
	}
	return crowding
}
