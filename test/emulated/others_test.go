//go:build emulated

package emulated

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/google/uuid"

	"github.com/berth-infra/berth/components/plan/policy"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

// Add takes the properties that the sandbox does, and gives the ID that List does.
func (m *moto) Add(r h.Resource) h.Resource {
	m.t.Helper()
	if r.Type == awscloud.TypeEKSCluster {
		r.ID = m.addCluster(r)
		return r
	}
	o := m.other(r)
	for _, add := range []func() string{o.addNetwork, o.addToVPC, o.addFitting, o.addLink, o.addDNS, o.addIdentity} {
		if r.ID = add(); r.ID != "" {
			break
		}
	}
	if r.ID == "" {
		m.t.Fatalf("the rig cannot add a %s", r.Type)
	}
	for key, value := range r.Properties.Tags() {
		m.Set(r, "tags."+key, value)
	}
	if len(r.SharedWith) > 0 {
		m.share(r.ID, r.Account)
	}
	return r
}

// other is someone who makes or removes one resource. Each method that adds returns "" for a type that is not its own.
type other struct {
	h.Resource
	t   *testing.T
	ctx context.Context //nolint:containedctx // It lives for one call.
	cfg aws.Config
	ec2 *ec2.Client
}

func (m *moto) other(r h.Resource) other {
	cfg := m.config(placeOf(r))
	return other{Resource: r, t: m.t, ctx: m.t.Context(), cfg: cfg, ec2: ec2.NewFromConfig(cfg)}
}

// text is nil for a property that is absent.
func (o other) text(name string) *string {
	if o.Properties.Text(name) == "" {
		return nil
	}
	return new(o.Properties.Text(name))
}

func (o other) port() *int32 {
	var port int32
	h.OK(o.t, json.Unmarshal(h.Must(json.Marshal(o.Properties["port"]))(o.t), &port))
	return &port
}

func (o other) addNetwork() string {
	t, ctx := o.t, o.ctx
	switch o.Type {
	case awscloud.TypeVPC:
		id := h.Must(o.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: o.text("cidrBlock")}))(t).Vpc.VpcId
		// As in the sandbox, DNS is on unless the properties say otherwise.
		hostnames := &ec2types.AttributeBooleanValue{Value: new(o.Properties["enableDnsHostnames"] != false)}
		h.Must(o.ec2.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: id, EnableDnsHostnames: hostnames}))(t)
		return *id
	case awscloud.TypeSubnet:
		in := &ec2.CreateSubnetInput{VpcId: o.text("vpcId"), CidrBlock: o.text("cidrBlock"), AvailabilityZone: o.text("availabilityZone")}
		return *h.Must(o.ec2.CreateSubnet(ctx, in))(t).Subnet.SubnetId
	case awscloud.TypeAddress:
		return *h.Must(o.ec2.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: ec2types.DomainTypeVpc}))(t).AllocationId
	case awscloud.TypeNAT:
		in := &ec2.CreateNatGatewayInput{SubnetId: o.text("subnetId"), AllocationId: o.text("allocationId")}
		return *h.Must(o.ec2.CreateNatGateway(ctx, in))(t).NatGateway.NatGatewayId
	case awscloud.TypeRouteTable:
		return *h.Must(o.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: o.text("vpcId")}))(t).RouteTable.RouteTableId
	case awscloud.TypeRouteAssociation:
		in := &ec2.AssociateRouteTableInput{RouteTableId: o.text("routeTableId"), SubnetId: o.text("subnetId")}
		return *h.Must(o.ec2.AssociateRouteTable(ctx, in))(t).AssociationId
	case awscloud.TypeRoute:
		in := &ec2.CreateRouteInput{
			RouteTableId: o.text("routeTableId"), DestinationCidrBlock: o.text("destinationCidrBlock"), DestinationIpv6CidrBlock: o.text("destinationIpv6CidrBlock"),
			GatewayId: o.text("gatewayId"), NatGatewayId: o.text("natGatewayId"), VpcPeeringConnectionId: o.text("vpcPeeringConnectionId"),
			EgressOnlyInternetGatewayId: o.text("egressOnlyGatewayId"), NetworkInterfaceId: o.text("networkInterfaceId"),
			TransitGatewayId: o.text("transitGatewayId"),
		}
		h.Must(o.ec2.CreateRoute(ctx, in))(t)
		return routeID(*in.RouteTableId, *cmp.Or(in.DestinationCidrBlock, in.DestinationIpv6CidrBlock))
	case awscloud.TypeInterface:
		in := &ec2.CreateNetworkInterfaceInput{SubnetId: o.text("subnetId"), Groups: o.Properties.Texts("securityGroups"), Description: new(othersInterface)}
		return *h.Must(o.ec2.CreateNetworkInterface(ctx, in))(t).NetworkInterface.NetworkInterfaceId
	}
	return ""
}

// othersInterface describes the interfaces that tests add, which tells them from those of gateways and endpoints.
const othersInterface = "someone else's"

func routeID(table, destination string) string { return "r-" + table + "_" + destination }

func (o other) addToVPC() string {
	t, ctx, vpc := o.t, o.ctx, o.text("vpcId")
	switch o.Type {
	case awscloud.TypeGateway:
		id := h.Must(o.ec2.CreateInternetGateway(ctx, nil))(t).InternetGateway.InternetGatewayId
		if vpc != nil {
			h.Must(o.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: id, VpcId: vpc}))(t)
		}
		return *id
	case awscloud.TypeEgressGateway:
		made := h.Must(o.ec2.CreateEgressOnlyInternetGateway(ctx, &ec2.CreateEgressOnlyInternetGatewayInput{VpcId: vpc}))(t)
		return *made.EgressOnlyInternetGateway.EgressOnlyInternetGatewayId
	case awscloud.TypeVPNGateway:
		id := h.Must(o.ec2.CreateVpnGateway(ctx, &ec2.CreateVpnGatewayInput{Type: ec2types.GatewayTypeIpsec1}))(t).VpnGateway.VpnGatewayId
		h.Must(o.ec2.AttachVpnGateway(ctx, &ec2.AttachVpnGatewayInput{VpnGatewayId: id, VpcId: vpc}))(t)
		return *id
	case awscloud.TypeNetworkACL:
		return *h.Must(o.ec2.CreateNetworkAcl(ctx, &ec2.CreateNetworkAclInput{VpcId: vpc}))(t).NetworkAcl.NetworkAclId
	case awscloud.TypePeering:
		in := &ec2.CreateVpcPeeringConnectionInput{VpcId: vpc, PeerVpcId: o.text("peerVpcId")}
		return *h.Must(o.ec2.CreateVpcPeeringConnection(ctx, in))(t).VpcPeeringConnection.VpcPeeringConnectionId
	case awscloud.TypeSecurityGroup:
		id := h.Must(o.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: o.text("name"), Description: o.text("name")}))(t).GroupId
		for _, source := range o.Properties.Texts("ingress.securityGroups") {
			rule := ec2types.IpPermission{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &source}}}
			h.Must(o.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: id, IpPermissions: []ec2types.IpPermission{rule}}))(t)
		}
		return *id
	}
	return ""
}

func (o other) addFitting() string {
	t, ctx, vpc := o.t, o.ctx, o.text("vpcId")
	switch o.Type {
	case awscloud.TypeRange:
		in := &ec2.AssociateVpcCidrBlockInput{VpcId: vpc, CidrBlock: o.text("cidrBlock")}
		return *h.Must(o.ec2.AssociateVpcCidrBlock(ctx, in))(t).CidrBlockAssociation.AssociationId
	case awscloud.TypeTransitGateway:
		return *h.Must(o.ec2.CreateTransitGateway(ctx, nil))(t).TransitGateway.TransitGatewayId
	case awscloud.TypeTransit:
		in := &ec2.CreateTransitGatewayVpcAttachmentInput{TransitGatewayId: o.text("transitGatewayId"), VpcId: vpc, SubnetIds: o.Properties.Texts("subnetIds")}
		return *h.Must(o.ec2.CreateTransitGatewayVpcAttachment(ctx, in))(t).TransitGatewayVpcAttachment.TransitGatewayAttachmentId
	case awscloud.TypeFlowLog:
		return h.Must(o.ec2.CreateFlowLogs(ctx, &ec2.CreateFlowLogsInput{
			ResourceIds: []string{*vpc}, ResourceType: "VPC", TrafficType: "ALL", LogDestinationType: "s3", LogDestination: o.text("logDestination"),
		}))(t).FlowLogIds[0]
	}
	return ""
}

func (o other) addLink() string {
	t, ctx, p, balancing := o.t, o.ctx, o.Properties, elb.NewFromConfig(o.cfg)
	switch o.Type {
	case awscloud.TypeLoadBalancer:
		in := &elb.CreateLoadBalancerInput{Name: o.text("name"), Subnets: p.Texts("subnets"), Type: "network", Scheme: "internal"}
		return *h.Must(balancing.CreateLoadBalancer(ctx, in))(t).LoadBalancers[0].LoadBalancerArn
	case awscloud.TypeTargetGroup:
		in := &elb.CreateTargetGroupInput{Name: o.text("name"), VpcId: o.text("vpcId"), Port: o.port(), Protocol: "TCP"}
		return *h.Must(balancing.CreateTargetGroup(ctx, in))(t).TargetGroups[0].TargetGroupArn
	case awscloud.TypeListener:
		forward := elbtypes.Action{Type: "forward", TargetGroupArn: &p.Texts("defaultActions.targetGroupArn")[0]}
		in := &elb.CreateListenerInput{LoadBalancerArn: o.text("loadBalancerArn"), Port: o.port(), Protocol: "TCP", DefaultActions: []elbtypes.Action{forward}}
		return *h.Must(balancing.CreateListener(ctx, in))(t).Listeners[0].ListenerArn
	case awscloud.TypeEndpointService:
		in := &ec2.CreateVpcEndpointServiceConfigurationInput{NetworkLoadBalancerArns: p.Texts("networkLoadBalancerArns")}
		return *h.Must(o.ec2.CreateVpcEndpointServiceConfiguration(ctx, in))(t).ServiceConfiguration.ServiceId
	case awscloud.TypeEndpoint:
		in := &ec2.CreateVpcEndpointInput{
			VpcId: o.text("vpcId"), ServiceName: o.text("serviceName"), SubnetIds: p.Texts("subnetIds"),
			VpcEndpointType: ec2types.VpcEndpointType(cmp.Or(p.Text("vpcEndpointType"), "Interface")),
		}
		return *h.Must(o.ec2.CreateVpcEndpoint(ctx, in))(t).VpcEndpoint.VpcEndpointId
	}
	return ""
}

func (o other) addDNS() string {
	t, ctx, p, client := o.t, o.ctx, o.Properties, route53.NewFromConfig(o.cfg)
	region := route53types.VPCRegion(o.cfg.Region)
	switch o.Type {
	case awscloud.TypeZone:
		in := &route53.CreateHostedZoneInput{
			Name: o.text("name"), CallerReference: new(uuid.NewString()), VPC: &route53types.VPC{VPCId: &p.Texts("vpcs.vpcId")[0], VPCRegion: region},
			HostedZoneConfig: &route53types.HostedZoneConfig{Comment: o.text("comment"), PrivateZone: true},
		}
		return path.Base(*h.Must(client.CreateHostedZone(ctx, in))(t).HostedZone.Id)
	case awscloud.TypeZoneAssociation:
		in := &route53.AssociateVPCWithHostedZoneInput{HostedZoneId: o.text("zoneId"), VPC: &route53types.VPC{VPCId: o.text("vpcId"), VPCRegion: region}}
		h.Must(client.AssociateVPCWithHostedZone(ctx, in))(t)
		return p.Text("zoneId") + ":" + p.Text("vpcId")
	case awscloud.TypeRecord:
		o.changeRecord(route53types.ChangeActionCreate)
		return strings.ReplaceAll(p.Text("name"), "*", `\052`) + "."
	}
	return ""
}

func (o other) changeRecord(action route53types.ChangeAction) {
	set := &route53types.ResourceRecordSet{Name: o.text("name"), Type: route53types.RRType(o.Properties.Text("type")), TTL: aws.Int64(300)}
	for _, value := range o.Properties.Texts("records") {
		set.ResourceRecords = append(set.ResourceRecords, route53types.ResourceRecord{Value: &value})
	}
	batch := &route53types.ChangeBatch{Changes: []route53types.Change{{Action: action, ResourceRecordSet: set}}}
	h.Must(route53.NewFromConfig(o.cfg).ChangeResourceRecordSets(o.ctx, &route53.ChangeResourceRecordSetsInput{HostedZoneId: o.text("zoneId"), ChangeBatch: batch}))(o.t)
}

func (o other) addIdentity() string {
	t, ctx, p, client := o.t, o.ctx, o.Properties, iam.NewFromConfig(o.cfg)
	switch o.Type {
	case awscloud.TypeOIDCProvider:
		in := &iam.CreateOpenIDConnectProviderInput{Url: o.text("url"), ClientIDList: p.Texts("clientIdLists"), ThumbprintList: []string{policy.PlaceholderThumbprint}}
		return *h.Must(client.CreateOpenIDConnectProvider(ctx, in))(t).OpenIDConnectProviderArn
	case awscloud.TypeRole:
		const trust = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}`
		return *h.Must(client.CreateRole(ctx, &iam.CreateRoleInput{RoleName: o.text("name"), Path: o.text("path"), AssumeRolePolicyDocument: new(cmp.Or(p.Text("assumeRolePolicy"), trust))}))(t).Role.RoleName
	case awscloud.TypeInstanceProfile:
		h.Must(client.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: o.text("name")}))(t)
		h.Must(client.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: o.text("name"), RoleName: o.text("role")}))(t)
		return p.Text("name")
	case awscloud.TypeRoleAttachment:
		h.Must(client.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: o.text("role"), PolicyArn: o.text("policyArn")}))(t)
		return p.Text("role") + "/" + p.Text("policyArn")
	case awscloud.TypeRolePolicy:
		h.Must(client.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: o.text("role"), PolicyName: o.text("name"), PolicyDocument: o.text("policy")}))(t)
		return p.Text("role") + ":" + p.Text("name")
	case awscloud.TypeAccessEntry:
		h.Must(eks.NewFromConfig(o.cfg).CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{ClusterName: o.text("clusterName"), PrincipalArn: o.text("principalArn")}))(t)
		return p.Text("clusterName") + ":" + p.Text("principalArn")
	case awscloud.TypePodIdentity:
		made := h.Must(eks.NewFromConfig(o.cfg).CreatePodIdentityAssociation(ctx, &eks.CreatePodIdentityAssociationInput{
			ClusterName: o.text("clusterName"), Namespace: o.text("namespace"), ServiceAccount: o.text("serviceAccount"), RoleArn: o.text("roleArn"),
		}))(t).Association
		p["associationArn"] = *made.AssociationArn
		return awscloud.PodIdentityID(p.Text("clusterName"), *made.AssociationId)
	case awscloud.TypeAccessPolicy:
		h.Must(eks.NewFromConfig(o.cfg).AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{
			ClusterName: o.text("clusterName"), PrincipalArn: o.text("principalArn"), PolicyArn: o.text("policyArn"),
			AccessScope: &ekstypes.AccessScope{Type: ekstypes.AccessScopeTypeCluster},
		}))(t)
		return p.Text("clusterName") + "#" + p.Text("principalArn") + "#" + p.Text("policyArn")
	}
	return ""
}

func (m *moto) Remove(r h.Resource) {
	m.t.Helper()
	o, t, ctx := m.other(r), m.t, m.t.Context()
	switch r.Type {
	case awscloud.TypeEKSCluster:
		m.removeCluster(r)
	case awscloud.TypeSubnet:
		// AWS drops a subnet's association with it; moto does not.
		for _, association := range m.List().Of(awscloud.TypeRouteAssociation).With("subnetId", r.ID) {
			h.Must(o.ec2.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: &association.ID}))(t)
		}
		h.Must(o.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &r.ID}))(t)
	case awscloud.TypeInterface:
		h.Must(o.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &r.ID}))(t)
	case awscloud.TypeSecurityGroup:
		h.Must(o.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &r.ID}))(t)
	case awscloud.TypePeering:
		h.Must(o.ec2.DeleteVpcPeeringConnection(ctx, &ec2.DeleteVpcPeeringConnectionInput{VpcPeeringConnectionId: &r.ID}))(t)
	case awscloud.TypeRoute:
		h.Must(o.ec2.DeleteRoute(ctx, &ec2.DeleteRouteInput{RouteTableId: o.text("routeTableId"), DestinationCidrBlock: o.text("destinationCidrBlock")}))(t)
	case awscloud.TypeRecord:
		o.changeRecord(route53types.ChangeActionDelete)
	case awscloud.TypeInstanceProfile:
		client := iam.NewFromConfig(o.cfg)
		h.Must(client.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: o.text("name"), RoleName: o.text("role")}))(t)
		h.Must(client.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: o.text("name")}))(t)
	case awscloud.TypeZoneAssociation:
		vpc := &route53types.VPC{VPCId: o.text("vpcId"), VPCRegion: route53types.VPCRegion(o.cfg.Region)}
		h.Must(route53.NewFromConfig(o.cfg).DisassociateVPCFromHostedZone(ctx, &route53.DisassociateVPCFromHostedZoneInput{HostedZoneId: o.text("zoneId"), VPC: vpc}))(t)
	default:
		t.Fatalf("the rig cannot remove a %s", r.Type)
	}
}
