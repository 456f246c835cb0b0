package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (p *builder) declareTrust() error {
	id := p.Identity
	if id == nil {
		return nil
	}
	provider, err := p.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awstrust.Args{
		Account: p.Account, IssuerURL: id.Tokens.IssuerURL, Audiences: id.Tokens.Audiences, BorrowProvider: id.BorrowedProvider,
		Thumbprints: id.Thumbprints, KeepThumbprints: len(id.Thumbprints) == 0,
		PermissionsBoundary: id.Boundary, Tagging: p.Tagging,
	}
	operators := p.operatorPolicies()
	for _, r := range id.Roles {
		role := awstrust.Role{
			Key: r.Key, Name: r.Name, ServiceAccounts: r.ServiceAccounts, Services: r.Services, Audiences: r.Audiences,
			PolicyARNs: r.PolicyARNs, Policy: operators[r.Key], Tags: r.Tags, InstanceProfile: r.InstanceProfile,
		}
		if role.Policy == nil && !r.Policy.Empty() {
			role.Policy = pulumi.String(r.Policy.JSON())
		}
		args.Roles = append(args.Roles, role)
	}
	if p.trust, err = awstrust.New(p.Context, string(cloud.TrustName), args, pulumi.Providers(provider)); err != nil {
		return err
	}
	p.exportIdentity()
	return nil
}

// operatorPolicies renders HyperShift's policies with what the spec adds, by role. Only those that name a private zone wait for one.
func (p *builder) operatorPolicies() map[string]pulumi.StringInput {
	preset := p.Identity.HyperShift
	if preset == nil {
		return nil
	}
	withZones := func(ids map[string]string) []policy.Operator {
		filled := *preset
		filled.LocalZoneID, filled.PrivateZoneID = ids[cloud.LocalZone], ids[cloud.PrivateZone]
		return filled.Operators()
	}
	probe := withZones(map[string]string{cloud.LocalZone: "Z", cloud.PrivateZone: "Z"})
	policies := map[string]pulumi.StringInput{}
	added := map[string]policy.Document{}
	for _, role := range p.Identity.Roles {
		added[role.Key] = role.Policy
	}
	for i, operator := range preset.Operators() {
		policies[operator.Suffix] = pulumi.String(operator.Policy.With(added[operator.Suffix]).JSON())
		if probe[i].Policy.JSON() != operator.Policy.JSON() {
			policies[operator.Suffix] = pulumi.ToStringMapOutput(p.ZoneIDs).ApplyT(func(ids map[string]string) string { //nolint:forcetypeassert // The output's type follows from the callback's.
				return withZones(ids)[i].Policy.With(added[operator.Suffix]).JSON()
			}).(pulumi.StringOutput)
		}
	}
	return policies
}

func (p *builder) declareHub() error {
	if p.Hub == nil || !p.Hub.Granted {
		return nil
	}
	provider, err := p.provider(spec.ForHub)
	if err != nil {
		return err
	}
	_, err = awstrust.NewHubAccess(p.Context, string(cloud.HubName), awstrust.HubArgs{
		Registration: p.Hub.Registration, ManagedClusterName: p.Hub.ManagedClusterName,
		ManagedRole: p.trust.Roles[cloud.ManagedRoleKey], Tagging: p.Tagging,
	}, pulumi.Providers(provider))
	return err
}

func (p *builder) exportIdentity() {
	roles := pulumi.Map{}
	outputs := pulumi.Map{"roles": roles}
	if issuer := p.Identity.Tokens.IssuerURL; issuer != "" {
		outputs["issuerUrl"], outputs["providerArn"] = pulumi.String(issuer), pulumi.String(p.trust.ProviderARN)
	}
	for _, role := range p.Identity.Roles {
		switch {
		case role.InstanceProfile != "":
			outputs["instanceProfile"] = pulumi.String(role.InstanceProfile)
		case role.Key != cloud.ManagedRoleKey:
			roles[role.Key] = pulumi.Map{"arn": p.trust.Roles[role.Key].Arn}
		}
	}
	p.Outputs["identity"] = outputs
}

// exportHub gives the ARNs of both roles even before those exist, since they follow from the names.
func (p *builder) exportHub() {
	if p.Hub == nil {
		return
	}
	registration := p.Hub.Registration
	p.Outputs["hub"] = pulumi.Map{
		"roleSuffix":     pulumi.String(registration.Suffix()),
		"hubRoleArn":     pulumi.String(registration.Hub.Account.Role(registration.HubRole())),
		"managedRoleArn": pulumi.String(registration.Managed.Account.Role(registration.ManagedRole())),
	}
}
