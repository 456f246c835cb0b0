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
	azureGuard        = "azure-native:network:NetworkSecurityGroup"
	azureAddress      = "azure-native:network:PublicIPAddress"
	azureNAT          = "azure-native:network:NatGateway"

	inGroup    = "/subscriptions/{account}/resourceGroups/{resourceGroupName}"
	inNetwork  = inGroup + "/providers/Microsoft.Network/"
	inIdentity = inGroup + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}"
	inZone     = inNetwork + "privateDnsZones/{privateZoneName}"

	azureTags, azureDNSTags = 50, 15
	// frontendSubnet and the next two are paths to a subnet's ID.
	frontendSubnet, natSubnet, endpointSubnet = "frontendIPConfigurations.subnet.id", "ipConfigurations.subnet.id", "subnet.id"
	serviceFrontend, endpointTarget           = "loadBalancerFrontendIpConfigurations.id", "manualPrivateLinkServiceConnections.privateLinkServiceId"
	frontendAddress                           = "frontendIPConfigurations.publicIPAddress.id"
)

// armKind is what a kind on Azure has beside a kind's fields. There every placeholder of the ID is a fixed
// input, and every reference keeps its target from being deleted. The inputs are those of the Args types
// in pulumi-azure-native-sdk 2.92.3. The fixed ones follow the provider's gen/replacement.go, and the
// x-ms-mutability of Azure's REST specification.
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
	// polled is true if Azure accepts a PUT and finishes it later (x-ms-long-running-operation).
	polled bool
	// maintained are its lists of sub-resources, which the provider fills in when the inputs lack them.
	maintained []string
	// immutable maps each path that the provider would update, but Azure will not change, to Azure's code.
	immutable map[string]string
}

const name64, name80 = `[A-Za-z0-9][\w.-]{0,62}\w`, `[A-Za-z0-9]([\w.-]{0,78}\w)?`

func azureNetworkKinds() map[string]*kind {
	return map[string]*kind{
		azureGroup: {
			id: inGroup, fixed: "location", mutable: "managedBy", required: "location", maxTags: azureTags, remove: 15 * time.Second,
			arm: &armKind{model: armresources.ResourceGroup{}, name: `[\p{L}\p{N}_().-]{0,89}[\p{L}\p{N}_()-]`, unlisted: true},
		},
		azureNetwork: {
			id: inNetwork + "virtualNetworks/{virtualNetworkName}", fixed: "location", check: checkAzureNetwork,
			mutable: "id addressSpace bgpCommunities ddosProtectionPlan dhcpOptions enableDdosProtection enableVmProtection encryption " +
				"extendedLocation flowTimeoutInMinutes ipAllocations subnets virtualNetworkPeerings",
			required: "location addressSpace", maxTags: azureTags, inUse: "InUseSubnetCannotBeDeleted", create: 5 * time.Second, remove: 10 * time.Second,
			arm: &armKind{model: armnetwork.VirtualNetwork{}, name: name64, polled: true, maintained: []string{"subnets", "virtualNetworkPeerings"}},
		},
		azureSubnet: {
			id: inNetwork + "virtualNetworks/{virtualNetworkName}/subnets/{subnetName}", required: "addressPrefix", check: checkAzureSubnet,
			mutable: "id name type addressPrefix addressPrefixes applicationGatewayIPConfigurations defaultOutboundAccess delegations ipAllocations natGateway " +
				"networkSecurityGroup privateEndpointNetworkPolicies privateLinkServiceNetworkPolicies routeTable serviceEndpointPolicies serviceEndpoints",
			inUse: "InUseSubnetCannotBeDeleted", create: 5 * time.Second, remove: 10 * time.Second,
			arm: &armKind{
				model: armnetwork.Subnet{}, name: name80, polled: true, child: true, serial: true, unlisted: true,
				uses: []string{"networkSecurityGroup.id", "natGateway.id"},
			},
		},
		azureGuard: {
			id: inNetwork + "networkSecurityGroups/{networkSecurityGroupName}", mutable: "id location flushConnection securityRules", required: "location",
			maxTags: azureTags, inUse: "InUseNetworkSecurityGroupCannotBeDeleted", create: 3 * time.Second,
			arm: &armKind{model: armnetwork.SecurityGroup{}, name: name80, polled: true, maintained: []string{"securityRules"}},
		},
		azureAddress: {
			id: inNetwork + "publicIPAddresses/{publicIpAddressName}", fixed: "location sku publicIPAddressVersion publicIPPrefix",
			mutable: "id ddosSettings deleteOption dnsSettings extendedLocation idleTimeoutInMinutes ipAddress ipTags linkedPublicIPAddress " +
				"migrationPhase natGateway publicIPAllocationMethod servicePublicIPAddress zones",
			required: "location", derived: map[string]string{"ipAddress": "203.0.113.{byte}"}, maxTags: azureTags, inUse: "PublicIPAddressCannotBeDeleted",
			create: 4 * time.Second, remove: 10 * time.Second, arm: &armKind{model: armnetwork.PublicIPAddress{}, name: name80, polled: true},
		},
		azureNAT: {
			id: inNetwork + "natGateways/{natGatewayName}", required: "location sku", maxTags: azureTags,
			mutable: "id location sku idleTimeoutInMinutes publicIpAddresses publicIpPrefixes zones",
			inUse:   "InUseNatGatewayCannotBeDeleted", create: 12 * time.Second, remove: 12 * time.Second, check: checkAzureNAT,
			arm: &armKind{model: armnetwork.NatGateway{}, name: name80, polled: true, uses: []string{"publicIpAddresses.id"}},
		},
		azureInterface: {
			id: inNetwork + "networkInterfaces/{networkInterfaceName}", maxTags: azureTags,
			arm: &armKind{uses: []string{natSubnet, "networkSecurityGroup.id"}},
		},
		"azure-native:compute:VirtualMachine": {id: inGroup + "/providers/Microsoft.Compute/virtualMachines/{vmName}", maxTags: azureTags, arm: &armKind{}},
		"azure-native:compute:Disk":           {id: inGroup + "/providers/Microsoft.Compute/disks/{diskName}", maxTags: azureTags, arm: &armKind{}},
		"azure-native:storage:StorageAccount": {id: inGroup + "/providers/Microsoft.Storage/storageAccounts/{accountName}", maxTags: azureTags, arm: &armKind{}},
	}
}

func azureLinkKinds() map[string]*kind {
	return map[string]*kind{
		azureLoadBalancer: {
			id: inNetwork + "loadBalancers/{loadBalancerName}", required: "location", maxTags: azureTags, inUse: "CannotDeleteLoadBalancerWithPrivateLinkService",
			mutable: "id location sku backendAddressPools extendedLocation frontendIPConfigurations inboundNatPools inboundNatRules " +
				"loadBalancingRules outboundRules probes",
			create: 10 * time.Second, remove: 10 * time.Second, check: checkAzureLoadBalancer,
			arm: &armKind{
				model: armnetwork.LoadBalancer{}, name: name80, polled: true, uses: []string{frontendSubnet, frontendAddress},
				maintained: []string{"backendAddressPools", "inboundNatRules"}, immutable: map[string]string{"sku.name": "SkuCannotBeChangedOnUpdate"},
			},
		},
		azureService: {
			id: inNetwork + "privateLinkServices/{serviceName}", maxTags: azureTags, check: checkAzureService,
			mutable:  "id location autoApproval enableProxyProtocol extendedLocation fqdns ipConfigurations loadBalancerFrontendIpConfigurations visibility",
			required: "location loadBalancerFrontendIpConfigurations ipConfigurations",
			derived:  map[string]string{"alias": "{serviceName}.{guid}.{region}.azure.privatelinkservice"},
			inUse:    "PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", create: 30 * time.Second, remove: 30 * time.Second,
			arm: &armKind{model: armnetwork.PrivateLinkService{}, name: name64, polled: true, uses: []string{serviceFrontend, natSubnet}},
		},
		azureEndpoint: {
			id: inNetwork + "privateEndpoints/{privateEndpointName}", fixed: "subnet",
			mutable: "id location applicationSecurityGroups customDnsConfigs customNetworkInterfaceName extendedLocation ipConfigurations " +
				"manualPrivateLinkServiceConnections privateLinkServiceConnections",
			required: "location subnet manualPrivateLinkServiceConnections", maxTags: azureTags, check: checkAzureEndpoint, create: 45 * time.Second, remove: 30 * time.Second,
			arm: &armKind{
				model: armnetwork.PrivateEndpoint{}, name: name64, polled: true, uses: []string{endpointSubnet, "connectedTo"},
				immutable: map[string]string{endpointTarget: "CannotChangePrivateLinkConnectionOnPrivateEndpoint"},
			},
		},
		azureZone: {
			id: inZone, mutable: "location", required: "location", maxTags: azureDNSTags, inUse: "CannotDeleteResource", create: 35 * time.Second, remove: 35 * time.Second,
			arm: &armKind{model: armprivatedns.PrivateZone{}, polled: true, name: `[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})+`},
		},
		azurePublicZone: {id: inNetwork + "dnszones/{zoneName}", maxTags: azureDNSTags, arm: &armKind{}},
		azureLink: {
			id: inZone + "/virtualNetworkLinks/{virtualNetworkLinkName}", mutable: "location virtualNetwork registrationEnabled",
			required: "location virtualNetwork registrationEnabled", maxTags: azureDNSTags, check: checkAzureLink, create: 35 * time.Second, remove: 35 * time.Second,
			arm: &armKind{
				model: armprivatedns.VirtualNetworkLink{}, name: name80, polled: true, child: true,
				immutable: map[string]string{"virtualNetwork.id": "BadRequest"},
			},
		},
		azureRecord: {
			id: inZone + "/{recordType}/{relativeRecordSetName}", required: "ttl",
			mutable: "aRecords aaaaRecords cnameRecord metadata mxRecords ptrRecords soaRecord srvRecords ttl txtRecords",
			arm:     &armKind{model: armprivatedns.RecordSet{}, name: `(\*|[\w-]{1,63})(\.[\w-]{1,63})*`, child: true, unlisted: true},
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
			id: "{scope}/providers/Microsoft.Authorization/roleAssignments/{roleAssignmentName}", fixed: "principalId",
			mutable:  "condition conditionVersion delegatedManagedIdentityResourceId description principalType roleDefinitionId",
			required: "principalId roleDefinitionId", check: checkAzureAssignment, create: 3 * time.Second,
			arm: &armKind{
				model: armauthorization.RoleAssignmentCreateParameters{}, name: `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, unlisted: true,
				immutable: map[string]string{"roleDefinitionId": "RoleAssignmentUpdateNotPermitted"},
			},
		},
	}
}
