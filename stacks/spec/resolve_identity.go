package spec

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
)

// PresetRevision changes when a release changes what a defaulted spec's preset grants. It is empty without a preset.
func (s Spec) PresetRevision() string {
	switch {
	case !s.hasPreset():
		return ""
	case s.Azure != nil:
		return names.Hash(string(encode(policy.AzureOperators())))
	}
	preset := s.hyperShift()
	preset.LocalZoneID = LocalZone // Any ID brings out the statements that name a zone.
	return names.Hash(string(encode(preset.Operators())), preset.Worker().JSON())
}

func resolveIdentity(s Spec, in Input) *ResolvedIdentity {
	if !s.HasIdentity() {
		return nil
	}
	id := &ResolvedIdentity{BorrowedProvider: s.Identity.ProviderARN != "", Boundary: s.Identity.PermissionsBoundary}
	if s.Identity.IssuerURL != "" {
		id.Tokens = s.tokens()
		id.Thumbprints = s.Identity.thumbprints(in)
	}
	if s.Identity.Preset == PresetHyperShift {
		id.HyperShift = new(s.hyperShift())
	}
	for _, role := range s.roles() {
		if len(role.ServiceAccounts) > 0 && s.Identity.IssuerURL == "" {
			id.Waiting = append(id.Waiting, role.Name)
			if role.ServiceAccounts = nil; len(role.Services) == 0 {
				continue
			}
		}
		id.Roles = append(id.Roles, role)
	}
	return id
}

// thumbprints chooses those of the issuer's provider. A provider that has the thumbprint which IAM fetched
// may depend on it, so gets none. Any other gets the placeholder, which also ends the trust in
// thumbprints that have left the spec: declaring none would leave them in place.
func (id Identity) thumbprints(in Input) []string {
	if id.ProviderARN != "" || len(id.Thumbprints) > 0 {
		return id.Thumbprints
	}
	// The state's inputs also hold IAM's own choice if the provider was adopted after a crash.
	leftToIAM := in.Previous != nil && in.Previous.Issuer() == id.IssuerURL && len(in.Previous.Identity.Thumbprints) == 0
	for _, s := range in.Standing {
		if s.Name == TrustName.Provider(id.IssuerURL) && !s.Replaced && (!s.Thumbprinted || leftToIAM) {
			return nil
		}
	}
	return []string{policy.PlaceholderThumbprint}
}

// roles lists every role that a defaulted spec wants in the cluster's account. An operator's Policy is only
// what the spec adds. Its own statements are left to the program, since they name zones that may not exist yet.
func (s Spec) roles() []ResolvedRole {
	if s.Azure != nil {
		return s.azureRoles("", "")
	}
	var roles []ResolvedRole
	add := func(role ResolvedRole) {
		role.Name = s.InfraID + "-" + role.Key
		roles = append(roles, role)
	}
	for _, role := range s.ownRoles() {
		add(ResolvedRole{Key: role.Name, ServiceAccounts: role.ServiceAccounts, Services: role.Services, PolicyARNs: role.PolicyARNs, Policy: role.Policy})
	}
	if s.Identity.Preset == PresetHyperShift {
		var preset policy.HyperShift
		for _, operator := range preset.Operators() {
			added := s.addedTo(operator.Suffix)
			add(ResolvedRole{Key: operator.Suffix, ServiceAccounts: operator.ServiceAccounts, PolicyARNs: added.PolicyARNs, Policy: added.Policy})
		}
		added := s.addedTo(policy.HyperShiftWorker)
		add(ResolvedRole{
			Key: policy.HyperShiftWorker, Services: []string{policy.EC2Service(s.account().Partition)},
			PolicyARNs: added.PolicyARNs, Policy: preset.Worker().With(added.Policy), InstanceProfile: s.InfraID + "-worker",
		})
	}
	if r := s.registration(); r != nil {
		roles = append(roles, ResolvedRole{
			Key: ManagedRoleKey, Name: r.ManagedRole(), ServiceAccounts: r.AgentAccounts(), Audiences: []string{policy.DefaultAudience},
			Policy: r.ManagedPolicy(), Tags: r.PrincipalTags(),
		})
	}
	return roles
}

func checkProvider(s Spec, facts Facts) error {
	const field = "spec.identity.providerArn"
	if s.Identity.ProviderARN == "" || facts.assumed {
		return nil
	}
	if facts.Provider == nil {
		return notFound(PartIdentity, field, "OIDC provider "+policy.Issuer(s.Identity.IssuerURL), s.Accesses().For(ForCluster))
	}
	if !slices.ContainsFunc(s.Identity.Audiences, func(a string) bool { return slices.Contains(facts.Provider.Audiences, a) }) {
		return unresolvable(PartIdentity, field, "the provider accepts only the audiences %v, so no token for %v would be let in; add one to it, or set identity.audiences",
			facts.Provider.Audiences, s.Identity.Audiences)
	}
	if s.registration() != nil && !slices.Contains(facts.Provider.Audiences, policy.DefaultAudience) {
		return unresolvable(PartIdentity, field, "the provider does not accept the audience %s, which the hub's agent presents; add it there", policy.DefaultAudience)
	}
	return nil
}
