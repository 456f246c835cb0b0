package client

import (
	"context"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// zoneContents are a zone's records and its associations with VPCs.
func (a *account) zoneContents(ctx context.Context, zoneID string) ([]inspect.Attachment, error) {
	zone, err := a.HostedZone(ctx, zoneID)
	if zone == nil {
		return nil, err
	}
	sets, err := a.recordSets(ctx, zoneID)
	if err != nil {
		return nil, err
	}
	var list []inspect.Attachment
	for _, set := range sets {
		record := awscloud.Record{
			ZoneID: zoneID,
			Name:   domain(set.Name),
			Type:   string(set.Type),
			SetID:  aws.ToString(set.SetIdentifier),
		}
		if !record.MadeWith(zone.Name) {
			list = append(list, record.Attachment())
		}
	}
	for _, vpcID := range zone.VPCIDs {
		list = append(list, awscloud.ByID(awscloud.TypeZoneAssociation, vpcID))
	}
	return list, nil
}

func (a *account) subnetAssociations(ctx context.Context, tableID string) ([]inspect.Attachment, error) {
	tables, err := tableList.read(ctx, a, filter("route-table-id", tableID))
	var list []inspect.Attachment
	for _, table := range tables {
		for _, association := range table.Associations {
			if aws.ToString(association.SubnetId) != "" && !dissociated(association) {
				list = append(list, awscloud.SubnetAssociation(*association.SubnetId, tableID))
			}
		}
	}
	return list, err
}

// routesThrough lists the routes, in any table, that have the host as their target.
func routesThrough(targetFilter string) attachmentLister {
	return func(a *account, ctx context.Context, gatewayID string) ([]inspect.Attachment, error) {
		return a.routes(ctx, filter(targetFilter, gatewayID), func(r awscloud.Route) bool { return r.Target == gatewayID })
	}
}

// memberTypes gives the type of each kind of occupant that can have a security group.
var memberTypes = map[string]string{
	"endpoint":          awscloud.TypeEndpoint,
	"load balancer":     awscloud.TypeLoadBalancer,
	"instance":          awscloud.TypeInstance,
	"network interface": awscloud.TypeInterface,
}

// groupMembers are the holders of the interfaces that have a security group, each once.
func (a *account) groupMembers(ctx context.Context, groupID string) ([]inspect.Attachment, error) {
	holders, err := a.occupants(ctx, filter("group-id", groupID))
	var list []inspect.Attachment
	for _, holder := range holders {
		member := awscloud.ByID(memberTypes[holder.Noun], holder.ID)
		if !slices.Contains(list, member) {
			list = append(list, member)
		}
	}
	return list, err
}

// referringGroups are the other security groups with a rule that names a group.
func (a *account) referringGroups(ctx context.Context, groupID string) ([]inspect.Attachment, error) {
	var list []inspect.Attachment
	for _, ruleFilter := range []string{"ip-permission.group-id", "egress.ip-permission.group-id"} {
		groups, err := a.groups(ctx, filter(ruleFilter, groupID))
		if err != nil {
			return nil, err
		}
		for _, group := range groups {
			referrer := awscloud.ByID(awscloud.TypeSecurityGroup, group.ID)
			if group.ID != groupID && !slices.Contains(list, referrer) {
				list = append(list, referrer)
			}
		}
	}
	return list, nil
}

// servicesOver reads all of the account's endpoint services, since EC2 has no filter for their load balancers.
func (a *account) servicesOver(ctx context.Context, balancerARN string) ([]inspect.Attachment, error) {
	pages := ec2.NewDescribeVpcEndpointServiceConfigurationsPaginator(a.ec2, &ec2.DescribeVpcEndpointServiceConfigurationsInput{})
	services, err := all(ctx, pages, func(page *ec2.DescribeVpcEndpointServiceConfigurationsOutput) []ec2types.ServiceConfiguration {
		return page.ServiceConfigurations
	})
	return byID(awscloud.TypeEndpointService, services, func(s ec2types.ServiceConfiguration) *string {
		return when(slices.Contains(s.NetworkLoadBalancerArns, balancerARN) && !gone(s.ServiceState) && !going(s.ServiceState), s.ServiceId)
	}), err
}

// profilesOf matters because the provider takes a role out of every profile, anyone's, before it deletes the role.
func (a *account) profilesOf(ctx context.Context, role string) ([]inspect.Attachment, error) {
	pages := iam.NewListInstanceProfilesForRolePaginator(a.iam, &iam.ListInstanceProfilesForRoleInput{RoleName: &role})
	return all(ctx, pages, func(page *iam.ListInstanceProfilesForRoleOutput) (list []inspect.Attachment) {
		for _, profile := range page.InstanceProfiles {
			list = append(list, awscloud.InstanceProfile(aws.ToString(profile.InstanceProfileName), aws.ToString(profile.Arn)))
		}
		return list
	}, noSuchEntity)
}

// rolesTrusting reads every role, since IAM does not list the roles that trust a provider, and deletes a provider that
// is in use.
func (a *account) rolesTrusting(ctx context.Context, providerARN string) ([]inspect.Attachment, error) {
	pages := iam.NewListRolesPaginator(a.iam, &iam.ListRolesInput{MaxItems: aws.Int32(iamPage)})
	return all(ctx, pages, func(page *iam.ListRolesOutput) (list []inspect.Attachment) {
		for _, role := range page.Roles {
			trustPolicy, _ := url.PathUnescape(aws.ToString(role.AssumeRolePolicyDocument)) // IAM encodes every policy.
			if awscloud.NamesProvider(trustPolicy, providerARN) {
				list = append(list, awscloud.ByID(awscloud.TypeRole, aws.ToString(role.RoleName)))
			}
		}
		return list
	})
}
