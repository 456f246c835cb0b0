package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Node is a resource with its place in the stack's graph.
type Node struct {
	cloud.Resource
	URN      string
	Provider spec.Purpose
	// Dependencies are URNs. They leave out the dependencies that only put the writes of a chained kind in order.
	Dependencies []string
	// Inherited holds what the provider last read of the kind's Inherited inputs. Their types differ.
	Inherited map[string]any
}

// Phase is the node's place in a teardown.
func (n Node) Phase() cloud.Phase { return cloud.PhaseOf(n.Type, n.Part) }

// Connectivity reports whether the node is part of private connectivity.
func (n Node) Connectivity() bool {
	return n.Phase() >= cloud.PhaseNames && n.Phase() <= cloud.PhaseServices
}

// Deletable returns the wanted nodes that nothing which stays depends on, however indirectly.
func Deletable(nodes []Node, wanted func(Node) bool) []Node {
	staying := map[string]bool{}
	for _, n := range nodes {
		staying[n.URN] = staying[n.URN] || !wanted(n)
	}
	for grew := true; grew; {
		grew = false
		for _, n := range nodes {
			for _, urn := range n.Dependencies {
				if staying[n.URN] && !staying[urn] {
					staying[urn] = true
					grew = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return staying[n.URN] })
}

// WithDependents returns the URNs of the chosen nodes and of all that depend on them.
func WithDependents(nodes []Node, chosen func(Node) bool) map[string]bool {
	urns := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for _, n := range nodes {
			if !urns[n.URN] && (chosen(n) || slices.ContainsFunc(n.Dependencies, func(urn string) bool { return urns[urn] })) {
				urns[n.URN] = true
				grew = true
			}
		}
	}
	return urns
}

// RoutingOf lists the associations and routes that give a subnet its way out, through the subnets of its
// NAT gateways too. They depend on the subnet and the gateways, so Deletable would not keep them.
func RoutingOf(nodes []Node, subnet Node) (routing []Node) {
	linked := func(from []Node, function cloud.Function, edge func(from, to Node) bool) (found []Node) {
		for _, n := range nodes {
			if n.Is(function) && slices.ContainsFunc(from, func(f Node) bool { return edge(f, n) }) {
				found = append(found, n)
			}
		}
		return found
	}
	uses := func(from, to Node) bool { return slices.Contains(from.Dependencies, to.URN) }
	usedBy := func(from, to Node) bool { return uses(to, from) }
	subnets := []Node{subnet}
	for range 2 { // First the subnet itself, then the public ones.
		associations := linked(subnets, cloud.RouteAssociation, usedBy)
		routes := linked(linked(associations, cloud.RouteTable, uses), cloud.Route, usedBy)
		routing = slices.Concat(routing, associations, routes)
		subnets = linked(linked(routes, cloud.NATGateway, uses), cloud.Subnet, uses)
	}
	return routing
}
