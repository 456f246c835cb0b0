package azure

import "github.com/berth-infra/berth/stacks/cloud"

// address are the inputs that say which resource is meant. They are never taken from the cloud.
var address = []string{
	"location", "scope", "resourceGroupName", "virtualNetworkName", "subnetName", "networkSecurityGroupName", "publicIpAddressName",
	"natGatewayName", "loadBalancerName", "serviceName", "privateEndpointName", "privateZoneName", "virtualNetworkLinkName", "recordType",
	"relativeRecordSetName", "resourceName", "federatedIdentityCredentialResourceName", "roleAssignmentName",
}

// The Writers of Azure's kinds. With address and the tags, each covers every input that the provider
// takes for its kind; a test compares them with the provider's SDK.
var (
	groupWriters   = &cloud.Writers{Theirs: []string{"managedBy"}}
	networkWriters = &cloud.Writers{
		Shared: []string{"addressSpace"},
		Theirs: []string{
			"bgpCommunities", "ddosProtectionPlan", "dhcpOptions", "enableDdosProtection", "enableVmProtection", "encryption",
			"extendedLocation", "flowTimeoutInMinutes", "ipAllocations",
		},
		Nested: []string{"subnets", "virtualNetworkPeerings"},
	}
	subnetWriters = &cloud.Writers{
		Ours: []string{"addressPrefix"},
		// Where berth sets no delegation, gateway, security group or route table, others may.
		Shared: []string{"addressPrefixes", "delegations", "natGateway", "networkSecurityGroup", "routeTable"},
		Theirs: []string{
			"applicationGatewayIPConfigurations", "defaultOutboundAccess", "ipAllocations",
			"privateEndpointNetworkPolicies", "privateLinkServiceNetworkPolicies", "serviceEndpointPolicies", "serviceEndpoints",
		},
	}
	securityGroupWriters = &cloud.Writers{Theirs: []string{"flushConnection"}, Nested: []string{"securityRules"}}
	addressWriters       = &cloud.Writers{
		Ours:   []string{"publicIPAddressVersion", "publicIPAllocationMethod"},
		Shared: []string{"sku"},
		Theirs: []string{
			"ddosSettings", "deleteOption", "dnsSettings", "extendedLocation", "idleTimeoutInMinutes", "ipAddress", "ipTags",
			"linkedPublicIPAddress", "migrationPhase", "natGateway", "publicIPPrefix", "servicePublicIPAddress", "zones",
		},
	}
	natWriters = &cloud.Writers{
		Shared: []string{"publicIpAddresses", "sku"},
		Theirs: []string{"idleTimeoutInMinutes", "publicIpPrefixes", "zones"},
	}
	balancerWriters = &cloud.Writers{
		Shared:  []string{"backendAddressPools", "frontendIPConfigurations", "loadBalancingRules", "outboundRules", "probes", "sku"},
		Theirs:  []string{"extendedLocation", "inboundNatPools"},
		Nested:  []string{"backendAddressPools", "inboundNatRules"},
		Element: "default",
	}
	serviceWriters = &cloud.Writers{
		Ours:    []string{"autoApproval", "enableProxyProtocol", "visibility"},
		Shared:  []string{"ipConfigurations", "loadBalancerFrontendIpConfigurations"},
		Theirs:  []string{"extendedLocation", "fqdns"},
		Element: "nat",
		Unnamed: []string{"loadBalancerFrontendIpConfigurations.id"},
	}
	endpointWriters = &cloud.Writers{
		// The service's owner writes its approval into the connection.
		Shared: []string{"manualPrivateLinkServiceConnections", "subnet"},
		Theirs: []string{
			"applicationSecurityGroups", "customDnsConfigs", "customNetworkInterfaceName", "extendedLocation", "ipConfigurations",
			"privateLinkServiceConnections",
		},
	}
	zoneLinkWriters = &cloud.Writers{Ours: []string{"registrationEnabled", "virtualNetwork"}}
	recordWriters   = &cloud.Writers{
		Ours:   []string{"aRecords", "ttl"},
		Theirs: []string{"aaaaRecords", "cnameRecord", "metadata", "mxRecords", "ptrRecords", "soaRecord", "srvRecords", "txtRecords"},
	}
	credentialWriters = &cloud.Writers{Ours: []string{"audiences", "issuer", "subject"}}
	assignmentWriters = &cloud.Writers{
		Ours:   []string{"principalId", "principalType", "roleDefinitionId"},
		Theirs: []string{"condition", "conditionVersion", "delegatedManagedIdentityResourceId", "description"},
	}
)

// withAddress gives the Writers of every kind the inputs that address a resource. No kind tells tags apart by letter case.
func withAddress(table map[string]cloud.Kind) map[string]cloud.Kind {
	for typ, kind := range table {
		kind.Writers.Address = address
		kind.FoldsTagKeys = true
		table[typ] = kind
	}
	return table
}
