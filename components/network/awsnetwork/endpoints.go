package awsnetwork

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
)

const (
	groupNameLimit = 255
	httpsPort      = 443
)

// Endpoint is an interface endpoint that takes over the DNS name of one of AWS's own services within the VPC.
type Endpoint struct {
	// Key identifies the endpoint within the component, such as ecr.api.
	Key, ServiceName string
	// Subnets are keys of the layout, at most one in each zone that offers the service.
	Subnets []string
	// Groups are the IDs of existing security groups. Without any, the endpoint gets the component's own group.
	Groups []string
}

// Storage describes the gateway endpoint for S3.
type Storage struct {
	Absent bool
	// Tables are the keys of the layout's tables that lead to it.
	Tables []string
}

// storageEndpoint keeps S3 traffic, which includes image layers, off the NAT gateways.
func (b *builder) storageEndpoint() error {
	if b.Layout.NetworkID != "" || b.Storage != nil && b.Storage.Absent {
		return nil
	}
	tables := b.RouteTableIDs
	if b.Storage != nil {
		tables = pulumi.StringArray{}
		for _, key := range b.Storage.Tables {
			tables = append(tables, b.tableIDs[key])
		}
	}
	endpoint, err := ec2.NewVpcEndpoint(b.ctx, b.name.StorageEndpoint(), &ec2.VpcEndpointArgs{
		VpcId:           b.ID,
		VpcEndpointType: pulumi.String("Gateway"),
		ServiceName:     pulumi.String("com.amazonaws." + b.Region + ".s3"),
		RouteTableIds:   tables,
		Tags:            b.named("s3"),
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the S3 endpoint: %w", err)
	}
	b.StorageEndpointID = endpoint.ID().ToStringOutput()
	return nil
}

func (b *builder) endpointGroup() error {
	if !slices.ContainsFunc(b.Endpoints, func(endpoint Endpoint) bool { return len(endpoint.Groups) == 0 }) {
		return nil
	}
	ingress := b.EndpointIngress
	if len(ingress) == 0 {
		ingress = b.Layout.Ranges
	}
	// The rules are inline, which makes them the whole set: a rule that someone adds is drift.
	group, err := ec2.NewSecurityGroup(b.ctx, b.name.EndpointGroup(), &ec2.SecurityGroupArgs{
		Name:        pulumi.String(names.Physical(groupNameLimit, b.Tagging.Owner, b.Layout.InfraID, "endpoints")),
		Description: pulumi.String("Endpoints of AWS services for " + b.Layout.InfraID),
		VpcId:       b.ID,
		Ingress: ec2.SecurityGroupIngressArray{ec2.SecurityGroupIngressArgs{
			Protocol:   pulumi.String("tcp"),
			FromPort:   pulumi.Int(httpsPort),
			ToPort:     pulumi.Int(httpsPort),
			CidrBlocks: pulumi.ToStringArray(ingress),
		}},
		// With the cluster's tag, Kubernetes would take the group for that of its nodes.
		Tags: pulumi.StringMap{"Name": pulumi.String(b.Layout.InfraID + "-endpoints")},
	}, b.parent)
	if err != nil {
		return fmt.Errorf("declaring the endpoints' security group: %w", err)
	}
	b.EndpointGroupID = group.ID().ToStringOutput()
	return nil
}

func (b *builder) interfaceEndpoints() error {
	adopted := map[string]pulumi.StringInput{}
	for _, id := range b.AdoptedGroups {
		// With no rule declared, the provider leaves the group's rules as they are. The caller puts in the name that it has.
		group, err := ec2.NewSecurityGroup(b.ctx, b.name.AdoptedGroup(id), &ec2.SecurityGroupArgs{VpcId: b.ID, Name: pulumi.String("adopted-" + id)}, b.parent)
		if err != nil {
			return fmt.Errorf("declaring the security group %s: %w", id, err)
		}
		adopted[id] = group.ID().ToStringOutput()
	}
	for _, wanted := range b.Endpoints {
		var groups pulumi.StringArray
		for _, id := range wanted.Groups {
			groups = append(groups, cmp.Or[pulumi.StringInput](adopted[id], pulumi.String(id)))
		}
		if len(groups) == 0 {
			groups = pulumi.StringArray{b.EndpointGroupID}
		}
		endpoint, err := ec2.NewVpcEndpoint(b.ctx, b.name.ServiceEndpoint(wanted.Key), &ec2.VpcEndpointArgs{
			VpcId:             b.ID,
			VpcEndpointType:   pulumi.String("Interface"),
			ServiceName:       pulumi.String(wanted.ServiceName),
			PrivateDnsEnabled: pulumi.Bool(true),
			SubnetIds:         b.subnetIDs(wanted.Subnets),
			SecurityGroupIds:  groups,
			Tags:              b.named(wanted.Key),
		}, b.parent)
		if err != nil {
			return fmt.Errorf("declaring the endpoint for %s: %w", wanted.Key, err)
		}
		b.EndpointIDs[wanted.Key] = endpoint.ID().ToStringOutput()
	}
	return nil
}
