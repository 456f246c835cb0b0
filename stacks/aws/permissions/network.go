package permissions

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// EC2 asks for CreateTags also in a create that carries tags.
const ec2Tagging = "CreateTags DeleteTags"

// lookUpNetwork allows what resolving reads of a VPC.
func (b *builder) lookUpNetwork() {
	b.read("ec2", "DescribeAvailabilityZones DescribeVpcs DescribeSubnets DescribeInternetGateways")
	if b.Network.ID != "" {
		b.read("ec2", "DescribeRouteTables") // The outputs name each borrowed subnet's table.
	}
}

func (b *builder) network() {
	b.lookUpNetwork()
	b.read("ec2", "DescribeTags")
	b.secondaryRanges()
	b.amazonEndpoints()
	b.transit()
	b.flowLogs()
	if !b.makesSubnets() {
		b.allow("TagBorrowedSubnets", actions("ec2", ec2Tagging), b.borrowedSubnets(), nil)
		return
	}
	b.writeEC2(ec2Tagging, "CreateSubnet DeleteSubnet ModifySubnetAttribute")
	// These calls tell what occupies a subnet that is to be deleted.
	b.read("ec2", "DescribeNetworkInterfaces DescribeNatGateways DescribeVpcEndpoints")

	makesVPC := b.Network.ID == ""
	makesNAT := b.Network.Egress != topology.None
	if makesVPC {
		b.writeEC2("CreateVpc DeleteVpc ModifyVpcAttribute CreateVpcEndpoint ModifyVpcEndpoint DeleteVpcEndpoints")
		b.read("ec2", "DescribeVpcAttribute DescribeNetworkAcls DescribeSecurityGroups DescribePrefixLists")
		// These calls tell what else is attached to a VPC that is to be deleted.
		b.read("ec2", "DescribeEgressOnlyInternetGateways DescribeVpnGateways DescribeVpcPeeringConnections")
	}
	if makesVPC && b.Network.PublicSubnets != spec.NoPublic || makesNAT || b.Adopted().InternetGateway != "" {
		b.writeEC2("CreateInternetGateway DeleteInternetGateway AttachInternetGateway DetachInternetGateway")
	}
	if makesVPC || makesNAT {
		b.writeEC2("CreateRouteTable DeleteRouteTable AssociateRouteTable DisassociateRouteTable ReplaceRouteTableAssociation",
			"CreateRoute ReplaceRoute DeleteRoute")
		b.read("ec2", "DescribeRouteTables")
	}
	if makesNAT {
		b.writeEC2("CreateNatGateway DeleteNatGateway AllocateAddress ReleaseAddress DisassociateAddress")
		b.read("ec2", "DescribeAddresses DescribeAddressesAttribute")
	}
}

func (b *builder) subnetEntries() []topology.Entry {
	return b.Network.Entries()
}

// makesSubnets reports whether berth may make a subnet. A name with a zone is made unless the VPC has it.
func (b *builder) makesSubnets() bool {
	network := b.Network
	if b.Shared() {
		return false
	}
	if network.ID == "" || len(network.ControlPlaneSubnets) == 0 || len(network.WorkerSubnets) == 0 {
		return true
	}
	return slices.ContainsFunc(b.subnetEntries(), func(entry topology.Entry) bool { return entry.ID == "" && entry.Zone != "" })
}

// borrowedSubnets are ARNs in any account, since a shared subnet belongs to the VPC's owner.
func (b *builder) borrowedSubnets() []string {
	var arns []string
	for _, entry := range b.subnetEntries() {
		if entry.ID == "" || b.widening >= byPrefix {
			return []string{b.arn("ec2", b.AWS.Region, "*", "subnet/*")}
		}
		arns = append(arns, b.arn("ec2", b.AWS.Region, "*", "subnet/"+entry.ID))
	}
	return arns
}
