package spec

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
