# A VNet as Terraform might have left it. GROUP stands for the ID of the resource group.
- {type: "azure-native:resources:ResourceGroup", properties: {resourceGroupName: shop, location: eastus, tags: {Team: shop}}}
- {type: "azure-native:network:VirtualNetwork", properties: {resourceGroupName: shop, virtualNetworkName: shop-vnet, location: eastus,
    addressSpace: {addressPrefixes: [10.7.0.0/19, 10.9.0.0/22]}, dhcpOptions: {dnsServers: [10.7.0.4]}, tags: {Terraform: "true"}}}
- {type: "azure-native:network:NetworkSecurityGroup", properties: {resourceGroupName: shop, networkSecurityGroupName: Nodes, location: eastus,
    securityRules: [{name: ssh, access: Deny, direction: Inbound, protocol: Tcp, priority: 100, sourceAddressPrefix: "*", destinationPortRange: "22"}]}}
- {type: "azure-native:network:NetworkSecurityGroup", properties: {resourceGroupName: shop, networkSecurityGroupName: data, location: eastus}}
- {type: "azure-native:network:PublicIPAddress", properties: {resourceGroupName: shop, publicIpAddressName: shop-out, location: eastus,
    sku: {name: Standard}, publicIPAllocationMethod: Static, publicIPAddressVersion: IPv4, zones: ["1"]}}
- {type: "azure-native:network:NatGateway", properties: {resourceGroupName: shop, natGatewayName: shop-out, location: eastus, sku: {name: Standard},
    idleTimeoutInMinutes: 10, publicIpAddresses: [{id: GROUP/providers/Microsoft.Network/publicIPAddresses/shop-out}]}}
- {type: "azure-native:network:Subnet", properties: {resourceGroupName: shop, virtualNetworkName: shop-vnet, subnetName: Nodes, addressPrefix: 10.7.2.0/23,
    serviceEndpoints: [{service: Microsoft.Storage}], natGateway: {id: GROUP/providers/Microsoft.Network/natGateways/shop-out},
    networkSecurityGroup: {id: GROUP/providers/Microsoft.Network/networkSecurityGroups/Nodes}}}
- {type: "azure-native:network:Subnet", properties: {resourceGroupName: shop, virtualNetworkName: shop-vnet, subnetName: db, addressPrefix: 10.7.0.8/29,
    networkSecurityGroup: {id: GROUP/providers/Microsoft.Network/networkSecurityGroups/data}}}
- {type: "azure-native:network:Subnet", properties: {resourceGroupName: shop, virtualNetworkName: shop-vnet, subnetName: pods, addressPrefix: 10.9.0.0/22}}
