package spec

import (
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
)

// The type tokens of the resources that berth declares.
const (
	TypeVPC              = "aws:ec2/vpc:Vpc"
	TypeSubnet           = "aws:ec2/subnet:Subnet"
	TypeGateway          = "aws:ec2/internetGateway:InternetGateway"
	TypeAddress          = "aws:ec2/eip:Eip"
	TypeNAT              = "aws:ec2/natGateway:NatGateway"
	TypeRouteTable       = "aws:ec2/routeTable:RouteTable"
	TypeRoute            = "aws:ec2/route:Route"
	TypeRouteAssociation = "aws:ec2/routeTableAssociation:RouteTableAssociation"
	TypeTag              = "aws:ec2/tag:Tag"
	TypeEndpoint         = "aws:ec2/vpcEndpoint:VpcEndpoint"
	TypeEndpointService  = "aws:ec2/vpcEndpointService:VpcEndpointService"
	TypeSecurityGroup    = "aws:ec2/securityGroup:SecurityGroup"
	TypeLoadBalancer     = "aws:lb/loadBalancer:LoadBalancer"
	TypeTargetGroup      = "aws:lb/targetGroup:TargetGroup"
	TypeListener         = "aws:lb/listener:Listener"
	TypeZone             = "aws:route53/zone:Zone"
	TypeRecord           = "aws:route53/record:Record"
	TypeOIDCProvider     = "aws:iam/openIdConnectProvider:OpenIdConnectProvider"
	TypeRole             = "aws:iam/role:Role"
	TypeRolePolicy       = "aws:iam/rolePolicy:RolePolicy"
	TypeRoleAttachment   = "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
	TypeInstanceProfile  = "aws:iam/instanceProfile:InstanceProfile"
	TypeAccessEntry      = "aws:eks/accessEntry:AccessEntry"
)

// Proof is what shows that a resource found after a crash is the one that berth was creating.
type Proof int

// The proofs. A name alone is never one.
const (
	// ByTags: it carries the cluster's UID and its own logical name.
	ByTags Proof = iota + 1
	// ByComment: its comment holds the same.
	ByComment
	// ByParent: it cannot be marked, but exists only within a resource that the cluster owns.
	ByParent
	// ByValue: it cannot be marked and its parent may be borrowed, but it holds a value that is the cluster's alone.
	ByValue
)

// Phase is a resource's place in a teardown.
type Phase int

// The phases, in order.
const (
	PhaseEndpoints Phase = iota + 1
	PhaseServices
	PhaseRest
	PhaseIdentity
)

// Kind is what berth knows of one type of resource.
type Kind struct {
	Noun  string
	Proof Proof
	Phase Phase
	// TagLimit is 0 for a kind that takes no tags.
	TagLimit int
	// Loss says what deleting or replacing one costs. It is empty if that is not destructive.
	Loss string
	// Fixed are the properties that cannot lose a value without the resource being replaced.
	Fixed []string
	// Gone are the error codes with which a delete says that this very resource no longer exists. Another
	// "not found" may be about something else, such as an address's former interface.
	Gone []string
	// Anchor is true if one that has vanished is made again only by a repair.
	Anchor bool
}

// Kinds is the table of resource kinds, by type token. A program may declare no other.
var Kinds = map[string]Kind{
	TypeVPC: {
		Noun: "VPC", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Anchor: true, Gone: []string{"InvalidVpcID.NotFound"},
		Fixed: []string{"cidrBlock"}, Loss: "everything in the network goes with it",
	},
	TypeSubnet: {
		Noun: "subnet", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Anchor: true, Gone: []string{"InvalidSubnetID.NotFound"},
		Fixed: []string{"vpcId", "availabilityZone", "cidrBlock"}, Loss: "nothing can run in it any more",
	},
	TypeGateway: {
		Noun: "internet gateway", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone: []string{"InvalidInternetGatewayID.NotFound"},
	},
	TypeAddress: {
		Noun: "public address", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Gone: []string{"InvalidAllocationID.NotFound"},
		Loss: "allow lists that name the address stop matching",
	},
	TypeNAT: {
		Noun: "NAT gateway", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Gone: []string{"NatGatewayNotFound"},
		Fixed: []string{"subnetId"}, Loss: "outbound connections through it are cut",
	},
	TypeRouteTable: {
		Noun: "route table", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone: []string{"InvalidRouteTableID.NotFound"},
	},
	TypeRoute: {
		Noun: "route", Proof: ByParent, Phase: PhaseRest,
		Gone: []string{"InvalidRoute.NotFound", "InvalidRouteTableID.NotFound"},
	},
	TypeRouteAssociation: {
		Noun: "route table association", Proof: ByParent, Phase: PhaseRest,
		Gone: []string{"InvalidAssociationID.NotFound"},
	},
	TypeTag: {
		Noun: "cluster tag", Proof: ByValue, Phase: PhaseRest,
		Gone: []string{"InvalidSubnetID.NotFound"},
	},
	TypeEndpoint: {
		Noun: "endpoint", Proof: ByTags, Phase: PhaseEndpoints, TagLimit: tags.AWSLimit, Gone: []string{"InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound"},
		Fixed: []string{"vpcId", "serviceName"}, Loss: "private connections through it are cut",
	},
	TypeEndpointService: {
		Noun: "endpoint service", Proof: ByTags, Phase: PhaseServices, TagLimit: tags.AWSLimit, Gone: []string{"InvalidVpcEndpointServiceId.NotFound", "InvalidVpcEndpointService.NotFound"},
		Fixed: []string{"networkLoadBalancerArns"}, Loss: "every consumer's connection is cut",
	},
	TypeSecurityGroup: {
		Noun: "security group", Proof: ByTags, Phase: PhaseEndpoints, TagLimit: tags.AWSLimit,
		Gone: []string{"InvalidGroup.NotFound"},
	},
	TypeLoadBalancer: {
		Noun: "load balancer", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Gone: []string{"LoadBalancerNotFound"},
		Fixed: []string{"name", "subnets"}, Loss: "its service loses its targets for a while",
	},
	TypeTargetGroup: {
		Noun: "target group", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone: []string{"TargetGroupNotFound"},
	},
	TypeListener: {
		Noun: "listener", Proof: ByParent, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone: []string{"ListenerNotFound"},
	},
	TypeZone: {
		Noun: "DNS zone", Proof: ByComment, Phase: PhaseRest, TagLimit: tags.AWSZoneLimit, Gone: []string{"NoSuchHostedZone"},
		Fixed: []string{"name"}, Loss: "its names stop resolving",
	},
	TypeRecord: {
		Noun: "DNS record", Proof: ByValue, Phase: PhaseEndpoints,
		Gone: []string{"NoSuchHostedZone"},
	},
	TypeOIDCProvider: {
		Noun: "OIDC provider", Proof: ByTags, Phase: PhaseIdentity, TagLimit: tags.AWSLimit, Gone: []string{"NoSuchEntity"},
		Loss: "its issuer's tokens are no longer accepted",
	},
	TypeRole: {
		Noun: "role", Proof: ByTags, Phase: PhaseIdentity, TagLimit: tags.AWSLimit, Gone: []string{"NoSuchEntity"},
		Fixed: []string{"name"}, Loss: "whoever assumes it loses access",
	},
	TypeRolePolicy: {
		Noun: "inline policy", Proof: ByParent, Phase: PhaseIdentity,
		Gone: []string{"NoSuchEntity"},
	},
	TypeRoleAttachment: {
		Noun: "policy attachment", Proof: ByParent, Phase: PhaseIdentity,
		Gone: []string{"NoSuchEntity"},
	},
	TypeInstanceProfile: {
		Noun: "instance profile", Proof: ByTags, Phase: PhaseIdentity, TagLimit: tags.AWSLimit,
		Gone: []string{"NoSuchEntity"},
	},
	TypeAccessEntry: {
		Noun: "access entry", Proof: ByTags, Phase: PhaseIdentity, TagLimit: tags.AWSLimit,
		Gone: []string{"ResourceNotFoundException"},
	},
}

// Part is the share of a stack that one kind of component declares.
type Part string

// The parts.
const (
	PartNetwork  Part = "network"
	PartDNS      Part = "dns"
	PartService  Part = "service"
	PartEndpoint Part = "endpoint"
	PartIdentity Part = "identity"
	PartHub      Part = "hub"
)

// Parts maps a component's type token to its part.
var Parts = map[string]Part{
	names.TypeNetwork: PartNetwork, names.TypeZones: PartDNS, names.TypeService: PartService,
	names.TypeEndpoint: PartEndpoint, names.TypeTrust: PartIdentity, names.TypeHub: PartHub,
}

// PhaseOf is the phase of a resource. The network's S3 endpoint is no part of private connectivity,
// although its type is.
func PhaseOf(typ string, part Part) Phase {
	if part == PartNetwork {
		return PhaseRest
	}
	return Kinds[typ].Phase
}
