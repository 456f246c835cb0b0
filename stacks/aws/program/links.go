package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (p *builder) declareLinks() error {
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
		p.Outputs["privateLink"] = pulumi.Map{"services": services}
	}
	return nil
}

func (p *builder) declareService(s spec.ResolvedService) (*awsprivatelink.Service, error) {
	provider, err := p.provider(spec.ForServices)
	if err != nil {
		return nil, err
	}
	args := awsprivatelink.ServiceArgs{Name: p.InfraID + "-" + s.Name, AllowedPrincipals: s.Principals, Tagging: p.Tagging}
	if s.LoadBalancerARN != "" {
		args.LoadBalancerARN = pulumi.String(s.LoadBalancerARN)
	} else {
		args.VPCID, args.SubnetIDs, args.Port = p.network.ID, p.subnetIDs(s.LoadBalancerSubnets), s.Port
	}
	return awsprivatelink.NewService(p.Context, string(cloud.LinkName(s.Name)), args, pulumi.Providers(provider))
}

func (p *builder) declareEndpoint(s spec.ResolvedService, serviceName pulumi.StringInput, outputs pulumi.Map) error {
	provider, err := p.provider(spec.ForEndpoints)
	if err != nil {
		return err
	}
	args := awsprivatelink.EndpointArgs{
		Name: p.InfraID + "-" + s.Name, ServiceName: serviceName, VPCID: p.network.ID, SubnetIDs: p.subnetIDs(s.EndpointSubnets),
		Port: s.Port, IngressCIDRs: s.IngressCIDRs, ZoneID: p.ZoneIDs[cloud.LocalZone], Tagging: p.Tagging,
	}
	if args.DNSProvider, err = p.provider(spec.ForDNS); err != nil {
		return err
	}
	args.Records = p.DNSNames(s)
	endpoint, err := awsprivatelink.NewEndpoint(p.Context, string(cloud.LinkName(s.Name)), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	outputs["endpointId"], outputs["securityGroupId"], outputs["dnsNames"] = endpoint.ID, endpoint.SecurityGroupID, pulumi.ToStringArray(args.Records)
	return nil
}

func (p *builder) subnetIDs(keys []string) pulumi.StringArray {
	ids := make(pulumi.StringArray, len(keys))
	for i, key := range keys {
		ids[i] = p.network.SubnetIDs[key]
	}
	return ids
}

func serviceOutputs(s spec.ResolvedService, service *awsprivatelink.Service) pulumi.Map {
	outputs := pulumi.Map{"serviceName": service.ServiceName, "loadBalancer": service.LoadBalancerARN}
	if s.LoadBalancerARN == "" {
		outputs["targetGroup"] = service.TargetGroupARN
	}
	return outputs
}
