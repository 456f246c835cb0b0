package permissions

import "github.com/berth-infra/berth/stacks/spec"

// markReads are the calls that search each kind for a cluster's mark.
var markReads = map[string][]string{
	spec.TypeVPC:             actions("ec2", "DescribeVpcs"),
	spec.TypeSubnet:          actions("ec2", "DescribeSubnets"),
	spec.TypeGateway:         actions("ec2", "DescribeInternetGateways"),
	spec.TypeAddress:         actions("ec2", "DescribeAddresses"),
	spec.TypeNAT:             actions("ec2", "DescribeNatGateways"),
	spec.TypeRouteTable:      actions("ec2", "DescribeRouteTables"),
	spec.TypeEndpoint:        actions("ec2", "DescribeVpcEndpoints"),
	spec.TypeSecurityGroup:   actions("ec2", "DescribeSecurityGroups"),
	spec.TypeEndpointService: actions("ec2", "DescribeVpcEndpointServiceConfigurations"),
	spec.TypeLoadBalancer:    actions(balancing, "DescribeLoadBalancers DescribeTags"),
	spec.TypeTargetGroup:     actions(balancing, "DescribeTargetGroups DescribeTags"),
	spec.TypeZone:            actions("route53", "ListHostedZones"),
	spec.TypeOIDCProvider:    actions("iam", "ListOpenIDConnectProviders GetOpenIDConnectProvider"),
	spec.TypeRole:            actions("iam", "ListRoles GetRole"),
	spec.TypeInstanceProfile: actions("iam", "ListInstanceProfiles GetInstanceProfile"),
}

// searchForMark allows the search for strays with the credentials of a purpose.
func (b *builder) searchForMark(purpose spec.Purpose) {
	accesses := b.Accesses()
	for _, typ := range accesses.MarkedTypes(accesses.For(purpose)) {
		b.allow("Read", markReads[typ], anyResource, nil)
	}
}
