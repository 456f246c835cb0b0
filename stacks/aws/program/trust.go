package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/trust/awstrust"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (b *builder) declareTrust() error {
	identity := b.Identity
	if identity == nil {
		return nil
	}
	provider, err := b.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awstrust.Args{
		Account:             b.Account,
		IssuerURL:           identity.Tokens.IssuerURL,
		Audiences:           identity.Tokens.Audiences,
		BorrowProvider:      identity.BorrowedProvider,
		Thumbprints:         identity.Thumbprints,
		KeepThumbprints:     len(identity.Thumbprints) == 0,
		PermissionsBoundary: identity.Boundary,
		Tagging:             b.Tagging,
	}
	for _, issuer := range identity.Additional {
		args.AdditionalIssuers = append(args.AdditionalIssuers, awstrust.Issuer{
			URL:             issuer.URL,
			BorrowProvider:  issuer.Borrowed,
			Thumbprints:     issuer.Thumbprints,
			KeepThumbprints: len(issuer.Thumbprints) == 0,
		})
	}
	if pods := identity.PodIdentity; pods != nil {
		args.PodCluster = awstrust.PodCluster{Name: pods.ClusterName, ARN: pods.ClusterARN, Absent: pods.Awaited != ""}
	}
	operators := b.operatorPolicies()
	for _, wanted := range identity.Roles {
		role := awstrust.Role{
			Key:             wanted.Key,
			Name:            wanted.Name,
			ServiceAccounts: wanted.ServiceAccounts,
			Services:        wanted.Services,
			Pods:            wanted.Pods,
			OneIssuer:       len(cloud.IssuersOf(b.Resolved, wanted)) == 1,
			Path:            awscloud.PathOf(identity, wanted),
			Audiences:       wanted.Audiences,
			PolicyARNs:      wanted.PolicyARNs,
			Policy:          operators[wanted.Key],
			PolicyName:      wanted.PolicyName,
			TrustPolicy:     wanted.TrustPolicy,
			Tags:            wanted.Tags,
			InstanceProfile: wanted.InstanceProfile,
		}
		if role.Policy == nil && !wanted.Policy.Empty() {
			role.Policy = pulumi.String(wanted.Policy.JSON())
		}
		args.Roles = append(args.Roles, role)
	}
	b.trust, err = awstrust.New(b.Context, string(cloud.TrustName), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	b.exportIdentity()
	return nil
}

// operatorPolicies renders HyperShift's policies with what the spec adds, by role. Only a policy that names a private
// zone waits for the zones to exist.
func (b *builder) operatorPolicies() map[string]pulumi.StringInput {
	preset := b.Identity.HyperShift
	if preset == nil {
		return nil
	}
	withZones := func(ids map[string]string) []policy.Operator {
		filled := *preset
		filled.LocalZoneID = ids[cloud.LocalZone]
		filled.PrivateZoneID = ids[cloud.PrivateZone]
		return filled.Operators()
	}
	probe := withZones(map[string]string{cloud.LocalZone: "Z", cloud.PrivateZone: "Z"})
	policies := map[string]pulumi.StringInput{}
	added := map[string]policy.Document{}
	for _, role := range b.Identity.Roles {
		added[role.Key] = role.Policy
	}
	for i, operator := range preset.Operators() {
		policies[operator.Suffix] = pulumi.String(operator.Policy.With(added[operator.Suffix]).JSON())
		if probe[i].Policy.JSON() != operator.Policy.JSON() {
			rendered := pulumi.ToStringMapOutput(b.ZoneIDs).ApplyT(func(ids map[string]string) string {
				return withZones(ids)[i].Policy.With(added[operator.Suffix]).JSON()
			})
			policies[operator.Suffix] = rendered.(pulumi.StringOutput) //nolint:forcetypeassert // The callback returns a string.
		}
	}
	return policies
}

func (b *builder) exportIdentity() {
	roles := pulumi.Map{}
	outputs := pulumi.Map{"roles": roles}
	if issuer := b.Identity.Tokens.IssuerURL; issuer != "" {
		outputs["issuerUrl"] = pulumi.String(issuer)
		outputs["providerArn"] = pulumi.String(b.trust.ProviderARN)
	}
	for _, role := range b.Identity.Roles {
		worker := b.Identity.HyperShift != nil && role.Key == policy.HyperShiftWorker
		node := b.Identity.HyperShift == nil && b.PresetRevision != "" && role.Key == policy.EKSNodeRole
		if worker || node {
			outputs["instanceProfile"] = pulumi.String(role.InstanceProfile)
		}
		if worker || role.Key == cloud.ManagedRoleKey {
			continue
		}
		entry := pulumi.Map{"arn": b.trust.Roles[role.Key].Arn}
		if role.InstanceProfile != "" {
			entry["instanceProfile"] = pulumi.String(role.InstanceProfile)
		}
		roles[role.Key] = entry
	}
	b.Outputs["identity"] = outputs
}
