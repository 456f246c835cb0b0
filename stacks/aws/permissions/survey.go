package permissions

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec"
)

// markReads are the calls that search each kind for a cluster's mark. Those for Pod Identity associations are
// limited to one EKS cluster, so podIdentity allows them.
var markReads = map[string][]string{
	aws.TypeVPC:             actions("ec2", "DescribeVpcs"),
	aws.TypeSubnet:          actions("ec2", "DescribeSubnets"),
	aws.TypeGateway:         actions("ec2", "DescribeInternetGateways"),
	aws.TypeAddress:         actions("ec2", "DescribeAddresses"),
	aws.TypeNAT:             actions("ec2", "DescribeNatGateways"),
	aws.TypeRouteTable:      actions("ec2", "DescribeRouteTables"),
	aws.TypeTransit:         actions("ec2", "DescribeTransitGatewayVpcAttachments"),
	aws.TypeFlowLog:         actions("ec2", "DescribeFlowLogs"),
	aws.TypeEndpoint:        actions("ec2", "DescribeVpcEndpoints"),
	aws.TypeSecurityGroup:   actions("ec2", "DescribeSecurityGroups"),
	aws.TypeEndpointService: actions("ec2", "DescribeVpcEndpointServiceConfigurations"),
	aws.TypeLoadBalancer:    actions(balancing, "DescribeLoadBalancers DescribeTags"),
	aws.TypeTargetGroup:     actions(balancing, "DescribeTargetGroups DescribeTags"),
	aws.TypeZone:            actions("route53", "ListHostedZones"),
	aws.TypeOIDCProvider:    actions("iam", "ListOpenIDConnectProviders GetOpenIDConnectProvider"),
	aws.TypeRole:            actions("iam", "ListRoles GetRole"),
	aws.TypeInstanceProfile: actions("iam", "ListInstanceProfiles GetInstanceProfile"),
}

// searchForMark allows the search for strays with the credentials of a purpose.
func (b *builder) searchForMark(purpose spec.Purpose) {
	for _, typ := range aws.MarkedTypes(b.Spec, b.Accesses().For(purpose)) {
		b.allow("Read", markReads[typ], anyResource, nil)
	}
}

// Surveying is the policy with which berth imports networks and scans for marks, in any region. It only reads.
func Surveying() policy.Document {
	reads := slices.Concat(
		actions("ec2", "DescribeAvailabilityZones DescribeVpcAttribute DescribeNetworkInterfaces DescribeNetworkAcls",
			"DescribeEgressOnlyInternetGateways DescribeVpnGateways DescribeVpcPeeringConnections DescribeDhcpOptions"),
		actions("route53", "GetHostedZone ListHostedZonesByVPC ListResourceRecordSets ListTagsForResource"),
		actions("iam", "GetRolePolicy ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole"))
	for _, marked := range markReads {
		reads = append(reads, marked...)
	}
	statement := policy.Allow(reads, anyResource...)
	statement.Sid = "Survey"
	return policy.New(statement)
}
