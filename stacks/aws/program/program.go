// Package program composes the providers and components of a cluster on AWS.
package program

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/awsdns"
	"github.com/berth-infra/berth/components/network/awsnetwork"
	"github.com/berth-infra/berth/components/trust/awstrust"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
	"github.com/berth-infra/berth/stacks/spec"
)

type builder struct {
	*program.Stack
	providers map[spec.Purpose]*aws.Provider
	network   *awsnetwork.Network
	trust     *awstrust.Trust
}

// Steps is the program of a cluster on AWS.
func Steps(stack *program.Stack) ([]program.Step, error) {
	p := &builder{Stack: stack, providers: map[spec.Purpose]*aws.Provider{}}
	p.exportHub()
	return []program.Step{
		{Part: spec.PartNetwork, Declare: p.declareNetwork},
		{Part: spec.PartDNS, Declare: p.declareZones},
		{Part: spec.PartEndpoint, Declare: p.declareLinks},
		{Part: spec.PartIdentity, Declare: p.declareTrust},
		{Part: spec.PartHub, Declare: p.declareHub},
	}, nil
}

// provider declares a purpose's provider when it is first needed: each one is a process of 400 MB.
func (p *builder) provider(purpose spec.Purpose) (*aws.Provider, error) {
	purpose = p.Access.Provider(purpose)
	if provider, ok := p.providers[purpose]; ok {
		return provider, nil
	}
	access := p.Access[purpose]
	args := &aws.ProviderArgs{Region: pulumi.String(access.Region), AllowedAccountIds: pulumi.StringArray{pulumi.String(access.Account)}}
	if access.RoleARN != "" {
		role := aws.ProviderAssumeRoleArgs{RoleArn: pulumi.String(access.RoleARN), SessionName: pulumi.String(awscloud.SessionName)}
		if access.ExternalID != "" {
			role.ExternalId = pulumi.String(access.ExternalID)
		}
		args.AssumeRole = role
	}
	provider, err := aws.NewProvider(p.Context, string(purpose), args, pulumi.Version(awscloud.PluginVersion), pulumi.Parent(p.Stamp))
	p.providers[purpose] = provider
	return provider, err
}

func (p *builder) declareNetwork() error {
	provider, err := p.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awsnetwork.Args{Region: p.Region, Layout: p.Network, Tagging: p.Tagging}
	if p.network, err = awsnetwork.New(p.Context, string(cloud.NetworkName), args, pulumi.Providers(provider)); err != nil {
		return err
	}
	outputs := program.NetworkOutputs(p.Network, p.network.ID, p.network.SubnetIDs)
	outputs["egressIps"], outputs["routeTableIds"] = p.network.EgressIPs, p.network.RouteTableIDs
	p.Outputs["network"] = outputs
	return nil
}

func (p *builder) declareZones() error {
	if len(p.Zones) > 0 {
		provider, err := p.provider(spec.ForDNS)
		if err != nil {
			return err
		}
		args := awsdns.Args{VPCID: p.network.ID, Tagging: p.Tagging, KeepVPCs: map[string][]awsdns.VPC{}}
		for _, zone := range p.Zones {
			args.Zones = append(args.Zones, awsdns.Zone(zone))
			args.KeepVPCs[zone.Key] = p.keptVPCs(zone)
		}
		zones, err := awsdns.New(p.Context, string(cloud.DNSName), args, pulumi.Providers(provider))
		if err != nil {
			return err
		}
		p.ZoneIDs = zones.IDs
	}
	p.ExportZones()
	return nil
}

// keptVPCs are those that others have associated with a zone. With a new name it is another zone, which they have
// not asked for.
func (p *builder) keptVPCs(zone spec.ResolvedZone) []awsdns.VPC {
	held := p.Existing[cloud.DNSName.Zone(zone.Key)].Zone
	if held == nil || held.Name != zone.Name {
		return nil
	}
	var kept []awsdns.VPC
	for _, vpc := range held.VPCs {
		kept = append(kept, awsdns.VPC(vpc))
	}
	return kept
}
