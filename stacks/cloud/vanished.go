package cloud

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
)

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
