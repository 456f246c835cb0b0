package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// subnetRole is one field of spec.network.subnetTags.
type subnetRole struct {
	path string
	tags map[string]string
	has  func(topology.Subnet) bool
}

func subnetRoles(set spec.SubnetTags) []subnetRole {
	const path = "spec.network.subnetTags."
	return []subnetRole{
		{path + "controlPlane", set.ControlPlane, func(s topology.Subnet) bool { return s.ControlPlane }},
		{path + "worker", set.Worker, func(s topology.Subnet) bool { return s.Worker }},
		{path + "pod", set.Pod, func(s topology.Subnet) bool { return s.Pod }},
		{path + "public", set.Public, func(s topology.Subnet) bool { return s.Public }},
	}
}

// subnetTags joins the tags of each subnet's roles.
func (p resolving) subnetTags() (map[string]map[string]string, error) {
	var bySubnet map[string]map[string]string
	for _, subnet := range p.layout.Subnets {
		joined := map[string]string{}
		for _, role := range subnetRoles(p.Network.SubnetTags) {
			if len(role.tags) == 0 || !role.has(subnet) {
				continue
			}
			if err := role.join(joined, subnet); err != nil {
				return nil, err
			}
			if bySubnet == nil {
				bySubnet = map[string]map[string]string{}
			}
			bySubnet[subnet.Key] = joined
		}
	}
	return bySubnet, nil
}

// join adds the role's tags to those that a subnet has for its other roles.
func (role subnetRole) join(joined map[string]string, subnet topology.Subnet) error {
	if !subnet.Owned() {
		return cloud.Unresolvable(spec.PartNetwork, role.path,
			"%s is borrowed, and berth gives it no tag but the cluster's; have its owner set these, and remove this field", subnet.ID)
	}
	for _, key := range slices.Sorted(maps.Keys(role.tags)) {
		if other, given := joined[key]; given && other != role.tags[key] {
			return cloud.Unresolvable(spec.PartNetwork, role.path+"."+key,
				"the subnet %s gets %q for another of its roles; use one value, or give the roles subnets of their own", subnet.Name, other)
		}
		joined[key] = role.tags[key]
	}
	return nil
}

func clusterName(r *spec.Resolved) string { return cmp.Or(r.AWS.ClusterName, r.InfraID) }

// placedTags implements Traits.PlacedTags.
func placedTags(r *spec.Resolved) map[string]map[string]string {
	placed := map[string]map[string]string{}
	if r.Identity != nil {
		for _, role := range r.Identity.Roles {
			placed[cloud.TrustName.Role(role.Key)] = role.Tags
		}
	}
	var network cloud.FittingList
	addRouting(&network, r)
	for _, planned := range (resolved{r}).networkInventory() {
		network.Add(planned.Name)
	}
	owned := map[string]string{tags.ClusterKey(clusterName(r)): "owned"}
	for _, resource := range network {
		placed[resource.Name] = owned
	}
	for _, subnet := range r.Network.Subnets {
		placed[cloud.NetworkName.Subnet(subnet.Key)] = tags.OfSubnet(subnet, clusterName(r), r.AWS.SubnetTags[subnet.Key])
	}
	// An adopted resource keeps the tags by which Kubernetes knows it, and gets no others: they would steer load balancers.
	for _, resource := range network {
		if r.IsAdopted(resource.Name) {
			placed[resource.Name] = r.AWS.SubnetTags[strings.TrimPrefix(resource.Name, cloud.NetworkName.Subnet(""))]
		}
	}
	return placed
}
