# A cluster that borrows all it can, acts with a chosen identity, and has its service in another subscription.
name: guest
spec:
  azure:
    location: usgovvirginia
    environment: usgovernment
    subscription: 00000000-0000-0000-0000-000000000002
    resourceGroup: Guests
    tenant: 00000000-0000-0000-0000-00000000000a
    clientId: 00000000-0000-0000-0000-00000000000b
  network:
    id: /subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/Net/providers/Microsoft.Network/virtualNetworks/shared
    securityGroupId: /subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/Net/providers/Microsoft.Network/networkSecurityGroups/shared
    controlPlaneSubnets:
      - id: /subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/Net/providers/Microsoft.Network/virtualNetworks/shared/subnets/control
    workerSubnets:
      - id: /subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/Net/providers/Microsoft.Network/virtualNetworks/shared/subnets/workers
  endpointAccess: Private
  privateLink:
    subscription: 00000000-0000-0000-0000-000000000003
    resourceGroup: Links
    allowedPrincipals: [00000000-0000-0000-0000-000000000004]
    services:
      - name: private-router
        loadBalancer: /subscriptions/00000000-0000-0000-0000-000000000003/resourceGroups/Hosts/providers/Microsoft.Network/loadBalancers/router/frontendIPConfigurations/front
        natSubnetId: /subscriptions/00000000-0000-0000-0000-000000000003/resourceGroups/Hosts/providers/Microsoft.Network/virtualNetworks/hosts/subnets/nat
  dns:
    localZoneId: /subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/Net/providers/Microsoft.Network/privateDnsZones/guest.hypershift.local
  identity:
    issuerUrl: https://oidc.example.com/guest
    roles:
      - name: reader
        serviceAccounts: [default/reader]
        assignments:
          - roleDefinitionId: acdd72a7-3385-48ef-bd42-f606fba81ae7
            scope: /subscriptions/00000000-0000-0000-0000-000000000005/resourceGroups/Data
  hub: {driver: csr, context: hub}
