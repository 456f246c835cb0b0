package program

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (b *builder) declareLinks() error {
	services := pulumi.Map{}
	for _, service := range b.Services {
		outputs := pulumi.Map{"serviceName": pulumi.String(service.ServiceName)}
		var name pulumi.StringInput = pulumi.String(service.ServiceName)
		if service.ServiceName == "" {
			published, err := b.declareService(service)
			if err != nil {
				return fmt.Errorf("publishing %s: %w", service.Name, err)
			}
			name = published.ServiceName
			outputs = serviceOutputs(service, published)
		}
		if err := b.declareEndpoint(service, name, outputs); err != nil {
			return fmt.Errorf("connecting to %s: %w", service.Name, err)
		}
		services[service.Name] = outputs
		b.Outputs["privateLink"] = pulumi.Map{"services": services}
	}
	return nil
}

func (b *builder) declareService(service spec.ResolvedService) (*awsprivatelink.Service, error) {
	provider, err := b.provider(spec.ForServices)
	if err != nil {
		return nil, err
	}
	args := awsprivatelink.ServiceArgs{
		Name:              b.InfraID + "-" + service.Name,
		AllowedPrincipals: service.Principals,
		Tagging:           b.Tagging,
	}
	if service.LoadBalancerARN != "" {
		args.LoadBalancerARN = pulumi.String(service.LoadBalancerARN)
	} else {
		args.VPCID = b.network.ID
		args.SubnetIDs = b.subnetIDs(service.LoadBalancerSubnets)
		args.Port = service.Port
	}
	return awsprivatelink.NewService(b.Context, string(cloud.LinkName(service.Name)), args, pulumi.Providers(provider))
}

func (b *builder) declareEndpoint(service spec.ResolvedService, serviceName pulumi.StringInput, outputs pulumi.Map) error {
	provider, err := b.provider(spec.ForEndpoints)
	if err != nil {
		return err
	}
	args := awsprivatelink.EndpointArgs{
		Name:         b.InfraID + "-" + service.Name,
		ServiceName:  serviceName,
		VPCID:        b.network.ID,
		SubnetIDs:    b.subnetIDs(service.EndpointSubnets),
		Port:         service.Port,
		IngressCIDRs: service.IngressCIDRs,
		ZoneID:       b.ZoneIDs[cloud.LocalZone],
		Tagging:      b.Tagging,
	}
	args.DNSProvider, err = b.provider(spec.ForDNS)
	if err != nil {
		return err
	}
	args.Records = b.DNSNames(service)
	endpoint, err := awsprivatelink.NewEndpoint(b.Context, string(cloud.LinkName(service.Name)), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	outputs["endpointId"] = endpoint.ID
	outputs["securityGroupId"] = endpoint.SecurityGroupID
	outputs["dnsNames"] = pulumi.ToStringArray(args.Records)
	return nil
}

func (b *builder) subnetIDs(keys []string) pulumi.StringArray {
	ids := make(pulumi.StringArray, len(keys))
	for i, key := range keys {
		ids[i] = b.network.SubnetIDs[key]
	}
	return ids
}

func serviceOutputs(service spec.ResolvedService, published *awsprivatelink.Service) pulumi.Map {
	outputs := pulumi.Map{"serviceName": published.ServiceName, "loadBalancer": published.LoadBalancerARN}
	if service.LoadBalancerARN == "" {
		outputs["targetGroup"] = published.TargetGroupARN
	}
	return outputs
}
