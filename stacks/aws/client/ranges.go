package client

import (
	"context"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// vpcRange is one of a VPC's blocks, with the ID of its association.
type vpcRange struct{ id, vpcID, block string }

// ranges lists the blocks that the VPCs which match some filters have, or are about to have.
func (a *account) ranges(ctx context.Context, filters []types.Filter) ([]vpcRange, error) {
	pages := ec2.NewDescribeVpcsPaginator(a.ec2, &ec2.DescribeVpcsInput{Filters: filters})
	return all(ctx, pages, func(page *ec2.DescribeVpcsOutput) (list []vpcRange) {
		for _, vpc := range page.Vpcs {
			for _, association := range vpc.CidrBlockAssociationSet {
				status := association.CidrBlockState
				if status != nil && (status.State == types.VpcCidrBlockStateCodeAssociated || status.State == types.VpcCidrBlockStateCodeAssociating) {
					list = append(list, vpcRange{aws.ToString(association.AssociationId), aws.ToString(vpc.VpcId), aws.ToString(association.CidrBlock)})
				}
			}
		}
		return list
	})
}

func (a *account) findRange(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	ranges, err := a.ranges(ctx, filter("vpc-id", create.Inputs.VPCID))
	for _, r := range ranges {
		if r.block == create.Inputs.CIDRBlock {
			return one(r.id, nil), nil
		}
	}
	return nil, err
}

// subnetsInRange lists the subnets that keep a block from leaving its VPC.
func (a *account) subnetsInRange(ctx context.Context, id string) ([]inspect.Attachment, error) {
	ranges, err := a.ranges(ctx, filter("cidr-block-association.association-id", id))
	for _, r := range ranges {
		if r.id != id {
			continue
		}
		within, _ := netip.ParsePrefix(r.block) // EC2 wrote it.
		subnets, err := subnetList.read(ctx, a, filter("vpc-id", r.vpcID))
		return byID(awscloud.TypeSubnet, subnets, func(s types.Subnet) *string {
			block, _ := netip.ParsePrefix(aws.ToString(s.CidrBlock)) // A subnet for IPv6 alone has none, and overlaps nothing.
			return when(within.Overlaps(block), s.SubnetId)
		}), err
	}
	return nil, err
}
