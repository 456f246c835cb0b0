package stacks

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/azuredns"
	"github.com/berth-infra/berth/components/network/azurenetwork"
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/privatelink/azureprivatelink"
	"github.com/berth-infra/berth/components/trust/azuretrust"
	"github.com/berth-infra/berth/stacks/spec"
)

type azureProgram struct {
	*common
	providers map[spec.Purpose]pulumi.ResourceOption
	network   *azurenetwork.Network
	// lastSubnet is the end of the one chain in which all subnets are written.
	lastSubnet []pulumi.Resource
}

func (p *azureProgram) steps() []step {
	return []step{
		{spec.PartNetwork, p.declareProviders}, {spec.PartNetwork, p.declareNetwork}, {spec.PartDNS, p.declareZones},
		{spec.PartEndpoint, p.declareLinks}, {spec.PartIdentity, p.declareTrust},
	}
}

// declareProviders registers them itself: the SDK's constructor would copy settings from the environment into the state.
func (p *azureProgram) declareProviders() error {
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
		err := p.ctx.RegisterResource("pulumi:providers:azure-native", string(purpose), inputs, &provider, pulumi.Version(spec.AzurePluginVersion), pulumi.Parent(p.marked))
		if err != nil {
			return err
		}
		p.providers[purpose] = pulumi.Providers(&provider)
	}
	return nil
}

func (p *azureProgram) declareNetwork() (err error) {
	args := azurenetwork.Args{Location: p.Region, Layout: p.Network, SecurityGroupID: string(p.Azure.SecurityGroup), Tagging: p.tagging}
	if p.Azure.BorrowedGroup {
		args.GroupID = string(p.Azure.Group)
	}
	if p.Azure.NodeBalancer.Made() {
		args.NodeBalancer = &azurenetwork.NodeBalancer{Outbound: p.Azure.NodeBalancer.Outbound}
		if !args.NodeBalancer.Outbound {
			p.dropOutboundRule()
		}
	}
	if p.network, err = azurenetwork.New(p.ctx, string(spec.NetworkName), args, p.providers[spec.ForCluster]); err != nil {
		return err
	}
	if p.network.LastSubnet != nil {
		p.lastSubnet = []pulumi.Resource{p.network.LastSubnet}
	}
	outputs := networkOutputs(p.Network, p.network.ID, p.network.SubnetIDs)
	outputs["egressIps"], outputs["routeTableIds"], outputs["securityGroupId"] = p.network.EgressIPs, pulumi.StringArray{}, p.network.SecurityGroupID
	p.outputs["network"] = outputs
	return nil
}

// dropOutboundRule takes berth's own rule out of what the nodes' load balancer holds. Once it is no longer
// declared it would pass for someone else's, and every update would keep it. The rule is berth's if it has
// berth's name and leads out through berth's frontend.
func (p *azureProgram) dropOutboundRule() {
	held := p.Existing[spec.NetworkName.NodeBalancer()].Properties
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
func (p *azureProgram) idOf(id arm.ID) pulumi.StringInput {
	switch {
	case id.Is(p.Azure.Group):
		return p.network.GroupID
	case id.Is(p.Azure.Network):
		return p.network.ID
	}
	return pulumi.String(id)
}

func (p *azureProgram) declareZones() error {
	if len(p.Zones) > 0 {
		args := azuredns.Args{Name: p.InfraID, GroupID: p.network.GroupID, NetworkID: p.network.ID, Tagging: p.tagging}
		for _, zone := range p.Zones {
			args.Zones = append(args.Zones, azuredns.Zone{Key: zone.Key, Name: zone.Name, ID: zone.ID, Linked: p.Network.NetworkID != ""})
		}
		zones, err := azuredns.New(p.ctx, string(spec.DNSName), args, p.providers[spec.ForCluster])
		if err != nil {
			return err
		}
		p.zoneIDs = zones.IDs
	}
	p.exportZones()
	return nil
}

func (p *azureProgram) declareLinks() error {
	services := pulumi.Map{}
	for _, s := range p.Services {
		outputs := pulumi.Map{}
		args := azureprivatelink.EndpointArgs{
			Name: p.InfraID + "-" + s.Name, Location: p.Region, GroupID: p.network.GroupID, SubnetID: p.network.SubnetIDs[s.EndpointSubnets[0]],
			Alias: pulumi.String(s.ServiceName), Records: s.Records, ZoneID: p.zoneIDs[spec.LocalZone], Tagging: p.tagging,
		}
		if s.Azure != nil {
			service, err := p.declareService(s)
			if err != nil {
				return err
			}
			if args.Alias, outputs["loadBalancer"] = service.Alias, service.FrontendID; s.Azure.Frontend == "" {
				outputs["targetGroup"] = service.BackendPoolID
			}
		}
		endpoint, err := azureprivatelink.NewEndpoint(p.ctx, string(spec.LinkName(s.Name)), args, p.providers[spec.ForCluster])
		if err != nil {
			return err
		}
		outputs["serviceName"], outputs["endpointId"], outputs["endpointIp"] = args.Alias, endpoint.ID, endpoint.Address
		outputs["dnsNames"], services[s.Name] = pulumi.ToStringArray(p.dnsNames(s)), outputs
		p.outputs["privateLink"] = pulumi.Map{"services": services}
	}
	return nil
}

func (p *azureProgram) declareService(s spec.ResolvedService) (*azureprivatelink.Service, error) {
	side := s.Azure
	args := azureprivatelink.ServiceArgs{Name: p.InfraID + "-" + s.Name, Location: p.Region, GroupID: p.idOf(side.Group), Subscriptions: s.Principals, Tagging: p.tagging}
	if side.Frontend != "" {
		args.FrontendID = pulumi.String(side.Frontend)
	} else {
		args.SubnetID, args.Port = p.network.SubnetIDs[s.LoadBalancerSubnets[0]], s.Port
	}
	if side.NATBlock != "" {
		args.NetworkID, args.NATBlock, args.After = p.idOf(side.NATSubnet.Parent()), side.NATBlock, p.lastSubnet
	} else {
		args.NATSubnetID = pulumi.String(side.NATSubnet)
	}
	service, err := azureprivatelink.NewService(p.ctx, string(spec.LinkName(s.Name)), args, p.providers[p.Access.Provider(spec.ForServices)])
	if err == nil && service.NATSubnet != nil {
		p.lastSubnet = []pulumi.Resource{service.NATSubnet}
	}
	return service, err
}

func (p *azureProgram) declareTrust() error {
	if p.Identity == nil {
		return nil
	}
	args := azuretrust.Args{Location: p.Region, IssuerURL: p.Issuer(), GroupID: p.network.GroupID, Tagging: p.tagging}
	for _, role := range p.Identity.Roles {
		identity := azuretrust.Identity{Key: role.Key, Name: role.Name, ServiceAccounts: role.ServiceAccounts, Audience: role.Audiences[0]}
		for _, a := range role.Assignments {
			identity.Assignments = append(identity.Assignments, azuretrust.Assignment(a))
		}
		args.Identities = append(args.Identities, identity)
	}
	trust, err := azuretrust.New(p.ctx, string(spec.TrustName), args, p.providers[spec.ForCluster])
	if err != nil {
		return err
	}
	roles := pulumi.Map{}
	for key, identity := range trust.Identities {
		roles[key] = pulumi.Map{"clientId": identity.ClientId, "principalId": identity.PrincipalId}
	}
	outputs := pulumi.Map{"roles": roles}
	if p.outputs["identity"] = outputs; p.Issuer() != "" {
		outputs["issuerUrl"] = pulumi.String(p.Issuer())
	}
	return nil
}
