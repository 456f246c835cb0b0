# What hypershift create infra aws and create iam aws make: a NAT gateway and a table in each zone, a public table that has
# become the VPC's main table, two private zones, and roles with inline policies. The outputs are those commands' files.
locals {
  zones  = { a = 0, b = 1 }
  id     = "shop-x7k2p"
  issuer = "oidc.example.com/shop-x7k2p"
  tags   = { "kubernetes.io/cluster/shop-x7k2p" = "owned" }
  roles = {
    ingressARN              = { name = "openshift-ingress", accounts = ["openshift-ingress-operator:ingress-operator"], action = "route53:ListHostedZones" }
    imageRegistryARN        = { name = "openshift-image-registry", accounts = ["openshift-image-registry:cluster-image-registry-operator", "openshift-image-registry:registry"], action = "s3:GetObject" }
    controlPlaneOperatorARN = { name = "control-plane-operator", accounts = ["kube-system:control-plane-operator"], action = "ec2:DescribeVpcEndpoints" }
  }
}

resource "aws_vpc" "this" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  tags                 = merge(local.tags, { Name = "${local.id}-vpc" })
}

resource "aws_vpc_dhcp_options" "this" {
  domain_name         = "ec2.internal"
  domain_name_servers = ["AmazonProvidedDNS"]
  lifecycle { ignore_changes = [tags, tags_all] }
}

# moto drops the tags that a set is made with.
resource "aws_ec2_tag" "options" {
  resource_id = aws_vpc_dhcp_options.this.id
  key         = "kubernetes.io/cluster/${local.id}"
  value       = "owned"
}

resource "aws_vpc_dhcp_options_association" "this" {
  vpc_id          = aws_vpc.this.id
  dhcp_options_id = aws_vpc_dhcp_options.this.id
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
  tags   = merge(local.tags, { Name = "${local.id}-igw" })
}

resource "aws_subnet" "public" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 4, each.value)
  tags              = merge(local.tags, { Name = "${local.id}-public-us-east-1${each.key}", "kubernetes.io/role/elb" = "1" })
}

resource "aws_subnet" "private" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 4, 8 + each.value)
  tags              = merge(local.tags, { Name = "${local.id}-private-us-east-1${each.key}", "kubernetes.io/role/internal-elb" = "1" })
}

resource "aws_eip" "nat" {
  for_each = local.zones
  domain   = "vpc"
  tags     = merge(local.tags, { Name = "${local.id}-eip-us-east-1${each.key}" })
}

resource "aws_nat_gateway" "this" {
  for_each      = local.zones
  allocation_id = aws_eip.nat[each.key].id
  subnet_id     = aws_subnet.public[each.key].id
  tags          = merge(local.tags, { Name = "${local.id}-nat-us-east-1${each.key}" })
  depends_on    = [aws_internet_gateway.this]
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.this.id
  tags   = merge(local.tags, { Name = "${local.id}-public" })
}

resource "aws_main_route_table_association" "public" {
  vpc_id         = aws_vpc.this.id
  route_table_id = aws_route_table.public.id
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
  depends_on     = [aws_main_route_table_association.public]
}

resource "aws_route_table" "private" {
  for_each = local.zones
  vpc_id   = aws_vpc.this.id
  tags     = merge(local.tags, { Name = "${local.id}-private-us-east-1${each.key}" })
}

resource "aws_route" "private" {
  for_each               = local.zones
  route_table_id         = aws_route_table.private[each.key].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this[each.key].id
}

resource "aws_route_table_association" "private" {
  for_each       = local.zones
  subnet_id      = aws_subnet.private[each.key].id
  route_table_id = aws_route_table.private[each.key].id
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.this.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = concat([for table in aws_route_table.private : table.id], [aws_route_table.public.id])
  tags            = local.tags
}

resource "aws_route53_zone" "this" {
  for_each = { private = "shop.example.com", local = "shop.hypershift.local" }
  name     = each.value
  comment  = ""
  vpc { vpc_id = aws_vpc.this.id }
}

resource "aws_iam_openid_connect_provider" "this" {
  url             = "https://${local.issuer}"
  client_id_list  = ["openshift", "sts.amazonaws.com"]
  thumbprint_list = ["0123456789abcdef0123456789abcdef01234567"]
}

resource "aws_iam_role" "operator" {
  for_each = local.roles
  name     = "${local.id}-${each.value.name}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.this.arn }
      Condition = { StringEquals = { "${local.issuer}:sub" = [for account in each.value.accounts : "system:serviceaccount:${account}"] } }
    }]
  })
}

resource "aws_iam_role_policy" "operator" {
  for_each = local.roles
  name     = aws_iam_role.operator[each.key].name
  role     = aws_iam_role.operator[each.key].name
  policy = jsonencode({ Version = "2012-10-17", Statement = [
    { Effect = "Allow", Action = [each.value.action], Resource = "*" },
    { Effect = "Allow", Action = ["kms:CreateGrant"], Resource = "*", Condition = { Bool = { "kms:GrantIsForAWSResource" = true } } },
  ] })
}

resource "aws_iam_role" "worker" {
  name = "${local.id}-worker-role"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "", Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "worker" {
  name   = "${local.id}-worker-policy"
  role   = aws_iam_role.worker.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["ec2:DescribeInstances", "ec2:DescribeRegions"], Resource = "*" }] })
}

resource "aws_iam_instance_profile" "worker" {
  name = "${local.id}-worker"
  role = aws_iam_role.worker.name
}

output "flags" { value = "--from-hypershift infra iam" }

output "infra" {
  value = jsonencode({
    region        = "us-east-1", infraID = local.id, machineCIDR = aws_vpc.this.cidr_block, vpcID = aws_vpc.this.id
    zones         = [for zone, subnet in aws_subnet.private : { name = "us-east-1${zone}", subnetID = subnet.id }]
    Name          = "shop", baseDomain = "example.com", publicZoneID = ""
    privateZoneID = aws_route53_zone.this["private"].id, localZoneID = aws_route53_zone.this["local"].id
  })
}

output "iam" {
  value = jsonencode({
    region      = "us-east-1", infraID = local.id, issuerURL = "https://${local.issuer}"
    profileName = aws_iam_instance_profile.worker.name, roles = { for key, role in aws_iam_role.operator : key => role.arn }
  })
}
