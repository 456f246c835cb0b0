package client

import (
	"context"
	"net/url"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func (a *account) VPCDetails(ctx context.Context, vpcID string) (*awscloud.VPCDetails, error) {
	tables, err := tableList.read(ctx, a, filter("vpc-id", vpcID))
	if err != nil {
		return nil, err
	}
	details := &awscloud.VPCDetails{}
	for _, table := range tables {
		details.Tables = append(details.Tables, tableOf(table))
	}
	details.NATs, err = a.workingNATs(ctx, vpcID)
	if err != nil {
		return nil, err
	}
	details.Settings, err = a.attachments(ctx, []attachmentLister{
		(*account).ipv6Ranges, (*account).dhcpOptions, filtered(awscloud.TypeFlowLog, "resource-id", (*account).flowLogs), (*account).servingZones,
	}, vpcID)
	return details, err
}

func tableOf(table types.RouteTable) awscloud.RouteTable {
	found := awscloud.RouteTable{ID: aws.ToString(table.RouteTableId), Routes: routesOf(table), Tags: ec2Tags(table.Tags)}
	for _, association := range table.Associations {
		switch {
		case dissociated(association):
		case aws.ToBool(association.Main):
			found.Main = true
		case aws.ToString(association.SubnetId) != "":
			found.Subnets = append(found.Subnets, *association.SubnetId)
		case aws.ToString(association.GatewayId) != "":
			found.Edge = true
		}
	}
	return found
}

func (a *account) workingNATs(ctx context.Context, vpcID string) ([]awscloud.NATGateway, error) {
	pages := ec2.NewDescribeNatGatewaysPaginator(a.ec2, &ec2.DescribeNatGatewaysInput{Filter: filter("vpc-id", vpcID)})
	return all(ctx, pages, func(page *ec2.DescribeNatGatewaysOutput) (list []awscloud.NATGateway) {
		for _, nat := range page.NatGateways {
			if nat.State != types.NatGatewayStateAvailable && nat.State != types.NatGatewayStatePending {
				continue
			}
			found := awscloud.NATGateway{ID: aws.ToString(nat.NatGatewayId), SubnetID: aws.ToString(nat.SubnetId), Tags: ec2Tags(nat.Tags)}
			// The provider takes a gateway's only address for its primary one.
			primary := slices.IndexFunc(nat.NatGatewayAddresses, func(address types.NatGatewayAddress) bool { return aws.ToBool(address.IsPrimary) })
			for i, address := range nat.NatGatewayAddresses {
				if i == max(primary, 0) {
					found.Address = aws.ToString(address.AllocationId)
				} else if address.AllocationId != nil {
					found.FurtherAddresses = append(found.FurtherAddresses, *address.AllocationId)
				}
			}
			list = append(list, found)
		}
		return list
	})
}

func (a *account) ipv6Ranges(ctx context.Context, vpcID string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeVpcsPaginator(a.ec2, &ec2.DescribeVpcsInput{Filters: filter("vpc-id", vpcID)})
	return all(ctx, pages, func(page *ec2.DescribeVpcsOutput) (list []inspect.Attachment) {
		for _, vpc := range page.Vpcs {
			for _, association := range vpc.Ipv6CidrBlockAssociationSet {
				if state := association.Ipv6CidrBlockState; state != nil && state.State == types.VpcCidrBlockStateCodeAssociated {
					list = append(list, awscloud.ByID(awscloud.TypeIPv6Range, aws.ToString(association.Ipv6CidrBlock)))
				}
			}
		}
		return list
	})
}

// dhcpOptions leaves out the set that AWS gives every VPC, which has no tags and names Amazon's own DNS.
func (a *account) dhcpOptions(ctx context.Context, vpcID string) (list []inspect.Attachment, err error) {
	vpcs, err := a.ec2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: filter("vpc-id", vpcID)})
	if err != nil || len(vpcs.Vpcs) == 0 {
		return nil, classify(err)
	}
	sets, err := a.ec2.DescribeDhcpOptions(ctx, &ec2.DescribeDhcpOptionsInput{Filters: filter("dhcp-options-id", aws.ToString(vpcs.Vpcs[0].DhcpOptionsId))})
	if err != nil {
		return nil, classify(err)
	}
	for _, set := range sets.DhcpOptions {
		amazonsDNS := slices.ContainsFunc(set.DhcpConfigurations, func(option types.DhcpConfiguration) bool {
			return len(option.Values) == 1 && aws.ToString(option.Values[0].Value) == "AmazonProvidedDNS"
		})
		if len(set.Tags) > 0 || !amazonsDNS {
			list = append(list, awscloud.ByID(awscloud.TypeDHCPOptions, aws.ToString(set.DhcpOptionsId)))
		}
	}
	return list, nil
}

// servingZones leaves out the zones that AWS keeps for endpoints and its other services.
func (a *account) servingZones(ctx context.Context, vpcID string) (list []inspect.Attachment, err error) {
	zones, err := a.zonesOf(ctx, vpcID)
	for _, zone := range zones {
		if zone.Owner == nil || aws.ToString(zone.Owner.OwningService) == "" {
			list = append(list, awscloud.ServingZone(path.Base(aws.ToString(zone.HostedZoneId)), domain(zone.Name)))
		}
	}
	return list, err
}

func (a *account) Role(ctx context.Context, name string) (*awscloud.Role, error) {
	out, err := a.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return nil, classify(err, noSuchEntity)
	}
	role := &awscloud.Role{Name: aws.ToString(out.Role.RoleName), Path: aws.ToString(out.Role.Path), Tags: iamTags(out.Role.Tags)}
	if boundary := out.Role.PermissionsBoundary; boundary != nil {
		role.Boundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	role.TrustPolicy, err = url.PathUnescape(aws.ToString(out.Role.AssumeRolePolicyDocument))
	return role, err
}

func (a *account) RolePolicy(ctx context.Context, role, name string) (string, error) {
	out, err := a.iam.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
	if err != nil {
		return "", classify(err)
	}
	return url.PathUnescape(aws.ToString(out.PolicyDocument))
}

func (a *account) ProfileRole(ctx context.Context, profile string) (string, error) {
	out, err := a.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &profile})
	if err != nil || len(out.InstanceProfile.Roles) == 0 {
		return "", classify(err, noSuchEntity)
	}
	return aws.ToString(out.InstanceProfile.Roles[0].RoleName), nil
}
