package spec

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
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
	// Provider is the borrowed OIDC provider, if it exists.
	Provider *OIDCProvider
	// DisabledDNS names the DNS attributes that are off in a borrowed VPC. It is read only for a cluster with private zones.
	DisabledDNS []string

	// Present holds, on Azure, the IDs of the borrowed resource groups, security group and nodes' load balancer that exist.
	Present []string
	Azure   AzureFacts

	// assumed is true if nobody asked the cloud.
	assumed bool
}

// Zone is an availability zone. Names differ between accounts; IDs do not.
type Zone struct {
	Name, ID string
	// Edge is true for Local and Wavelength zones, which are never chosen by default.
	Edge bool
	// Unavailable is true in every state but available, such as constrained. The zone is then no default.
	Unavailable bool
}

// NetworkFacts describes a VPC or VNet.
type NetworkFacts struct {
	ID, Owner string
	Ranges    []string
	// GatewayID is an internet gateway that the cluster did not make.
	GatewayID string
	// Subnets name their zones as the cluster's account does.
	Subnets []topology.Existing
	// On Azure, Location is the network's, and Linkable are the IDs of the subnets that can be NAT subnets.
	Location string
	Linkable []string
}

// Source is what a PrivateLink chain leads to.
type Source struct {
	// ID is a load balancer's ARN or an endpoint service's name.
	ID      string
	ZoneIDs []string
	// Network is, on Azure, that of a frontend.
	Network *NetworkFacts

	// Failed is true for a load balancer on AWS that could not be set up.
	Failed bool
	// OtherServices are the IDs of the endpoint services over that load balancer which are not the cluster's.
	OtherServices []string
	// EndpointTypes and AddressTypes are what an endpoint service on AWS supports, such as Interface and ipv4.
	EndpointTypes, AddressTypes []string
}

// HostedZone is a DNS zone.
type HostedZone struct {
	Name    string
	Private bool
	VPCIDs  []string
}

// ZoneAssociations are a private hosted zone's name and VPCs, under the provider's names.
type ZoneAssociations struct {
	Name string    `json:"name"`
	VPCs []ZoneVPC `json:"vpcs"`
}

// ZoneVPC is a VPC that a private hosted zone is associated with.
type ZoneVPC struct {
	ID     string `json:"vpcId"`
	Region string `json:"vpcRegion,omitempty"`
}

// OIDCProvider is an IAM OIDC provider.
type OIDCProvider struct {
	Audiences []string
}

// assumedFacts stands in for the cloud where there is no time to ask: things are as the previous
// result left them, and whatever else the spec names exists.
func assumedFacts(s Spec, previous *Resolved, recorded map[string]string) Facts {
	facts := Facts{assumed: true, Sources: map[string]Source{}, HostedZones: map[string]HostedZone{}}
	if s.AWS != nil {
		facts.Zones = assumedZones(s, previous)
	}
	facts.Network = &NetworkFacts{ID: cmp.Or(s.Network.ID, recorded[NetworkName.VPC()]), Ranges: []string{cmp.Or(s.Network.CIDR, defaultCIDR)}}
	if previous == nil {
		return facts
	}
	facts.Network.Ranges, facts.Network.GatewayID = previous.Network.Ranges, previous.Network.GatewayID
	if s.Network.ID != "" {
		facts.Network.Ranges = s.Network.covering(facts.Network.Ranges) // Its owner may have added a range since.
	}
	for _, subnet := range previous.Network.Subnets {
		if id := cmp.Or(subnet.ID, recorded[NetworkName.Subnet(subnet.Key)]); id != "" {
			facts.Network.Subnets = append(facts.Network.Subnets, asExisting(subnet, id))
		}
	}
	for _, service := range s.Services() {
		if was := previous.service(service.Name); was.LoadBalancerARN != "" && policy.LoadBalancerName(was.LoadBalancerARN) == service.LoadBalancer {
			facts.Sources[service.Name] = Source{ID: was.LoadBalancerARN}
		}
	}
	for _, zone := range previous.Zones {
		facts.HostedZones[zone.ID] = HostedZone{Name: zone.Name}
	}
	return facts
}

// assumedZones are the region's first three, and the Local and Wavelength zones that the cluster uses or
// names. The names of those have a hyphen after the region's.
func assumedZones(s Spec, previous *Resolved) []Zone {
	var zones []Zone
	for _, suffix := range []string{"a", "b", "c"} {
		zones = append(zones, Zone{Name: s.AWS.Region + suffix})
	}
	named := slices.Clone(s.Network.Zones)
	for _, entry := range slices.Concat(s.Network.ControlPlaneSubnets, s.Network.WorkerSubnets) {
		named = append(named, entry.Zone)
	}
	edge := slices.DeleteFunc(named, func(name string) bool { return !strings.HasPrefix(name, s.AWS.Region+"-") })
	if previous != nil {
		edge = append(edge, previous.Network.EdgeZones...)
	}
	for _, name := range set(edge) {
		zones = append(zones, Zone{Name: name, Edge: true})
	}
	return zones
}

// covering is ranges with each subnet's block that lies outside them.
func (n Network) covering(ranges []string) []string {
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
