package sim

import (
	"maps"
	"time"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

const (
	typeVPC              = "aws:ec2/vpc:Vpc"
	typeVPCRange         = "aws:ec2/vpcIpv4CidrBlockAssociation:VpcIpv4CidrBlockAssociation"
	typeSubnet           = "aws:ec2/subnet:Subnet"
	typeGateway          = "aws:ec2/internetGateway:InternetGateway"
	typeAddress          = "aws:ec2/eip:Eip"
	typeNAT              = "aws:ec2/natGateway:NatGateway"
	typeRouteTable       = "aws:ec2/routeTable:RouteTable"
	typeTag              = "aws:ec2/tag:Tag"
	typeEndpoint         = "aws:ec2/vpcEndpoint:VpcEndpoint"
	typeService          = "aws:ec2/vpcEndpointService:VpcEndpointService"
	typeGroup            = "aws:ec2/securityGroup:SecurityGroup"
	typeInstance         = "aws:ec2/instance:Instance"
	typeInterface        = "aws:ec2/networkInterface:NetworkInterface"
	typeLoadBalancer     = "aws:lb/loadBalancer:LoadBalancer"
	typeTargetGroup      = "aws:lb/targetGroup:TargetGroup"
	typeHostedZone       = "aws:route53/zone:Zone"
	typeRecord           = "aws:route53/record:Record"
	typeRole             = "aws:iam/role:Role"
	typeOIDCProvider     = "aws:iam/openIdConnectProvider:OpenIdConnectProvider"
	typeRoute            = "aws:ec2/route:Route"
	typeRouteAssociation = "aws:ec2/routeTableAssociation:RouteTableAssociation"
	typeListener         = "aws:lb/listener:Listener"
	typeRolePolicy       = "aws:iam/rolePolicy:RolePolicy"
	typeRoleAttachment   = "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
	typeInstanceProfile  = "aws:iam/instanceProfile:InstanceProfile"
	typeAccessEntry      = "aws:eks/accessEntry:AccessEntry"
	typeTransitGateway   = "aws:ec2transitgateway/transitGateway:TransitGateway"
	typeTransit          = "aws:ec2transitgateway/vpcAttachment:VpcAttachment"
	typeFlowLog          = "aws:ec2/flowLog:FlowLog"
	typePodIdentity      = "aws:eks/podIdentityAssociation:PodIdentityAssociation"
	typeEKSCluster       = "aws:eks/cluster:Cluster"
	typeAvailableZone    = "aws:index/availabilityZone:AvailabilityZone"

	dependencyViolation = "DependencyViolation"
	entityExists        = "EntityAlreadyExists"
	noSuchEntity        = "NoSuchEntity"

	// A route has one of each (EC2's API reference, CreateRoute).
	routeDestinations = "destinationCidrBlock destinationIpv6CidrBlock destinationPrefixListId"
	routeTargets      = "gatewayId natGatewayId transitGatewayId vpcPeeringConnectionId egressOnlyGatewayId carrierGatewayId " +
		"networkInterfaceId vpcEndpointId localGatewayId coreNetworkArn"
)

// kinds is filled in init because the rules that it names read it.
var kinds map[string]*kind

func init() {
	kinds = map[string]*kind{}
	for _, table := range []map[string]*kind{networkKinds(), linkKinds(), transitKinds(), identityKinds(), eksKinds(), othersKinds()} {
		maps.Copy(kinds, table)
	}
}

// ec2 completes a taggable kind of EC2's.
func ec2(prefix, arnType string, k kind) *kind {
	k.id = prefix + "-{hex}"
	k.maxTags = 50
	k.anyTagText = true
	if k.derived == nil {
		k.derived = map[string]string{}
	}
	k.derived["arn"] = "arn:{partition}:ec2:{region}:{account}:" + arnType + "/{id}"
	k.derived["ownerId"] = "{account}"
	if k.inUse == "" {
		k.inUse = dependencyViolation
	}
	return &k
}

func networkKinds() map[string]*kind {
	inVPC := ref{path: "vpcId", typ: typeVPC, blocks: true}
	tenant := func(groups string) []ref {
		return []ref{{path: "subnetId", typ: typeSubnet, blocks: true, shared: true}, {path: groups, typ: typeGroup, blocks: true}}
	}
	return map[string]*kind{
		typeVPC: ec2("vpc", "vpc", kind{
			required: "cidrBlock", fixed: "cidrBlock", later: "enableDnsSupport enableDnsHostnames",
			mutable:  "enableDnsSupport enableDnsHostnames instanceTenancy assignGeneratedIpv6CidrBlock ipv6IpamPoolId",
			computed: "enableDnsHostnames",
			notFound: "InvalidVpcID.NotFound", check: checkVPC, create: 2 * time.Second,
		}),
		typeVPCRange: rangeKind(),
		typeFlowLog:  flowLogKind(),
		typeSubnet: ec2("subnet", "subnet", kind{
			required: "vpcId cidrBlock availabilityZone", fixed: "vpcId cidrBlock availabilityZone outpostArn",
			mutable: "mapPublicIpOnLaunch ipv6CidrBlock assignIpv6AddressOnCreation enableDns64 enableResourceNameDnsARecordOnLaunch " +
				"enableResourceNameDnsAaaaRecordOnLaunch enableLniAtDeviceIndex customerOwnedIpv4Pool mapCustomerOwnedIpOnLaunch",
			refs: []ref{inVPC}, notFound: "InvalidSubnetID.NotFound", check: checkSubnet,
		}),
		typeGateway: ec2("igw", "internet-gateway", kind{
			mutable: "vpcId", later: "vpcId", computed: "vpcId", refs: []ref{inVPC}, unique: "vpcId",
			notFound: "InvalidInternetGatewayID.NotFound", duplicate: "Resource.AlreadyAssociated",
		}),
		typeAddress: ec2("eipalloc", "elastic-ip", kind{
			fixed: "domain", mutable: "customerOwnedIpv4Pool", derived: map[string]string{"allocationId": "{id}"}, check: checkAddress,
			notFound: "InvalidAllocationID.NotFound", inUse: "InvalidIPAddress.InUse",
		}),
		typeNAT: ec2("nat", "natgateway", kind{
			required: "subnetId allocationId", fixed: "subnetId allocationId", mutable: "secondaryAllocationIds", unique: "allocationId",
			refs: []ref{
				{path: "subnetId", typ: typeSubnet, blocks: true}, {path: "allocationId", typ: typeAddress, blocks: true},
				{path: "internetGatewayId", typ: typeGateway, blocks: true},
			},
			notFound: "InvalidNatGatewayID.NotFound", duplicate: "Resource.AlreadyAssociated", check: checkNAT,
			create: 100 * time.Second, remove: 60 * time.Second,
		}),
		typeRouteTable: ec2("rtb", "route-table", kind{required: "vpcId", fixed: "vpcId", refs: []ref{inVPC}, notFound: "InvalidRouteTableID.NotFound"}),
		typeRoute: {
			id: "r-{routeTableId}{hex}", required: "routeTableId destinationCidrBlock", fixed: "routeTableId " + routeDestinations,
			mutable: routeTargets, unique: "routeTableId destinationCidrBlock", duplicate: "RouteAlreadyExists", check: checkRoute,
			refs: []ref{
				{path: "routeTableId", typ: typeRouteTable, dies: true}, {path: "natGatewayId", typ: typeNAT},
				{path: "gatewayId", typ: typeGateway, unlessPrefix: "vgw-"},
			},
		},
		typeRouteAssociation: {
			id: "rtbassoc-{hex}", required: "routeTableId subnetId", fixed: "subnetId", mutable: "routeTableId",
			unique: "subnetId", duplicate: "Resource.AlreadyAssociated", check: checkSameVPC,
			refs: []ref{{path: "routeTableId", typ: typeRouteTable, blocks: true, dies: true}, {path: "subnetId", typ: typeSubnet, dies: true}},
		},
		typeTag: {
			id: "{resourceId},{key}", required: "resourceId key value", fixed: "resourceId key", mutable: "value", check: checkTag,
			refs: []ref{{path: "resourceId", typ: typeSubnet, dies: true, shared: true}},
		},
		// berth never declares the last three. They are for what others put in an account.
		typeInstance:      ec2("i", "instance", kind{required: "subnetId", fixed: "subnetId ami instanceType", mutable: "vpcSecurityGroupIds", refs: tenant("vpcSecurityGroupIds")}),
		typeInterface:     ec2("eni", "network-interface", kind{required: "subnetId", fixed: "subnetId description", mutable: "securityGroups", refs: tenant("securityGroups")}),
		typeAvailableZone: {id: "{name}", required: "name zoneId", fixed: "name zoneId zoneType", mutable: "state"},
	}
}

func linkKinds() map[string]*kind {
	const balancing = "arn:{partition}:elasticloadbalancing:{region}:{account}:"
	arnIsID := map[string]string{"arn": "{id}"}
	return map[string]*kind{
		typeGroup: ec2("sg", "security-group", kind{
			required: "name vpcId", fixed: "name description vpcId", mutable: "ingress egress", unique: "vpcId name",
			later: "ingress egress", computed: "ingress egress",
			refs: []ref{
				{path: "vpcId", typ: typeVPC, blocks: true, shared: true},
				{path: "ingress.securityGroups", typ: typeGroup, blocks: true}, {path: "egress.securityGroups", typ: typeGroup, blocks: true},
			},
			notFound: "InvalidGroup.NotFound", duplicate: "InvalidGroup.Duplicate", check: checkGroup, create: 2 * time.Second,
		}),
		typeEndpoint: ec2("vpce", "vpc-endpoint", kind{
			required: "vpcId serviceName", fixed: "vpcId serviceName vpcEndpointType",
			mutable: "routeTableIds subnetIds securityGroupIds privateDnsEnabled", computed: "routeTableIds subnetIds securityGroupIds privateDnsEnabled",
			refs: []ref{
				{path: "vpcId", typ: typeVPC, blocks: true}, {path: "routeTableIds", typ: typeRouteTable},
				{path: "subnetIds", typ: typeSubnet, blocks: true}, {path: "securityGroupIds", typ: typeGroup, blocks: true},
				{path: "connectedTo", typ: typeService, blocks: true, anyAccount: true},
			},
			notFound: "InvalidVpcEndpointId.NotFound", check: checkEndpoint, create: 60 * time.Second, remove: 60 * time.Second,
		}),
		typeService: ec2("vpce-svc", "vpc-endpoint-service", kind{
			required: "acceptanceRequired networkLoadBalancerArns", mutable: "acceptanceRequired networkLoadBalancerArns allowedPrincipals",
			later: "allowedPrincipals", computed: "allowedPrincipals",
			derived: map[string]string{"serviceName": "com.amazonaws.vpce.{region}.{id}", "state": "Available"},
			refs:    []ref{{path: "networkLoadBalancerArns", typ: typeLoadBalancer, blocks: true}}, unique: "networkLoadBalancerArns",
			notFound: "InvalidVpcEndpointServiceId.NotFound", duplicate: "InvalidParameter", inUse: "ExistingVpcEndpointConnections",
			check: checkService, create: 6 * time.Second,
		}),
		typeLoadBalancer: {
			id: balancing + "loadbalancer/net/{name}/{hex}", maxTags: 50,
			derived:  map[string]string{"arn": "{id}", "dnsName": "{name}-{hex}.elb.{region}.amazonaws.com"},
			required: "name subnets", fixed: "name loadBalancerType internal", mutable: "subnets enableCrossZoneLoadBalancing", unique: "name",
			defaults: sandbox.Properties{"loadBalancerType": "network"}, later: "enableCrossZoneLoadBalancing",
			refs:     []ref{{path: "subnets", typ: typeSubnet, blocks: true, shared: true}},
			notFound: "LoadBalancerNotFound", duplicate: "DuplicateLoadBalancerName", inUse: "ResourceInUse",
			check: checkLoadBalancer, create: 150 * time.Second, remove: 5 * time.Second,
		},
		typeTargetGroup: {
			id: balancing + "targetgroup/{name}/{hex}", derived: arnIsID, maxTags: 50,
			required: "name vpcId port protocol", fixed: "name vpcId port protocol targetType", unique: "name",
			refs:     []ref{{path: "vpcId", typ: typeVPC, shared: true}},
			notFound: "TargetGroupNotFound", duplicate: "DuplicateTargetGroupName", inUse: "ResourceInUse", check: checkBalancingName,
		},
		typeListener: {
			id: balancing + "listener/net/{hex}", derived: arnIsID, maxTags: 50,
			required: "loadBalancerArn port defaultActions", fixed: "loadBalancerArn", mutable: "port protocol defaultActions", computed: "protocol",
			unique: "loadBalancerArn port", duplicate: "DuplicateListener", check: checkSameVPC,
			refs: []ref{
				{path: "loadBalancerArn", typ: typeLoadBalancer, dies: true}, {path: "defaultActions.targetGroupArn", typ: typeTargetGroup, blocks: true},
			},
		},
		typeHostedZone: {
			id: "Z{HEX}", global: true, derived: map[string]string{"zoneId": "{id}", "arn": "arn:{partition}:route53:::hostedzone/{id}"},
			// CreateHostedZone takes no tags, and the lists of ChangeTagsForResource hold 10 each (Route 53's API reference).
			later: "tags", maxTags: 50, tagsPerCall: 10,
			required: "name", fixed: "name", mutable: "comment vpcs", refs: []ref{{path: "vpcs.vpcId", typ: typeVPC}},
			notFound: "NoSuchHostedZone", inUse: "HostedZoneNotEmpty", check: checkHostedZone, create: 40 * time.Second, remove: 30 * time.Second,
		},
		typeRecord: {
			id: "{zoneId}_{name}_{type}", global: true, derived: map[string]string{"fqdn": "{name}"},
			required: "zoneId name type records", fixed: "zoneId name type", mutable: "ttl records", unique: "zoneId name",
			refs: []ref{{path: "zoneId", typ: typeHostedZone, blocks: true, dies: true}}, duplicate: "InvalidChangeBatch",
			check: checkRecord, create: 35 * time.Second, remove: 35 * time.Second,
		},
	}
}

func identityKinds() map[string]*kind {
	const iam = "arn:{partition}:iam::{account}:"
	onRole := []ref{{path: "role", typ: typeRole, blocks: true, dies: true}}
	return map[string]*kind{
		typeOIDCProvider: {
			id: iam + "oidc-provider/{issuer}", global: true, maxTags: 50, derived: map[string]string{"arn": "{id}"},
			required: "url clientIdLists", fixed: "url", mutable: "clientIdLists thumbprintLists", computed: "thumbprintLists", unique: "url",
			notFound: noSuchEntity, duplicate: entityExists, check: checkOIDCProvider,
		},
		typeRole: {
			id: "{name}", global: true, maxTags: 50, derived: map[string]string{"arn": iam + "role{path}{name}", "uniqueId": "AROA{HEX}"},
			required: "name assumeRolePolicy", fixed: "name path", mutable: "assumeRolePolicy permissionsBoundary description maxSessionDuration", unique: "name",
			notFound: noSuchEntity, duplicate: entityExists, inUse: "DeleteConflict", check: checkRole,
		},
		typeRolePolicy: {
			id: "{role}:{name}", global: true, required: "role name policy", fixed: "role name", mutable: "policy", refs: onRole, check: checkRolePolicy,
		},
		typeRoleAttachment: {
			id: "{role}/{policyArn}", global: true, required: "role policyArn", fixed: "role policyArn", refs: onRole, check: checkAttachment,
		},
		typeInstanceProfile: {
			id: "{name}", global: true, maxTags: 50, derived: map[string]string{"arn": iam + "instance-profile{path}{name}"},
			required: "name", fixed: "name path", mutable: "role", later: "role", unique: "name", notFound: noSuchEntity, duplicate: entityExists,
			refs: []ref{{path: "role", typ: typeRole, blocks: true}}, check: checkPath, create: 6 * time.Second,
		},
		typeAccessEntry: {
			id: "{clusterName}:{principalArn}", maxTags: 50, defaults: sandbox.Properties{"type": "STANDARD"},
			required: "clusterName principalArn", fixed: "clusterName principalArn type", mutable: "userName kubernetesGroups",
			computed: "userName kubernetesGroups",
			unique:   "clusterName principalArn", notFound: eksNotFound, duplicate: "ResourceInUseException", check: checkAccessEntry, create: 10 * time.Second,
		},
	}
}
