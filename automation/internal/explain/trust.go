package explain

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Trust lists whom a resolved spec lets in. r may be nil.
func Trust(r *spec.Resolved) status.Trust {
	trust := status.Trust{Roles: []status.TrustedRole{}, Links: []status.TrustedLink{}}
	if r == nil {
		return trust
	}
	for _, s := range r.Services {
		link := status.TrustedLink{Name: s.Name, Port: s.Port, EndpointAccount: r.Access.For(spec.ForEndpoints).Account, Principals: s.Principals, CIDRs: s.IngressCIDRs}
		if s.ServiceName == "" {
			link.ServiceAccount = r.Access.For(spec.ForServices).Account
		}
		trust.Links = append(trust.Links, link)
	}
	if id := r.Identity; id != nil {
		trust.IssuerURL, trust.PermissionsBoundary = id.Tokens.IssuerURL, id.Boundary
		trust.Thumbprints = id.Thumbprints
		for _, role := range id.Roles {
			trust.Roles = append(trust.Roles, status.TrustedRole{Name: role.Name, Trusts: slices.Concat(role.ServiceAccounts, role.Services), Permits: permits(id, role)})
		}
	}
	if hub := r.Hub; hub != nil && hub.Granted {
		registration := hub.Registration
		trust.Roles = append(trust.Roles, status.TrustedRole{
			Name: registration.Hub.Account.Role(registration.HubRole()), Trusts: []string{registration.Managed.Account.Role(registration.ManagedRole())},
			Permits: []string{"the hub, as " + hub.ManagedClusterName},
		})
	}
	return trust
}

func permits(id *spec.ResolvedIdentity, role spec.ResolvedRole) []string {
	list := append([]string{}, role.PolicyARNs...)
	for _, assignment := range role.Assignments {
		list = append(list, arm.ID(assignment.RoleDefinitionID).Name()+" on "+assignment.Scope)
	}
	for _, statement := range role.Policy.Statement {
		list = append(list, "inline: "+statementText(statement))
	}
	if isOperator(id, role) {
		list = append(list, operatorPolicy)
	}
	return list
}
