package spec

import "github.com/berth-infra/berth/components/plan/tags"

// The type tokens of the Azure resources that berth declares.
const (
	TypeAzureGroup         = "azure-native:resources:ResourceGroup"
	TypeAzureNetwork       = "azure-native:network:VirtualNetwork"
	TypeAzureSubnet        = "azure-native:network:Subnet"
	TypeAzureSecurityGroup = "azure-native:network:NetworkSecurityGroup"
	TypeAzureAddress       = "azure-native:network:PublicIPAddress"
	TypeAzureNAT           = "azure-native:network:NatGateway"
	TypeAzureLoadBalancer  = "azure-native:network:LoadBalancer"
	TypeAzureService       = "azure-native:network:PrivateLinkService"
	TypeAzureEndpoint      = "azure-native:network:PrivateEndpoint"
	TypeAzureZone          = "azure-native:network:PrivateZone"
	TypeAzureZoneLink      = "azure-native:network:VirtualNetworkLink"
	TypeAzureRecord        = "azure-native:network:PrivateRecordSet"
	TypeAzureIdentity      = "azure-native:managedidentity:UserAssignedIdentity"
	TypeAzureCredential    = "azure-native:managedidentity:FederatedIdentityCredential"
	TypeAzureAssignment    = "azure-native:authorization:RoleAssignment"
)

// azureGone is how Azure says 404. A delete's is always about the resource itself or what held it.
var azureGone = []string{"NotFound", "ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "RoleAssignmentNotFound"}

var azureKinds = map[string]Kind{
	TypeAzureGroup: {
		Noun: "resource group", Proof: ByTags, Phase: PhaseGroup, TagLimit: tags.AzureLimit, Gone: azureGone,
		Loss:    "everything in it goes with it",
		Writers: groupWriters, Mend: ByRewriting,
	},
	TypeAzureNetwork: {
		Noun: "virtual network", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AzureLimit, Gone: azureGone, Anchor: true,
		Loss: "everything in the network goes with it", Contains: true,
		Writers: networkWriters, Mend: ByRewriting,
	},
	TypeAzureSubnet: {
		Noun: "subnet", Proof: ByValue, Phase: PhaseRest, Gone: azureGone, Anchor: true, Chained: true,
		Fixed: []string{"addressPrefix", "virtualNetworkName"}, Loss: "nothing can run in it any more",
		Writers: subnetWriters, Mend: ByRewriting,
	},
	TypeAzureSecurityGroup: {
		Noun: "security group", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AzureLimit, Gone: azureGone,
		Loss: "its rules go with it", Contains: true,
		Writers: securityGroupWriters, Mend: ByRewriting, InboundRules: inboundRules,
	},
	TypeAzureAddress: {
		Noun: "public address", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AzureLimit, Gone: azureGone,
		Loss:    "allow lists that name the address stop matching",
		Writers: addressWriters, Mend: ByRewriting,
	},
	TypeAzureNAT: {
		Noun: "NAT gateway", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AzureLimit, Gone: azureGone,
		Loss:    "outbound connections through it are cut",
		Writers: natWriters, Mend: ByRewriting,
	},
	TypeAzureLoadBalancer: {
		Noun: "load balancer", Proof: ByTags, Phase: PhaseRest, TagLimit: tags.AzureLimit, Gone: azureGone,
		Fixed: []string{"frontendIPConfigurations.subnet.id"}, Loss: "traffic through it stops, and its pool is emptied",
		Writers: balancerWriters, Mend: ByRewriting,
	},
	TypeAzureService: {
		Noun: "Private Link service", Proof: ByTags, Phase: PhaseServices, TagLimit: tags.AzureLimit, Gone: azureGone,
		Fixed:   []string{"resourceGroupName", "loadBalancerFrontendIpConfigurations.id", "ipConfigurations.subnet.id"},
		Loss:    "every consumer's connection is cut",
		Writers: serviceWriters, Mend: ByRewriting,
	},
	TypeAzureEndpoint: {
		Noun: "private endpoint", Proof: ByTags, Phase: PhaseEndpoints, TagLimit: tags.AzureLimit, Gone: azureGone,
		Fixed: []string{"subnet.id", "manualPrivateLinkServiceConnections.privateLinkServiceId"}, Loss: "private connections through it are cut",
		Writers: endpointWriters, Mend: ByRewriting,
	},
	TypeAzureZone: {
		Noun: "DNS zone", Proof: ByTags, Phase: PhaseNames, TagLimit: tags.AzureDNSLimit, Gone: azureGone,
		Fixed: []string{"privateZoneName"}, UniqueName: "privateZoneName", Loss: "its names stop resolving", Contains: true,
		Writers: &Writers{}, Mend: ByRewriting,
	},
	TypeAzureZoneLink: {
		Noun: "DNS zone link", Proof: ByTags, Phase: PhaseNames, TagLimit: tags.AzureDNSLimit, Gone: azureGone,
		Writers: zoneLinkWriters, Mend: ByRewriting,
	},
	TypeAzureRecord: {
		Noun: "DNS record", Proof: ByValue, Phase: PhaseNames, Gone: azureGone,
		Writers: recordWriters,
	},
	TypeAzureIdentity: {
		Noun: "identity", Proof: ByTags, Phase: PhaseIdentity, TagLimit: tags.AzureLimit, Gone: azureGone,
		Loss: "whoever uses it loses access", Attachable: true,
		Writers: &Writers{},
	},
	TypeAzureCredential: {
		Noun: "federated credential", Proof: ByParent, Phase: PhaseIdentity, Gone: azureGone, Chained: true,
		Writers: credentialWriters,
	},
	TypeAzureAssignment: {
		Noun: "role assignment", Proof: ByValue, Phase: PhaseIdentity, Gone: azureGone,
		Writers: assignmentWriters,
	},
}
