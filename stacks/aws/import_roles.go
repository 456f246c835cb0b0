package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// foundRole is a role with all that is attached to it.
type foundRole struct {
	*Role
	managed []string
	// inline holds the inline policies as JSON, by name.
	inline map[string]string
	// profiles are the instance profiles that may be adopted with it.
	profiles []inspect.Attachment
}

// takeRoles takes the roles that were asked for, in that order, with their OIDC provider. A spec has one issuer, one path
// and one permissions boundary, so the first role decides those.
func (m *importer) takeRoles(ctx context.Context) error {
	for _, asked := range m.Request.Roles {
		role, err := m.readRole(ctx, asked)
		if err != nil {
			return err
		}
		if m.Cluster.Spec.Adopted().Role(role.Name).ID != "" || !m.Free(TypeRole, role.Name, role.Tags) {
			continue
		}
		if err := m.takeRole(ctx, role); err != nil {
			if failure, failed := errors.AsType[*cloud.Failure](err); failed {
				return failure
			}
			m.Leave(TypeRole, role.Name, "role %s %s", role.Name, err)
		}
	}
	if err := m.takeProvider(ctx); err != nil {
		return err
	}
	m.dropNeedlessTrust()
	return nil
}

// nameAsked is the name of the role that an entry of the request stands for.
func (m *importer) nameAsked(ctx context.Context, asked string) (string, error) {
	profile, isProfile := strings.CutPrefix(asked, profilePrefix)
	if !isProfile {
		return roleNameIn(asked), nil
	}
	name, err := m.account.ProfileRole(ctx, profile)
	if err != nil {
		return "", m.failed(err, "read instance profile "+profile)
	}
	if name == "" {
		return "", cloud.Unresolvable(spec.PartIdentity, "roles", "account %s has no instance profile %s with a role; correct the name, or leave it out", m.account.ID(), profile)
	}
	return name, nil
}

func (m *importer) readRole(ctx context.Context, asked string) (*foundRole, error) {
	name, err := m.nameAsked(ctx, asked)
	if err != nil {
		return nil, err
	}
	role, err := m.account.Role(ctx, name)
	if err != nil {
		return nil, m.failed(err, "read role "+name)
	}
	if role == nil {
		return nil, cloud.Unresolvable(spec.PartIdentity, "roles", "account %s has no role %s; correct the name, or leave it out", m.account.ID(), name)
	}
	found := &foundRole{Role: role, inline: map[string]string{}}
	host := cloud.Resource{Type: TypeRole, ID: role.Name}
	policies, err := m.account.Grants(ctx, host)
	if err != nil {
		return nil, m.failed(err, "list the policies of role "+name)
	}
	for _, attached := range policies {
		if attached.Type == TypeRoleAttachment {
			found.managed = append(found.managed, attached.Label)
			continue
		}
		found.inline[attached.Label], err = m.account.RolePolicy(ctx, role.Name, attached.Label)
		if err != nil {
			return nil, m.failed(err, "read the policy "+attached.Label+" of role "+name)
		}
	}
	found.profiles, err = m.account.Dependents(ctx, host)
	if err != nil {
		return nil, m.failed(err, "list the instance profiles of role "+name)
	}
	return found, nil
}

// takeRole adds a role to the spec. An error that is no *cloud.Failure says why it cannot, and follows the role's name.
func (m *importer) takeRole(ctx context.Context, role *foundRole) error {
	trustPolicy, err := policy.Parse(role.TrustPolicy)
	if err != nil {
		return fmt.Errorf("has a trust policy that a spec cannot hold: %w", err)
	}
	trusted, err := policy.ReadTrust(trustPolicy)
	if err != nil {
		return err
	}
	identity, err := m.identityWith(ctx, role, trusted)
	if err != nil {
		return err
	}
	entry := m.entryFor(role, trusted)
	adopted := spec.AdoptedRole{ID: role.Name, TrustPolicy: trustPolicy}
	if len(role.inline) > 1 {
		return errors.New("has several inline policies, and a spec's role has one; join them, or make managed policies of them")
	}
	for name, text := range role.inline {
		entry.Policy, err = policy.Parse(text)
		if err != nil {
			return fmt.Errorf("has an inline policy that a spec cannot hold: %w", err)
		}
		entry.Policy.Version = cmp.Or(entry.Policy.Version, "2008-10-17") // That is how IAM reads a policy without one.
		if name != role.Name {
			adopted.PolicyName = name
		}
	}
	adopted.InstanceProfile, err = m.profileOf(ctx, role, trusted)
	if err != nil {
		return err
	}
	entry.InstanceProfile = adopted.InstanceProfile != ""
	if err := m.Try(func(s *spec.Spec) {
		s.Identity = identity
		s.Identity.Roles = append(slices.Clone(identity.Roles), entry)
		s.Adopt.Roles = append(s.Adopt.Roles, adopted)
	}); err != nil {
		return fmt.Errorf("cannot be expressed: %w", err)
	}
	return nil
}

// identityWith is the spec's identity with the path, the boundary and the issuer of a role, unless it has others.
func (m *importer) identityWith(ctx context.Context, role *foundRole, trusted policy.Trusted) (spec.Identity, error) {
	identity := m.Cluster.Spec.Identity
	if len(identity.Roles) == 0 {
		identity.PermissionsBoundary = role.Boundary
		if role.Path != rootPath {
			identity.Path = role.Path
		}
	}
	if role.Path != cmp.Or(identity.Path, rootPath) || role.Boundary != identity.PermissionsBoundary {
		return identity, errors.New("has another path or permissions boundary than the roles before it, and a cluster's roles share both")
	}
	for _, tokens := range trusted.Issuers {
		if identity.IssuerURL != "" && identity.IssuerURL != tokens.IssuerURL {
			return identity, fmt.Errorf("trusts %s, and the roles before it trust %s", tokens.IssuerURL, identity.IssuerURL)
		}
		provider, err := m.account.OIDCProvider(ctx, tokens.ProviderARN)
		if err != nil {
			return identity, m.failed(err, "read "+tokens.ProviderARN)
		}
		if provider == nil {
			return identity, fmt.Errorf("trusts %s, which does not exist", tokens.ProviderARN)
		}
		if slices.ContainsFunc(tokens.Audiences, func(audience string) bool { return !slices.Contains(provider.Audiences, audience) }) {
			return identity, errors.New("accepts an audience that its provider does not")
		}
		identity.IssuerURL = tokens.IssuerURL
		identity.Audiences = cloud.Set(provider.Audiences)
	}
	return identity, nil
}

func (m *importer) entryFor(role *foundRole, trusted policy.Trusted) spec.Role {
	entry := spec.Role{ServiceAccounts: trusted.ServiceAccounts, Services: trusted.Services, PolicyARNs: cloud.Set(role.managed)}
	key, prefixed := strings.CutPrefix(role.Name, cloud.Stored(m.Cluster.Name, m.Cluster.Spec).InfraID+"-")
	entry.Name = key
	if !prefixed || !roleKey.MatchString(key) {
		entry.Name = strings.ReplaceAll(role.Name, ",", "-")
		entry.RoleName = role.Name
	}
	return entry
}

// profileOf names the instance profile to adopt with a role, if there is one. It leaves the others.
func (m *importer) profileOf(ctx context.Context, role *foundRole, trusted policy.Trusted) (name string, err error) {
	forEC2 := slices.Contains(trusted.Services, policy.EC2Service(policy.Partition(m.Request.Region)))
	for _, profile := range role.profiles {
		marks, err := m.tagsOf(ctx, TypeInstanceProfile, profile.Label)
		if err != nil {
			return "", err
		}
		// EKS makes a profile for each managed node group, and deletes it with the group.
		madeByEKS := strings.HasPrefix(profile.Label, "eks-") && len(marks) == 0
		switch {
		case !m.Free(TypeInstanceProfile, profile.Label, marks):
		case name == "" && forEC2 && !madeByEKS && strings.HasSuffix(profile.ID, ":instance-profile"+role.Path+profile.Label):
			name = profile.Label
		default:
			m.Leave(TypeInstanceProfile, profile.Label, "instance profile %s of role %s stays as it is", profile.Label, role.Name)
		}
	}
	return name, nil
}

// takeProvider takes the roles' provider unless other roles trust it too. It is then borrowed.
func (m *importer) takeProvider(ctx context.Context) error {
	s := &m.Cluster.Spec
	if s.Identity.IssuerURL == "" {
		return nil
	}
	arn := cluster{cloud.Defaulted(m.Cluster.Name, *s)}.tokens().ProviderARN
	marks, err := m.tagsOf(ctx, TypeOIDCProvider, arn)
	if err != nil {
		return err
	}
	trusting, err := m.account.Dependents(ctx, cloud.Resource{Type: TypeOIDCProvider, ID: arn})
	if err != nil {
		return m.failed(err, "list the roles that trust "+arn)
	}
	var others []string
	for _, role := range trusting {
		if !m.Adopts(role.ID) {
			others = append(others, role.ID)
		}
	}
	if len(others) > 0 {
		m.Leave(TypeOIDCProvider, arn, "OIDC provider %s is borrowed, since other roles trust it too: %s", arn, strings.Join(cloud.Abridged(others), ", "))
	}
	if len(others) == 0 && m.Free(TypeOIDCProvider, arn, marks) {
		s.Adopt.Provider = arn
	} else {
		s.Identity.ProviderARN = arn
		s.Adopt.Audiences = s.Identity.Audiences
	}
	return nil
}

// dropNeedlessTrust takes out of the spec each trust policy that berth would write alike, or would not keep.
func (m *importer) dropNeedlessTrust() {
	s := cluster{cloud.Defaulted(m.Cluster.Name, m.Cluster.Spec)}
	adopted := m.Cluster.Spec.Adopt.Roles
	for i, role := range s.roles() {
		own := policy.Trust(s.tokens(), role.ServiceAccounts, role.Services)
		if role.TrustPolicy.Empty() || role.TrustPolicy.JSON() == own.JSON() {
			adopted[i].TrustPolicy = policy.Document{}
		}
	}
}
