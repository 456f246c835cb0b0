package aws

import (
	"fmt"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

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
	TypeRange            = "aws:ec2/vpcIpv4CidrBlockAssociation:VpcIpv4CidrBlockAssociation"
	TypeTransit          = "aws:ec2transitgateway/vpcAttachment:VpcAttachment"
	TypeFlowLog          = "aws:ec2/flowLog:FlowLog"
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
	TypePodIdentity      = "aws:eks/podIdentityAssociation:PodIdentityAssociation"
	TypeAccessEntry      = "aws:eks/accessEntry:AccessEntry"
)

var kinds = map[string]cloud.Kind{
	TypeVPC: {
		Noun:      "VPC",
		Proof:     cloud.ByTags,
		Phase:     cloud.PhaseRest,
		TagLimit:  tags.AWSLimit,
		Anchor:    true,
		Gone:      []string{"InvalidVpcID.NotFound"},
		Fixed:     []string{"cidrBlock"},
		Loss:      "everything in the network goes with it",
		Function:  cloud.Network,
		Claim:     claimByID,
		Inherited: []string{"enableDnsSupport", "enableDnsHostnames", "instanceTenancy", "assignGeneratedIpv6CidrBlock", "ipv6IpamPoolId"},
	},
	TypeSubnet: {
		Noun:          "subnet",
		Proof:         cloud.ByTags,
		Phase:         cloud.PhaseRest,
		TagLimit:      tags.AWSLimit,
		Anchor:        true,
		Gone:          []string{"InvalidSubnetID.NotFound"},
		Fixed:         []string{"vpcId", "availabilityZone", "cidrBlock"},
		Loss:          "nothing can run in it any more",
		Function:      cloud.Subnet,
		BlockProperty: "cidrBlock",
		ZoneProperty:  "availabilityZone",
		Inherited: []string{
			"mapPublicIpOnLaunch", "ipv6CidrBlock", "assignIpv6AddressOnCreation", "enableDns64", "enableResourceNameDnsARecordOnLaunch",
			"enableResourceNameDnsAaaaRecordOnLaunch", "enableLniAtDeviceIndex", "outpostArn", "customerOwnedIpv4Pool", "mapCustomerOwnedIpOnLaunch",
		},
	},
	TypeGateway: {
		Noun:     "internet gateway",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"InvalidInternetGatewayID.NotFound"},
	},
	TypeAddress: {
		Noun:      "public address",
		Proof:     cloud.ByTags,
		Phase:     cloud.PhaseRest,
		TagLimit:  tags.AWSLimit,
		Gone:      []string{"InvalidAllocationID.NotFound"},
		Loss:      "allow lists that name the address stop matching",
		Hourly:    true,
		Inherited: []string{"customerOwnedIpv4Pool"},
	},
	TypeNAT: {
		Noun:      "NAT gateway",
		Proof:     cloud.ByTags,
		Phase:     cloud.PhaseRest,
		TagLimit:  tags.AWSLimit,
		Gone:      []string{"NatGatewayNotFound"},
		Fixed:     []string{"subnetId", "allocationId"},
		Loss:      "outbound connections through it are cut",
		Mend:      cloud.ByReplacing,
		Function:  cloud.NATGateway,
		Hourly:    true,
		Inherited: []string{"secondaryAllocationIds"},
	},
	TypeRouteTable: {
		Noun:     "route table",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"InvalidRouteTableID.NotFound"},
		Function: cloud.RouteTable,
	},
	TypeRoute: {
		Noun:     "route",
		Proof:    cloud.ByParent,
		Phase:    cloud.PhaseRest,
		Gone:     []string{"InvalidRoute.NotFound", "InvalidRouteTableID.NotFound"},
		Function: cloud.Route,
		Observe:  observeRoute,
	},
	TypeRouteAssociation: {
		Noun:     "route table association",
		Proof:    cloud.ByParent,
		Phase:    cloud.PhaseRest,
		Gone:     []string{"InvalidAssociationID.NotFound"},
		Function: cloud.RouteAssociation,
	},
	TypeTag: {
		Noun:  "cluster tag",
		Proof: cloud.ByValue,
		Phase: cloud.PhaseRest,
		Gone:  []string{"InvalidSubnetID.NotFound"},
	},
	TypeRange: {
		Noun:  "secondary range",
		Proof: cloud.ByParent,
		Phase: cloud.PhaseRest,
		Gone:  []string{"InvalidVpcCidrBlockAssociationID.NotFound", "InvalidVpcID.NotFound"},
	},
	TypeTransit: {
		Noun:                "transit gateway attachment",
		Proof:               cloud.ByTags,
		Phase:               cloud.PhaseRest,
		TagLimit:            tags.AWSLimit,
		Gone:                []string{"InvalidTransitGatewayAttachmentID.NotFound"},
		Fixed:               []string{"vpcId", "transitGatewayId"},
		Loss:                "connections through the transit gateway are cut",
		Mend:                cloud.ByReplacing,
		Hourly:              true,
		MovesBetweenSubnets: true,
	},
	TypeFlowLog: {
		Noun:     "flow log",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"InvalidFlowLogId.NotFound"},
		Fixed:    []string{"vpcId", "logDestination", "trafficType"},
		Loss:     "it no longer records the VPC's traffic",
		// The provider does not read whether it delivers. A new one is refused with the reason why it cannot.
		Mend: cloud.ByReplacing,
	},
	TypeEndpoint: {
		Noun:                "endpoint",
		Proof:               cloud.ByTags,
		Phase:               cloud.PhaseEndpoints,
		TagLimit:            tags.AWSLimit,
		Gone:                []string{"InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound"},
		Fixed:               []string{"vpcId", "serviceName"},
		Loss:                "private connections through it are cut",
		Function:            cloud.LinkEndpoint,
		MovesBetweenSubnets: true,
		Hourly:              true,
		// The network's own endpoints are no part of a private link.
		PhaseIn: map[spec.Part]cloud.Phase{spec.PartNetwork: cloud.PhaseRest},
	},
	TypeEndpointService: {
		Noun:     "endpoint service",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseServices,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"InvalidVpcEndpointServiceId.NotFound", "InvalidVpcEndpointService.NotFound"},
		Fixed:    []string{"networkLoadBalancerArns"},
		Loss:     "every consumer's connection is cut",
		Mend:     cloud.ByReplacing,
		Function: cloud.LinkService,
		Observe:  observeService,
	},
	TypeSecurityGroup: {
		Noun:      "security group",
		Proof:     cloud.ByTags,
		Phase:     cloud.PhaseEndpoints,
		TagLimit:  tags.AWSLimit,
		Gone:      []string{"InvalidGroup.NotFound"},
		PhaseIn:   map[spec.Part]cloud.Phase{spec.PartNetwork: cloud.PhaseRest},
		Inherited: []string{"name", "description"},
	},
	TypeLoadBalancer: {
		Noun:     "load balancer",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"LoadBalancerNotFound"},
		Fixed:    []string{"name", "subnets"},
		Loss:     "its service loses its targets for a while",
		Mend:     cloud.ByReplacing,
		Hourly:   true,
		Alias:    balancerAlias,
		// Its network interfaces give only the end of its ARN.
		KnownBySuffix: true,
	},
	TypeTargetGroup: {
		Noun:     "target group",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"TargetGroupNotFound"},
		Fixed:    []string{"vpcId"},
		Loss:     "its private link is down until the targets are registered again",
		Function: cloud.TargetGroup,
	},
	TypeListener: {
		Noun:     "listener",
		Proof:    cloud.ByParent,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"ListenerNotFound"},
	},
	TypeZone: {
		Noun:       "DNS zone",
		Proof:      cloud.ByComment,
		Phase:      cloud.PhaseRest,
		TagLimit:   tags.AWSZoneLimit,
		Gone:       []string{"NoSuchHostedZone"},
		Fixed:      []string{"name"},
		UniqueName: "name",
		Loss:       "its names stop resolving",
		Associates: true,
		NameRemedy: cloud.ZoneNameRemedy,
		Inherited:  []string{"comment"},
	},
	TypeRecord: {
		Noun:       "DNS record",
		Proof:      cloud.ByValue,
		Phase:      cloud.PhaseEndpoints,
		Gone:       []string{"NoSuchHostedZone"},
		NameRemedy: cloud.RecordNameRemedy,
	},
	TypeOIDCProvider: {
		Noun:       "OIDC provider",
		Proof:      cloud.ByTags,
		Phase:      cloud.PhaseIdentity,
		TagLimit:   tags.AWSLimit,
		Gone:       []string{"NoSuchEntity"},
		Loss:       "its issuer's tokens are no longer accepted",
		Function:   cloud.TokenProvider,
		Observe:    observeProvider,
		Claim:      claimByID,
		NameRemedy: "borrow it with spec.identity.providerArn",
	},
	TypeRole: {
		Noun:         "role",
		Proof:        cloud.ByTags,
		Phase:        cloud.PhaseIdentity,
		TagLimit:     tags.AWSLimit,
		Gone:         []string{"NoSuchEntity"},
		Fixed:        []string{"name", "path"},
		Unset:        map[string]string{"path": rootPath},
		UniqueName:   "name",
		GlobalName:   true,
		Loss:         "whoever assumes it loses access",
		Attachable:   true,
		Function:     cloud.WorkloadRole,
		Observe:      observeRole,
		Claim:        claimByARN,
		NameRemedy:   "rename the role in spec.identity.roles, or use another spec.infraId",
		Inherited:    []string{"description", "maxSessionDuration"},
		FoldsTagKeys: true,
	},
	TypeRolePolicy: {
		Noun:  "inline policy",
		Proof: cloud.ByParent,
		Phase: cloud.PhaseIdentity,
		Gone:  []string{"NoSuchEntity"},
	},
	TypeRoleAttachment: {
		Noun:  "policy attachment",
		Proof: cloud.ByParent,
		Phase: cloud.PhaseIdentity,
		Gone:  []string{"NoSuchEntity"},
	},
	TypeInstanceProfile: {
		Noun:       "instance profile",
		Proof:      cloud.ByTags,
		Phase:      cloud.PhaseIdentity,
		TagLimit:   tags.AWSLimit,
		Gone:       []string{"NoSuchEntity"},
		Fixed:      []string{"name", "path"},
		Unset:      map[string]string{"path": rootPath},
		UniqueName: "name",
		GlobalName: true,
		Loss:       "instances that have it lose their credentials",
	},
	TypePodIdentity: {
		Noun:       "Pod Identity association",
		Proof:      cloud.ByTags,
		Phase:      cloud.PhaseIdentity,
		TagLimit:   tags.AWSLimit,
		Gone:       []string{"ResourceNotFoundException"},
		Fixed:      []string{"clusterName"},
		Loss:       "its service account's pods lose the role",
		Function:   cloud.PodBinding,
		NameRemedy: "delete that association, or take its service account out of spec.identity.roles",
		// Recovery, the survey and retagging all need the ID that this gives.
		Observe: observePodIdentity,
	},
	TypeAccessEntry: {
		Noun:     "access entry",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseIdentity,
		TagLimit: tags.AWSLimit,
		Gone:     []string{"ResourceNotFoundException"},
		Function: cloud.HubEntry,
	},
}

var parts = map[string]spec.Part{
	names.TypeNetwork: spec.PartNetwork, names.TypeZones: spec.PartDNS, names.TypeService: spec.PartService,
	names.TypeEndpoint: spec.PartEndpoint, names.TypeTrust: spec.PartIdentity, names.TypeHub: spec.PartHub,
}

func observeService(resource *cloud.Resource, _, outputs map[string]any) {
	resource.ServiceName, _ = outputs["serviceName"].(string)
}

// observeRoute notes a route to a transit gateway. Unlike a route to a NAT gateway, it can go while its target stays.
func observeRoute(resource *cloud.Resource, inputs, _ map[string]any) {
	if gateway, _ := inputs["transitGatewayId"].(string); gateway != "" {
		resource.Carries = fmt.Sprintf("the traffic to %v through %s", inputs["destinationCidrBlock"], gateway)
	}
}

func observeRole(resource *cloud.Resource, _, outputs map[string]any) {
	resource.Boundary, _ = outputs["permissionsBoundary"].(string)
}

func observeProvider(resource *cloud.Resource, inputs, _ map[string]any) {
	_, resource.Thumbprinted = inputs["thumbprintLists"]
}
