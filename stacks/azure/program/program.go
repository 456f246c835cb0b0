// Package program composes the providers and components of a cluster on Azure.
package program

import (
	"fmt"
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
	providers map[spec.Purpose]pulumi.ProviderResource
	network   *azurenetwork.Network
	// lastSubnet is the end of the one chain in which all subnets are written.
	lastSubnet []pulumi.Resource
}

// Steps is the program of a cluster on Azure.
func Steps(stack *program.Stack) ([]program.Step, error) {
	b := &builder{Stack: stack}
	b.Outputs["resourceGroup"] = pulumi.String(b.Azure.Group.GroupName())
	if err := b.Context.RegisterStackTransformation(overExisting(b.Resolved)); err != nil {
		return nil, fmt.Errorf("registering the transformation of existing resources: %w", err)
	}
	if err := b.declareProviders(); err != nil {
		return nil, err
	}
	return []program.Step{
		{Part: spec.PartNetwork, Declare: b.declareNetwork},
		{Part: spec.PartDNS, Declare: b.declareZones},
		{Part: spec.PartEndpoint, Declare: b.declareLinks},
		{Part: spec.PartIdentity, Declare: b.declareTrust},
	}, nil
}

// declareProviders avoids the SDK's constructor, which would copy settings from the environment into the state.
func (b *builder) declareProviders() error {
	b.providers = map[spec.Purpose]pulumi.ProviderResource{}
	purposes := []spec.Purpose{spec.ForCluster}
	for _, service := range b.Services {
		if service.Azure != nil {
			purposes = append(purposes, b.Access.Provider(spec.ForServices))
		}
	}
	for _, zone := range b.Zones {
		purposes = append(purposes, azure.ZonePurpose(b.Resolved, zone.ID))
	}
	for _, purpose := range purposes {
		if b.providers[purpose] != nil {
			continue
		}
		access := b.Access[purpose]
		inputs := pulumi.Map{
			"subscriptionId": pulumi.String(access.Account),
			"location":       pulumi.String(access.Region),
			"environment":    pulumi.String(access.Environment),
		}
		if access.ClientID != "" {
			inputs["tenantId"] = pulumi.String(access.Tenant)
			inputs["clientId"] = pulumi.String(access.ClientID)
		}
		var provider struct{ pulumi.ProviderResourceState }
		err := b.Context.RegisterResource("pulumi:providers:azure-native", string(purpose), inputs, &provider,
			pulumi.Version(azure.PluginVersion), pulumi.Parent(b.Stamp))
		if err != nil {
			return fmt.Errorf("registering the %s provider: %w", purpose, err)
		}
		b.providers[purpose] = &provider
	}
	return nil
}

func (b *builder) provider(purpose spec.Purpose) pulumi.ResourceOption {
	return pulumi.Providers(b.providers[purpose])
}

// zoneProvider writes the links and the records of a zone.
func (b *builder) zoneProvider(zone spec.ResolvedZone) pulumi.ProviderResource {
	return b.providers[azure.ZonePurpose(b.Resolved, zone.ID)]
}

func (b *builder) declareNetwork() (err error) {
	args := azurenetwork.Args{
		Location:        b.Region,
		Layout:          b.Network,
		SecurityGroupID: string(b.Azure.SecurityGroup),
		Tagging:         b.Tagging,
		Adopted:         (*azurenetwork.Adopted)(b.Azure.Adopted),
	}
	if b.Azure.BorrowedGroup {
		args.GroupID = string(b.Azure.Group)
	}
	if b.Azure.NodeBalancer.Made() {
		args.NodeBalancer = &azurenetwork.NodeBalancer{Outbound: b.Azure.NodeBalancer.Outbound}
		if !args.NodeBalancer.Outbound {
			b.dropOutboundRule()
		}
	}
	b.network, err = azurenetwork.New(b.Context, string(cloud.NetworkName), args, b.provider(spec.ForCluster))
	if err != nil {
		return err
	}
	if b.network.LastSubnet != nil {
		b.lastSubnet = []pulumi.Resource{b.network.LastSubnet}
	}
	outputs := program.NetworkOutputs(b.Network, program.Network{ID: b.network.ID, SubnetIDs: b.network.SubnetIDs})
	outputs["egressIps"] = b.network.EgressIPs
	outputs["routeTableIds"] = pulumi.ToStringArray(b.routeTableIDs())
	if id := b.network.SecurityGroupID; id.OutputState != nil {
		outputs["securityGroupId"] = id
	}
	b.Outputs["network"] = outputs
	return nil
}

// routeTableIDs lists once each route table that a subnet is given or, if it is borrowed, was seen to have.
func (b *builder) routeTableIDs() []string {
	var ids []string
	for _, subnet := range b.Network.Subnets {
		if subnet.RouteTableID != "" && !cloud.ContainsFold(ids, subnet.RouteTableID) {
			ids = append(ids, subnet.RouteTableID)
		}
	}
	return ids
}

// dropOutboundRule takes berth's own rule out of what the nodes' load balancer holds. Once the rule is no longer
// declared, it would pass for someone else's, and every update would keep it. The rule is berth's if it has
// berth's name and leads out through berth's frontend.
func (b *builder) dropOutboundRule() {
	held := b.Existing[cloud.NetworkName.NodeBalancer()].Properties
	rules, ok := held["outboundRules"].([]any)
	if !ok {
		return
	}
	frontend := b.Azure.NodeBalancer.ID.Child("frontendIPConfigurations", b.InfraID)
	isOwnFrontend := func(element any) bool {
		reference, _ := element.(map[string]any)
		id, _ := reference["id"].(string)
		return frontend.Is(arm.ID(id))
	}
	held["outboundRules"] = slices.DeleteFunc(slices.Clone(rules), func(rule any) bool {
		properties, _ := rule.(map[string]any)
		name, _ := properties["name"].(string)
		frontends, _ := properties["frontendIPConfigurations"].([]any)
		return strings.EqualFold(name, b.InfraID) && slices.ContainsFunc(frontends, isOwnFrontend)
	})
}

// idOf gives the cluster's own group or network as an output, so that what uses it depends on it.
func (b *builder) idOf(id arm.ID) pulumi.StringInput {
	switch {
	case id.Is(b.Azure.Group):
		return b.network.GroupID
	case id.Is(b.Azure.Network):
		return b.network.ID
	}
	return pulumi.String(id)
}

func (b *builder) declareZones() error {
	if len(b.Zones) > 0 {
		args := azuredns.Args{Name: b.InfraID, GroupID: b.network.GroupID, NetworkID: b.network.ID, Tagging: b.Tagging}
		for _, zone := range b.Zones {
			args.Zones = append(args.Zones, azuredns.Zone{
				Key:      zone.Key,
				Name:     zone.Name,
				ID:       zone.ID,
				Linked:   b.Network.NetworkID != "",
				Provider: b.zoneProvider(zone),
			})
		}
		zones, err := azuredns.New(b.Context, string(cloud.DNSName), args, b.provider(spec.ForCluster))
		if err != nil {
			return err
		}
		b.ZoneIDs = zones.IDs
	}
	b.ExportZones()
	return nil
}
