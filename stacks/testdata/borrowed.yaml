name: borrowed
spec:
  aws: {region: us-east-1, account: "123456789012"}
  network:
    id: vpc-1
    controlPlaneSubnets: [{id: subnet-1, zone: us-east-1a}]
    workerSubnets: [{id: subnet-2, zone: us-east-1b}]
  endpointAccess: PublicAndPrivate
  privateLink:
    roleArn: arn:aws:iam::222222222222:role/services
    services:
      - {name: kube-apiserver-private, loadBalancer: theirs}
      - {name: private-router, serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-1}
  dns: {localZone: borrowed.example.com, localZoneId: Z1}
  identity:
    providerArn: arn:aws:iam::123456789012:oidc-provider/oidc.example.com
    roles: [{name: app, serviceAccounts: [default/app]}]
