// Package program composes the providers and components of a cluster on Azure.
package program

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/azuredns"
	"github.com/berth-infra/berth/components/network/azurenetwork"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
	"github.com/berth-infra/berth/stacks/spec"
)

type builder struct {
	*program.Stack
	providers map[spec.Purpose]pulumi.ResourceOption
	network   *azurenetwork.Network
	// lastSubnet is the end of the one chain in which all subnets are written.
	lastSubnet []pulumi.Resource
}

// Steps is the program of a cluster on Azure.
func Steps(stack *program.Stack) ([]program.Step, error) {
	p := &builder{Stack: stack}
	p.Outputs["resourceGroup"] = pulumi.String(p.Azure.Group.GroupName())
	return []program.Step{
		{Part: spec.PartNetwork, Declare: p.declareProviders},
		{Part: spec.PartNetwork, Declare: p.declareNetwork},
		{Part: spec.PartDNS, Declare: p.declareZones},
		{Part: spec.PartEndpoint, Declare: p.declareLinks},
		{Part: spec.PartIdentity, Declare: p.declareTrust},
	}, p.Context.RegisterStackTransformation(overExisting(p.Resolved))
}

// declareProviders registers them itself: the SDK's constructor would copy settings from the environment into the state.
func (p *builder) declareProviders() error {
	p.providers = map[spec.Purpose]pulumi.ResourceOption{}
	purposes := []spec.Purpose{spec.ForCluster}
	for _, s := range p.Services {
		if s.Azure != nil {
			purposes = append(purposes, p.Access.Provider(spec.ForServices))
		}
	}
	for _, purpose := range purposes {
		if p.providers[purpose] != nil {
			continue
		}
		access := p.Access[purpose]
		inputs := pulumi.Map{"subscriptionId": pulumi.String(access.Account), "location": pulumi.String(access.Region), "environment": pulumi.String(access.Environment)}
		if access.ClientID != "" {
			inputs["tenantId"], inputs["clientId"] = pulumi.String(access.Tenant), pulumi.String(access.ClientID)
		}
		var provider struct{ pulumi.ProviderResourceState }
		err := p.Context.RegisterResource("pulumi:providers:azure-native", string(purpose), inputs, &provider, pulumi.Version(azure.PluginVersion), pulumi.Parent(p.Stamp))
		if err != nil {
			return err
		}
		p.providers[purpose] = pulumi.Providers(&provider)
	}
	return nil
}

func (p *builder) declareNetwork() (err error) {
	args := azurenetwork.Args{Location: p.Region, Layout: p.Network, SecurityGroupID: string(p.Azure.SecurityGroup), Tagging: p.Tagging}
	if p.Azure.BorrowedGroup {
		args.GroupID = string(p.Azure.Group)
	}
	if p.Azure.NodeBalancer.Made() {
		args.NodeBalancer = &azurenetwork.NodeBalancer{Outbound: p.Azure.NodeBalancer.Outbound}
		if !args.NodeBalancer.Outbound {
			p.dropOutboundRule()
		}
	}
	if p.network, err = azurenetwork.New(p.Context, string(cloud.NetworkName), args, p.providers[spec.ForCluster]); err != nil {
		return err
	}
	if p.network.LastSubnet != nil {
		p.lastSubnet = []pulumi.Resource{p.network.LastSubnet}
	}
	outputs := program.NetworkOutputs(p.Network, p.network.ID, p.network.SubnetIDs)
	outputs["egressIps"], outputs["routeTableIds"], outputs["securityGroupId"] = p.network.EgressIPs, pulumi.StringArray{}, p.network.SecurityGroupID
	p.Outputs["network"] = outputs
	return nil
}

// dropOutboundRule takes berth's own rule out of what the nodes' load balancer holds. Once it is no longer
// declared it would pass for someone else's, and every update would keep it. The rule is berth's if it has
// berth's name and leads out through berth's frontend.
func (p *builder) dropOutboundRule() {
	held := p.Existing[cloud.NetworkName.NodeBalancer()].Properties
	rules, ok := held["outboundRules"].([]any)
	if !ok {
		return
	}
	frontend := p.Azure.NodeBalancer.ID.Child("frontendIPConfigurations", p.InfraID)
	isOwnFrontend := func(element any) bool {
		reference, _ := element.(map[string]any)
		id, _ := reference["id"].(string)
		return frontend.Is(arm.ID(id))
	}
	held["outboundRules"] = slices.DeleteFunc(slices.Clone(rules), func(rule any) bool {
		properties, _ := rule.(map[string]any)
		name, _ := properties["name"].(string)
		frontends, _ := properties["frontendIPConfigurations"].([]any)
		return strings.EqualFold(name, p.InfraID) && slices.ContainsFunc(frontends, isOwnFrontend)
	})
}

// idOf gives the cluster's own group or network as an output, so that what uses it depends on it.
func (p *builder) idOf(id arm.ID) pulumi.StringInput {
	switch {
	case id.Is(p.Azure.Group):
		return p.network.GroupID
	case id.Is(p.Azure.Network):
		return p.network.ID
	}
	return pulumi.String(id)
}

func (p *builder) declareZones() error {
	if len(p.Zones) > 0 {
		args := azuredns.Args{Name: p.InfraID, GroupID: p.network.GroupID, NetworkID: p.network.ID, Tagging: p.Tagging}
		for _, zone := range p.Zones {
			args.Zones = append(args.Zones, azuredns.Zone{Key: zone.Key, Name: zone.Name, ID: zone.ID, Linked: p.Network.NetworkID != ""})
		}
		zones, err := azuredns.New(p.Context, string(cloud.DNSName), args, p.providers[spec.ForCluster])
		if err != nil {
			return err
		}
		p.ZoneIDs = zones.IDs
	}
	p.ExportZones()
	return nil
}
