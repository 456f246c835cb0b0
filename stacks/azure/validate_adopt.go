package azure

import (
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

// adoptedFields calls note for each field of spec.adopt that another cloud might not take.
func adoptedFields(s spec.Spec, note func(field string, given bool)) {
	adopt := s.Adopted()
	note("adopt", s.Adopt != nil)
	note("adopt.resourceGroup", adopt.ResourceGroup != "")
	for i, subnet := range adopt.Subnets {
		note(fieldpath.Item("adopt.subnets", i)+".securityGroup", subnet.SecurityGroup != "")
		note(fieldpath.Item("adopt.subnets", i)+".natGateway", subnet.NATGateway != "")
	}
	for i, group := range adopt.SecurityGroups {
		note(fieldpath.Item("adopt.securityGroups", i)+".rules", len(group.Rules) > 0)
	}
}

// adopt checks spec.adopt. All that it lists lies in the network's resource group, which is also the cluster's.
func (v validator) adopt() {
	const path = spec.AdoptField
	if !v.CheckAdopt() || v.Adopt.Network == "" {
		return
	}
	adopt := *v.Adopt
	v.ownID(path+".network", adopt.Network, arm.Networks)
	if v.Under(path + ".network") {
		return
	}
	network := arm.ID(adopt.Network)
	group := arm.Group(network.Subscription(), network.GroupName())
	switch borrowed := v.Azure.ResourceGroup; {
	case adopt.ResourceGroup != "" && borrowed != "":
		v.Add("spec.azure.resourceGroup", "borrows a group, and spec.adopt.resourceGroup takes one over; remove one of them")
	case adopt.ResourceGroup != "" && !group.Is(arm.ID(adopt.ResourceGroup)):
		v.Add(path+".resourceGroup", "is not the network's group; write %s", group)
	case adopt.ResourceGroup == "" && !group.Is(arm.Group(network.Subscription(), borrowed)):
		v.Add("spec.azure.resourceGroup", "must be the adopted network's group, unless spec.adopt.resourceGroup is; write %s", network.GroupName())
	}
	inGroup := func(at, id, typ string) {
		if v.id(at, id, typ) && !arm.ID(id).Within(group) {
			v.Add(at, "is not in the network's group %s; take it out of spec.adopt", network.GroupName())
		}
	}
	v.AtMost(path+".natGateways", len(adopt.NATGateways), 1)
	for i, nat := range adopt.NATGateways {
		inGroup(fieldpath.Item(path+".natGateways", i)+".id", nat.ID, arm.NATGateways)
		inGroup(fieldpath.Item(path+".natGateways", i)+".address", nat.Address, arm.PublicAddresses)
	}
	for i, securityGroup := range adopt.SecurityGroups {
		at := fieldpath.Item(path+".securityGroups", i)
		inGroup(at+".id", securityGroup.ID, arm.SecurityGroups)
		v.Each(at+".rules", securityGroup.Rules, maxSecurityRules, func(at, rule string) { v.Match(at, rule, azureName, "a security rule's name") })
	}
	for i, subnet := range adopt.Subnets {
		v.adoptedSubnet(fieldpath.Item(path+".subnets", i), subnet)
	}
}

// maxSecurityRules is how many rules a security group takes.
const maxSecurityRules = 1000

func (v validator) adoptedSubnet(path string, subnet spec.AdoptedSubnet) {
	wanted := arm.ID(v.Adopt.Network).Child("subnets", subnet.Name)
	if v.Match(path+".name", subnet.Name, azureName, "up to 80 letters, digits and inner _ . -") && string(wanted) != subnet.ID {
		v.Add(path+".id", "is not the ID of the network's subnet %s; write %s", subnet.Name, wanted)
	}
	if subnet.SecurityGroup != "" {
		v.ownID(path+".securityGroup", subnet.SecurityGroup, arm.SecurityGroups)
	}
	if subnet.NATGateway != "" {
		v.id(path+".natGateway", subnet.NATGateway, arm.NATGateways)
	}
}
