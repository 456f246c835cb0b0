package cloud

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// The names of a stack's components. Each begins the logical names of its resources.
const (
	NetworkName names.Child = "network"
	DNSName     names.Child = "dns"
	TrustName   names.Child = "trust"
	HubName     names.Child = "hub"
)

// LinkName is the name of both components of a service's PrivateLink chain.
func LinkName(service string) names.Child { return names.Child("link-" + service) }

// The keys of the two private zones.
const (
	LocalZone   = "local"
	PrivateZone = "private"
)

// ManagedRoleKey is the key of the role that a hub's agent assumes. No role of a spec can have this key.
const ManagedRoleKey = "hub/agent"

// IsPublicTable reports whether a logical name is that of a route table which is meant to lead to the internet.
func IsPublicTable(r *spec.Resolved, name string) bool {
	return slices.ContainsFunc(r.Network.RouteTables(), func(table topology.Table) bool { return table.Public && NetworkName.RouteTable(table.Key) == name })
}

// HyperShiftZone is the zone in which HyperShift writes the private names of a HostedCluster.
func HyperShiftZone(name string) string { return name + ".hypershift.local" }

// ComponentOf gives the type token and the name of the component that declares one of the parts that can be adopted.
func ComponentOf(c Cloud, part spec.Part) (token string, name names.Child) {
	for component, declares := range c.Traits().Parts {
		if declares == part {
			token = component
		}
	}
	return token, map[spec.Part]names.Child{spec.PartNetwork: NetworkName, spec.PartDNS: DNSName, spec.PartIdentity: TrustName}[part]
}
