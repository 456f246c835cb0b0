# A network shaped like those of terraform-aws-modules/vpc: one NAT gateway and one private table for both zones, database
# subnets that share that table, subnets without a way out, a second range, and endpoints.
locals {
  zones = { a = 0, b = 1 }
  tags  = { Terraform = "true", Environment = "prod" }
}

resource "aws_vpc" "this" {
  cidr_block           = "10.20.0.0/18"
  enable_dns_hostnames = true
  tags                 = merge(local.tags, { Name = "shop" })
}

resource "aws_vpc_ipv4_cidr_block_association" "second" {
  vpc_id     = aws_vpc.this.id
  cidr_block = "100.64.0.0/20"
}

resource "aws_default_route_table" "this" {
  default_route_table_id = aws_vpc.this.default_route_table_id
  tags                   = merge(local.tags, { Name = "shop-default" })
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
  tags   = merge(local.tags, { Name = "shop" })
}

resource "aws_subnet" "public" {
  for_each                = local.zones
  vpc_id                  = aws_vpc.this.id
  availability_zone       = "us-east-1${each.key}"
  cidr_block              = "10.20.48.${each.value * 32}/27"
  map_public_ip_on_launch = true
  tags                    = merge(local.tags, { Name = "shop-public-us-east-1${each.key}", "kubernetes.io/role/elb" = "1" })
}

resource "aws_subnet" "private" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = "10.20.${each.value * 8}.0/${21 + each.value}"
  tags              = merge(local.tags, { Name = "shop-private-us-east-1${each.key}", "kubernetes.io/role/internal-elb" = "1" })
}

resource "aws_subnet" "database" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = "10.20.50.${each.value * 16}/28"
  tags              = merge(local.tags, { Name = "shop-db-us-east-1${each.key}" })
}

resource "aws_subnet" "intra" {
  for_each          = local.zones
  vpc_id            = aws_vpc_ipv4_cidr_block_association.second.vpc_id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = "100.64.${each.value}.0/24"
  tags              = merge(local.tags, { Name = "shop-intra-us-east-1${each.key}" })
}

resource "aws_eip" "nat" {
  domain = "vpc"
  tags   = merge(local.tags, { Name = "shop-us-east-1a" })
}

resource "aws_nat_gateway" "this" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public["a"].id
  tags          = merge(local.tags, { Name = "shop-us-east-1a" })
  depends_on    = [aws_internet_gateway.this]
}

resource "aws_route_table" "this" {
  for_each = toset(["public", "private", "intra"])
  vpc_id   = aws_vpc.this.id
  tags     = merge(local.tags, { Name = "shop-${each.key}" })
}

resource "aws_route" "public" {
  route_table_id         = aws_route_table.this["public"].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this.id
}

resource "aws_route" "private" {
  route_table_id         = aws_route_table.this["private"].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this.id
}

resource "aws_route_table_association" "this" {
  for_each = merge([for zone in keys(local.zones) : {
    "public-${zone}"   = [aws_subnet.public[zone].id, "public"]
    "private-${zone}"  = [aws_subnet.private[zone].id, "private"]
    "database-${zone}" = [aws_subnet.database[zone].id, "private"]
    "intra-${zone}"    = [aws_subnet.intra[zone].id, "intra"]
  }]...)
  subnet_id      = each.value[0]
  route_table_id = aws_route_table.this[each.value[1]].id
}

resource "aws_security_group" "endpoints" {
  name_prefix = "shop-endpoints-"
  description = "The VPC may reach its endpoints"
  vpc_id      = aws_vpc.this.id
  tags        = local.tags
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = [aws_vpc.this.cidr_block]
  }
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.this.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = [aws_route_table.this["private"].id]
  tags            = merge(local.tags, { Name = "s3" })
}

resource "aws_vpc_endpoint" "sts" {
  vpc_id              = aws_vpc.this.id
  service_name        = "com.amazonaws.us-east-1.sts"
  vpc_endpoint_type   = "Interface"
  private_dns_enabled = true
  subnet_ids          = [for subnet in aws_subnet.private : subnet.id]
  security_group_ids  = [aws_security_group.endpoints.id]
  tags                = merge(local.tags, { Name = "sts" })
}

output "flags" { value = "--region us-east-1 --network ${aws_vpc.this.id}" }
