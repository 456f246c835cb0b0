package aws

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// This file describes AWS's attachments once, so that the SDK and the sandbox give the same answers.

// The type tokens of attachments on AWS that berth never declares.
const (
	TypeAccessPolicy    = "aws:eks/accessPolicyAssociation:AccessPolicyAssociation"
	TypeEgressGateway   = "aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway"
	TypeInstance        = "aws:ec2/instance:Instance"
	TypeInterface       = "aws:ec2/networkInterface:NetworkInterface"
	TypeDHCPOptions     = "aws:ec2/vpcDhcpOptions:VpcDhcpOptions"
	TypeIPv6Range       = "aws:ec2/vpcIpv6CidrBlockAssociation:VpcIpv6CidrBlockAssociation"
	TypeNetworkACL      = "aws:ec2/networkAcl:NetworkAcl"
	TypePeering         = "aws:ec2/vpcPeeringConnection:VpcPeeringConnection"
	TypeVPNGateway      = "aws:ec2/vpnGateway:VpnGateway"
	TypeZoneAssociation = "aws:route53/zoneAssociation:ZoneAssociation"
)

// The type tokens of what a spec names, and berth only reads.
const (
	TypeEKSCluster     = "aws:eks/cluster:Cluster"
	TypeTransitGateway = "aws:ec2transitgateway/transitGateway:TransitGateway"
)

var undeclaredNouns = map[string]string{
	TypeEgressGateway: "egress-only internet gateway", TypeInstance: "instance", TypeInterface: "network interface",
	TypeNetworkACL: "network ACL", TypePeering: "peering connection", TypeVPNGateway: "VPN gateway",
	TypeZoneAssociation: "association with VPC", TypeIPv6Range: "IPv6 range", TypeDHCPOptions: "DHCP option set",
}

// ByID describes an attachment that its ID names well enough.
func ByID(typ, id string) inspect.Attachment {
	noun, undeclared := undeclaredNouns[typ]
	if !undeclared {
		noun = cloud.KindOf(typ).Noun
	}
	return inspect.Attachment{Type: typ, ID: id, Noun: noun, Label: id}
}

// ServingZone describes a hosted zone that a VPC is associated with.
func ServingZone(id, name string) inspect.Attachment {
	return inspect.Attachment{Type: TypeZone, ID: id, Noun: "DNS zone", Label: name + " (" + id + ")"}
}

// ManagedPolicy describes a policy that is attached to a role. Its Label is the policy's ARN.
func ManagedPolicy(role, policyARN string) inspect.Attachment {
	return inspect.Attachment{Type: TypeRoleAttachment, ID: role + "/" + policyARN, Noun: "managed policy", Label: policyARN}
}

// InlinePolicy describes a policy within a role. Its Label is the policy's name.
func InlinePolicy(role, name string) inspect.Attachment {
	return inspect.Attachment{Type: TypeRolePolicy, ID: role + ":" + name, Noun: "inline policy", Label: name}
}

// InstanceProfile describes a profile that holds a role. Its ID is the ARN, because a profile often has the name
// of its role, and would then pass for that role.
func InstanceProfile(name, arn string) inspect.Attachment {
	return inspect.Attachment{Type: TypeInstanceProfile, ID: arn, Noun: "instance profile", Label: name}
}

// NamesProvider reports whether a role's trust policy names an OIDC provider. JSON may escape a slash.
func NamesProvider(trustPolicy, providerARN string) bool {
	return strings.Contains(strings.ReplaceAll(trustPolicy, `\/`, "/"), `"`+providerARN+`"`)
}

// AccessPolicy describes a policy that is associated with an EKS access entry.
func AccessPolicy(cluster, principalARN, policyARN string) inspect.Attachment {
	return inspect.Attachment{
		Type:  TypeAccessPolicy,
		ID:    cluster + "#" + principalARN + "#" + policyARN,
		Noun:  "access policy",
		Label: policyARN,
	}
}

// Listener describes a load balancer's listener.
func Listener(arn string, port int32) inspect.Attachment {
	return inspect.Attachment{Type: TypeListener, ID: arn, Noun: "listener", Label: fmt.Sprintf("port %d", port)}
}

// Connection describes an endpoint that is connected to a service.
func Connection(endpointID, account string) inspect.Attachment {
	return inspect.Attachment{
		Type:     TypeEndpoint,
		ID:       endpointID,
		Noun:     "connection",
		Label:    endpointID + " of account " + account,
		Consumer: account,
	}
}

// Connected reports whether an endpoint in a state carries traffic, or is about to.
func Connected(state string) bool {
	return slices.Contains([]string{"pendingacceptance", "pending", inspect.EndpointAvailable}, strings.ToLower(state))
}

// TransitEnded reports whether a transit gateway attachment in a state is over. EC2 lists it for two more hours and
// refuses to delete it, and the provider takes it for gone.
func TransitEnded(state string) bool {
	return slices.Contains([]string{"deleted", "failed", "rejected"}, state)
}

// TransitHealth is the health of an attachment that has not ended. Waiting for the gateway's owner is no write in
// progress, and may take days.
func TransitHealth(state string) inspect.Health {
	if state == "available" || state == "pendingAcceptance" {
		return inspect.Sound
	}
	return inspect.Busy
}

// SubnetAssociation describes a subnet that uses a route table.
func SubnetAssociation(subnetID, tableID string) inspect.Attachment {
	return inspect.Attachment{
		Type:  TypeRouteAssociation,
		ID:    subnetID + "/" + tableID,
		Noun:  "association with subnet",
		Label: subnetID,
		Rule:  true,
	}
}

// Record is a set of records in a hosted zone. Its names have no final dot.
type Record struct {
	ZoneID, Name, Type string
	// SetID tells apart the sets that share a name and a type under a routing policy.
	SetID string
}

// MadeWith reports whether Route 53 made the record with the zone of a name, and will delete it with that zone.
func (r Record) MadeWith(zoneName string) bool {
	return r.Name == zoneName && (r.Type == "SOA" || r.Type == "NS")
}

// Attachment describes the record.
func (r Record) Attachment() inspect.Attachment {
	id := r.ZoneID + "_" + r.Name + "_" + r.Type
	if r.SetID != "" {
		id += "_" + r.SetID
	}
	return inspect.Attachment{Type: TypeRecord, ID: id, Noun: "DNS record", Label: r.Type + " " + r.Name}
}

// AttachmentID implements inspect.Inspector.
func (Cloud) AttachmentID(typ string, inputs map[string]any) string {
	var in Inputs
	cloud.Reshape(inputs, &in)
	switch typ {
	case TypeRoute:
		return in.RouteTableID + "_" + in.Destination
	case TypeRouteAssociation:
		return in.SubnetID + "/" + in.RouteTableID
	case TypeRolePolicy:
		return in.Role + ":" + in.Name
	case TypeRoleAttachment:
		return in.Role + "/" + in.PolicyARN
	case TypeRecord:
		return in.ZoneID + "_" + in.Name + "_" + in.RecordType
	}
	return ""
}
