// Package program composes the providers and components of a cluster on AWS.
package program

import (
	"fmt"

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
	b := &builder{Stack: stack, providers: map[spec.Purpose]*aws.Provider{}}
	// Every stack has this provider, also one that so far only makes room for what it is to adopt.
	if _, err := b.provider(spec.ForCluster); err != nil {
		return nil, err
	}
	if err := stack.Context.RegisterStackTransformation(inheriting(stack.Resolved)); err != nil {
		return nil, fmt.Errorf("registering what adopted resources keep: %w", err)
	}
	b.exportHub()
	return []program.Step{
		{Part: spec.PartNetwork, Declare: b.declareNetwork},
		{Part: spec.PartDNS, Declare: b.declareZones},
		{Part: spec.PartEndpoint, Declare: b.declareLinks},
		{Part: spec.PartIdentity, Declare: b.declareTrust},
		{Part: spec.PartHub, Declare: b.declareHub},
	}, nil
}

// provider declares a purpose's provider when it is first needed: each provider is a process of 400 MB.
func (b *builder) provider(purpose spec.Purpose) (*aws.Provider, error) {
	purpose = b.Access.Provider(purpose)
	if provider, ok := b.providers[purpose]; ok {
		return provider, nil
	}
	access := b.Access[purpose]
	args := &aws.ProviderArgs{
		Region:            pulumi.String(access.Region),
		AllowedAccountIds: pulumi.StringArray{pulumi.String(access.Account)},
	}
	if access.RoleARN != "" {
		role := aws.ProviderAssumeRoleArgs{
			RoleArn:     pulumi.String(access.RoleARN),
			SessionName: pulumi.String(awscloud.SessionName),
		}
		if access.ExternalID != "" {
			role.ExternalId = pulumi.String(access.ExternalID)
		}
		args.AssumeRole = role
	}
	provider, err := aws.NewProvider(b.Context, string(purpose), args, pulumi.Version(awscloud.PluginVersion), pulumi.Parent(b.Stamp))
	if err != nil {
		return nil, fmt.Errorf("registering the %s provider: %w", purpose, err)
	}
	b.providers[purpose] = provider
	return provider, nil
}

func (b *builder) declareZones() error {
	if len(b.Zones) > 0 {
		provider, err := b.provider(spec.ForDNS)
		if err != nil {
			return err
		}
		args := awsdns.Args{VPCID: b.network.ID, Tagging: b.Tagging, KeepVPCs: map[string][]awsdns.VPC{}}
		for _, zone := range b.Zones {
			args.Zones = append(args.Zones, awsdns.Zone(zone))
			args.KeepVPCs[zone.Key] = b.keptVPCs(zone)
		}
		zones, err := awsdns.New(b.Context, string(cloud.DNSName), args, pulumi.Providers(provider))
		if err != nil {
			return err
		}
		b.ZoneIDs = zones.IDs
	}
	b.ExportZones()
	return nil
}

// keptVPCs are the VPCs that others have associated with a zone. A zone with a new name is another zone, which
// they have not asked for, so it keeps none.
func (b *builder) keptVPCs(zone spec.ResolvedZone) []awsdns.VPC {
	held := b.Existing[cloud.DNSName.Zone(zone.Key)].Zone
	if held == nil || held.Name != zone.Name {
		return nil
	}
	var kept []awsdns.VPC
	for _, vpc := range held.VPCs {
		kept = append(kept, awsdns.VPC(vpc))
	}
	return kept
}
