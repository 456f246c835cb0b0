package run_test

import (
	"fmt"
	"strings"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	h "github.com/berth-infra/berth/test/harness"
)

// program is a spec, with a recording in testdata of what berth's Pulumi program declares for it. To record:
//
//	go test ./automation/internal/run -run TestRecord -record
type program struct {
	name string
	spec string
	// borrows, if set, adds the resources of others that the spec names.
	borrows func(*fixture) h.Resources
}

// programs are all that are recorded.
var programs []program

func recorded(p program) program {
	programs = append(programs, p)
	return p
}

// with adds settings that change nothing in what the program declares.
func (p program) with(settings string) program {
	p.spec += ", " + settings
	return p
}

const (
	ownSubscription   = "00000000-0000-0000-0000-000000000001"
	otherSubscription = "00000000-0000-0000-0000-000000000002"
	ownRoleARN        = "arn:aws:iam::123456789012:role/a-own"
	borrowedZoneID    = "ZBORROWED"
	borrowedAzureZone = "/subscriptions/" + ownSubscription + "/resourceGroups/theirs/providers/Microsoft.Network/privateDnsZones/a.example.com"
)

// The parts of specs.
const (
	onAWS    = "aws: {region: us-east-1, account: '123456789012'}"
	onAzure  = "azure: {location: eastus, subscription: " + ownSubscription + "}"
	oneZone  = onAWS + ", network: {zones: [us-east-1a]}"
	noEgress = onAWS + ", network: {zones: [us-east-1a], egress: None}"
	oneLink  = "endpointAccess: Private, privateLink: {services: [{name: s, port: 1, records: [api]}]}"
	oneRole  = "identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: r, serviceAccounts: [a/b]}]}"
	twoRoles = "identity: {roles: [{name: own, services: [ec2.amazonaws.com]}, {name: z, services: [ec2.amazonaws.com]}]}"
)

var (
	small      = recorded(program{name: "small", spec: oneZone})
	withDomain = recorded(program{name: "domain", spec: oneZone + ", dns: {baseDomain: clusters.internal}"})
	linked     = recorded(program{name: "linked", spec: oneZone + ", " + oneLink + ", " + oneRole})
	lateRecord = recorded(program{name: "late-record", spec: strings.Replace(linked.spec, "[api]", "[api, late]", 1)})
	hypershift = recorded(program{name: "hypershift", spec: oneZone +
		", endpointAccess: Private, privateLink: {managedBy: Berth}, identity: {issuerUrl: 'https://oidc.example.com/a', preset: hypershift}"})
	roles    = recorded(program{name: "roles", spec: noEgress + ", " + twoRoles})
	ownRole  = recorded(program{name: "own-role", spec: strings.Replace(roles.spec, "aws: {", "aws: {roleArn: '"+ownRoleARN+"', ", 1)})
	borrower = recorded(program{
		name: "borrower",
		spec: noEgress + ", dns: {privateZoneId: " + borrowedZoneID + "}, identity: {providerArn: 'arn:aws:iam::123456789012:oidc-provider/oidc.example.com'}",
		borrows: func(f *fixture) h.Resources {
			return h.Resources{f.addProvider(), f.addZone(borrowedZoneID, "a.clusters.internal", f.addNetwork("10.9")[0].ID)}
		},
	})

	smallAzure    = recorded(program{name: "azure-small", spec: onAzure})
	linkedAzure   = recorded(program{name: "azure-linked", spec: onAzure + ", network: {egress: None}, " + oneLink + ", " + oneRole})
	azureBorrower = recorded(program{
		name: "azure-borrower",
		spec: "azure: {location: East US, subscription: " + ownSubscription + ", resourceGroup: theirs, tenant: " + otherSubscription +
			", clientId: " + otherSubscription + "}, dns: {baseDomain: example.com, privateZoneId: " + borrowedAzureZone + "}",
		borrows: func(f *fixture) h.Resources {
			return h.Resources{f.addToAzure(azure.TypeGroup, h.Properties{}), f.addToAzure(azure.TypeZone, h.Properties{"privateZoneName": "a.example.com", "location": "global"})}
		},
	})
)

// addNetwork adds someone else's VPC in the block prefix.0.0/16, and then a subnet in each zone.
func (f *fixture) addNetwork(prefix string, zones ...string) h.Resources {
	vpc := f.cloud.Add(h.Resource{Type: aws.TypeVPC, Properties: h.Properties{"cidrBlock": prefix + ".0.0/16"}})
	list := h.Resources{vpc}
	for i, zone := range zones {
		list = append(list, f.cloud.Add(h.Resource{Type: aws.TypeSubnet, Properties: h.Properties{
			"vpcId": vpc.ID, "availabilityZone": zone, "cidrBlock": fmt.Sprintf("%s.%d.0/24", prefix, i), "tags": map[string]any{"Name": fmt.Sprint("theirs-", i)},
		}}))
	}
	return list
}

func (f *fixture) addZone(id, name, vpcID string) h.Resource {
	return f.cloud.Add(h.Resource{Type: aws.TypeZone, ID: id, Properties: h.Properties{"name": name, "vpcs": []any{map[string]any{"vpcId": vpcID}}}})
}

func (f *fixture) addProvider() h.Resource {
	return f.cloud.Add(h.Resource{Type: aws.TypeOIDCProvider, Properties: h.Properties{"url": "https://oidc.example.com", "clientIdLists": []any{"sts.amazonaws.com"}}})
}

// addToAzure adds someone else's resource to the group "theirs".
func (f *fixture) addToAzure(typ string, properties h.Properties) h.Resource {
	properties["resourceGroupName"] = "theirs"
	return f.cloud.Add(h.Resource{Type: typ, Account: ownSubscription, Properties: properties})
}
