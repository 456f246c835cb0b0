package spec

import "github.com/berth-infra/berth/components/plan/tags"

// The type tokens of the AWS resources that berth declares.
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

var awsKinds = map[string]Kind{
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
		Fixed: []string{"subnetId", "allocationId"}, Loss: "outbound connections through it are cut", Mend: ByReplacing,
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
		Fixed: []string{"networkLoadBalancerArns"}, Loss: "every consumer's connection is cut", Mend: ByReplacing,
	},
	TypeSecurityGroup: {
		Noun: "security group", Proof: ByTags, Phase: PhaseEndpoints, TagLimit: tags.AWSLimit,
		Gone: []string{"InvalidGroup.NotFound"},
	},
	TypeLoadBalancer: {
		Noun: "load balancer", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit, Gone: []string{"LoadBalancerNotFound"},
		Fixed: []string{"name", "subnets"}, Loss: "its service loses its targets for a while", Mend: ByReplacing,
	},
	TypeTargetGroup: {
		Noun: "target group", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone:  []string{"TargetGroupNotFound"},
		Fixed: []string{"vpcId"}, Loss: "its private link is down until the targets are registered again",
	},
	TypeListener: {
		Noun: "listener", Proof: ByParent, Phase: PhaseRest, TagLimit: tags.AWSLimit,
		Gone: []string{"ListenerNotFound"},
	},
	TypeZone: {
		Noun: "DNS zone", Proof: ByComment, Phase: PhaseRest, TagLimit: tags.AWSZoneLimit, Gone: []string{"NoSuchHostedZone"},
		Fixed: []string{"name"}, UniqueName: "name", Loss: "its names stop resolving",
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
		Fixed: []string{"name"}, UniqueName: "name", Loss: "whoever assumes it loses access", Attachable: true,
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
