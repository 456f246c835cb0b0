package cloud

import "github.com/berth-infra/berth/components/plan/names"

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

// PublicRouteTable is the logical name of the one route table that is meant to lead to the internet.
func PublicRouteTable() string { return NetworkName.Of("routes", "public") }

// HyperShiftZone is the zone in which HyperShift writes the private names of a HostedCluster.
func HyperShiftZone(name string) string { return name + ".hypershift.local" }
