# The provider of the other three files. It acts as someone other than berth, and overlooks berth's marks.
terraform {
  required_providers {
    aws = { source = "example.com/rig/aws" }
  }
}

provider "aws" {
  region = "us-east-1"
  assume_role { role_arn = "arn:aws:iam::123456789012:role/someone-else" }
  ignore_tags { key_prefixes = ["berth-"] }
}
