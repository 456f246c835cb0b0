//go:build emulated

package emulated

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	awsinspect "github.com/berth-infra/berth/stacks/aws/client"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

const (
	adminPolicy  = "arn:aws:iam::aws:policy/AdministratorAccess"
	clusterAdmin = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
	hubEntry     = `"clusterName": "hub", "principalArn": "arn:aws:iam::123456789012:role/x-role"`
)

// surveyedResource is one to add to a cloud. In properties and in answers, <name> stands for the ID of the resource of that
// name. A resource that is marked has its name as its logical name.
type surveyedResource struct {
	name, typ, properties string
	marked                bool
}

// surveyed is a cloud's contents.
var surveyed = []surveyedResource{
	{"vpc", aws.TypeVPC, `"cidrBlock": "10.0.0.0/16"`, true},
	{"peer", aws.TypeVPC, `"cidrBlock": "10.1.0.0/16", "enableDnsHostnames": false, "tags": {"` + tags.KeyUID + `": "another"}`, false},
	{"subnet", aws.TypeSubnet, `"vpcId": "<vpc>", "cidrBlock": "10.0.0.0/24", "availabilityZone": "us-east-1a"`, true},
	{"igw", aws.TypeGateway, `"vpcId": "<vpc>"`, true},
	{"eigw", aws.TypeEgressGateway, `"vpcId": "<vpc>"`, false},
	{"vgw", aws.TypeVPNGateway, `"vpcId": "<vpc>"`, false},
	{"acl", aws.TypeNetworkACL, `"vpcId": "<vpc>"`, false},
	{"pcx", aws.TypePeering, `"vpcId": "<peer>", "peerVpcId": "<vpc>"`, false},
	{"eip", aws.TypeAddress, `"domain": "vpc"`, true},
	{"nat", aws.TypeNAT, `"subnetId": "<subnet>", "allocationId": "<eip>"`, true},
	{"table", aws.TypeRouteTable, `"vpcId": "<vpc>"`, true},
	{"", aws.TypeRouteAssociation, `"routeTableId": "<table>", "subnetId": "<subnet>"`, false},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "0.0.0.0/1", "vpcPeeringConnectionId": "<pcx>"`, false},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "203.0.113.0/24", "gatewayId": "<igw>"`, false},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationIpv6CidrBlock": "::/0", "egressOnlyGatewayId": "<eigw>"`, false},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "198.51.100.0/24", "gatewayId": "<vgw>"`, false},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "192.168.0.0/16", "natGatewayId": "<nat>"`, false},
	{"range", aws.TypeRange, `"vpcId": "<peer>", "cidrBlock": "100.64.0.0/16"`, false},
	{"pods", aws.TypeSubnet, `"vpcId": "<peer>", "cidrBlock": "100.64.0.0/18", "availabilityZone": "us-east-1a"`, false},
	{"nodes", aws.TypeSubnet, `"vpcId": "<peer>", "cidrBlock": "10.1.0.0/24", "availabilityZone": "us-east-1a"`, false},
	{"tgw", aws.TypeTransitGateway, ``, false},
	{"transit", aws.TypeTransit, `"transitGatewayId": "<tgw>", "vpcId": "<vpc>", "subnetIds": ["<subnet>"]`, true},
	{"", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "172.16.0.0/12", "transitGatewayId": "<tgw>"`, false},
	{"log", aws.TypeFlowLog, `"vpcId": "<vpc>", "logDestination": "arn:aws:s3:::logs"`, true},
	{"s3", aws.TypeEndpoint, `"vpcId": "<vpc>", "serviceName": "com.amazonaws.us-east-1.s3", "vpcEndpointType": "Gateway"`, true},
	{"group", aws.TypeSecurityGroup, `"vpcId": "<vpc>", "name": "x-group"`, true},
	{"theirs", aws.TypeSecurityGroup, `"vpcId": "<vpc>", "name": "theirs", "ingress": [{"securityGroups": ["<group>"]}]`, false},
	{"eni", aws.TypeInterface, `"subnetId": "<subnet>", "securityGroups": ["<group>"]`, false},
	{"nlb", aws.TypeLoadBalancer, `"name": "x-nlb", "subnets": ["<subnet>"]`, true},
	{"targets", aws.TypeTargetGroup, `"name": "x-targets", "vpcId": "<vpc>", "port": 443`, true},
	{"listener", aws.TypeListener, `"loadBalancerArn": "<nlb>", "port": 443, "defaultActions": [{"targetGroupArn": "<targets>"}]`, false},
	{"service", aws.TypeEndpointService, `"networkLoadBalancerArns": ["<nlb>"]`, true},
	{"visitor", aws.TypeEndpoint, `"vpcId": "<vpc>", "subnetIds": ["<subnet>"], "serviceName": "com.amazonaws.vpce.us-east-1.<service>"`, false},
	{"zone", aws.TypeZone, `"name": "x.internal", "comment": "berth uid zone", "vpcs": [{"vpcId": "<vpc>"}]`, true},
	{"namesake", aws.TypeZone, `"name": "y.internal", "comment": "theirs", "vpcs": [{"vpcId": "<vpc>"}]`, false},
	{"", aws.TypeZone, `"name": "y.internal", "comment": "elsewhere", "vpcs": [{"vpcId": "<peer>"}]`, false},
	{"", aws.TypeZoneAssociation, `"zoneId": "<zone>", "vpcId": "<peer>"`, false},
	{"", aws.TypeRecord, `"zoneId": "<zone>", "name": "*.apps.x.internal", "type": "CNAME", "records": ["a.test"]`, false},
	{"", aws.TypeRecord, `"zoneId": "<zone>", "name": "sub.x.internal", "type": "NS", "records": ["ns.test"]`, false},
	{"oidc", aws.TypeOIDCProvider, `"url": "https://oidc.example.com/x"`, true},
	{"role", aws.TypeRole, `"name": "x-role"`, true},
	{"truster", aws.TypeRole, `"name": "theirs", "assumeRolePolicy": "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", ` +
		`\"Action\": \"sts:AssumeRoleWithWebIdentity\", \"Principal\": {\"Federated\": \"<oidc>\"}}]}"`, false},
	{"profile", aws.TypeInstanceProfile, `"name": "x-profile", "role": "<role>"`, true},
	{"", aws.TypeRoleAttachment, `"role": "<role>", "policyArn": "` + adminPolicy + `"`, false},
	{"", aws.TypeRolePolicy, `"role": "<role>", "name": "extra",
		"policy": "{\"Version\": \"2012-10-17\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": \"*\", \"Resource\": \"*\"}]}"`, false},
	{"pathed", aws.TypeRole, `"name": "whole", "path": "/platform/"`, true},
	{"eks", aws.TypeEKSCluster, `"name": "x-eks", "vpcConfig": {"vpcId": "<vpc>"}`, false},
	{"pod", aws.TypePodIdentity, `"clusterName": "<eks>", "namespace": "n", "serviceAccount": "s", "roleArn": "arn:aws:iam::123456789012:role/platform/whole"`, true},
	{"entry", aws.TypeAccessEntry, hubEntry, false},
	{"", aws.TypeAccessPolicy, hubEntry + `, "policyArn": "` + clusterAdmin + `"`, false},
}

// surveyedGrants and surveyedDependents are the answers for each host, as noun and ID. Any other host has none.
var (
	surveyedGrants = map[string][]string{
		"table":   {"route <table>_0.0.0.0/1", "route <table>_203.0.113.0/24", "route <table>_::/0"},
		"nlb":     {"listener <listener>"},
		"service": {"connection <visitor> 123456789012"},
		"role":    {"managed policy <role>/" + adminPolicy, "inline policy <role>:extra"},
		"entry":   {"access policy hub#arn:aws:iam::123456789012:role/x-role#" + clusterAdmin},
	}
	surveyedDependents = map[string][]string{
		"vpc": {
			"subnet <subnet>", "security group <group>", "security group <theirs>", "route table <table>", "network ACL <acl>", "endpoint <s3>",
			"internet gateway <igw>", "egress-only internet gateway <eigw>", "VPN gateway <vgw>", "peering connection <pcx>",
		},
		"peer":    {"peering connection <pcx>", "subnet <pods>", "subnet <nodes>"},
		"range":   {"subnet <pods>"},
		"transit": {"route <table>_172.16.0.0/12"},
		"igw":     {"route <table>_203.0.113.0/24"},
		"nat":     {"route <table>_192.168.0.0/16"},
		"table":   {"association with subnet <subnet>/<table>"},
		"group":   {"network interface <eni>", "security group <theirs>"},
		"nlb":     {"endpoint service <service>"},
		"zone": {
			"DNS record <zone>_*.apps.x.internal_CNAME", "DNS record <zone>_sub.x.internal_NS", "association with VPC <vpc>", "association with VPC <peer>",
		},
		"namesake": {"association with VPC <vpc>"},
		"oidc":     {"role <truster>"},
		"role":     {"instance profile arn:aws:iam::123456789012:instance-profile/<profile>"},
	}
)

// survey holds what was added to a cloud, by name.
type survey struct {
	t       *testing.T
	account inspect.Account
	hosts   map[string]cloud.Resource
}

func (s survey) expand(texts ...string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		for name, host := range s.hosts {
			texts[i] = strings.ReplaceAll(texts[i], "<"+name+">", host.ID)
		}
	}
	return slices.Sorted(slices.Values(texts))
}

func (s survey) lines(found []inspect.Attachment, err error) []string {
	s.t.Helper()
	h.OK(s.t, err)
	var lines []string
	for _, a := range found {
		lines = append(lines, strings.TrimSpace(a.Noun+" "+a.ID+" "+a.Consumer))
	}
	return slices.Sorted(slices.Values(lines))
}

// fill returns the resources that it marked.
func (s survey) fill(account h.Cloud, items []surveyedResource) (marked []inspect.Marked) {
	for _, item := range items {
		r := h.Resource{Type: item.typ}
		h.OK(s.t, json.Unmarshal([]byte("{"+s.expand(item.properties)[0]+"}"), &r.Properties))
		if item.marked {
			r.Properties["tags"] = map[string]any{tags.KeyUID: "uid", tags.KeyResource: item.name}
		}
		id := account.Add(r).ID
		if item.name != "" {
			s.hosts[item.name] = cloud.Resource{Type: item.typ, ID: id}
		}
		if item.marked {
			marked = append(marked, inspect.Marked{Type: item.typ, Name: item.name, ID: id, UID: "uid"})
		}
	}
	return marked
}

func byName(list []inspect.Marked) []inspect.Marked {
	return slices.SortedFunc(slices.Values(list), func(a, b inspect.Marked) int { return strings.Compare(a.Name, b.Name) })
}

func (s survey) checkSurroundings() {
	t, ctx, account, vpc := s.t, s.t.Context(), s.account.(aws.Account), s.hosts["vpc"].ID
	tables := h.Must(account.RouteTables(ctx, vpc))(t)
	h.Equal(t, "the subnets' tables", tables.BySubnet, map[string]string{s.hosts["subnet"].ID: s.hosts["table"].ID})
	h.Contains(t, tables.Main, "rtb-")
	gateways := map[string]bool{}
	for _, endpoint := range h.Must(account.Endpoints(ctx, vpc))(t) {
		gateways[endpoint.ID] = endpoint.Gateway
	}
	h.Equal(t, "which endpoints are gateways", gateways, map[string]bool{s.hosts["s3"].ID: true, s.hosts["visitor"].ID: false})
	h.Equal(t, "the transit gateway", h.Must(account.TransitGateway(ctx, s.hosts["tgw"].ID, vpc))(t), &aws.TransitGateway{
		Owner: ambientAccount, State: "available", Attachments: []aws.TransitAttachment{
			{ID: s.hosts["transit"].ID, State: "available", Tags: map[string]string{tags.KeyUID: "uid", tags.KeyResource: "transit"}},
		},
	})
	h.Equal(t, "a missing gateway", h.Must(account.TransitGateway(ctx, "tgw-00000000000000000", ""))(t), nil)
	h.Equal(t, "the EKS cluster", h.Must(account.EKSCluster(ctx, "x-eks"))(t), &aws.EKSCluster{Status: "ACTIVE", VPCID: vpc})
	h.Equal(t, "a missing EKS cluster", h.Must(account.EKSCluster(ctx, "y"))(t), nil)
}

// checkFittings finds, retags and reads the kinds that only some clusters have.
func (s survey) checkFittings() {
	t, ctx := s.t, s.t.Context()
	for name, inputs := range map[string]aws.Inputs{
		"range":   {VPCID: s.hosts["peer"].ID, CIDRBlock: "100.64.0.0/16"},
		"transit": {VPCID: s.hosts["vpc"].ID, TransitGatewayID: s.hosts["tgw"].ID},
		"log":     {VPCID: s.hosts["vpc"].ID},
		"pod":     {ClusterName: "x-eks", Namespace: "n", ServiceAccount: "s"},
	} {
		host := s.hosts[name]
		ours, _, err := inspect.Find(ctx, s.account, inspect.Create{Type: host.Type, UID: "uid", Name: name, Inputs: inputs}, nil)
		h.OK(t, err)
		h.Equal(t, "the outcome of creating "+name, ours, []string{host.ID})
		if host.Kind().TagLimit == 0 {
			continue
		}
		want := map[string]string{tags.KeyUID: "uid", "team": "a"}
		h.OK(t, s.account.Retag(ctx, host, inspect.TagsBetween(h.Must(s.account.Describe(ctx, host))(t).Tags, want)))
		h.Equal(t, "the retagged "+name, h.Must(s.account.Describe(ctx, host))(t), &inspect.Description{Tags: want})
	}
}

func checkSurvey(t *testing.T, account h.Cloud, direct inspect.Cloud) {
	ctx := t.Context()
	s := survey{t: t, account: h.Must(direct.Open(ctx, spec.Access{Platform: spec.PlatformAWS, Account: ambientAccount, Region: "us-east-1"}))(t), hosts: map[string]cloud.Resource{}}
	marked := s.fill(account, surveyed)
	h.Equal(t, "what bears the mark", byName(h.Must(s.account.Marked(ctx, inspect.Mark{UID: "uid", InfraID: "x", Names: []string{"EKS cluster x-eks"}}))(t)), byName(marked))
	batched := inspect.WithBatch(ctx, &inspect.Batch{UIDs: []string{"another", "uid"}})
	h.Equal(t, "the same in a batch", byName(h.Must(s.account.Marked(batched, inspect.Mark{UID: "uid", InfraID: "x", Names: []string{"EKS cluster x-eks"}}))(t)), byName(marked))
	h.Equal(t, "the marked zones", h.Must(s.account.Marked(ctx, inspect.Mark{UID: "uid", InfraID: "x", Types: []string{aws.TypeZone}}))(t),
		[]inspect.Marked{{Type: aws.TypeZone, Name: "zone", ID: s.hosts["zone"].ID, UID: "uid"}})

	create := inspect.Create{Type: aws.TypeZone, UID: "uid", Name: "new", Inputs: aws.Inputs{Name: "y.internal", VPCID: s.hosts["vpc"].ID}}
	ours, others, err := inspect.Find(ctx, s.account, create, nil)
	h.OK(t, err)
	h.Equal(t, "a zone's own creates and namesakes", [][]string{ours, others}, [][]string{nil, s.expand("<namesake>")})
	h.Equal(t, "a zone's VPCs", len(h.Must(s.account.Describe(ctx, s.hosts["zone"]))(t).Zone.VPCs), 2)
	for name, want := range map[string][]string{"vpc": nil, "peer": {"enableDnsHostnames"}} {
		h.Equal(t, "what is off in "+name, h.Must(s.account.(aws.Account).DisabledDNS(ctx, s.hosts[name].ID))(t), want)
	}
	s.checkSurroundings()
	s.checkFittings()

	for name, host := range s.hosts {
		h.Equal(t, "the dependents of "+name, s.lines(s.account.Dependents(ctx, host)), s.expand(surveyedDependents[name]...))
		h.Equal(t, "the grants of "+name, s.lines(s.account.Grants(ctx, host)), s.expand(surveyedGrants[name]...))
		// This ID is of the same form, and names nothing.
		absent := cloud.Resource{Type: host.Type, ID: host.ID[:len(host.ID)-4] + "0000"}
		h.Equal(t, "the dependents of a missing "+name, s.lines(s.account.Dependents(ctx, absent)), nil)
		h.Equal(t, "the grants of a missing "+name, s.lines(s.account.Grants(ctx, absent)), nil)
	}
	for name := range maps.Keys(surveyedGrants) {
		host := s.hosts[name]
		for _, grant := range h.Must(s.account.Grants(ctx, host))(t) {
			h.OK(t, s.account.Detach(ctx, host, grant))
			h.OK(t, s.account.Detach(ctx, host, grant))
		}
		h.Equal(t, "the grants of "+name+" once detached", s.lines(s.account.Grants(ctx, host)), nil)
	}
	h.Equal(t, "the routes that stay", len(account.List().Of(aws.TypeRoute)), 3)
}

// The SDK takes its endpoint from the environment, so this test cannot run beside others.
func TestTheSDKAndTheSandboxSurveyAlike(t *testing.T) {
	t.Run("sandbox", func(t *testing.T) {
		account := h.NewSandbox(t, t.TempDir()).(*h.Sandbox)
		checkSurvey(t, account, account.Cloud)
	})
	t.Run("moto", func(t *testing.T) {
		account := newMoto(t, "").(*moto)
		account.serveThisProcess()
		checkSurvey(t, account, awsinspect.Cloud{})
	})
}
