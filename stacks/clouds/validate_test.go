package clouds_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/internal/spectest"
)

const (
	ownIAM   = "arn:aws:iam::111111111111:"
	otherIAM = "arn:aws:iam::222222222222:"
	hub      = "hub: {clusterArn: 'arn:aws:eks:us-east-1:222222222222:cluster/hub', managedClusterArn: 'arn:aws:eks:us-east-1:111111111111:cluster/x'}"
)

func TestValidationBlamesTheField(t *testing.T) {
	t.Parallel()
	workers := func(list string) string { return "network: {workerSubnets: [" + list + "]}" }
	link := func(inside string) string { return "endpointAccess: Private, privateLink: {" + inside + "}" }
	role := func(inside string) string { return "identity: {roles: [{name: r, " + inside + "}]}" }
	statement := func(inside string) string {
		return role("serviceAccounts: [a/b], policy: {Statement: {Effect: Allow, " + inside + "}}")
	}
	var long []string
	for letter := range strings.SplitSeq("abcdefgh", "") {
		long = append(long, strings.Repeat(letter, 251))
	}
	for _, tc := range [][3]string{
		{"both clouds are given", "aws: {region: nowhere, account: 111111111111}, azure: {location: eastus}, network: {cidr: bad}, tags: {'aws:k': v}",
			"azure aws.region network.cidr tags.aws:k azure.subscription"},
		{"both clouds are given and the rest is Azure's", "aws: {region: us-east-1}, azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, " +
			"privateLink: {resourceGroup: g}, network: {egress: PerZone, workerSubnets: [{name: w}]}", "azure aws.account network.workerSubnets[0].zone network.egress"},
		{"no cloud is given", "aws: null, infraId: A, network: {cidr: bad}", "infraId aws network.cidr"},
		{"the private link has several faults", "endpointAccess: Inner, privateLink: {managedBy: Me, roleArn: r, services: [{name: s}]}",
			"endpointAccess privateLink.managedBy privateLink.roleArn privateLink.services[0].port"},
		{"the account is short", "aws: {region: us-east-1, account: 1234}", "aws.account"},
		{"the region is a zone", "aws: {region: us-east-1a, account: 111111111111}", "aws.region"},
		{"the role is in another account", spectest.OnAWS("roleArn: '" + otherIAM + "role/r'"), "aws.roleArn"},
		{"the role is in another partition", "aws: {region: cn-northwest-1, account: 111111111111, roleArn: '" + ownIAM + "role/r'}", "aws.roleArn"},
		{"an external ID has no role", spectest.OnAWS("externalId: abc"), "aws.externalId"},
		{"a shared VPC has no ID", spectest.OnAWS("sharedVpc: {endpointRoleArn: '" + otherIAM + "role/r'}"), "network.id"},
		{"the range has host bits", "network: {cidr: 10.0.0.1/16}", "network.cidr"},
		{"the range is too large", "network: {cidr: 10.0.0.0/8}", "network.cidr"},
		{"the range is too small for three zones", "network: {cidr: 10.0.0.0/26}", "network.cidr"},
		{"the range is IPv6", "network: {cidr: 'fd00::/16'}", "network.cidr"},
		{"a borrowed network has a range", "network: {id: vpc-1, cidr: 10.0.0.0/16}", "network.cidr"},
		{"zones repeat or are elsewhere", "network: {zones: [us-east-1a, us-east-1a, us-west-2a]}", "network.zones[1] network.zones[2]"},
		{"a subnet has neither ID nor name", workers("{zone: us-east-1a}"), "network.workerSubnets[0]"},
		{"a new subnet has no zone", workers("{name: w}"), "network.workerSubnets[0].zone"},
		{"subnets overlap", workers("{name: a, zone: us-east-1a, cidr: 10.0.0.0/24}, {name: b, zone: us-east-1a, cidr: 10.0.0.0/25}"), "network.workerSubnets[1].cidr"},
		{"choices are unknown", "network: {egress: All}, endpointAccess: Secret, driftPolicy: Fix", "network.egress endpointAccess driftPolicy"},
		{"a principal is a wildcard or has a path", link("allowedPrincipals: ['*', '" + otherIAM + "role/p/r']"), "privateLink.allowedPrincipals[0] privateLink.allowedPrincipals[1]"},
		{"a service has no port", link("services: [{name: s}]"), "privateLink.services[0].port"},
		{"two services share a record", link("services: [{name: a, port: 1, records: [api]}, {name: b, port: 2, records: [API]}]"), "privateLink.services[1].records[0]"},
		{"another account has no load balancer", link("roleArn: '" + otherIAM + "role/r', services: [{name: s, port: 1}]"), "privateLink.services[0].loadBalancer"},
		{"a service is in another region", link("services: [{name: s, port: 1, serviceName: com.amazonaws.vpce.us-west-2.vpce-svc-1}]"), "privateLink.services[0].serviceName"},
		{"the local zone would hide the public one", "dns: {baseDomain: example.com, localZone: Example.com.}", "dns.localZone"},
		{"the issuer has no scheme", "identity: {issuerUrl: oidc.example.com}", "identity.issuerUrl"},
		{"the issuer ends in a slash", "identity: {issuerUrl: 'https://oidc.example.com/'}", "identity.issuerUrl"},
		{"the provider is another issuer's", "identity: {issuerUrl: 'https://a.example', providerArn: '" + ownIAM + "oidc-provider/b.example'}", "identity.providerArn"},
		{"the preset's names would be too long", "infraId: " + strings.Repeat("x", 33) + ", identity: {preset: hypershift}", "infraId"},
		{"a role has a preset's name", "identity: {preset: hypershift, roles: [{name: Node-Pool, serviceAccounts: [a/b]}]}", "identity.roles[0].name"},
		{"a role trusts nobody", role(""), "identity.roles[0]"},
		{"a service account is a wildcard", role("serviceAccounts: ['a/*']"), "identity.roles[0].serviceAccounts[0]"},
		{"a statement has no resource", statement("Action: 's3:*'"), "identity.roles[0].policy.Statement[0].Resource"},
		{"a resource is in another partition", statement("Action: '*', Resource: 'arn:aws-cn:s3:::b'"), "identity.roles[0].policy.Statement[0].Resource[0]"},
		{"a policy is pasted as text", role(`serviceAccounts: [a/b], policy: '{"Statement":[{"Effect":"allow","Action":"*","Resource":"*"}]}'`), "identity.roles[0].policy.Statement[0].Effect"},
		{"the hub has no ARNs", "hub: {driver: awsirsa}", "hub.clusterArn hub.managedClusterArn"},
		{"the preset's trust grows too long", "identity: {preset: hypershift, issuerUrl: 'https://a.example', audiences: [" + strings.Join(long, ", ") + "]}", "identity.audiences"},
		{"the agent's audience is missing", hub + ", identity: {audiences: [other]}", "identity.audiences"},
		{"the controller cannot take a tag", "loadBalancerController: true, tags: {k: a b}", "tags.k"},
	} {
		t.Run("when "+tc[0]+", it should blame "+tc[2], func(t *testing.T) {
			t.Parallel()
			spectest.WantFields(t, spectest.Read(tc[1]).Check(), tc[2])
		})
	}
}

func TestASpecOnBothCloudsNamesTheCloudOfEachFault(t *testing.T) {
	t.Parallel()
	faults := spectest.Read("aws: {region: us-east-1}, azure: {subscription: 00000000-0000-0000-0000-000000000001}").Check()
	want := "spec.azure: cannot stand with aws, since a cluster is on one cloud; remove one of them\n" +
		"spec.aws.account: on AWS, is required; give all 12 digits of an account ID, with leading zeros and no hyphens\n" +
		"spec.azure.location: on Azure, is required; give a location such as eastus"
	if faults.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", faults, want)
	}
}
