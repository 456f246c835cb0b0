package spec

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/topology"
)

// NoLocalZone is the dns.localZone that asks, on Azure, for no local zone, even if the cluster has one.
const NoLocalZone = "none"

// NodeBalancer is the load balancer that HyperShift puts every node in. It and its pool are named exactly <infraId>.
type NodeBalancer struct {
	ID arm.ID `json:"id"`
	// Borrowed is true if someone else has made it. berth then never changes or deletes it.
	Borrowed bool `json:"borrowed,omitempty"`
	// Outbound is true if berth gives the nodes a way to the internet through it.
	Outbound bool `json:"outbound,omitempty"`
}

// Made reports whether there is a load balancer for berth to make. b may be nil.
func (b *NodeBalancer) Made() bool { return b != nil && !b.Borrowed }

// NodeBalancerID is the ID that the nodes' load balancer must have, or "" if the cluster needs none.
func (in Input) NodeBalancerID() arm.ID {
	s := in.Spec.Defaulted(in.Name)
	if s.Azure == nil || !s.hasPreset() {
		return ""
	}
	return s.azureGroup(in.UID).Provided(arm.LoadBalancers, s.InfraID)
}

// resolveNodeBalancer borrows a load balancer that has the name and is not the cluster's. No other name
// would do, and that load balancer may well hold the nodes already.
func resolveNodeBalancer(s Spec, in Input, facts Facts) *NodeBalancer {
	id := in.NodeBalancerID()
	if id == "" {
		return nil
	}
	exists := containsFold(facts.Present, string(id))
	if facts.assumed && in.Previous != nil && in.Previous.Azure.NodeBalancer != nil {
		exists = in.Previous.Azure.NodeBalancer.Borrowed
	}
	owned := slices.ContainsFunc(in.Standing, func(s Standing) bool { return s.Name == NetworkName.NodeBalancer() })
	if exists && !owned {
		return &NodeBalancer{ID: id, Borrowed: true}
	}
	return &NodeBalancer{ID: id, Outbound: s.Network.Egress != topology.None}
}

// leavesLocalZoneToHyperShift reports whether HyperShift makes the local zone of a defaulted spec's cluster.
// It would take over berth's zone, and berth's link would then keep it from deleting the zone.
func (s Spec) leavesLocalZoneToHyperShift() bool {
	return s.Azure != nil && s.hasPreset() && s.PrivateLink.ManagedBy == ManagedExternally
}

// keptLocalZone is the local zone that the cluster owns although it is now HyperShift's to make. A running
// cluster may resolve its API server there, so the zone stays until the spec says NoLocalZone.
func keptLocalZone(s Spec, standing []Standing) []ResolvedZone {
	if !s.leavesLocalZoneToHyperShift() || s.HasLocalZone() || s.DNS.LocalZone == NoLocalZone {
		return nil
	}
	for _, zone := range standing {
		name := zone.Fixed["privateZoneName"]
		if zone.Name == DNSName.Zone(LocalZone) && !zone.Replaced && len(name) == 1 {
			return []ResolvedZone{{Key: LocalZone, Name: name[0]}}
		}
	}
	return nil
}
