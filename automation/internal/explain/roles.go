package explain

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Role is a role or an identity, with all that a resolved spec gives to it.
type Role struct {
	// Name is the role's name in the cloud, and Resource its logical name.
	Name, Resource string
	// Parts are the logical names of the resources that serve the role and are not its fittings.
	Parts  []string
	Grants []Grant
}

// Grant is one party that is let in, or one thing that is permitted.
type Grant struct {
	// Label says which of those it is, such as status.PathTrusts or status.PathPermits.
	Label, Text string
	// Statement is set for a statement of an inline policy.
	Statement *policy.Statement
	// Carriers are the logical names of the resources that the grant rests on. No cloud has all of them.
	Carriers []string
	// Withheld is true if the spec wants the grant, and berth cannot make it yet.
	Withheld bool
}

// texts lists the grants that have a label.
func (r Role) texts(label string) []string {
	texts := []string{}
	for _, grant := range r.Grants {
		if grant.Label == label {
			texts = append(texts, grant.Text)
		}
	}
	return texts
}

func (r *Role) grant(label, text string, carriers ...string) {
	r.Grants = append(r.Grants, Grant{Label: label, Text: text, Carriers: carriers})
}

// Roles lists the roles of a resolved spec, and then the one on its hub.
func Roles(r *spec.Resolved) (roles []Role) {
	for _, role := range cloud.OrZero(r.Identity).Roles {
		described := Role{Name: role.Name, Resource: cloud.TrustName.Role(role.Key), Parts: []string{cloud.TrustName.Profile(role.Key)}}
		described.addTrusted(r, role)
		described.addPermitted(r.Identity, role)
		roles = append(roles, described)
	}
	if hub := r.Hub; hub != nil && hub.Granted {
		registration := hub.Registration
		entry := cloud.HubName.Of("entry")
		role := Role{Name: registration.Hub.Account.Role(registration.HubRole()), Resource: cloud.HubName.Role("hub"), Parts: []string{entry}}
		role.grant(status.PathTrusts, registration.Managed.Account.Role(registration.ManagedRole()), role.Resource)
		role.grant(status.PathPermits, "the hub, as "+hub.ManagedClusterName, entry)
		roles = append(roles, role)
	}
	return roles
}

func (r *Role) addTrusted(resolved *spec.Resolved, role spec.ResolvedRole) {
	for _, account := range role.ServiceAccounts {
		carriers := []string{r.Resource, cloud.TrustName.Credential(role.Key, account, "")}
		for _, issuer := range resolved.Issuers() {
			carriers = append(carriers, cloud.TrustName.Credential(role.Key, account, issuer.URL), cloud.TrustName.Provider(issuer.URL))
		}
		r.grant(status.PathTrusts, account, carriers...)
	}
	for _, account := range role.Pods {
		association := cloud.TrustName.Pod(account)
		r.Parts = append(r.Parts, association)
		r.Grants = append(r.Grants, Grant{
			Label: status.PathTrusts, Text: account + byPodIdentity(resolved.Identity),
			Carriers: []string{r.Resource, association}, Withheld: resolved.Awaited() != "",
		})
	}
	for _, service := range role.Services {
		r.grant(status.PathTrusts, service, r.Resource)
	}
}

func (r *Role) addPermitted(id *spec.ResolvedIdentity, role spec.ResolvedRole) {
	for _, arn := range role.PolicyARNs {
		r.grant(status.PathPermits, arn, cloud.TrustName.Attachment(role.Key, arn))
	}
	for _, assignment := range role.Assignments {
		r.grant(status.PathPermits, arm.RoleName(assignment.RoleDefinitionID)+" on "+assignment.Scope,
			cloud.TrustName.Assignment(role.Key, assignment.RoleDefinitionID, assignment.Scope))
	}
	for _, statement := range role.Policy.Statement {
		r.Grants = append(r.Grants, Grant{
			Label: status.PathPermits, Text: "inline: " + statementText(statement), Statement: &statement, Carriers: []string{cloud.TrustName.InlinePolicy(role.Key)},
		})
	}
	if id.IsOperator(role) {
		r.grant(status.PathPermits, operatorPolicy, cloud.TrustName.InlinePolicy(role.Key))
	}
	if id.Boundary != "" {
		r.grant("bounded by", id.Boundary, r.Resource)
	}
}

// LinkGrants lists who may use a private link.
func LinkGrants(service spec.ResolvedService) (grants []Grant) {
	link := cloud.LinkName(service.Name)
	for _, principal := range service.Principals {
		grants = append(grants, Grant{Label: status.PathTrusts, Text: principal, Carriers: []string{link.Service()}})
	}
	for _, block := range service.IngressCIDRs {
		grants = append(grants, Grant{Label: "reachable from", Text: block, Carriers: []string{link.Endpoint(), link.Of("group")}})
	}
	return grants
}

// trusted is the role as the route trust lists it, with what others have added.
func (r Role) trusted(drift []status.Drift) status.TrustedRole {
	role := status.TrustedRole{
		Name: r.Name, Trusts: slices.Concat(r.texts(status.PathTrusts), added(drift, r.Resource, status.PathTrusts)),
		Permits: r.texts(status.PathPermits), Changed: changed(drift, r.Resource),
	}
	for _, name := range slices.Concat([]string{r.Resource}, r.Parts) {
		role.Permits = append(role.Permits, added(drift, name, status.PathPermits)...)
	}
	return role
}
