package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/privatelink/azureprivatelink"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (p *builder) declareLinks() error {
	services := pulumi.Map{}
	for _, s := range p.Services {
		outputs := pulumi.Map{}
		args := azureprivatelink.EndpointArgs{
			Name: p.InfraID + "-" + s.Name, Location: p.Region, GroupID: p.network.GroupID, SubnetID: p.network.SubnetIDs[s.EndpointSubnets[0]],
			Alias: pulumi.String(s.ServiceName), Records: s.Records, ZoneID: p.ZoneIDs[cloud.LocalZone], Tagging: p.Tagging,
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
		endpoint, err := azureprivatelink.NewEndpoint(p.Context, string(cloud.LinkName(s.Name)), args, p.providers[spec.ForCluster])
		if err != nil {
			return err
		}
		outputs["serviceName"], outputs["endpointId"], outputs["endpointIp"] = args.Alias, endpoint.ID, endpoint.Address
		outputs["dnsNames"], services[s.Name] = pulumi.ToStringArray(p.DNSNames(s)), outputs
		p.Outputs["privateLink"] = pulumi.Map{"services": services}
	}
	return nil
}

func (p *builder) declareService(s spec.ResolvedService) (*azureprivatelink.Service, error) {
	side := s.Azure
	args := azureprivatelink.ServiceArgs{Name: p.InfraID + "-" + s.Name, Location: p.Region, GroupID: p.idOf(side.Group), Subscriptions: s.Principals, Tagging: p.Tagging}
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
	service, err := azureprivatelink.NewService(p.Context, string(cloud.LinkName(s.Name)), args, p.providers[p.Access.Provider(spec.ForServices)])
	if err == nil && service.NATSubnet != nil {
		p.lastSubnet = []pulumi.Resource{service.NATSubnet}
	}
	return service, err
}
