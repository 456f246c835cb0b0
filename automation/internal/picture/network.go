package picture

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const network = cloud.NetworkName

// network draws the account that holds the network, with the zones and all that surrounds them.
func (d drawing) network() []status.Box {
	if len(d.versions) == 0 {
		return nil
	}
	r := d.versions[len(d.versions)-1]
	group := d.take(network.Group(), look{})
	zones := d.networkZones(r)
	edge := d.edge()
	whole := d.take(network.VPC(), look{shape: status.ShapeNetwork, facts: d.networkFacts(r)})
	if len(whole) == 0 {
		whole = []status.Box{{Shape: status.ShapeNetwork, Title: "network"}}
	}
	whole[0].Parts = append(whole[0].Parts, d.takeAll(ofNetwork)...)
	whole[0].Boxes = slices.Concat(edge, zones)

	title := d.accountTitle(r, spec.ForEndpoints) // The endpoints of a shared network are its owner's.
	if user := r.Access.For(spec.ForCluster).Account; user != r.Access.For(spec.ForEndpoints).Account {
		title += ", shared with " + user
	}
	return holding(status.ShapeAccount, title, slices.Concat(group, whole))
}

func ofNetwork(i *item) bool { return !i.apart && strings.HasPrefix(i.Name, network.Of()) }

func (d drawing) networkFacts(r *spec.Resolved) (facts []status.Fact) {
	for _, block := range r.Network.Ranges {
		fact := d.fact("", block, network.Range(block))
		if d.changed(lacks(block), network.VPC()) {
			fact.Mark = status.MarkMissing
		}
		facts = append(facts, fact)
	}
	if pool := d.cluster.Spec.Network.Pool; pool != "" {
		facts = append(facts, status.Fact{Label: "from the pool", Text: pool})
	}
	return append(facts, d.egress()...)
}

// lacks is a test for the properties that should hold a block, and do not.
func lacks(block string) func(status.Property) bool {
	holds := func(value any) bool { return bytes.Contains(cloud.Encode(value), cloud.Encode(block)) }
	return func(p status.Property) bool { return holds(p.Want) && !holds(p.Got) }
}

// edge draws the network's resources that lie in no zone, apart from those that only serve another.
func (d drawing) edge() []status.Box {
	boxes := slices.Concat(
		d.take(network.InternetGateway(), look{shape: status.ShapeGateway}),
		d.take(network.Gateway(), look{parts: []string{network.GatewayAddress()}}),
		d.take(network.Transit(), look{shape: status.ShapeGateway}),
		d.take(network.NodeBalancer(), look{parts: []string{network.NodeBalancerAddress()}}),
		d.take(network.StorageEndpoint(), look{title: "storage endpoint"}),
	)
	for _, i := range d.items {
		if service, isEndpoint := strings.CutPrefix(i.Name, network.ServiceEndpoint("")); isEndpoint && !i.apart {
			boxes = append(boxes, d.take(i.Name, look{facts: []status.Fact{{Label: "for", Text: service}}})...)
		}
	}
	return append(boxes, d.takeAll(func(i *item) bool {
		return ofNetwork(i) && i.Name != network.VPC() && (i.borrowed || i.Kind().Loss != "")
	})...)
}

func (d drawing) networkZones(r *spec.Resolved) (boxes []status.Box) {
	subnets := latest(d.versions, func(r *spec.Resolved) []topology.Subnet { return r.Network.Subnets }, func(s topology.Subnet) string { return s.Key })
	// The way out comes first, as it does on paper.
	slices.SortStableFunc(subnets, func(a, b topology.Subnet) int { return cmp.Compare(depth(a), depth(b)) })
	var zones []string
	for _, subnet := range subnets {
		zones = append(zones, subnet.Zone)
	}
	for _, zone := range cloud.Set(zones) {
		inside := d.take(network.PublicGateway(zone), look{})
		for _, subnet := range subnets {
			if subnet.Zone == zone {
				inside = append(inside, d.subnet(subnet)...)
			}
		}
		boxes = append(boxes, holding(status.ShapeZone, cmp.Or(zone, "All zones of "+r.Region), inside)...)
	}
	return boxes
}

func depth(subnet topology.Subnet) int {
	switch {
	case subnet.Public:
		return 0
	case subnet.ControlPlane, subnet.Worker:
		return 1
	}
	return 2
}

func (d drawing) subnet(subnet topology.Subnet) []status.Box {
	name := network.Subnet(subnet.Key)
	l := look{title: usesOf(subnet), facts: []status.Fact{{Text: cmp.Or(d.fixed(name), subnet.CIDR)}}, parts: []string{network.Of("tag", subnet.ID)}}
	if subnet.Public {
		l.shape = status.ShapePublic
	}
	if subnet.Delegation != "" {
		l.facts = append(l.facts, d.fact("delegated to", subnet.Delegation, name))
	}
	l.facts = append(l.facts, d.misrouted(subnet)...)
	boxes := d.take(name, l)
	holdsGateway := slices.ContainsFunc(d.versions, func(r *spec.Resolved) bool {
		return slices.Contains(r.Network.NATZones, subnet.Zone) && r.Network.NATSubnet(subnet.Zone) == subnet.Key
	})
	if len(boxes) > 0 && holdsGateway {
		boxes[0].Boxes = d.take(network.NAT(subnet.Zone), look{parts: []string{network.Address(subnet.Zone)}})
	}
	return boxes
}

func usesOf(subnet topology.Subnet) string {
	var uses []string
	for _, use := range []struct {
		has  bool
		word string
	}{{subnet.Public, "public"}, {subnet.ControlPlane, "control plane"}, {subnet.Worker, "workers"}, {subnet.Pod, "pods"}} {
		if use.has {
			uses = append(uses, use.word)
		}
	}
	return strings.Join(uses, " + ")
}
