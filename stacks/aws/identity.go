package aws

import (
	"cmp"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func resolveIdentity(s cluster, in cloud.Input) *spec.ResolvedIdentity {
	if !s.HasIdentity() {
		return nil
	}
	identity := &spec.ResolvedIdentity{
		BorrowedProvider: s.Identity.ProviderARN != "",
		Boundary:         s.Identity.PermissionsBoundary,
		Path:             s.Identity.Path,
		PodIdentity:      s.podIdentity(in.Previous),
	}
	for i, of := range s.issuers() {
		if i == 0 {
			identity.Tokens = s.tokens()
			identity.Thumbprints = s.thumbprints(of, in)
			continue
		}
		identity.Additional = append(identity.Additional, spec.AdditionalIssuer{URL: of.url, Borrowed: of.borrowed, Thumbprints: s.thumbprints(of, in)})
	}
	if s.ForHyperShift() {
		identity.HyperShift = new(s.hyperShift())
	}
	for _, role := range s.roles() {
		if len(role.ServiceAccounts) > 0 && s.Identity.IssuerURL == "" {
			identity.Waiting = append(identity.Waiting, role.Name)
			role.ServiceAccounts = nil
			if len(role.Services) == 0 {
				continue
			}
		}
		identity.Roles = append(identity.Roles, role)
	}
	return identity
}

// rootPath is the path of a role that was given none.
const rootPath = "/"

// PathOf is a role's path, or "" for the root. Open Cluster Management looks for its agent's role at the root.
func PathOf(identity *spec.ResolvedIdentity, role spec.ResolvedRole) string {
	if role.Key == cloud.ManagedRoleKey {
		return ""
	}
	return identity.Path
}

// Roles implements cloud.Specs.
func (Cloud) Roles(s cloud.Spec) []spec.ResolvedRole { return cluster{s}.roles() }

// roles lists every role that a defaulted spec wants in the cluster's account. An operator's Policy is only
// what the spec adds. The preset's statements are left to the program, since they name zones that may not exist yet.
func (s cluster) roles() []spec.ResolvedRole {
	var roles []spec.ResolvedRole
	add := func(role spec.ResolvedRole) {
		role.Name = s.InfraID + "-" + role.Key
		roles = append(roles, role)
	}
	for _, role := range s.OwnRoles() {
		roles = append(roles, s.ownRole(role))
	}
	if s.forEKS() {
		roles = append(roles, s.eksRoles()...)
	}
	if s.ForHyperShift() {
		var preset policy.HyperShift
		for _, operator := range preset.Operators() {
			added := s.AddedTo(operator.Suffix)
			add(spec.ResolvedRole{
				Key:             operator.Suffix,
				ServiceAccounts: operator.ServiceAccounts,
				PolicyARNs:      added.PolicyARNs,
				Policy:          added.Policy,
			})
		}
		added := s.AddedTo(policy.HyperShiftWorker)
		add(spec.ResolvedRole{
			Key:             policy.HyperShiftWorker,
			Services:        []string{policy.EC2Service(s.account().Partition)},
			PolicyARNs:      added.PolicyARNs,
			Policy:          preset.Worker().With(added.Policy),
			InstanceProfile: s.InfraID + "-worker",
		})
	}
	if hub := s.Registration(); hub != nil {
		roles = append(roles, spec.ResolvedRole{
			Key:             cloud.ManagedRoleKey,
			Name:            hub.ManagedRole(),
			ServiceAccounts: hub.AgentAccounts(),
			Audiences:       []string{policy.DefaultAudience},
			Policy:          hub.ManagedPolicy(),
			Tags:            hub.PrincipalTags(),
		})
	}
	for i, role := range roles {
		roles[i] = s.asAdopted(role)
	}
	return roles
}

// ownRole is the role that an entry of identity.roles makes. An instance profile is of use only if EC2 may assume its role.
func (s cluster) ownRole(entry spec.Role) spec.ResolvedRole {
	role := spec.ResolvedRole{
		Key:        entry.Name,
		Name:       cmp.Or(entry.RoleName, s.InfraID+"-"+entry.Name),
		Services:   entry.Services,
		PolicyARNs: entry.PolicyARNs,
		Policy:     entry.Policy,
	}
	if entry.PodIdentity {
		role.Pods = entry.ServiceAccounts
	} else {
		role.ServiceAccounts = entry.ServiceAccounts
	}
	if entry.InstanceProfile {
		role.InstanceProfile = role.Name
		role.Services = cloud.Set(role.Services, []string{policy.EC2Service(s.account().Partition)})
	}
	return role
}

// NameRole implements cloud.Explainer.
func (Cloud) NameRole(role spec.ResolvedRole) string { return "role " + role.Name }

// NameScope implements cloud.Explainer. A role on AWS has no assignments.
func (Cloud) NameScope(_ *spec.Resolved, scope string) string { return scope }

// Annotations implements cloud.Explainer.
func (Cloud) Annotations(role spec.RoleOutputs) map[string]string {
	return map[string]string{"eks.amazonaws.com/role-arn": role.ARN}
}
