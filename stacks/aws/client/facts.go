package client

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func filter(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

func ec2Tags(list []ec2types.Tag) map[string]string {
	tags := map[string]string{}
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

func (a *account) Zones(ctx context.Context) ([]cloud.Zone, error) {
	out, err := inspect.Shared(ctx, a.regionalKey("zones"), func() (*ec2.DescribeAvailabilityZonesOutput, error) {
		return a.ec2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	})
	if err != nil {
		return nil, classify(err)
	}
	var zones []cloud.Zone
	for _, z := range out.AvailabilityZones {
		zones = append(zones, cloud.Zone{
			Name:        aws.ToString(z.ZoneName),
			ID:          aws.ToString(z.ZoneId),
			Edge:        aws.ToString(z.ZoneType) != "availability-zone",
			Unavailable: z.State != ec2types.AvailabilityZoneStateAvailable,
		})
	}
	return zones, nil
}

// source translates the names of zones, as this account knows them, into their IDs.
func (a *account) source(ctx context.Context, id string, zoneNames []string) (*cloud.Source, error) {
	zones, err := a.Zones(ctx)
	source := &cloud.Source{ID: id}
	for _, zone := range zones {
		if slices.Contains(zoneNames, zone.Name) {
			source.ZoneIDs = append(source.ZoneIDs, zone.ID)
		}
	}
	return source, err
}

func (a *account) Network(ctx context.Context, id string) (*inspect.Network, error) {
	vpc, err := vpcList.one(ctx, a, id)
	if vpc == nil {
		return nil, err
	}
	network := &inspect.Network{ID: id, Owner: aws.ToString(vpc.OwnerId), Ranges: []string{aws.ToString(vpc.CidrBlock)}}
	for _, block := range vpc.CidrBlockAssociationSet {
		associated := block.CidrBlockState != nil && block.CidrBlockState.State == ec2types.VpcCidrBlockStateCodeAssociated
		if associated && !slices.Contains(network.Ranges, aws.ToString(block.CidrBlock)) {
			network.Ranges = append(network.Ranges, aws.ToString(block.CidrBlock))
		}
	}
	slices.Sort(network.Ranges[1:])
	subnets, err := subnetList.read(ctx, a, filter("vpc-id", id))
	if err != nil {
		return nil, err
	}
	for _, subnet := range subnets {
		network.Subnets = append(network.Subnets, inspect.Subnet{
			ID:     aws.ToString(subnet.SubnetId),
			ZoneID: aws.ToString(subnet.AvailabilityZoneId),
			CIDR:   aws.ToString(subnet.CidrBlock),
			Tags:   ec2Tags(subnet.Tags),
		})
	}
	network.Gateways, err = a.gateways(ctx, filter("attachment.vpc-id", id))
	return network, err
}

func (a *account) loadBalancer(ctx context.Context, nameOrARN string) (*elbtypes.LoadBalancer, error) {
	in := &elb.DescribeLoadBalancersInput{Names: []string{nameOrARN}}
	if strings.HasPrefix(nameOrARN, "arn:") {
		in = &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{nameOrARN}}
	}
	if inspect.BatchOf(ctx) != nil {
		balancers, err := a.balancers(ctx) // The search for marks lists them all anyway.
		for _, balancer := range balancers {
			if aws.ToString(balancer.LoadBalancerArn) == nameOrARN {
				return &balancer, err
			}
		}
	}
	out, err := a.elb.DescribeLoadBalancers(ctx, in)
	if err != nil || len(out.LoadBalancers) == 0 {
		return nil, classify(err, "LoadBalancerNotFound")
	}
	return &out.LoadBalancers[0], nil
}

func (a *account) LoadBalancer(ctx context.Context, nameOrARN string) (*cloud.Source, error) {
	balancer, err := a.loadBalancer(ctx, nameOrARN)
	if balancer == nil || balancer.Type != elbtypes.LoadBalancerTypeEnumNetwork {
		return nil, err
	}
	var zones []string
	for _, zone := range balancer.AvailabilityZones {
		zones = append(zones, aws.ToString(zone.ZoneName))
	}
	source, err := a.source(ctx, aws.ToString(balancer.LoadBalancerArn), zones)
	source.Failed = balancer.State != nil && balancer.State.Code == elbtypes.LoadBalancerStateEnumFailed
	return source, err
}

func (a *account) Service(ctx context.Context, name string) (*cloud.Source, error) {
	out, err := a.ec2.DescribeVpcEndpointServices(ctx, &ec2.DescribeVpcEndpointServicesInput{ServiceNames: []string{name}})
	if err != nil || len(out.ServiceDetails) == 0 {
		return nil, classify(err, "InvalidServiceName")
	}
	// S3 has one entry for each type of endpoint, and the zones and the DNS name that matter are the interface's.
	service := out.ServiceDetails[max(0, slices.IndexFunc(out.ServiceDetails, offersInterface))]
	source, err := a.source(ctx, name, service.AvailabilityZones)
	source.PrivateDNS = aws.ToString(service.PrivateDnsName) != "" || len(service.PrivateDnsNames) > 0
	for _, detail := range out.ServiceDetails {
		for _, typ := range detail.ServiceType {
			source.EndpointTypes = append(source.EndpointTypes, string(typ.ServiceType))
		}
	}
	for _, typ := range service.SupportedIpAddressTypes {
		source.AddressTypes = append(source.AddressTypes, string(typ))
	}
	return source, err
}

func offersInterface(service ec2types.ServiceDetail) bool {
	return slices.ContainsFunc(service.ServiceType, func(t ec2types.ServiceTypeDetail) bool { return t.ServiceType == ec2types.ServiceTypeInterface })
}

func (a *account) DisabledDNS(ctx context.Context, vpcID string) ([]string, error) {
	var disabled []string
	for _, name := range []ec2types.VpcAttributeName{ec2types.VpcAttributeNameEnableDnsSupport, ec2types.VpcAttributeNameEnableDnsHostnames} {
		out, err := a.ec2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &vpcID, Attribute: name})
		if err != nil {
			return nil, classify(err, "InvalidVpcID.NotFound")
		}
		// The answer holds only the attribute that was asked for.
		attribute := cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames)
		if attribute != nil && !aws.ToBool(attribute.Value) {
			disabled = append(disabled, string(name))
		}
	}
	return disabled, nil
}

func (a *account) HostedZone(ctx context.Context, id string) (*cloud.HostedZone, error) {
	out, err := a.hostedZone(ctx, id)
	if out == nil {
		return nil, err
	}
	zone := &cloud.HostedZone{
		Name:    domain(out.HostedZone.Name),
		Private: out.HostedZone.Config != nil && out.HostedZone.Config.PrivateZone,
	}
	for _, vpc := range out.VPCs {
		zone.VPCIDs = append(zone.VPCIDs, aws.ToString(vpc.VPCId))
	}
	return zone, nil
}

// domain undoes the final dot and the escaped asterisk with which Route 53 returns names.
func domain(name *string) string {
	return strings.ReplaceAll(strings.TrimSuffix(aws.ToString(name), "."), `\052`, "*")
}

func (a *account) OIDCProvider(ctx context.Context, arn string) (*awscloud.OIDCProvider, error) {
	out, err := a.provider(ctx, arn)
	if out == nil {
		return nil, err
	}
	return &awscloud.OIDCProvider{Audiences: out.ClientIDList}, nil
}
