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
		for _, a := range role.Assignments {
			list.Add(cloud.TrustName.Of("assignment", role.Key, names.Hash(strings.ToLower(a.RoleDefinitionID+" "+a.Scope))), host)
		}
	}
	return list
}

// RecordName implements cloud.Resolver. Azure names a record within its zone.
func (Cloud) RecordName(_ *spec.Resolved, record string) string { return record }

// Crowding implements cloud.Resolver. Pulumi makes new federated
// credentials before it deletes the old, and an identity has no room for both once they exceed Azure's limit together.
func (Cloud) Crowding(r *spec.Resolved, existing []cloud.Resource) []string {
	if r.Identity == nil || !r.Declares(spec.PartIdentity) {
		return nil
	}
	var crowding []string
	for _, role := range r.Identity.Roles {
		var dropped []string
		for _, s := range existing {
			account, ofRole := strings.CutPrefix(s.Name, cloud.TrustName.Of("credential", role.Key+"/"))
			if ofRole && s.Type == TypeCredential && !slices.Contains(role.ServiceAccounts, account) {
				dropped = append(dropped, s.Name)
			}
		}
		if excess := len(role.ServiceAccounts) + len(dropped) - maxCredentials; excess > 0 {
			crowding = append(crowding, dropped[:min(excess, len(dropped))]...)
		}
	}
	return crowding
}
