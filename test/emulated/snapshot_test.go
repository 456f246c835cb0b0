//go:build emulated

package emulated

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/berth-infra/berth/stacks/aws"
	awsinspect "github.com/berth-infra/berth/stacks/aws/client"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

// watched are resources beside those of the survey, so that every kind that berth declares has one with a name.
var watched = []surveyedResource{
	{"second", aws.TypeSubnet, `"vpcId": "<vpc>", "cidrBlock": "10.0.1.0/24", "availabilityZone": "us-east-1b"`, true},
	{"association", aws.TypeRouteAssociation, `"routeTableId": "<table>", "subnetId": "<second>"`, false},
	{"spare", aws.TypeRouteTable, `"vpcId": "<vpc>"`, true},
	{"route", aws.TypeRoute, `"routeTableId": "<table>", "destinationCidrBlock": "0.0.0.0/0", "natGatewayId": "<nat>"`, false},
	{"nlb2", aws.TypeLoadBalancer, `"name": "x-nlb2", "subnets": ["<subnet>"]`, true},
	{"targets2", aws.TypeTargetGroup, `"name": "x-targets2", "vpcId": "<vpc>", "port": 443`, true},
	{"extra", aws.TypeRange, `"vpcId": "<vpc>", "cidrBlock": "100.65.0.0/16"`, false},
	{"record", aws.TypeRecord, `"zoneId": "<zone>", "name": "*.more.x.internal", "type": "CNAME", "records": ["a.test"]`, false},
	{"attachment", aws.TypeRoleAttachment, `"role": "<pathed>", "policyArn": "` + adminPolicy + `"`, false},
	{"inline", aws.TypeRolePolicy, `"role": "<pathed>", "name": "own", "policy": ` + string(cloud.Encode(allowing("s3:GetObject"))), false},
}

func allowing(action string) string {
	return `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "` + action + `", "Resource": "*"}]}`
}

// edit is a change that someone makes by hand, to the resource with a name.
type edit struct {
	name, property string
	make           func(id *string) (any, error)
}

// ec2Edits change each property that berth declares and that EC2 lets change. The other properties are fixed, or tags.
// moto cannot change an endpoint's private DNS, which comes in the same answer as its subnets.
func ec2Edits(s survey, m *moto) []edit {
	c, ctx := ec2.NewFromConfig(m.config(placeOf(h.Resource{}))), s.t.Context()
	of := func(name string) *string { return new(s.hosts[name].ID) }
	on, off := &ec2types.AttributeBooleanValue{Value: new(true)}, &ec2types.AttributeBooleanValue{Value: new(false)}
	anyone := []ec2types.IpPermission{{IpProtocol: new("tcp"), FromPort: new(int32(22)), ToPort: new(int32(22)), IpRanges: []ec2types.IpRange{{CidrIp: new("0.0.0.0/0")}}}}
	return []edit{
		{"vpc", "enableDnsHostnames", func(id *string) (any, error) {
			return c.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: id, EnableDnsHostnames: off})
		}},
		{"vpc", "enableDnsSupport", func(id *string) (any, error) {
			return c.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: id, EnableDnsSupport: off})
		}},
		{"extra", "its existence", func(id *string) (any, error) {
			return c.DisassociateVpcCidrBlock(ctx, &ec2.DisassociateVpcCidrBlockInput{AssociationId: id})
		}},
		{"subnet", "mapPublicIpOnLaunch", func(id *string) (any, error) {
			return c.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{SubnetId: id, MapPublicIpOnLaunch: on})
		}},
		{"tag", "value", func(*string) (any, error) { return nil, m.tag(h.Resource{ID: *of("nodes")}, "shared", "other") }},
		{"route", "its target", func(*string) (any, error) {
			return c.ReplaceRoute(ctx, &ec2.ReplaceRouteInput{RouteTableId: of("table"), DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: of("igw")})
		}},
		{"association", "routeTableId", func(id *string) (any, error) {
			return c.ReplaceRouteTableAssociation(ctx, &ec2.ReplaceRouteTableAssociationInput{AssociationId: id, RouteTableId: of("spare")})
		}},
		{"transit", "subnetIds", func(id *string) (any, error) {
			return c.ModifyTransitGatewayVpcAttachment(ctx, &ec2.ModifyTransitGatewayVpcAttachmentInput{TransitGatewayAttachmentId: id, AddSubnetIds: []string{*of("second")}})
		}},
		{"transit", "dnsSupport", func(id *string) (any, error) {
			options := &ec2types.ModifyTransitGatewayVpcAttachmentRequestOptions{DnsSupport: ec2types.DnsSupportValueDisable}
			return c.ModifyTransitGatewayVpcAttachment(ctx, &ec2.ModifyTransitGatewayVpcAttachmentInput{TransitGatewayAttachmentId: id, Options: options})
		}},
		{"log", "its existence", func(id *string) (any, error) {
			return c.DeleteFlowLogs(ctx, &ec2.DeleteFlowLogsInput{FlowLogIds: []string{*id}})
		}},
		{"s3", "routeTableIds", func(id *string) (any, error) {
			return c.ModifyVpcEndpoint(ctx, &ec2.ModifyVpcEndpointInput{VpcEndpointId: id, AddRouteTableIds: []string{*of("spare")}})
		}},
		{"visitor", "subnetIds", func(id *string) (any, error) {
			return c.ModifyVpcEndpoint(ctx, &ec2.ModifyVpcEndpointInput{VpcEndpointId: id, AddSubnetIds: []string{*of("second")}})
		}},
		{"visitor", "securityGroupIds", func(id *string) (any, error) {
			return c.ModifyVpcEndpoint(ctx, &ec2.ModifyVpcEndpointInput{VpcEndpointId: id, AddSecurityGroupIds: []string{*of("theirs")}})
		}},
		{"group", "ingress", func(id *string) (any, error) {
			return c.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: id, IpPermissions: anyone})
		}},
		{"group", "egress", func(id *string) (any, error) {
			return c.AuthorizeSecurityGroupEgress(ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: id, IpPermissions: anyone})
		}},
		{"service", "allowedPrincipals", func(id *string) (any, error) {
			return c.ModifyVpcEndpointServicePermissions(ctx, &ec2.ModifyVpcEndpointServicePermissionsInput{ServiceId: id, AddAllowedPrincipals: []string{"*"}})
		}},
		{"service", "acceptanceRequired", func(id *string) (any, error) {
			return c.ModifyVpcEndpointServiceConfiguration(ctx, &ec2.ModifyVpcEndpointServiceConfigurationInput{ServiceId: id, AcceptanceRequired: new(false)})
		}},
		{"service", "networkLoadBalancerArns", func(id *string) (any, error) {
			return c.ModifyVpcEndpointServiceConfiguration(ctx, &ec2.ModifyVpcEndpointServiceConfigurationInput{ServiceId: id, AddNetworkLoadBalancerArns: []string{*of("nlb2")}})
		}},
		{"nat", "its existence", func(id *string) (any, error) {
			return c.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: id})
		}},
		{"igw", "vpcId", func(id *string) (any, error) {
			return c.DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: id, VpcId: of("vpc")})
		}},
	}
}

func linkEdits(s survey, m *moto) []edit {
	cfg, ctx := m.config(placeOf(h.Resource{})), s.t.Context()
	c, dns := elb.NewFromConfig(cfg), route53.NewFromConfig(cfg)
	of := func(name string) *string { return new(s.hosts[name].ID) }
	upsert := func(ttl int64, value string) func(*string) (any, error) {
		set := &route53types.ResourceRecordSet{Name: new("*.more.x.internal"), Type: "CNAME", TTL: &ttl, ResourceRecords: []route53types.ResourceRecord{{Value: &value}}}
		batch := &route53types.ChangeBatch{Changes: []route53types.Change{{Action: "UPSERT", ResourceRecordSet: set}}}
		return func(*string) (any, error) {
			return dns.ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{HostedZoneId: of("zone"), ChangeBatch: batch})
		}
	}
	return []edit{
		{"nlb", "subnets", func(id *string) (any, error) {
			return c.SetSubnets(ctx, &elb.SetSubnetsInput{LoadBalancerArn: id, Subnets: []string{*of("subnet"), *of("second")}})
		}},
		{"nlb", "enableCrossZoneLoadBalancing", func(id *string) (any, error) {
			attribute := elbtypes.LoadBalancerAttribute{Key: new("load_balancing.cross_zone.enabled"), Value: new("true")}
			return c.ModifyLoadBalancerAttributes(ctx, &elb.ModifyLoadBalancerAttributesInput{LoadBalancerArn: id, Attributes: []elbtypes.LoadBalancerAttribute{attribute}})
		}},
		{"targets", "healthCheck", func(id *string) (any, error) {
			return c.ModifyTargetGroup(ctx, &elb.ModifyTargetGroupInput{TargetGroupArn: id, HealthyThresholdCount: new(int32(9))})
		}},
		{"targets", "deregistrationDelay", func(id *string) (any, error) {
			attribute := elbtypes.TargetGroupAttribute{Key: new("deregistration_delay.timeout_seconds"), Value: new("7")}
			return c.ModifyTargetGroupAttributes(ctx, &elb.ModifyTargetGroupAttributesInput{TargetGroupArn: id, Attributes: []elbtypes.TargetGroupAttribute{attribute}})
		}},
		{"listener", "port", func(id *string) (any, error) {
			return c.ModifyListener(ctx, &elb.ModifyListenerInput{ListenerArn: id, Port: new(int32(22))})
		}},
		{"listener", "defaultActions", func(id *string) (any, error) {
			return c.ModifyListener(ctx, &elb.ModifyListenerInput{ListenerArn: id, DefaultActions: []elbtypes.Action{{Type: "forward", TargetGroupArn: of("targets2")}}})
		}},
		{"zone", "comment", func(id *string) (any, error) {
			return dns.UpdateHostedZoneComment(ctx, &route53.UpdateHostedZoneCommentInput{Id: id, Comment: new("mine")})
		}},
		{"zone", "vpcs", func(id *string) (any, error) {
			return dns.DisassociateVPCFromHostedZone(ctx, &route53.DisassociateVPCFromHostedZoneInput{HostedZoneId: id, VPC: &route53types.VPC{VPCId: of("vpc"), VPCRegion: "us-east-1"}})
		}},
		{"record", "ttl", upsert(1, "a.test")},
		{"record", "records", upsert(1, "b.test")},
	}
}

// identityEdits lacks a provider's audiences, which moto cannot change. They come in the same answer as its thumbprints.
func identityEdits(s survey, m *moto) []edit {
	cfg, ctx := m.config(placeOf(h.Resource{})), s.t.Context()
	c, clusters := iam.NewFromConfig(cfg), eks.NewFromConfig(cfg)
	const principal = "arn:aws:iam::123456789012:role/x-role"
	return []edit{
		{"oidc", "thumbprintLists", func(id *string) (any, error) {
			return c.UpdateOpenIDConnectProviderThumbprint(ctx, &iam.UpdateOpenIDConnectProviderThumbprintInput{OpenIDConnectProviderArn: id, ThumbprintList: []string{strings.Repeat("1", 40)}})
		}},
		{"role", "assumeRolePolicy", func(id *string) (any, error) {
			return c.UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: id, PolicyDocument: new(trusting("eks"))})
		}},
		{"role", "permissionsBoundary", func(id *string) (any, error) {
			return c.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: id, PermissionsBoundary: new(adminPolicy)})
		}},
		{"role", "description", func(id *string) (any, error) {
			return c.UpdateRole(ctx, &iam.UpdateRoleInput{RoleName: id, Description: new("mine")})
		}},
		{"role", "maxSessionDuration", func(id *string) (any, error) {
			return c.UpdateRole(ctx, &iam.UpdateRoleInput{RoleName: id, Description: new("mine"), MaxSessionDuration: new(int32(7200))})
		}},
		{"inline", "policy", func(*string) (any, error) {
			return c.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: new("whole"), PolicyName: new("own"), PolicyDocument: new(allowing("*"))})
		}},
		{"attachment", "its existence", func(*string) (any, error) {
			return c.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: new("whole"), PolicyArn: new(adminPolicy)})
		}},
		{"profile", "role", func(id *string) (any, error) {
			return c.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: id, RoleName: new("x-role")})
		}},
		{"pod", "roleArn", func(id *string) (any, error) {
			cluster, association, _ := strings.Cut(*id, ",")
			return clusters.UpdatePodIdentityAssociation(ctx, &eks.UpdatePodIdentityAssociationInput{ClusterName: &cluster, AssociationId: &association, RoleArn: new(principal)})
		}},
		{"entry", "kubernetesGroups", func(*string) (any, error) {
			return clusters.UpdateAccessEntry(ctx, &eks.UpdateAccessEntryInput{ClusterName: new("hub"), PrincipalArn: new(principal), KubernetesGroups: []string{"admins"}})
		}},
		{"entry", "userName", func(*string) (any, error) {
			return clusters.UpdateAccessEntry(ctx, &eks.UpdateAccessEntryInput{ClusterName: new("hub"), PrincipalArn: new(principal), Username: new("root")})
		}},
	}
}

// The SDK takes its endpoint from the environment, so this test cannot run beside others.
func TestTheSDKsSnapshotChangesWithEachPropertyOfEachKind(t *testing.T) {
	m := newMoto(t, "").(*moto)
	m.serveThisProcess()
	access := spec.Access{Platform: spec.PlatformAWS, Account: ambientAccount, Region: "us-east-1"}
	s := survey{t: t, account: h.Must(awsinspect.Cloud{}.Open(t.Context(), access))(t), hosts: map[string]cloud.Resource{}}
	items := slices.Concat(surveyed, watched)
	s.fill(m, items)
	m.Set(h.Resource{ID: s.hosts["nodes"].ID}, "tags.shared", "one")
	items = append(items, surveyedResource{"tag", aws.TypeTag, `"resourceId": "<nodes>", "key": "shared"`, false})
	s.hosts["tag"] = cloud.Resource{Type: aws.TypeTag}

	// A drift check reads in a batch, where a list of what bears the mark answers for the rest.
	digest := func(name string) string {
		item := items[slices.IndexFunc(items, func(item surveyedResource) bool { return item.name == name })]
		resource := inspect.Stored{Resource: s.hosts[name]}
		h.OK(t, json.Unmarshal([]byte("{"+s.expand(item.properties)[0]+"}"), &resource.Inputs))
		batched := inspect.WithBatch(t.Context(), &inspect.Batch{UIDs: []string{"another", "uid"}})
		return h.Must(s.account.Snapshot(batched, []inspect.Stored{resource}))(t)[0]
	}
	var edits []edit
	listed := m.List()
	for _, name := range slices.Sorted(maps.Keys(s.hosts)) {
		host := s.hosts[name]
		if kind, declared := cloud.LookupKind(host.Type); declared && kind.TagLimit > 0 {
			edits = append(edits, edit{name, "tags", func(*string) (any, error) {
				same := listed.Of(host.Type)
				if host.Type == aws.TypeAccessEntry || host.Type == aws.TypePodIdentity {
					return nil, m.tag(same.One(t), "probe", "x")
				}
				return nil, m.tag(h.Resource{Type: host.Type, ID: host.ID}, "probe", "x")
			}})
		}
	}
	untried := maps.Clone(aws.Cloud{}.Traits().Kinds)
	for _, e := range slices.Concat(edits, linkEdits(s, m), identityEdits(s, m), ec2Edits(s, m)) {
		before := digest(e.name)
		if before == "" || digest(e.name) != before {
			t.Errorf("%s has no steady snapshot", e.name)
		}
		if _, err := e.make(new(s.hosts[e.name].ID)); err != nil {
			t.Errorf("changing %s of %s: %v", e.property, e.name, err)
		} else if digest(e.name) == before {
			t.Errorf("a change to %s of %s goes unnoticed", e.property, e.name)
		}
		delete(untried, s.hosts[e.name].Type)
	}
	h.Equal(t, "the kinds that were not tried", slices.Sorted(maps.Keys(untried)), nil)
}
