package awsprivatelink

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
)

const (
	groupNameLimit = 255
	recordTTL      = 300
)

// EndpointArgs describe the side that connects to a service.
type EndpointArgs struct {
	// Name begins the names of its resources in the cloud.
	Name        string
	ServiceName pulumi.StringInput
	VPCID       pulumi.StringInput
	// SubnetIDs has at most one subnet per zone, all in zones that the service is offered in.
	SubnetIDs pulumi.StringArrayInput
	// Only IngressCIDRs may reach the endpoint, and only on Port.
	Port         int
	IngressCIDRs []string

	// Records are full names, such as api.prod.internal, that become CNAMEs of the endpoint in ZoneID.
	Records []string
	ZoneID  pulumi.StringInput
	// DNSProvider writes the records, if the zone is in another account than the endpoint.
	DNSProvider pulumi.ProviderResource
	Tagging     tagging.Policy
}

// Endpoint is an interface endpoint with its security group and records.
type Endpoint struct {
	pulumi.ResourceState

	ID              pulumi.StringOutput
	SecurityGroupID pulumi.StringOutput
}

// NewEndpoint declares an interface endpoint.
func NewEndpoint(ctx *pulumi.Context, name string, args EndpointArgs, opts ...pulumi.ResourceOption) (*Endpoint, error) {
	if args.ServiceName == nil || args.VPCID == nil || args.SubnetIDs == nil || args.Port == 0 || len(args.IngressCIDRs) == 0 {
		return nil, fmt.Errorf("endpoint %s: ServiceName, VPCID, SubnetIDs, Port and IngressCIDRs are required", name)
	}
	e := &Endpoint{}
	if err := ctx.RegisterComponentResource(names.TypeEndpoint, name, e, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	own := pulumi.StringMap{"Name": pulumi.String(args.Name)}
	// The rules are inline, which makes them the whole set: a rule that someone adds is drift.
	group, err := ec2.NewSecurityGroup(ctx, names.Child(name).Of("group"), &ec2.SecurityGroupArgs{
		Name:        pulumi.String(names.Physical(groupNameLimit, args.Tagging.Owner, args.Name, "vpce")),
		Description: pulumi.String("PrivateLink endpoint " + args.Name),
		VpcId:       args.VPCID.ToStringOutput(),
		Ingress: ec2.SecurityGroupIngressArray{ec2.SecurityGroupIngressArgs{
			Protocol:   pulumi.String("tcp"),
			FromPort:   pulumi.Int(args.Port),
			ToPort:     pulumi.Int(args.Port),
			CidrBlocks: pulumi.ToStringArray(args.IngressCIDRs),
		}},
		Tags: own,
	}, pulumi.Parent(e))
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", name, err)
	}
	e.SecurityGroupID = group.ID().ToStringOutput()
	endpoint, err := ec2.NewVpcEndpoint(ctx, names.Child(name).Endpoint(), &ec2.VpcEndpointArgs{
		VpcEndpointType:  pulumi.String("Interface"),
		ServiceName:      args.ServiceName.ToStringOutput(),
		VpcId:            args.VPCID,
		SubnetIds:        args.SubnetIDs,
		SecurityGroupIds: pulumi.StringArray{e.SecurityGroupID},
		Tags:             own,
	}, pulumi.Parent(e))
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", name, err)
	}
	e.ID = endpoint.ID().ToStringOutput()
	if err := e.makeRecords(ctx, endpoint, args); err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", name, err)
	}
	return e, ctx.RegisterResourceOutputs(e, pulumi.Map{"id": e.ID})
}

func (e *Endpoint) makeRecords(ctx *pulumi.Context, endpoint *ec2.VpcEndpoint, args EndpointArgs) error {
	if len(args.Records) == 0 {
		return nil
	}
	if args.ZoneID == nil {
		return errors.New("records need a ZoneID")
	}
	// The first entry is the regional name, which covers every zone of the endpoint.
	target := endpoint.DnsEntries.ApplyT(func(entries []ec2.VpcEndpointDnsEntry) ([]string, error) { //nolint:forcetypeassert // The output's type follows from the callback's.
		if len(entries) == 0 || entries[0].DnsName == nil {
			return nil, fmt.Errorf("the endpoint of %s has no DNS name yet", args.Name)
		}
		return []string{*entries[0].DnsName}, nil
	}).(pulumi.StringArrayOutput)
	opts := []pulumi.ResourceOption{pulumi.Parent(e)}
	if args.DNSProvider != nil {
		opts = append(opts, pulumi.Provider(args.DNSProvider))
	}
	for _, record := range args.Records {
		_, err := route53.NewRecord(ctx, names.Record(record), &route53.RecordArgs{
			ZoneId:  args.ZoneID,
			Name:    pulumi.String(record),
			Type:    pulumi.String("CNAME"),
			Ttl:     pulumi.Int(recordTTL),
			Records: target,
		}, opts...)
		if err != nil {
			return fmt.Errorf("declaring record %s: %w", record, err)
		}
	}
	return nil
}
