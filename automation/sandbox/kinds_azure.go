package sandbox

import (
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
)

const (
	azureGroup        = "azure-native:resources:ResourceGroup"
	azureNetwork      = "azure-native:network:VirtualNetwork"
	azureSubnet       = "azure-native:network:Subnet"
	azureLoadBalancer = "azure-native:network:LoadBalancer"
	azureService      = "azure-native:network:PrivateLinkService"
	azureEndpoint     = "azure-native:network:PrivateEndpoint"
	azureInterface    = "azure-native:network:NetworkInterface"
	azureZone         = "azure-native:network:PrivateZone"
	azurePublicZone   = "azure-native:network:Zone"
	azureLink         = "azure-native:network:VirtualNetworkLink"
	azureRecord       = "azure-native:network:PrivateRecordSet"
	azureIdentity     = "azure-native:managedidentity:UserAssignedIdentity"
	azureCredential   = "azure-native:managedidentity:FederatedIdentityCredential"
	azureAssignment   = "azure-native:authorization:RoleAssignment"

	inGroup    = "/subscriptions/{account}/resourceGroups/{resourceGroupName}"
	inNetwork  = inGroup + "/providers/Microsoft.Network/"
	inIdentity = inGroup + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}"
	inZone     = inNetwork + "privateDnsZones/{privateZoneName}"

	azureTags, azureDNSTags = 50, 15
	// frontendSubnet and the next two are paths to a subnet's ID.
	frontendSubnet, natSubnet, endpointSubnet = "frontendIPConfigurations.subnet.id", "ipConfigurations.subnet.id", "subnet.id"
	serviceFrontend, endpointTarget           = "loadBalancerFrontendIpConfigurations.id", "manualPrivateLinkServiceConnections.privateLinkServiceId"
)

// armKind is what a kind on Azure has beside a kind's fields. There every placeholder of the ID is a fixed
// input, and every reference keeps its target from being deleted.
type armKind struct {
	// model is the Azure SDK's type for the body of its PUT. A kind without one is only for others' resources.
	model any
	// name is the pattern of its own name.
	name string
	// child is true if its ID's parent must exist, and serial if the parent takes one such write at a time.
	child, serial bool
	// unlisted is true if it does not show among a resource group's contents.
	unlisted bool
	// uses are the paths of the IDs that it refers to.
	uses []string
}

const name64, name80 = `[A-Za-z0-9][\w.-]{0,62}\w`, `[A-Za-z0-9]([\w.-]{0,78}\w)?`

func azureNetworkKinds() map[string]*kind {
	return map[string]*kind{
		azureGroup: {
			id: inGroup, fixed: "location", required: "location", maxTags: azureTags, remove: 15 * time.Second,
			arm: &armKind{model: armresources.ResourceGroup{}, name: `[\p{L}\p{N}_().-]{0,89}[\p{L}\p{N}_()-]`, unlisted: true},
		},
		azureNetwork: {
			id: inNetwork + "virtualNetworks/{virtualNetworkName}", fixed: "location", mutable: "addressSpace enableDdosProtection enableVmProtection",
			required: "location addressSpace", maxTags: azureTags, inUse: "InUseSubnetCannotBeDeleted", create: 5 * time.Second, remove: 10 * time.Second,
			arm: &armKind{model: armnetwork.VirtualNetwork{}, name: name64},
		},
		azureSubnet: {
			id: inNetwork + "virtualNetworks/{virtualNetworkName}/subnets/{subnetName}", required: "addressPrefix", check: checkAzureSubnet,
			mutable: "addressPrefix networkSecurityGroup natGateway routeTable privateEndpointNetworkPolicies privateLinkServiceNetworkPolicies",
			inUse:   "InUseSubnetCannotBeDeleted", create: 5 * time.Second, remove: 10 * time.Second,
			arm: &armKind{model: armnetwork.Subnet{}, name: name80, child: true, serial: true, unlisted: true, uses: []string{"networkSecurityGroup.id", "natGateway.id"}},
		},
		"azure-native:network:NetworkSecurityGroup": {
			id: inNetwork + "networkSecurityGroups/{networkSecurityGroupName}", fixed: "location", mutable: "securityRules", required: "location",
			maxTags: azureTags, inUse: "InUseNetworkSecurityGroupCannotBeDeleted", create: 3 * time.Second,
			arm: &armKind{model: armnetwork.SecurityGroup{}, name: name80},
		},
		"azure-native:network:PublicIPAddress": {
			id: inNetwork + "publicIPAddresses/{publicIpAddressName}", fixed: "location sku publicIPAddressVersion", mutable: "publicIPAllocationMethod",
			required: "location", derived: map[string]string{"ipAddress": "203.0.113.{byte}"}, maxTags: azureTags, inUse: "PublicIPAddressCannotBeDeleted",
			create: 4 * time.Second, remove: 10 * time.Second, arm: &armKind{model: armnetwork.PublicIPAddress{}, name: name80},
		},
		"azure-native:network:NatGateway": {
			id: inNetwork + "natGateways/{natGatewayName}", fixed: "location sku", mutable: "publicIpAddresses", required: "location sku", maxTags: azureTags,
			inUse: "InUseNatGatewayCannotBeDeleted", create: 12 * time.Second, remove: 12 * time.Second, check: checkAzureNAT,
			arm: &armKind{model: armnetwork.NatGateway{}, name: name80, uses: []string{"publicIpAddresses.id"}},
		},
		azureInterface: {
			id: inNetwork + "networkInterfaces/{networkInterfaceName}", maxTags: azureTags, arm: &armKind{uses: []string{natSubnet}},
		},
		"azure-native:compute:VirtualMachine": {id: inGroup + "/providers/Microsoft.Compute/virtualMachines/{vmName}", maxTags: azureTags, arm: &armKind{}},
		"azure-native:compute:Disk":           {id: inGroup + "/providers/Microsoft.Compute/disks/{diskName}", maxTags: azureTags, arm: &armKind{}},
		"azure-native:storage:StorageAccount": {id: inGroup + "/providers/Microsoft.Storage/storageAccounts/{accountName}", maxTags: azureTags, arm: &armKind{}},
	}
}

func azureLinkKinds() map[string]*kind {
	return map[string]*kind{
		azureLoadBalancer: {
			id: inNetwork + "loadBalancers/{loadBalancerName}", fixed: "location sku", required: "location", maxTags: azureTags,
			mutable: "frontendIPConfigurations backendAddressPools probes loadBalancingRules", inUse: "CannotDeleteLoadBalancerWithPrivateLinkService",
			create: 10 * time.Second, remove: 10 * time.Second, check: checkAzureLoadBalancer,
			arm: &armKind{model: armnetwork.LoadBalancer{}, name: name80, uses: []string{frontendSubnet}},
		},
		azureService: {
			id: inNetwork + "privateLinkServices/{serviceName}", fixed: "location", maxTags: azureTags, check: checkAzureService,
			mutable:  "loadBalancerFrontendIpConfigurations ipConfigurations visibility autoApproval enableProxyProtocol",
			required: "location loadBalancerFrontendIpConfigurations ipConfigurations",
			derived:  map[string]string{"alias": "{serviceName}.{guid}.{region}.azure.privatelinkservice"},
			inUse:    "PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", create: 30 * time.Second, remove: 30 * time.Second,
			arm: &armKind{model: armnetwork.PrivateLinkService{}, name: name64, uses: []string{serviceFrontend, natSubnet}},
		},
		azureEndpoint: {
			id: inNetwork + "privateEndpoints/{privateEndpointName}", fixed: "location subnet manualPrivateLinkServiceConnections",
			required: "location subnet manualPrivateLinkServiceConnections", maxTags: azureTags, check: checkAzureEndpoint, create: 45 * time.Second, remove: 30 * time.Second,
			arm: &armKind{model: armnetwork.PrivateEndpoint{}, name: name64, uses: []string{endpointSubnet, "connectedTo"}},
		},
		azureZone: {
			id: inZone, fixed: "location", required: "location", maxTags: azureDNSTags, inUse: "CannotDeleteResource", create: 35 * time.Second, remove: 35 * time.Second,
			arm: &armKind{model: armprivatedns.PrivateZone{}, name: `[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})+`},
		},
		azurePublicZone: {id: inNetwork + "dnszones/{zoneName}", maxTags: azureDNSTags, arm: &armKind{}},
		azureLink: {
			id: inZone + "/virtualNetworkLinks/{virtualNetworkLinkName}", fixed: "location virtualNetwork", mutable: "registrationEnabled",
			required: "location virtualNetwork registrationEnabled", maxTags: azureDNSTags, check: checkAzureLink, create: 35 * time.Second, remove: 35 * time.Second,
			arm: &armKind{model: armprivatedns.VirtualNetworkLink{}, name: name80, child: true},
		},
		azureRecord: {
			id: inZone + "/{recordType}/{relativeRecordSetName}", mutable: "ttl aRecords", required: "ttl",
			arm: &armKind{model: armprivatedns.RecordSet{}, name: `(\*|[\w-]{1,63})(\.[\w-]{1,63})*`, child: true, unlisted: true},
		},
	}
}

func azureIdentityKinds() map[string]*kind {
	return map[string]*kind{
		azureIdentity: {
			id: inIdentity, fixed: "location", required: "location", derived: map[string]string{"clientId": "{guid}", "principalId": "{guid}"},
			maxTags: azureTags, create: 3 * time.Second, arm: &armKind{model: armmsi.Identity{}, name: `[A-Za-z0-9][\w-]{2,127}`},
		},
		azureCredential: {
			id: inIdentity + "/federatedIdentityCredentials/{federatedIdentityCredentialResourceName}", mutable: "issuer subject audiences",
			required: "issuer subject audiences", check: checkAzureCredential, create: 2 * time.Second,
			arm: &armKind{model: armmsi.FederatedIdentityCredential{}, name: `[A-Za-z0-9][\w-]{2,119}`, child: true, serial: true, unlisted: true},
		},
		azureAssignment: {
			id: "{scope}/providers/Microsoft.Authorization/roleAssignments/{roleAssignmentName}", fixed: "principalId principalType roleDefinitionId",
			required: "principalId roleDefinitionId", check: checkAzureAssignment, create: 3 * time.Second,
			arm: &armKind{model: armauthorization.RoleAssignmentCreateParameters{}, name: `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, unlisted: true},
		},
	}
}
