# Each purpose has an account of its own.
name: guest
spec:
  aws:
    region: us-east-1
    account: "111111111111"
    roleArn: arn:aws:iam::111111111111:role/berth
    externalId: guest-id
    sharedVpc:
      endpointRoleArn: arn:aws:iam::222222222222:role/endpoints
      route53RoleArn: arn:aws:iam::333333333333:role/dns
      externalId: owner-id
  network:
    id: vpc-1
    controlPlaneSubnets: [{id: subnet-1, zone: us-east-1a}]
    workerSubnets: [{id: subnet-2, zone: us-east-1b}]
  endpointAccess: Private
  privateLink:
    roleArn: arn:aws:iam::444444444444:role/services
    allowedPrincipals: ["arn:aws:iam::555555555555:root"]
    allowedCidrs: [192.168.0.0/24]
    services: [{name: private-router, loadBalancer: router}]
  dns: {localZone: guest.hypershift.local, localZoneId: Z2}
  identity:
    issuerUrl: https://oidc.example.com/guest
    permissionsBoundary: arn:aws:iam::111111111111:policy/fence
    roles:
      - name: reader
        services: [ec2.amazonaws.com]
        policy: {Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]}
  hub: {driver: csr, context: hub}
