package stacks

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/awsdns"
	"github.com/berth-infra/berth/components/network/awsnetwork"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/stacks/spec"
)

type awsProgram struct {
	*common
	providers map[spec.Purpose]*aws.Provider
	network   *awsnetwork.Network
	trust     *awstrust.Trust
}

func (p *awsProgram) steps() []step {
	return []step{
		{spec.PartNetwork, p.declareNetwork}, {spec.PartDNS, p.declareZones}, {spec.PartEndpoint, p.declareLinks},
		{spec.PartIdentity, p.declareTrust}, {spec.PartHub, p.declareHub},
	}
}

// provider declares a purpose's provider when it is first needed: each one is a process of 400 MB.
func (p *awsProgram) provider(purpose spec.Purpose) (*aws.Provider, error) {
	purpose = p.Access.Provider(purpose)
	if provider, ok := p.providers[purpose]; ok {
		return provider, nil
	}
	access := p.Access[purpose]
	args := &aws.ProviderArgs{Region: pulumi.String(access.Region), AllowedAccountIds: pulumi.StringArray{pulumi.String(access.Account)}}
	if access.RoleARN != "" {
		role := aws.ProviderAssumeRoleArgs{RoleArn: pulumi.String(access.RoleARN), SessionName: pulumi.String(spec.SessionName)}
		if access.ExternalID != "" {
			role.ExternalId = pulumi.String(access.ExternalID)
		}
		args.AssumeRole = role
	}
	provider, err := aws.NewProvider(p.ctx, string(purpose), args, pulumi.Version(spec.AWSPluginVersion), pulumi.Parent(p.marked))
	p.providers[purpose] = provider
	return provider, err
}

func (p *awsProgram) declareNetwork() error {
	provider, err := p.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awsnetwork.Args{Region: p.Region, Layout: p.Network, Tagging: p.tagging}
	if p.network, err = awsnetwork.New(p.ctx, string(spec.NetworkName), args, pulumi.Providers(provider)); err != nil {
		return err
	}
	outputs := networkOutputs(p.Network, p.network.ID, p.network.SubnetIDs)
	outputs["egressIps"], outputs["routeTableIds"] = p.network.EgressIPs, p.network.RouteTableIDs
	p.outputs["network"] = outputs
	return nil
}

func (p *awsProgram) declareZones() error {
	if len(p.Zones) > 0 {
		provider, err := p.provider(spec.ForDNS)
		if err != nil {
			return err
		}
		args := awsdns.Args{VPCID: p.network.ID, Tagging: p.tagging, KeepVPCs: map[string][]awsdns.VPC{}}
		for _, zone := range p.Zones {
			args.Zones = append(args.Zones, awsdns.Zone(zone))
			args.KeepVPCs[zone.Key] = p.keptVPCs(zone)
		}
		zones, err := awsdns.New(p.ctx, string(spec.DNSName), args, pulumi.Providers(provider))
		if err != nil {
			return err
		}
		p.zoneIDs = zones.IDs
	}
	p.exportZones()
	return nil
}

// keptVPCs are those that others have associated with a zone. With a new name it is another zone, which they have
// not asked for.
func (p *awsProgram) keptVPCs(zone spec.ResolvedZone) []awsdns.VPC {
	held := p.Existing[spec.DNSName.Zone(zone.Key)].Zone
	if held == nil || held.Name != zone.Name {
		return nil
	}
	var kept []awsdns.VPC
	for _, vpc := range held.VPCs {
		kept = append(kept, awsdns.VPC(vpc))
	}
	return kept
}

func (p *awsProgram) declareLinks() error {
	services := pulumi.Map{}
	for _, s := range p.Services {
		outputs := pulumi.Map{"serviceName": pulumi.String(s.ServiceName)}
		var name pulumi.StringInput = pulumi.String(s.ServiceName)
		if s.ServiceName == "" {
			service, err := p.declareService(s)
			if err != nil {
				return err
			}
			name, outputs = service.ServiceName, serviceOutputs(s, service)
		}
		if err := p.declareEndpoint(s, name, outputs); err != nil {
			return err
		}
		services[s.Name] = outputs
		p.outputs["privateLink"] = pulumi.Map{"services": services}
	}
	return nil
}

func (p *awsProgram) declareService(s spec.ResolvedService) (*awsprivatelink.Service, error) {
	provider, err := p.provider(spec.ForServices)
	if err != nil {
		return nil, err
	}
	args := awsprivatelink.ServiceArgs{Name: p.InfraID + "-" + s.Name, AllowedPrincipals: s.Principals, Tagging: p.tagging}
	if s.LoadBalancerARN != "" {
		args.LoadBalancerARN = pulumi.String(s.LoadBalancerARN)
	} else {
		args.VPCID, args.SubnetIDs, args.Port = p.network.ID, p.subnetIDs(s.LoadBalancerSubnets), s.Port
	}
	return awsprivatelink.NewService(p.ctx, string(spec.LinkName(s.Name)), args, pulumi.Providers(provider))
}

func (p *awsProgram) declareEndpoint(s spec.ResolvedService, serviceName pulumi.StringInput, outputs pulumi.Map) error {
	provider, err := p.provider(spec.ForEndpoints)
	if err != nil {
		return err
	}
	args := awsprivatelink.EndpointArgs{
		Name: p.InfraID + "-" + s.Name, ServiceName: serviceName, VPCID: p.network.ID, SubnetIDs: p.subnetIDs(s.EndpointSubnets),
		Port: s.Port, IngressCIDRs: s.IngressCIDRs, ZoneID: p.zoneIDs[spec.LocalZone], Tagging: p.tagging,
	}
	if args.DNSProvider, err = p.provider(spec.ForDNS); err != nil {
		return err
	}
	args.Records = p.dnsNames(s)
	endpoint, err := awsprivatelink.NewEndpoint(p.ctx, string(spec.LinkName(s.Name)), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	outputs["endpointId"], outputs["securityGroupId"], outputs["dnsNames"] = endpoint.ID, endpoint.SecurityGroupID, pulumi.ToStringArray(args.Records)
	return nil
}

func (p *awsProgram) subnetIDs(keys []string) pulumi.StringArray {
	ids := make(pulumi.StringArray, len(keys))
	for i, key := range keys {
		ids[i] = p.network.SubnetIDs[key]
	}
	return ids
}

func (p *awsProgram) declareTrust() error {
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
		PermissionsBoundary: id.Boundary, Tagging: p.tagging,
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
	if p.trust, err = awstrust.New(p.ctx, string(spec.TrustName), args, pulumi.Providers(provider)); err != nil {
		return err
	}
	p.exportIdentity()
	return nil
}

// operatorPolicies renders HyperShift's policies with what the spec adds, by role. Only those that name a private zone wait for one.
func (p *awsProgram) operatorPolicies() map[string]pulumi.StringInput {
	preset := p.Identity.HyperShift
	if preset == nil {
		return nil
	}
	withZones := func(ids map[string]string) []policy.Operator {
		filled := *preset
		filled.LocalZoneID, filled.PrivateZoneID = ids[spec.LocalZone], ids[spec.PrivateZone]
		return filled.Operators()
	}
	probe := withZones(map[string]string{spec.LocalZone: "Z", spec.PrivateZone: "Z"})
	policies := map[string]pulumi.StringInput{}
	added := map[string]policy.Document{}
	for _, role := range p.Identity.Roles {
		added[role.Key] = role.Policy
	}
	for i, operator := range preset.Operators() {
		policies[operator.Suffix] = pulumi.String(operator.Policy.With(added[operator.Suffix]).JSON())
		if probe[i].Policy.JSON() != operator.Policy.JSON() {
			policies[operator.Suffix] = pulumi.ToStringMapOutput(p.zoneIDs).ApplyT(func(ids map[string]string) string { //nolint:forcetypeassert // The output's type follows from the callback's.
				return withZones(ids)[i].Policy.With(added[operator.Suffix]).JSON()
			}).(pulumi.StringOutput)
		}
	}
	return policies
}

func (p *awsProgram) declareHub() error {
	if p.Hub == nil || !p.Hub.Granted {
		return nil
	}
	provider, err := p.provider(spec.ForHub)
	if err != nil {
		return err
	}
	_, err = awstrust.NewHubAccess(p.ctx, string(spec.HubName), awstrust.HubArgs{
		Registration: p.Hub.Registration, ManagedClusterName: p.Hub.ManagedClusterName,
		ManagedRole: p.trust.Roles[spec.ManagedRoleKey], Tagging: p.tagging,
	}, pulumi.Providers(provider))
	return err
}
