package azure

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// The type tokens of the Azure resources that berth declares.
const (
	TypeGroup         = "azure-native:resources:ResourceGroup"
	TypeNetwork       = "azure-native:network:VirtualNetwork"
	TypeSubnet        = "azure-native:network:Subnet"
	TypeSecurityGroup = "azure-native:network:NetworkSecurityGroup"
	TypeAddress       = "azure-native:network:PublicIPAddress"
	TypeNAT           = "azure-native:network:NatGateway"
	TypeLoadBalancer  = "azure-native:network:LoadBalancer"
	TypeService       = "azure-native:network:PrivateLinkService"
	TypeEndpoint      = "azure-native:network:PrivateEndpoint"
	TypeZone          = "azure-native:network:PrivateZone"
	TypeZoneLink      = "azure-native:network:VirtualNetworkLink"
	TypeRecord        = "azure-native:network:PrivateRecordSet"
	TypeIdentity      = "azure-native:managedidentity:UserAssignedIdentity"
	TypeCredential    = "azure-native:managedidentity:FederatedIdentityCredential"
	TypeAssignment    = "azure-native:authorization:RoleAssignment"
)

// gone has Azure's codes for a 404. From a delete, a 404 is always about the resource itself or about its parent.
var gone = []string{"NotFound", "ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "RoleAssignmentNotFound"}

// A kind has resourceGroupName among its fixed properties if the spec can place a resource of that kind in another
// group than the cluster's, which never changes.
var kinds = map[string]cloud.Kind{
	TypeGroup: {
		Noun:     "resource group",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseGroup,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Loss:     "everything in it goes with it",
		Writers:  groupWriters,
		Mend:     cloud.ByRewriting,
		Function: cloud.Group,
	},
	TypeNetwork: {
		Noun:     "virtual network",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Anchor:   true,
		Loss:     "everything in the network goes with it",
		Contains: true,
		Writers:  networkWriters,
		Mend:     cloud.ByRewriting,
		Function: cloud.Network,
	},
	TypeSubnet: {
		Noun:          "subnet",
		Token:         arm.SubnetToken,
		Proof:         cloud.ByValue,
		Phase:         cloud.PhaseRest,
		Gone:          gone,
		Anchor:        true,
		Chained:       true,
		Fixed:         []string{"addressPrefix", "resourceGroupName", "virtualNetworkName"},
		Loss:          "nothing can run in it any more",
		Writers:       subnetWriters,
		Mend:          cloud.ByRewriting,
		Function:      cloud.Subnet,
		BlockProperty: "addressPrefix",
		Observe:       observeSubnet,
		// A service's NAT subnet is part of private connectivity.
		PhaseIn: map[spec.Part]cloud.Phase{spec.PartService: cloud.PhaseServices},
	},
	TypeSecurityGroup: {
		Noun:         "security group",
		Proof:        cloud.ByTags,
		Phase:        cloud.PhaseRest,
		TagLimit:     tags.AzureLimit,
		Gone:         gone,
		Loss:         "its rules go with it",
		Contains:     true,
		Writers:      securityGroupWriters,
		Mend:         cloud.ByRewriting,
		InboundRules: inboundRules,
	},
	TypeAddress: {
		Noun:     "public address",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Loss:     "allow lists that name the address stop matching",
		Writers:  addressWriters,
		Mend:     cloud.ByRewriting,
		Hourly:   true,
	},
	TypeNAT: {
		Noun:     "NAT gateway",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Loss:     "outbound connections through it are cut",
		Writers:  natWriters,
		Mend:     cloud.ByRewriting,
		Function: cloud.NATGateway,
		Hourly:   true,
	},
	TypeLoadBalancer: {
		Noun:     "load balancer",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseRest,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Fixed:    []string{"resourceGroupName", "frontendIPConfigurations.subnet.id"},
		Loss:     "traffic through it stops, and its pool is emptied",
		Writers:  balancerWriters,
		Mend:     cloud.ByRewriting,
		Hourly:   true,
	},
	TypeService: {
		Noun:     "Private Link service",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseServices,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Fixed:    []string{"resourceGroupName", "loadBalancerFrontendIpConfigurations.id", "ipConfigurations.subnet.id"},
		Loss:     "every consumer's connection is cut",
		Writers:  serviceWriters,
		Mend:     cloud.ByRewriting,
		Function: cloud.LinkService,
		Observe:  observeService,
	},
	TypeEndpoint: {
		Noun:     "private endpoint",
		Proof:    cloud.ByTags,
		Phase:    cloud.PhaseEndpoints,
		TagLimit: tags.AzureLimit,
		Gone:     gone,
		Fixed:    []string{"subnet.id", "manualPrivateLinkServiceConnections.privateLinkServiceId"},
		Loss:     "private connections through it are cut",
		Writers:  endpointWriters,
		Mend:     cloud.ByRewriting,
		Function: cloud.LinkEndpoint,
		Hourly:   true,
	},
	TypeZone: {
		Noun:         "DNS zone",
		Proof:        cloud.ByTags,
		Phase:        cloud.PhaseNames,
		TagLimit:     tags.AzureDNSLimit,
		PlainTagKeys: true,
		Gone:         gone,
		Fixed:        []string{"privateZoneName"},
		UniqueName:   "privateZoneName",
		Loss:         "its names stop resolving",
		Contains:     true,
		Writers:      &cloud.Writers{},
		Mend:         cloud.ByRewriting,
		NameRemedy:   cloud.ZoneNameRemedy,
	},
	TypeZoneLink: {
		Noun:         "DNS zone link",
		Proof:        cloud.ByTags,
		Phase:        cloud.PhaseNames,
		TagLimit:     tags.AzureDNSLimit,
		PlainTagKeys: true,
		Gone:         gone,
		Writers:      zoneLinkWriters,
		Mend:         cloud.ByRewriting,
	},
	TypeRecord: {
		Noun:       "DNS record",
		Proof:      cloud.ByValue,
		Phase:      cloud.PhaseNames,
		Gone:       gone,
		Writers:    recordWriters,
		NameRemedy: cloud.RecordNameRemedy,
	},
	TypeIdentity: {
		Noun:       "identity",
		Proof:      cloud.ByTags,
		Phase:      cloud.PhaseIdentity,
		TagLimit:   tags.AzureLimit,
		Gone:       gone,
		Loss:       "whoever uses it loses access",
		Fixed:      []string{"resourceName"},
		UniqueName: "resourceName",
		NameRemedy: "give the role another roleName",
		Claim:      func(identity cloud.Resource) string { return strings.ToLower(identity.ID) },
		Attachable: true,
		Writers:    &cloud.Writers{},
		Function:   cloud.WorkloadRole,
		Observe:    observeIdentity,
	},
	TypeCredential: {
		Noun:    "federated credential",
		Proof:   cloud.ByParent,
		Phase:   cloud.PhaseIdentity,
		Gone:    gone,
		Chained: true,
		Writers: credentialWriters,
		Observe: observeCredential,
	},
	TypeAssignment: {
		Noun:    "role assignment",
		Proof:   cloud.ByValue,
		Phase:   cloud.PhaseIdentity,
		Gone:    gone,
		Writers: assignmentWriters,
	},
}

func observeService(resource *cloud.Resource, _, outputs map[string]any) {
	resource.ServiceName, _ = outputs["alias"].(string)
}

func observeIdentity(resource *cloud.Resource, _, outputs map[string]any) {
	resource.PrincipalID, _ = outputs["principalId"].(string)
}

func observeCredential(resource *cloud.Resource, inputs, _ map[string]any) {
	resource.Issuer, _ = inputs["issuer"].(string)
}

var parts = map[string]spec.Part{
	names.TypeAzureNetwork: spec.PartNetwork, names.TypeAzureZones: spec.PartDNS, names.TypeAzureService: spec.PartService,
	names.TypeAzureEndpoint: spec.PartEndpoint, names.TypeAzureTrust: spec.PartIdentity,
}
