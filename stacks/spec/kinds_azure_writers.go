package spec

// AzureAddress are the inputs that say which resource is meant. They are never taken from the cloud.
var AzureAddress = []string{
	"location", "scope", "resourceGroupName", "virtualNetworkName", "subnetName", "networkSecurityGroupName", "publicIpAddressName",
	"natGatewayName", "loadBalancerName", "serviceName", "privateEndpointName", "privateZoneName", "virtualNetworkLinkName", "recordType",
	"relativeRecordSetName", "resourceName", "federatedIdentityCredentialResourceName", "roleAssignmentName",
}

// The Writers of Azure's kinds. With AzureAddress and the tags, each covers every input that the provider
// takes for its kind; a test holds them to the provider's SDK.
var (
	groupWriters   = &Writers{Theirs: []string{"managedBy"}}
	networkWriters = &Writers{
		Shared: []string{"addressSpace"},
		Theirs: []string{
			"bgpCommunities", "ddosProtectionPlan", "dhcpOptions", "enableDdosProtection", "enableVmProtection", "encryption",
			"extendedLocation", "flowTimeoutInMinutes", "ipAllocations",
		},
		Nested: []string{"subnets", "virtualNetworkPeerings"},
	}
	subnetWriters = &Writers{
		Ours: []string{"addressPrefix"},
		// Where berth attaches no gateway or security group, others may.
		Shared: []string{"addressPrefixes", "natGateway", "networkSecurityGroup"},
		Theirs: []string{
			"applicationGatewayIPConfigurations", "defaultOutboundAccess", "delegations", "ipAllocations",
			"privateEndpointNetworkPolicies", "privateLinkServiceNetworkPolicies", "routeTable", "serviceEndpointPolicies", "serviceEndpoints",
		},
	}
	securityGroupWriters = &Writers{Theirs: []string{"flushConnection"}, Nested: []string{"securityRules"}}
	addressWriters       = &Writers{
		Ours:   []string{"publicIPAddressVersion", "publicIPAllocationMethod"},
		Shared: []string{"sku"},
		Theirs: []string{
			"ddosSettings", "deleteOption", "dnsSettings", "extendedLocation", "idleTimeoutInMinutes", "ipAddress", "ipTags",
			"linkedPublicIPAddress", "migrationPhase", "natGateway", "publicIPPrefix", "servicePublicIPAddress", "zones",
		},
	}
	natWriters = &Writers{
		Shared: []string{"publicIpAddresses", "sku"},
		Theirs: []string{"idleTimeoutInMinutes", "publicIpPrefixes", "zones"},
	}
	balancerWriters = &Writers{
		Shared:  []string{"backendAddressPools", "frontendIPConfigurations", "loadBalancingRules", "outboundRules", "probes", "sku"},
		Theirs:  []string{"extendedLocation", "inboundNatPools"},
		Nested:  []string{"backendAddressPools", "inboundNatRules"},
		Element: "default",
	}
	serviceWriters = &Writers{
		Ours:    []string{"autoApproval", "enableProxyProtocol", "visibility"},
		Shared:  []string{"ipConfigurations", "loadBalancerFrontendIpConfigurations"},
		Theirs:  []string{"extendedLocation", "fqdns"},
		Element: "nat",
		Unnamed: []string{"loadBalancerFrontendIpConfigurations.id"},
	}
	endpointWriters = &Writers{
		// The service's owner writes its approval into the connection.
		Shared: []string{"manualPrivateLinkServiceConnections", "subnet"},
		Theirs: []string{
			"applicationSecurityGroups", "customDnsConfigs", "customNetworkInterfaceName", "extendedLocation", "ipConfigurations",
			"privateLinkServiceConnections",
		},
	}
	zoneLinkWriters = &Writers{Ours: []string{"registrationEnabled", "virtualNetwork"}}
	recordWriters   = &Writers{
		Ours:   []string{"aRecords", "ttl"},
		Theirs: []string{"aaaaRecords", "cnameRecord", "metadata", "mxRecords", "ptrRecords", "soaRecord", "srvRecords", "txtRecords"},
	}
	credentialWriters = &Writers{Ours: []string{"audiences", "issuer", "subject"}}
	assignmentWriters = &Writers{
		Ours:   []string{"principalId", "principalType", "roleDefinitionId"},
		Theirs: []string{"condition", "conditionVersion", "delegatedManagedIdentityResourceId", "description"},
	}
)
