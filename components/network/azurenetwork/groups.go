package azurenetwork

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/armid"
	"github.com/berth-infra/berth/components/plan/topology"
)

func (b *builder) securityGroups() (err error) {
	for _, id := range b.adopted.SecurityGroups {
		b.groups[string(id)], err = b.securityGroup(b.child.AdoptedGroup(strings.ToLower(id.Name())), pulumi.String(id.Name()))
		if err != nil {
			return err
		}
	}
	switch {
	case b.args.SecurityGroupID != "":
		b.made.SecurityGroupID = pulumi.String(b.args.SecurityGroupID).ToStringOutput()
	case b.args.Adopted == nil:
		b.made.SecurityGroupID, err = b.securityGroup(b.child.Of("nsg"), b.name("nsg"))
	default:
		for _, s := range slices.Backward(b.args.Layout.Subnets) {
			if s.Worker && s.SecurityGroup != "" {
				b.made.SecurityGroupID = b.securityGroupOf(s).ToStringOutput()
			}
		}
	}
	return err
}

// securityGroup declares a group without rules. The cluster's cloud provider writes those, for its load balancers.
func (b *builder) securityGroup(logical string, name pulumi.String) (id pulumi.StringOutput, err error) {
	group, err := network.NewNetworkSecurityGroup(b.ctx, logical, &network.NetworkSecurityGroupArgs{
		ResourceGroupName:        armid.Group(b.made.GroupID),
		NetworkSecurityGroupName: name,
		Location:                 pulumi.String(b.args.Location),
	}, pulumi.Parent(b.made))
	if err != nil {
		return id, fmt.Errorf("declaring the security group %s: %w", name, err)
	}
	return group.ID().ToStringOutput(), nil
}

// securityGroupOf is the group of one of the component's subnets. It is nil for an adopted subnet that has none.
func (b *builder) securityGroupOf(s topology.Subnet) pulumi.StringInput {
	adopted, isAdopted := b.groups[s.SecurityGroup]
	switch {
	case isAdopted:
		return adopted
	case s.SecurityGroup != "":
		return pulumi.String(s.SecurityGroup)
	case b.args.Adopted == nil, b.args.SecurityGroupID != "" && s.HasRole():
		return b.made.SecurityGroupID
	}
	return nil
}
