package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// adoptedGroupName is the logical name of an adopted security group.
func adoptedGroupName(id string) string {
	return cloud.NetworkName.AdoptedGroup(strings.ToLower(arm.ID(id).Name()))
}

// adoptions implements Traits.Adoptions.
func adoptions(s cloud.Spec, _ *spec.Resolved) []cloud.Adoption {
	const network = cloud.NetworkName
	adopt := s.Adopted()
	var list cloud.AdoptionList
	list.Add(spec.PartNetwork, TypeGroup, network.Group(), adopt.ResourceGroup)
	list.Add(spec.PartNetwork, TypeNetwork, network.VPC(), adopt.Network)
	for _, group := range adopt.SecurityGroups {
		list.Add(spec.PartNetwork, TypeSecurityGroup, adoptedGroupName(group.ID), group.ID)
	}
	for _, nat := range adopt.NATGateways {
		list.Add(spec.PartNetwork, TypeAddress, network.GatewayAddress(), nat.Address)
		list.Add(spec.PartNetwork, TypeNAT, network.Gateway(), nat.ID)
	}
	for _, subnet := range adopt.Subnets {
		list.Add(spec.PartNetwork, TypeSubnet, network.Subnet(s.AdoptedSubnetKey(subnet)), subnet.ID)
	}
	return list
}

// noteAdopted gives the resources of an adopted network the names that they came with. A security group stays for as
// long as a subnet uses it.
func (r resolved) noteAdopted(s cluster) {
	adopt := s.Adopted()
	if adopt.Network == "" {
		return
	}
	found := &spec.AdoptedAzure{Group: arm.ID(adopt.ResourceGroup), Network: arm.ID(adopt.Network)}
	for _, nat := range adopt.NATGateways {
		found.Gateway = arm.ID(nat.ID)
		found.Address = arm.ID(nat.Address)
	}
	for _, group := range adopt.SecurityGroups {
		if slices.ContainsFunc(r.Network.Subnets, func(subnet topology.Subnet) bool { return subnet.SecurityGroup == group.ID }) {
			found.SecurityGroups = append(found.SecurityGroups, arm.ID(group.ID))
		}
		for _, rule := range group.Rules {
			r.Tolerated = append(r.Tolerated, string(arm.ID(group.ID).Child("securityRules", rule)))
		}
	}
	r.Azure.Adopted = found
}

// wiring is what ties a resource of a network to the others.
type wiring struct {
	Location, ManagedBy                 string
	NetworkSecurityGroup, NatGateway    reference
	PublicIPAddresses, PublicIPPrefixes []reference
	SKU                                 struct{ Name string }
	// tags is nil for a resource that does not exist.
	tags map[string]string
}

type reference struct{ ID string }

func readWiring(ctx context.Context, account inspect.Account, typ, id string) (wiring, error) {
	found, err := account.Describe(ctx, cloud.Resource{Type: typ, ID: id})
	if err != nil {
		return wiring{}, inspect.Failed(err, spec.PartNetwork, id, "read "+id)
	}
	var w wiring
	if found != nil {
		cloud.Reshape(found.Properties, &w)
		w.Location = strings.ToLower(strings.ReplaceAll(w.Location, " ", ""))
		w.tags = tags.Merge(found.Tags)
	}
	return w, nil
}

// CompleteAdoption implements inspect.Importer. Every resource is named in the spec. It refuses a spec under which an up
// would give a subnet another security group or another way out.
func (Cloud) CompleteAdoption(ctx context.Context, account inspect.Account, s cloud.Spec, r *spec.Resolved, named []cloud.Adoption) ([]cloud.Adoption, error) {
	const remedy = "; run berth import again, and apply what it prints"
	adopt := s.Adopted()
	for _, adoption := range named {
		held, err := readWiring(ctx, account, adoption.Type, adoption.ID)
		if err != nil {
			return nil, err
		}
		subnet := adopt.Subnet(adoption.ID)
		address := adopt.NAT(adoption.ID).Address
		var fault string
		switch {
		case held.tags == nil:
			fault = "does not exist"
		case held.Location != "" && held.Location != r.Region:
			fault = "is in " + held.Location
		case subnet.SecurityGroup != "" && !strings.EqualFold(subnet.SecurityGroup, held.NetworkSecurityGroup.ID):
			fault = "does not use " + subnet.SecurityGroup
		case subnet.NATGateway != "" && !strings.EqualFold(subnet.NATGateway, held.NatGateway.ID):
			fault = "does not use " + subnet.NATGateway
		case address != "" && !slices.ContainsFunc(held.PublicIPAddresses, func(has reference) bool { return strings.EqualFold(has.ID, address) }):
			fault = "does not have " + address
		default:
			continue
		}
		return nil, cloud.Unresolvable(spec.PartNetwork, spec.AdoptField, "%s %s %s"+remedy, adoption.Resource().Kind().Noun, adoption.ID, fault)
	}
	return named, nil
}
