package explain

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// grant is one thing that someone has. A restriction is had only by a role, and losing it is a gain of access.
type grant struct {
	who, what   string
	restriction bool
}

type grants map[grant]bool

func (g grants) give(who, what string) { g[grant{who: who, what: what}] = true }

func (c Change) access() []status.Effect {
	before := grantsOf(c.Before, c.After)
	before.addAdopted(c)
	after := grantsOf(c.After, c.After)
	for _, r := range c.Unfinished {
		for g := range grantsOf(r, c.After) {
			if !after[g] {
				before[g] = true
			}
		}
	}
	return before.to(after)
}

// to lists who gains and who loses on the way to other grants.
func (g grants) to(after grants) (effects []status.Effect) {
	// A restriction that comes or goes with its role changes nobody's access.
	tell := func(from, without grants, verb, kind, opposite string) {
		for _, g := range slices.SortedFunc(maps.Keys(from), func(a, b grant) int { return cmp.Or(cmp.Compare(a.who, b.who), cmp.Compare(a.what, b.what)) }) {
			switch {
			case without[g] || g.what == "":
			case !g.restriction:
				effects = append(effects, effect(kind, "%s %s %s", g.who, verb, g.what))
			case without[grant{who: g.who}]:
				effects = append(effects, effect(opposite, "%s %s %s", g.who, verb, g.what))
			}
		}
	}
	tell(after, g, "gains", status.EffectAccessGained, status.EffectAccessLost)
	tell(g, after, "loses", status.EffectAccessLost, status.EffectAccessGained)
	slices.SortStableFunc(effects, func(a, b status.Effect) int { return cmp.Compare(a.Kind, b.Kind) })
	return effects
}

// grantsOf leaves out the parts that the next run holds.
func grantsOf(r, next *spec.Resolved) grants {
	g := grants{}
	if r == nil {
		return g
	}
	for _, service := range r.Services {
		for _, principal := range service.Principals {
			who := cloud.Of(r.Platform()).Traits().PrincipalNoun + " " + principal
			g.give(who, "access to the private link service "+service.Name)
		}
		for _, block := range service.IngressCIDRs {
			g.give("address range "+block, "access to the endpoint "+service.Name)
		}
	}
	if openings := cloud.Of(r.Platform()).Traits().Openings; openings != nil {
		for _, opening := range openings(r) {
			g.give(opening.Who, opening.What)
		}
	}
	if r.Identity != nil {
		g.addThumbprints(r)
		for _, role := range r.Identity.Roles {
			g.addRole(r, role)
		}
	}
	if hub := r.Hub; hub != nil && hub.Granted && r.Declares(spec.PartHub) && next.Declares(spec.PartHub) {
		registration := hub.Registration
		g.give("role "+registration.Managed.Account.Role(registration.ManagedRole()),
			"access to the hub as "+hub.ManagedClusterName+", through "+registration.Hub.Account.Role(registration.HubRole()))
	}
	return g
}

func (g grants) addThumbprints(r *spec.Resolved) {
	inventory := cloud.Inventory(r)
	for _, issuer := range r.Issuers() {
		ownsProvider := slices.ContainsFunc(inventory, func(p cloud.Planned) bool { return p.Name == cloud.TrustName.Provider(issuer.URL) })
		if !ownsProvider {
			continue
		}
		right := "the right to vouch for the issuer " + issuer.URL
		if len(issuer.Thumbprints) == 0 {
			g.give("the certificate authority that IAM looked up", right)
		}
		for _, thumbprint := range issuer.Thumbprints {
			if thumbprint != policy.PlaceholderThumbprint {
				g.give("the certificate authority "+thumbprint, right)
			}
		}
	}
}

const operatorPolicy = "HyperShift's policy for that operator"

func byPodIdentity(id *spec.ResolvedIdentity) string {
	return ", by Pod Identity in " + id.PodIdentity.ClusterName
}

func statementText(statement policy.Statement) string {
	statement.Sid = ""
	text, _ := json.Marshal(statement) // It holds only strings.
	return string(text)
}

func (g grants) addRole(r *spec.Resolved, role spec.ResolvedRole) {
	home := cloud.Of(r.Platform())
	id, name := r.Identity, home.NameRole(role)
	g.give(name, "")
	audiences := role.Audiences
	if len(audiences) == 0 {
		audiences = id.Tokens.Audiences
	}
	for _, account := range role.ServiceAccounts {
		for _, audience := range audiences {
			for _, issuer := range cloud.IssuersOf(r, role) {
				g.give("service account "+account, "access to "+name+", with tokens from "+issuer.URL+" for "+audience)
			}
		}
	}
	for _, account := range role.Pods {
		g.give("service account "+account, "access to "+name+byPodIdentity(id))
	}
	for _, service := range role.Services {
		g.give(home.Traits().Title+" service "+service, "access to "+name)
	}
	for _, arn := range role.PolicyARNs {
		g.give(name, "the policy "+arn)
	}
	for _, assignment := range role.Assignments {
		g.give(name, "the role "+arm.RoleName(assignment.RoleDefinitionID)+" on "+home.NameScope(r, assignment.Scope))
	}
	if id.Boundary != "" {
		g[grant{name, "the permissions boundary " + id.Boundary, true}] = true
	}
	for _, statement := range role.Policy.Statement {
		g[grant{name, "the statement " + statementText(statement), statement.Effect == "Deny"}] = true
	}
	if !id.IsOperator(role) {
		return
	}
	g.give(name, operatorPolicy)
	if zone := id.HyperShift.PublicZoneID; zone != "" && role.Key == "openshift-ingress" {
		g.give(name, "access to the records of zone "+zone)
	}
}
