package spec

import (
	"slices"
	"strings"
)

// CrowdingCredentials names the federated credentials that must be deleted ahead of an up. Pulumi makes the new
// ones before it deletes the old, and an identity has no room for both once they exceed Azure's limit together.
func (r *Resolved) CrowdingCredentials(standing []Standing) []string {
	if r.Azure == nil || r.Identity == nil || !r.Declares(PartIdentity) {
		return nil
	}
	var crowding []string
	for _, role := range r.Identity.Roles {
		var dropped []string
		for _, s := range standing {
			account, ofRole := strings.CutPrefix(s.Name, TrustName.Of("credential", role.Key+"/"))
			if ofRole && s.Type == TypeAzureCredential && !slices.Contains(role.ServiceAccounts, account) {
				dropped = append(dropped, s.Name)
			}
		}
		if excess := len(role.ServiceAccounts) + len(dropped) - maxCredentials; excess > 0 {
			crowding = append(crowding, dropped[:min(excess, len(dropped))]...)
		}
	}
	return crowding
}
