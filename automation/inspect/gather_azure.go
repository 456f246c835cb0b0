package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

func (g *gatherer) azure(purpose spec.Purpose) AzureAccount {
	return g.accounts[purpose].(AzureAccount) //nolint:forcetypeassert // A spec for Azure has only accesses to Azure.
}

func (g *gatherer) azureNetwork(ctx context.Context, purpose spec.Purpose, id string) (*spec.NetworkFacts, error) {
	if id == "" {
		return nil, nil
	}
	network, err := g.accounts[purpose].Network(ctx, id)
	if err != nil {
		return nil, Failed(err, spec.PartNetwork, spec.NetworkName.VPC(), "read "+id)
	}
	if network == nil {
		return nil, nil
	}
	facts := &spec.NetworkFacts{ID: id, Owner: network.Owner, Ranges: network.Ranges, Location: network.Location}
	for _, subnet := range network.Subnets {
		if facts.Subnets = append(facts.Subnets, g.azureSubnet(subnet)); subnet.Linkable {
			facts.Linkable = append(facts.Linkable, subnet.ID)
		}
	}
	slices.SortFunc(facts.Subnets, func(a, b topology.Existing) int { return cmp.Compare(a.ID, b.ID) })
	return facts, nil
}

// azureSubnet spells a subnet's ID and name as berth or the spec does, since Azure ignores their letter
// case. A subnet takes no tags, so only the record says whether it is the cluster's.
func (g *gatherer) azureSubnet(subnet Subnet) topology.Existing {
	id := arm.ID(subnet.ID)
	e := topology.Existing{Entry: topology.Entry{ID: subnet.ID, Name: id.Name(), CIDR: subnet.CIDR}}
	if g.in.Previous != nil {
		for _, was := range g.in.Previous.Network.Subnets {
			if id.Is(arm.ID(was.ID)) {
				e.ID = was.ID
			}
		}
	}
	for name, recorded := range g.in.Recorded {
		if key, ours := strings.CutPrefix(name, spec.NetworkName.Subnet("")); ours && id.Is(arm.ID(recorded)) {
			e.ID, e.Key, e.Name = recorded, key, topology.OwnedName(g.spec.InfraID, key)
		}
	}
	for _, entry := range slices.Concat(g.spec.Network.ControlPlaneSubnets, g.spec.Network.WorkerSubnets) {
		if id.Is(arm.ID(entry.ID)) {
			e.ID = entry.ID
		} else if e.Key == "" && strings.EqualFold(entry.Name, e.Name) {
			e.Name = entry.Name
		}
	}
	return e
}

func (g *gatherer) frontends(ctx context.Context) error {
	for _, service := range g.spec.Services() {
		if service.LoadBalancer == "" {
			continue
		}
		subnet, err := g.azure(spec.ForServices).FrontendSubnet(ctx, service.LoadBalancer)
		if err != nil {
			return Failed(err, spec.PartService, string(spec.LinkName(service.Name)), "read "+service.LoadBalancer)
		}
		if subnet == "" {
			continue
		}
		network, err := g.azureNetwork(ctx, spec.ForServices, string(arm.ID(subnet).Parent()))
		if err != nil {
			return err
		}
		g.facts.Sources[service.Name] = spec.Source{ID: service.LoadBalancer, Network: network}
		if err := g.balancer(ctx, spec.ForServices, arm.ID(service.LoadBalancer).Parent()); err != nil {
			return Failed(err, spec.PartService, string(spec.LinkName(service.Name)), "read "+service.LoadBalancer)
		}
	}
	return nil
}

func (g *gatherer) needed(ctx context.Context) error {
	for _, needed := range g.spec.Needed() {
		exists, err := g.azure(spec.ForCluster).Exists(ctx, needed.Key)
		if err != nil {
			return Failed(err, spec.PartNetwork, needed.Field, "read "+needed.Key)
		}
		if exists {
			g.facts.Present = append(g.facts.Present, needed.Key)
		}
	}
	return nil
}

// nodeBalancer asks whether the load balancer that HyperShift's nodes need exists already.
func (g *gatherer) nodeBalancer(ctx context.Context) error {
	id := g.in.NodeBalancerID()
	if id == "" {
		return nil
	}
	if err := g.balancer(ctx, spec.ForCluster, id); err != nil {
		return Failed(err, spec.PartNetwork, spec.NetworkName.NodeBalancer(), "read "+string(id))
	}
	if g.facts.Azure.Balancer(id) != nil {
		g.facts.Present = append(g.facts.Present, string(id))
	}
	return nil
}
