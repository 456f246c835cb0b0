// Package stacks is the Pulumi program of a cluster: providers and components composed from a resolved
// spec. It looks nothing up, so the same input always declares the same resources.
package stacks

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/awsdns"
	"github.com/berth-infra/berth/components/network/awsnetwork"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/components/tagging"
	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/stacks/spec"
)

// Program returns the program of a cluster.
func Program(r *spec.Resolved) pulumi.RunFunc {
	return func(ctx *pulumi.Context) (err error) {
		p := &program{
			Resolved: r, ctx: ctx, providers: map[spec.Purpose]*aws.Provider{},
			tagging: tagging.Policy{Tags: r.Tags, Owner: r.UID, Keep: r.ForeignTags},
			outputs: baseOutputs(r),
		}
		if p.marked, err = stamp(ctx, r.UID, r.Generation); err != nil {
			return err
		}
		if r.TagsOnly {
			if err := ctx.RegisterStackTransformation(onlyTags); err != nil {
				return err
			}
		}
		for _, step := range []struct {
			part    spec.Part
			declare func() error
		}{
			{spec.PartNetwork, p.declareNetwork}, {spec.PartDNS, p.declareZones}, {spec.PartEndpoint, p.declareLinks},
			{spec.PartIdentity, p.declareTrust}, {spec.PartHub, p.declareHub},
		} {
			if !r.Declares(step.part) {
				continue
			}
			if err := step.declare(); err != nil {
				return err
			}
		}
		for key, value := range p.outputs {
			ctx.Export(key, value)
		}
		return nil
	}
}

type program struct {
	*spec.Resolved
	ctx       *pulumi.Context
	tagging   tagging.Policy
	providers map[spec.Purpose]*aws.Provider
	outputs   pulumi.Map

	// marked is the stamp. It is every provider's parent, so no state holds a cloud resource without it.
	marked  pulumi.Resource
	network *awsnetwork.Network
	zoneIDs map[string]pulumi.StringOutput
	trust   *awstrust.Trust
}

// stamp records in the state itself whose stack this is, and which generation last ran on it.
func stamp(ctx *pulumi.Context, uid string, generation int64) (pulumi.Resource, error) {
	var mark struct{ pulumi.ResourceState }
	inputs := pulumi.Map{"uid": pulumi.String(uid), "generation": pulumi.Int(generation)}
	if err := ctx.RegisterComponentResourceV2(names.TypeCluster, "cluster", inputs, &mark); err != nil {
		return nil, err
	}
	return &mark, ctx.RegisterResourceOutputs(&mark, pulumi.Map{})
}

// provider declares a purpose's provider when it is first needed: each one is a process of 400 MB.
func (p *program) provider(purpose spec.Purpose) (*aws.Provider, error) {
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

func (p *program) declareNetwork() error {
	provider, err := p.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awsnetwork.Args{Region: p.Region, Layout: p.Network, Tagging: p.tagging}
	if p.network, err = awsnetwork.New(p.ctx, string(spec.NetworkName), args, pulumi.Providers(provider)); err != nil {
		return err
	}
	p.outputs["network"] = networkOutputs(p.Network, p.network)
	return nil
}

func (p *program) declareZones() error {
	if len(p.Zones) > 0 {
		provider, err := p.provider(spec.ForDNS)
		if err != nil {
			return err
		}
		args := awsdns.Args{VPCID: p.network.ID, Tagging: p.tagging}
		for _, zone := range p.Zones {
			args.Zones = append(args.Zones, awsdns.Zone(zone))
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

func (p *program) declareLinks() error {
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

func (p *program) declareService(s spec.ResolvedService) (*awsprivatelink.Service, error) {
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

func (p *program) declareEndpoint(s spec.ResolvedService, serviceName pulumi.StringInput, outputs pulumi.Map) error {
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
	for _, record := range s.Records {
		args.Records = append(args.Records, record+"."+p.Zones[0].Name) // A cluster with services has a local zone, and it is first.
	}
	endpoint, err := awsprivatelink.NewEndpoint(p.ctx, string(spec.LinkName(s.Name)), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	outputs["endpointId"], outputs["securityGroupId"], outputs["dnsNames"] = endpoint.ID, endpoint.SecurityGroupID, pulumi.ToStringArray(args.Records)
	return nil
}

func (p *program) subnetIDs(keys []string) pulumi.StringArray {
	ids := make(pulumi.StringArray, len(keys))
	for i, key := range keys {
		ids[i] = p.network.SubnetIDs[key]
	}
	return ids
}

func (p *program) declareTrust() error {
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
		PermissionsBoundary: id.Boundary, Tagging: p.tagging,
	}
	operators := p.operatorPolicies()
	for _, r := range id.Roles {
		role := awstrust.Role{
			Key: r.Key, Name: r.Name, ServiceAccounts: r.ServiceAccounts, Services: r.Services, Audiences: r.Audiences,
			PolicyARNs: r.PolicyARNs, Policy: operators[r.Key], Tags: r.Tags, InstanceProfile: r.InstanceProfile,
		}
		if !r.Policy.Empty() {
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

// operatorPolicies renders HyperShift's policies, by role. Only those that name a private zone wait for one.
func (p *program) operatorPolicies() map[string]pulumi.StringInput {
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
	for i, operator := range preset.Operators() {
		policies[operator.Suffix] = pulumi.String(operator.Policy.JSON())
		if probe[i].Policy.JSON() != operator.Policy.JSON() {
			policies[operator.Suffix] = pulumi.ToStringMapOutput(p.zoneIDs).ApplyT(func(ids map[string]string) string {
				return withZones(ids)[i].Policy.JSON()
			}).(pulumi.StringOutput) //nolint:forcetypeassert // It follows from the callback's type.
		}
	}
	return policies
}

func (p *program) declareHub() error {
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
