package cloud

import (
	"errors"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (s Spec) topologyRequest(facts Facts) topology.Request {
	wanted := s.Network
	request := topology.Request{
		InfraID:      s.InfraID,
		NetworkID:    wanted.ID,
		Ranges:       append([]string{wanted.CIDR}, Set(wanted.SecondaryCIDRs)...),
		Zones:        wanted.Zones,
		Egress:       wanted.Egress,
		ControlPlane: wanted.ControlPlaneSubnets,
		Workers:      wanted.WorkerSubnets,
		Pods:         wanted.PodSubnets.Entries,
		PodsPerZone:  wanted.PodSubnets.PerZone,
		NoPublic:     wanted.PublicSubnets == spec.NoPublic,
		Adopted:      ShapeOf(s.Spec, false),
		Unverified:   facts.Assumed,
		Regional:     s.Cloud.Traits().RegionalSubnets,
		Prefixed:     s.Cloud.Traits().AddressPrefixes,
	}
	for _, zone := range facts.Zones {
		if zone.Edge {
			request.Edge = append(request.Edge, zone.Name)
		}
		if zone.Edge || zone.Unavailable {
			request.Permitted = append(request.Permitted, zone.Name)
		} else {
			request.Available = append(request.Available, zone.Name)
		}
	}
	if network := facts.Network; network != nil {
		request.Existing = slices.Clone(network.Subnets)
		request.Prefixes = network.Prefixes
		request.Gateways = network.Gateways
		if wanted.ID != "" {
			request.Ranges = network.Ranges
			request.GatewayID = network.GatewayID
		} else if len(network.Ranges) > 0 {
			request.ExistingSecondary = network.Ranges[1:]
		}
	}
	return request
}

// resolveNetwork plans the subnets. It fails if the network, or a subnet that the spec still wants, has vanished.
func resolveNetwork(s Spec, in Input, facts Facts) (topology.Layout, error) {
	if facts.Network == nil {
		if err := checkAbsentNetwork(s, in); err != nil {
			return topology.Layout{}, err
		}
	}
	if err := s.Cloud.CheckNetwork(s, facts); err != nil {
		return topology.Layout{}, err
	}

	request := s.topologyRequest(facts)
	request.Displace = in.Displace
	request.Adopted = ShapeOf(s.Spec, !in.Keeps(s.Adopted().Network))
	if in.Previous != nil {
		request.Previous = &in.Previous.Network
	}
	// Planning as if nothing had vanished shows whether the spec still wants the vanished subnets.
	gone := vanished(in, request.Existing)
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		subnet, _ := request.Previous.Subnet(key)
		if in.Recreate && (subnet.Owned() || borrowedByName(s, subnet)) {
			delete(gone, key)
		} else {
			request.Existing = append(request.Existing, asExisting(subnet, gone[key]))
		}
	}
	layout, err := topology.Plan(request)
	if failure, ok := errors.AsType[*topology.Error](err); ok {
		refusal := Unresolvable(spec.PartNetwork, networkField(failure), "%s", failure.Message)
		if failure.NotFound {
			refusal.Code = status.CodeNotFound
		}
		return layout, refusal
	}

	for _, subnet := range layout.Subnets {
		name := NetworkName.Subnet(subnet.Key)
		if id := gone[subnet.Key]; id != "" {
			return layout, missing(name, id, subnet.Owned())
		}
		if facts.Assumed {
			continue
		}
		// The previous result lacks a recorded subnet if a change dropped the subnet but never ran.
		id := in.expected(subnet.Key)
		if id != "" && !in.Recreate && !holds(request.Existing, id) {
			return layout, missing(name, id, true)
		}
		if subnet.Owned() && s.Shared() {
			return layout, NotFound(spec.PartNetwork, "spec.network", "subnet "+subnet.Name, s.Accesses().For(spec.ForEndpoints))
		}
	}
	return layout, err
}

// checkAbsentNetwork returns an error unless berth may make the network, which the cloud does not have.
func checkAbsentNetwork(s Spec, in Input) error {
	recorded := in.Recorded[NetworkName.VPC()]
	borrowed := s.Network.ID != ""
	switch {
	case recorded != "" && (borrowed || !in.Recreate):
		return missing(NetworkName.VPC(), recorded, !borrowed)
	case borrowed:
		return NotFound(spec.PartNetwork, "spec.network.id", "network "+s.Network.ID, s.Accesses().For(spec.ForEndpoints))
	}
	return nil
}

// borrowedByName reports whether the spec asks for a borrowed subnet by name, which a repair looks up anew.
func borrowedByName(s Spec, subnet topology.Subnet) bool {
	return slices.ContainsFunc(s.Network.Entries(), func(entry topology.Entry) bool {
		return entry.ID == "" && entry.Name == subnet.Name
	})
}

// OnePerZone picks, by zone, the key of one private subnet: the subnet picked before, else a worker
// subnet, else the first by key. It passes over pod subnets, and over Local and Wavelength zones, which take no endpoint.
func OnePerZone(layout *topology.Layout, before []string, eligible func(topology.Subnet) bool) map[string]string {
	picked := map[string]string{}
	preferences := []func(topology.Subnet) bool{
		func(subnet topology.Subnet) bool { return slices.Contains(before, subnet.Key) },
		func(subnet topology.Subnet) bool { return subnet.Worker },
		func(topology.Subnet) bool { return true },
	}
	for _, prefer := range preferences {
		for _, subnet := range layout.Subnets {
			usable := !subnet.Public && (subnet.ControlPlane || subnet.Worker) && !slices.Contains(layout.EdgeZones, subnet.Zone)
			if usable && picked[subnet.Zone] == "" && eligible(subnet) && prefer(subnet) {
				picked[subnet.Zone] = subnet.Key
			}
		}
	}
	return picked
}
