package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// Facts is what the cloud said, just before an up, about everything that a spec refers to.
type Facts struct {
	// Zones are those of the cluster's account.
	Zones []Zone
	// Network is nil if the cluster has no VPC yet, or if it is gone.
	Network *NetworkFacts
	// Sources holds, by service, the named load balancer or someone else's endpoint service, where it exists.
	Sources map[string]Source
	// HostedZones holds, by ID, the borrowed zones that exist.
	HostedZones map[string]HostedZone
	// Extra holds what only one cloud has to tell, in a type of that cloud's package.
	Extra any
	// Assumed is true if nobody asked the cloud.
	Assumed bool
}

// Zone is an availability zone. Names differ between accounts; IDs do not.
type Zone struct {
	Name, ID string
	// Edge is true for Local and Wavelength zones, which are never chosen by default.
	Edge bool
	// Unavailable is true in every state but available, such as constrained. The zone is then no default.
	Unavailable bool
}

// NetworkFacts describes a network.
type NetworkFacts struct {
	ID, Owner string
	Ranges    []string
	// GatewayID is an internet gateway that the cluster did not make.
	GatewayID string
	// Subnets name their zones as the cluster's account does.
	Subnets []topology.Existing
	// Location is the network's where a cloud lets one account see several regions. Linkable are the IDs of the subnets that can be NAT subnets.
	Location string
	Linkable []string
}

// Source is what a PrivateLink chain leads to.
type Source struct {
	// ID is a load balancer's ARN or an endpoint service's name.
	ID      string
	ZoneIDs []string
	// Network is the load balancer's, on a cloud that needs a NAT subnet there.
	Network *NetworkFacts

	// Failed is true for a load balancer that could not be set up.
	Failed bool
	// OtherServices are the IDs of the endpoint services over that load balancer which are not the cluster's.
	OtherServices []string
	// EndpointTypes and AddressTypes are what an endpoint service supports, such as Interface and ipv4.
	EndpointTypes, AddressTypes []string
}

// HostedZone is a DNS zone.
type HostedZone struct {
	Name    string
	Private bool
	VPCIDs  []string
}

// assumedFacts stands in for the cloud where there is no time to ask: things are as the previous
// result left them, and whatever else the spec names exists.
func assumedFacts(s Spec, previous *spec.Resolved, recorded map[string]string) Facts {
	facts := Facts{Assumed: true, Sources: map[string]Source{}, HostedZones: map[string]HostedZone{}}
	facts.Zones = s.Cloud.AssumedZones(s, previous)
	facts.Network = &NetworkFacts{ID: cmp.Or(s.Network.ID, recorded[NetworkName.VPC()]), Ranges: []string{cmp.Or(s.Network.CIDR, DefaultCIDR)}}
	if previous == nil {
		return facts
	}
	facts.Network.Ranges, facts.Network.GatewayID = previous.Network.Ranges, previous.Network.GatewayID
	if s.Network.ID != "" {
		facts.Network.Ranges = covering(s.Network, facts.Network.Ranges) // Its owner may have added a range since.
	}
	for _, subnet := range previous.Network.Subnets {
		if id := cmp.Or(subnet.ID, recorded[NetworkName.Subnet(subnet.Key)]); id != "" {
			facts.Network.Subnets = append(facts.Network.Subnets, asExisting(subnet, id))
		}
	}
	for _, service := range s.Services() {
		if was := previous.Service(service.Name); was.LoadBalancerARN != "" && policy.LoadBalancerName(was.LoadBalancerARN) == service.LoadBalancer {
			facts.Sources[service.Name] = Source{ID: was.LoadBalancerARN}
		}
	}
	for _, zone := range previous.Zones {
		facts.HostedZones[zone.ID] = HostedZone{Name: zone.Name}
	}
	return facts
}

// covering is ranges with each subnet's block that lies outside them.
func covering(n spec.Network, ranges []string) []string {
	for _, e := range slices.Concat(n.ControlPlaneSubnets, n.WorkerSubnets) {
		block, err := netip.ParsePrefix(e.CIDR)
		covers := func(known string) bool {
			within, _ := netip.ParsePrefix(known) // The zero value contains nothing.
			return cidr.Contains(within, block)
		}
		if err == nil && !slices.ContainsFunc(ranges, covers) {
			ranges = append(slices.Clip(ranges), e.CIDR)
		}
	}
	return ranges
}

func asExisting(subnet topology.Subnet, id string) topology.Existing {
	existing := topology.Existing{Entry: topology.Entry{ID: id, Name: subnet.Name, Zone: subnet.Zone, CIDR: subnet.CIDR}, Marked: !subnet.Mark}
	if subnet.Owned() {
		existing.Key = subnet.Key
	}
	return existing
}
