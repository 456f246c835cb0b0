# A network shaped like eksctl's: eighths of 192.168.0.0/16, a table for each private subnet, and one NAT gateway for all.
# Its roles are those of a node group and of a service account.
locals {
  zones  = { a = 0, b = 1 }
  stack  = "eksctl-shop-cluster"
  issuer = "oidc.eks.us-east-1.amazonaws.com/id/0A1B2C3D4E5F60718293A4B5C6D7E8F9"
  tags   = { "alpha.eksctl.io/cluster-name" = "shop-eks", "eksctl.cluster.k8s.io/v1alpha1/cluster-name" = "shop-eks" }
}

resource "aws_vpc" "this" {
  cidr_block           = "192.168.0.0/16"
  enable_dns_hostnames = true
  tags                 = merge(local.tags, { Name = "${local.stack}/VPC" })
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
  tags   = merge(local.tags, { Name = "${local.stack}/InternetGateway" })
}

resource "aws_subnet" "public" {
  for_each                = local.zones
  vpc_id                  = aws_vpc.this.id
  availability_zone       = "us-east-1${each.key}"
  cidr_block              = cidrsubnet(aws_vpc.this.cidr_block, 3, each.value)
  map_public_ip_on_launch = true
  tags                    = merge(local.tags, { Name = "${local.stack}/SubnetPublicUSEAST1${upper(each.key)}", "kubernetes.io/role/elb" = "1" })
}

resource "aws_subnet" "private" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 3, 2 + each.value)
  tags              = merge(local.tags, { Name = "${local.stack}/SubnetPrivateUSEAST1${upper(each.key)}", "kubernetes.io/role/internal-elb" = "1" })
}

resource "aws_eip" "nat" {
  domain = "vpc"
  tags   = merge(local.tags, { Name = "${local.stack}/NATIP" })
}

resource "aws_nat_gateway" "this" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public["b"].id
  tags          = merge(local.tags, { Name = "${local.stack}/NATGateway" })
  depends_on    = [aws_internet_gateway.this]
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.this.id
  tags   = merge(local.tags, { Name = "${local.stack}/PublicRouteTable" })
}

resource "aws_route" "public" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this.id
}

resource "aws_route_table_association" "public" {
  for_each       = local.zones
  subnet_id      = aws_subnet.public[each.key].id
  route_table_id = aws_route_table.public.id
}

resource "aws_route_table" "private" {
  for_each = local.zones
  vpc_id   = aws_vpc.this.id
  tags     = merge(local.tags, { Name = "${local.stack}/PrivateRouteTableUSEAST1${upper(each.key)}" })
}

resource "aws_route" "private" {
  for_each               = local.zones
  route_table_id         = aws_route_table.private[each.key].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this.id
}

resource "aws_route_table_association" "private" {
  for_each       = local.zones
  subnet_id      = aws_subnet.private[each.key].id
  route_table_id = aws_route_table.private[each.key].id
}

# This belongs to the EKS cluster, and so stays others'.
resource "aws_security_group" "control_plane" {
  name   = "${local.stack}-ControlPlaneSecurityGroup-Q1W2E3R4"
  vpc_id = aws_vpc.this.id
  tags   = local.tags
}

resource "aws_iam_openid_connect_provider" "this" {
  url             = "https://${local.issuer}"
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = ["0123456789abcdef0123456789abcdef01234567"]
  tags            = local.tags
}

resource "aws_iam_role" "account" {
  name = "eksctl-shop-eks-addon-iamserviceaccount-web-Role1-A1B2C3"
  tags = merge(local.tags, { "alpha.eksctl.io/iamserviceaccount-name" = "web/web" })
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.this.arn }
      Condition = { StringEquals = { "${local.issuer}:aud" = "sts.amazonaws.com", "${local.issuer}:sub" = "system:serviceaccount:web:web" } }
    }]
  })
}

resource "aws_iam_role" "node" {
  name                 = "eksctl-shop-eks-nodegroup-one-NodeInstanceRole-D4E5F6"
  description          = "The nodes of group one"
  max_session_duration = 7200
  tags                 = local.tags
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_instance_profile" "node" {
  name = "eksctl-shop-eks-nodegroup-one-NodeInstanceProfile-G7H8I9"
  role = aws_iam_role.node.name
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = {
    AmazonS3ReadOnlyAccess    = aws_iam_role.account.name
    AmazonEKSWorkerNodePolicy = aws_iam_role.node.name
    AmazonEKS_CNI_Policy      = aws_iam_role.node.name
  }
  role       = each.value
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

output "flags" { value = "--region us-east-1 --network ${aws_vpc.this.id} --roles ${aws_iam_role.account.arn},${aws_iam_role.node.name}" }
