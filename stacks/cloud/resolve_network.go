package cloud

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (s Spec) topologyRequest(facts Facts) topology.Request {
	n := s.Network
	request := topology.Request{
		InfraID: s.InfraID, NetworkID: n.ID, Ranges: []string{n.CIDR}, Zones: n.Zones, Egress: n.Egress,
		ControlPlane: n.ControlPlaneSubnets, Workers: n.WorkerSubnets, Unverified: facts.Assumed, Regional: s.Cloud.Traits().RegionalSubnets,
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
		if n.ID != "" {
			request.Ranges, request.GatewayID = network.Ranges, network.GatewayID
		}
	}
	return request
}

func resolveNetwork(s Spec, in Input, facts Facts) (topology.Layout, error) {
	vpc := NetworkName.VPC()
	switch id := in.Recorded[vpc]; {
	case facts.Network != nil:
	case id != "" && (!in.Recreate || s.Network.ID != ""):
		return topology.Layout{}, missing(vpc, id, s.Network.ID == "")
	case s.Network.ID != "":
		return topology.Layout{}, NotFound(spec.PartNetwork, "spec.network.id", "network "+s.Network.ID, s.Accesses().For(spec.ForEndpoints))
	}
	if err := s.Cloud.CheckNetwork(s, facts); err != nil {
		return topology.Layout{}, err
	}
	request := s.topologyRequest(facts)
	request.Displace = in.Displace
	gone := vanished(in, request.Existing)
	if in.Previous != nil {
		request.Previous = &in.Previous.Network
	}
	// Planning as if nothing had vanished shows whether the spec still wants what did.
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		subnet, _ := request.Previous.Subnet(key)
		if !in.Recreate || !subnet.Owned() && !namedAgain(s, subnet) {
			request.Existing = append(request.Existing, asExisting(subnet, gone[key]))
		} else {
			delete(gone, key)
		}
	}
	layout, err := topology.Plan(request)
	if failure, ok := errors.AsType[*topology.Error](err); ok {
		refusal := Unresolvable(spec.PartNetwork, "spec.network."+failure.Field, "%s", failure.Message)
		if failure.NotFound {
			refusal.Code = status.CodeNotFound
		}
		return layout, refusal
	}
	for _, subnet := range layout.Subnets {
		if id := gone[subnet.Key]; id != "" {
			return layout, missing(NetworkName.Subnet(subnet.Key), id, subnet.Owned())
		}
		if id := in.expected(subnet.Key); !in.Recreate && !facts.Assumed && id != "" && !holds(request.Existing, id) {
			return layout, missing(NetworkName.Subnet(subnet.Key), id, true) // A change that dropped it never ran, and now it is wanted again.
		}
		if subnet.Owned() && s.Shared() && !facts.Assumed {
			return layout, NotFound(spec.PartNetwork, "spec.network", "subnet "+subnet.Name, s.Accesses().For(spec.ForEndpoints))
		}
	}
	return layout, err
}

// namedAgain reports whether the spec asks for a borrowed subnet by name, which a repair looks up anew.
func namedAgain(s Spec, subnet topology.Subnet) bool {
	return slices.ContainsFunc(slices.Concat(s.Network.ControlPlaneSubnets, s.Network.WorkerSubnets), func(e topology.Entry) bool {
		return e.ID == "" && e.Name == subnet.Name
	})
}

// expected is the ID of the subnet that should exist under a key, or "".
func (in Input) expected(key string) string {
	if name := NetworkName.Subnet(key); !slices.Contains(in.Vacating, name) {
		return in.Recorded[name]
	}
	return ""
}

// vanished returns, by key, the IDs of the recorded subnets that the cloud no longer has.
func vanished(in Input, existing []topology.Existing) map[string]string {
	gone := map[string]string{}
	if in.Previous == nil {
		return gone
	}
	for _, subnet := range in.Previous.Network.Subnets {
		id := cmp.Or(subnet.ID, in.expected(subnet.Key))
		if id != "" && !holds(existing, id) {
			gone[subnet.Key] = id
		}
	}
	return gone
}

func holds(existing []topology.Existing, id string) bool {
	return slices.ContainsFunc(existing, func(e topology.Existing) bool { return strings.EqualFold(e.ID, id) })
}

// CheckPresent returns a failure if the network or a subnet of the previous result has vanished.
func CheckPresent(in Input, network *NetworkFacts) *Failure {
	if id := in.Recorded[NetworkName.VPC()]; network == nil && id != "" {
		return missing(NetworkName.VPC(), id, in.Spec.Network.ID == "")
	}
	if network == nil {
		return nil
	}
	gone := vanished(in, network.Subnets)
	if len(gone) == 0 {
		return nil
	}
	subnet, _ := in.Previous.Network.Subnet(slices.Min(slices.Collect(maps.Keys(gone))))
	return missing(NetworkName.Subnet(subnet.Key), gone[subnet.Key], subnet.Owned())
}

// OnePerZone picks, by zone, the key of one private subnet: the one picked before, else a worker
// subnet, else the first by key. It passes over Local and Wavelength zones, which take no endpoint.
func OnePerZone(layout *topology.Layout, before []string, eligible func(topology.Subnet) bool) map[string]string {
	picked := map[string]string{}
	for _, prefer := range []func(topology.Subnet) bool{
		func(s topology.Subnet) bool { return slices.Contains(before, s.Key) },
		func(s topology.Subnet) bool { return s.Worker },
		func(topology.Subnet) bool { return true },
	} {
		for _, subnet := range layout.Subnets {
			if !subnet.Public && !slices.Contains(layout.EdgeZones, subnet.Zone) && picked[subnet.Zone] == "" && eligible(subnet) && prefer(subnet) {
				picked[subnet.Zone] = subnet.Key
			}
		}
	}
	return picked
}
