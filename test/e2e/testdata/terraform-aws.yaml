# A network as a Terraform module might have left it. The public subnets follow the main table, the private ones share a
# table, and each database subnet has its own.
- {type: "aws:ec2/vpc:Vpc", id: vpc-01, properties: {cidrBlock: 172.20.0.0/16, mainRouteTableId: rtb-00, enableDnsHostnames: true,
    tags: {Name: shop, Terraform: "true", "aws:cloudformation:stack-name": shop}}}
- {type: "aws:ec2/vpcIpv4CidrBlockAssociation:VpcIpv4CidrBlockAssociation", properties: {vpcId: vpc-01, cidrBlock: 100.64.0.0/18}}
- {type: "aws:ec2/internetGateway:InternetGateway", id: igw-01, properties: {vpcId: vpc-01}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0a1, properties: {vpcId: vpc-01, availabilityZone: us-east-1a, cidrBlock: 172.20.0.0/27,
    mapPublicIpOnLaunch: true, tags: {Name: shop-public-us-east-1a, kubernetes.io/role/elb: "1"}}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0b1, properties: {vpcId: vpc-01, availabilityZone: us-east-1b, cidrBlock: 172.20.0.64/26,
    mapPublicIpOnLaunch: true}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0a2, properties: {vpcId: vpc-01, availabilityZone: us-east-1a, cidrBlock: 172.20.2.0/23,
    tags: {Name: nodes a, Team: shop, kubernetes.io/cluster/shop-eks: shared}}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0b2, properties: {vpcId: vpc-01, availabilityZone: us-east-1b, cidrBlock: 172.20.8.0/21,
    tags: {Name: nodes b, Team: shop}}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0a3, properties: {vpcId: vpc-01, availabilityZone: us-east-1a, cidrBlock: 172.20.1.0/28, tags: {Name: shop-db-a}}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0b3, properties: {vpcId: vpc-01, availabilityZone: us-east-1b, cidrBlock: 172.20.1.16/28, tags: {Name: shop-db-b}}}
- {type: "aws:ec2/subnet:Subnet", id: subnet-0a4, properties: {vpcId: vpc-01, availabilityZone: us-east-1a, cidrBlock: 100.64.0.0/19, tags: {Name: shop-pods-a}}}
- {type: "aws:ec2/eip:Eip", id: eipalloc-01, properties: {domain: vpc}}
- {type: "aws:ec2/natGateway:NatGateway", id: nat-01, properties: {subnetId: subnet-0b1, allocationId: eipalloc-01}}
- {type: "aws:ec2/routeTable:RouteTable", id: rtb-00, properties: {vpcId: vpc-01}}
- {type: "aws:ec2/routeTable:RouteTable", id: rtb-01, properties: {vpcId: vpc-01, tags: {Name: shop-private}}}
- {type: "aws:ec2/routeTable:RouteTable", id: rtb-0a, properties: {vpcId: vpc-01}}
- {type: "aws:ec2/routeTable:RouteTable", id: rtb-0b, properties: {vpcId: vpc-01}}
- {type: "aws:ec2/route:Route", properties: {routeTableId: rtb-00, destinationCidrBlock: 0.0.0.0/0, gatewayId: igw-01}}
- {type: "aws:ec2/route:Route", properties: {routeTableId: rtb-01, destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-01}}
- {type: "aws:ec2/route:Route", properties: {routeTableId: rtb-0a, destinationCidrBlock: 203.0.113.0/24, natGatewayId: nat-01}}
- {type: "aws:ec2/routeTableAssociation:RouteTableAssociation", properties: {routeTableId: rtb-01, subnetId: subnet-0a2}}
- {type: "aws:ec2/routeTableAssociation:RouteTableAssociation", properties: {routeTableId: rtb-01, subnetId: subnet-0b2}}
- {type: "aws:ec2/routeTableAssociation:RouteTableAssociation", properties: {routeTableId: rtb-01, subnetId: subnet-0a4}}
- {type: "aws:ec2/routeTableAssociation:RouteTableAssociation", properties: {routeTableId: rtb-0a, subnetId: subnet-0a3}}
- {type: "aws:ec2/routeTableAssociation:RouteTableAssociation", properties: {routeTableId: rtb-0b, subnetId: subnet-0b3}}
- {type: "aws:ec2/securityGroup:SecurityGroup", id: sg-01, properties: {vpcId: vpc-01, name: shop-endpoints, description: For endpoints,
    ingress: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [172.20.2.0/23]}]}}
- {type: "aws:ec2/vpcEndpoint:VpcEndpoint", id: vpce-01, properties: {vpcId: vpc-01, serviceName: com.amazonaws.us-east-1.s3,
    vpcEndpointType: Gateway, routeTableIds: [rtb-01]}}
- {type: "aws:ec2/vpcEndpoint:VpcEndpoint", id: vpce-02, properties: {vpcId: vpc-01, serviceName: com.amazonaws.us-east-1.sts,
    vpcEndpointType: Interface, privateDnsEnabled: true, subnetIds: [subnet-0a2], securityGroupIds: [sg-01]}}
- {type: "aws:route53/zone:Zone", id: Z01, properties: {name: shop.internal.example.com, comment: Managed by Terraform, vpcs: [{vpcId: vpc-01}]}}
- {type: "aws:iam/openIdConnectProvider:OpenIdConnectProvider", properties: {url: "https://oidc.example.com/shop",
    clientIdLists: [sts.amazonaws.com], thumbprintLists: [9e99a48a9960b14926bb7f3b02e22da2b0ab7280]}}
- {type: "aws:iam/role:Role", properties: {name: shop-web, description: For the web shop, maxSessionDuration: 7200, tags: {team: web},
    assumeRolePolicy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRoleWithWebIdentity",
      "Principal":{"Federated":"arn:aws:iam::123456789012:oidc-provider/oidc.example.com/shop"},
      "Condition":{"StringEquals":{"oidc.example.com/shop:sub":"system:serviceaccount:shop:web"}}}]}'}}
- {type: "aws:iam/rolePolicy:RolePolicy", properties: {role: shop-web, name: pictures,
    policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::pictures/*"}]}'}}
- {type: "aws:iam/role:Role", properties: {name: Nodes,
    assumeRolePolicy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}'}}
- {type: "aws:iam/rolePolicyAttachment:RolePolicyAttachment", properties: {role: Nodes, policyArn: "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"}}
- {type: "aws:iam/instanceProfile:InstanceProfile", properties: {name: Nodes, role: Nodes}}
