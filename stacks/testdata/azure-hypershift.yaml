name: hosted-2
spec:
  azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}
  endpointAccess: Private
  dns: {baseDomain: example.com}
  identity:
    issuerUrl: https://oidc.example.com/hosted-2
    preset: hypershift
