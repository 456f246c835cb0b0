package azure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Roles implements cloud.Specs.
func (Cloud) Roles(s cloud.Spec) []spec.ResolvedRole { return cluster{s}.roles("", "") }

// identity makes identities even without an issuer, so that their client IDs are known early.
func (s cluster) identity(a *spec.ResolvedAzure) *spec.ResolvedIdentity {
	if !s.HasIdentity() {
		return nil
	}
	id := &spec.ResolvedIdentity{Tokens: policy.Issued{IssuerURL: s.Identity.IssuerURL}, Roles: s.roles(a.Group, a.Network)}
	for i, role := range id.Roles {
		if s.Identity.IssuerURL == "" {
			id.Waiting, id.Roles[i].ServiceAccounts = append(id.Waiting, role.Name), nil
		}
	}
	return id
}

func (s cluster) roles(group, network arm.ID) []spec.ResolvedRole {
	var roles []spec.ResolvedRole
	add := func(key string, accounts []string, audience string, assignments []spec.Assignment) {
		role := spec.ResolvedRole{Key: key, Name: s.InfraID + "-" + key, ServiceAccounts: accounts, Audiences: []string{audience}}
		for _, a := range assignments {
			a.Scope = cmp.Or(a.Scope, string(group))
			a.RoleDefinitionID = string(arm.RoleDefinition(arm.ID(a.Scope), a.RoleDefinitionID))
			if !slices.ContainsFunc(role.Assignments, func(other spec.Assignment) bool { return cloud.AssignmentKey(other) == cloud.AssignmentKey(a) }) {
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
	for _, role := range s.OwnRoles() {
		add(role.Name, role.ServiceAccounts, audience, role.Assignments)
	}
	if s.Identity.Preset != spec.PresetHyperShift {
		return roles
	}
	for _, operator := range policy.AzureOperators() {
		assignments := []spec.Assignment{{RoleDefinitionID: operator.Role}}
		for _, outside := range []struct {
			used bool
			id   string
		}{
			{operator.Network, string(network)}, {operator.SecurityGroup, s.Network.SecurityGroupID},
			{operator.Zones, s.DNS.PrivateZoneID}, {operator.Zones, s.DNS.PublicZoneID},
		} {
			if outside.used && strings.HasPrefix(outside.id, "/") && !arm.ID(outside.id).Within(group) {
				assignments = append(assignments, spec.Assignment{RoleDefinitionID: operator.Role, Scope: outside.id})
			}
		}
		add(operator.Suffix, operator.ServiceAccounts, policy.HyperShiftAudience, slices.Concat(assignments, s.AddedTo(operator.Suffix).Assignments))
	}
	return roles
}

// NameRole implements cloud.Explainer.
func (Cloud) NameRole(role spec.ResolvedRole) string { return "identity " + role.Key }

// NameScope implements cloud.Explainer.
func (Cloud) NameScope(r *spec.Resolved, scope string) string {
	if r.Azure.Group.Is(arm.ID(scope)) {
		return "the cluster's resource group"
	}
	return scope
}

// Annotations implements cloud.Explainer.
func (Cloud) Annotations(role spec.RoleOutputs) map[string]string {
	return map[string]string{"azure.workload.identity/client-id": role.ClientID}
}
