package picture

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// egress is the fact of where traffic leaves from. It is marked if anything on the way out has drifted.
func (d drawing) egress() []status.Fact {
	outputs := d.cluster.Outputs
	if outputs == nil || len(outputs.Network.EgressIPs) == 0 {
		return nil
	}
	layout := d.versions[0].Network
	carriers := []string{network.InternetGateway(), network.Gateway(), network.GatewayAddress()}
	for _, zone := range layout.NATZones {
		carriers = append(carriers, network.NAT(zone), network.Address(zone), network.PublicGateway(zone))
	}
	for _, table := range layout.RouteTables() {
		carriers = append(carriers, network.RouteTable(table.Key), network.Route(table.Key, names.DefaultRoute))
	}
	var subnets []string
	for _, subnet := range layout.Subnets {
		carriers = append(carriers, network.Association(subnet.Key))
		subnets = append(subnets, network.Subnet(subnet.Key))
	}
	fact := d.fact("egress from", strings.Join(outputs.Network.EgressIPs, ", "), carriers...)
	if fact.Mark == status.MarkMissing || fact.Mark == status.MarkPending || d.changed(about("gateway"), subnets...) {
		fact.Mark = status.MarkChanged // The other gateways may still work.
	}
	return []status.Fact{fact}
}

// misrouted lists what has drifted among the resources that route a subnet. They are drawn elsewhere.
func (d drawing) misrouted(subnet topology.Subnet) (facts []status.Fact) {
	for _, table := range d.versions[0].Network.RouteTables() {
		if !slices.Contains(table.Subnets, subnet.Key) {
			continue
		}
		for _, i := range d.items {
			if !isRouteOf(table, i.Name) && i.Name != network.RouteTable(table.Key) && i.Name != network.Association(subnet.Key) {
				continue
			}
			fact := d.fact("routed by", i.Name, i.Name)
			if fact.Mark != "" && fact.Mark != status.MarkPending {
				facts = append(facts, fact)
			}
		}
		facts = append(facts, d.additions(network.RouteTable(table.Key))...)
	}
	return facts
}

func isRouteOf(table topology.Table, name string) bool {
	return name == network.Route(table.Key, names.DefaultRoute) || strings.HasPrefix(name, network.Route(table.Key, ""))
}

// redirects is true of a route or an association that leads elsewhere, perhaps to the internet.
func (d drawing) redirects(drift status.Drift) bool {
	if len(d.versions) == 0 || !changesMoreThanTags(drift) {
		return false
	}
	return slices.ContainsFunc(d.versions[0].Network.RouteTables(), func(table topology.Table) bool {
		return isRouteOf(table, drift.Name) || slices.ContainsFunc(table.Subnets, func(key string) bool { return drift.Name == network.Association(key) })
	})
}
