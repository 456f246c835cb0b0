package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// Gather checks every account that a spec works in, but the hub's, and collects the facts to resolve it
// against. Its errors are of type *spec.Failure.
func Gather(ctx context.Context, accounts *Accounts, in spec.Input) (spec.Facts, error) {
	purposes := []spec.Purpose{spec.ForCluster, spec.ForEndpoints, spec.ForDNS, spec.ForServices}
	if in.Spec.Azure != nil {
		return gather(ctx, accounts, in, purposes,
			(*gatherer).network, (*gatherer).frontends, (*gatherer).hostedZones, (*gatherer).needed, (*gatherer).nodeBalancer, (*gatherer).azureFitness)
	}
	return gather(ctx, accounts, in, purposes, (*gatherer).network, (*gatherer).networkDNS, (*gatherer).sources, (*gatherer).hostedZones, (*gatherer).provider)
}

// GatherNetwork collects the facts of the network alone. They are nil if there is none.
func GatherNetwork(ctx context.Context, accounts *Accounts, in spec.Input) (*spec.NetworkFacts, error) {
	facts, err := gather(ctx, accounts, in, []spec.Purpose{spec.ForCluster, spec.ForEndpoints}, (*gatherer).network)
	return facts.Network, err
}

func gather(ctx context.Context, accounts *Accounts, in spec.Input, purposes []spec.Purpose, steps ...func(*gatherer, context.Context) error) (spec.Facts, error) {
	g := gatherer{spec: in.Spec.Defaulted(in.Name), in: in, accounts: map[spec.Purpose]Account{}}
	g.facts = spec.Facts{Sources: map[string]spec.Source{}, HostedZones: map[string]spec.HostedZone{}}
	access := g.spec.Accesses()
	for _, purpose := range purposes {
		if !g.spec.Uses(purpose) {
			continue
		}
		account, failure := accounts.Open(ctx, access.Provider(purpose), access.For(purpose))
		if failure != nil {
			return spec.Facts{}, failure
		}
		g.accounts[purpose] = account
	}
	for _, step := range steps {
		if err := step(&g, ctx); err != nil {
			return spec.Facts{}, err
		}
	}
	return g.facts, nil
}

type gatherer struct {
	spec     spec.Spec
	in       spec.Input
	accounts map[spec.Purpose]Account
	facts    spec.Facts
}

func (g *gatherer) aws(purpose spec.Purpose) AWSAccount {
	return g.accounts[purpose].(AWSAccount) //nolint:forcetypeassert // A spec for AWS has only accesses to AWS.
}

func (g *gatherer) network(ctx context.Context) (err error) {
	id := cmp.Or(g.spec.Network.ID, g.in.Recorded[spec.NetworkName.VPC()])
	if g.spec.Azure != nil {
		g.facts.Network, err = g.azureNetwork(ctx, spec.ForCluster, id)
		return err
	}
	if g.facts.Zones, err = g.aws(spec.ForCluster).Zones(ctx); err != nil {
		return Failed(err, spec.PartNetwork, "", "list the region's zones")
	}
	if id == "" {
		return nil
	}
	network, err := g.accounts[spec.ForEndpoints].Network(ctx, id)
	// Our mark on a shared subnet shows only from the cluster's own account.
	own := network
	if err == nil && g.accounts[spec.ForEndpoints] != g.accounts[spec.ForCluster] {
		own, err = g.accounts[spec.ForCluster].Network(ctx, id)
	}
	if err != nil {
		return Failed(err, spec.PartNetwork, spec.NetworkName.VPC(), "read "+id)
	}
	if network == nil {
		return nil
	}
	facts := &spec.NetworkFacts{ID: id, Owner: network.Owner, Ranges: network.Ranges}
	for _, gateway := range network.Gateways {
		if gateway.Tags[tags.KeyUID] != g.in.UID {
			facts.GatewayID = gateway.ID
		}
	}
	for _, subnet := range network.Subnets {
		facts.Subnets = append(facts.Subnets, g.subnet(subnet, own))
	}
	slices.SortFunc(facts.Subnets, func(a, b topology.Existing) int { return cmp.Compare(a.ID, b.ID) })
	g.facts.Network = facts
	return nil
}

func (g *gatherer) subnet(subnet Subnet, own *Network) topology.Existing {
	e := topology.Existing{Entry: topology.Entry{ID: subnet.ID, Name: subnet.Tags["Name"], Zone: subnet.ZoneID, CIDR: subnet.CIDR}}
	if i := slices.IndexFunc(g.facts.Zones, func(z spec.Zone) bool { return z.ID == subnet.ZoneID }); i >= 0 {
		e.Zone = g.facts.Zones[i].Name
	}
	if subnet.Tags[tags.KeyUID] == g.in.UID {
		e.Name = "" // One of ours that was replaced and is yet to be deleted must not be borrowed by its name.
	}
	// The recorded ID outranks the tags, which someone may have edited.
	for name, id := range g.in.Recorded {
		if id == subnet.ID {
			e.Key = strings.TrimPrefix(name, spec.NetworkName.Subnet(""))
			e.Name = topology.OwnedName(g.spec.InfraID, e.Key)
		}
	}
	e.Undone = e.Key == "" && slices.ContainsFunc(g.in.Standing, func(s spec.Standing) bool { return s.ID == subnet.ID && s.IsSubnet() && !s.Replaced })
	ours := slices.ContainsFunc(g.in.Standing, func(s spec.Standing) bool { return s.Name == spec.NetworkName.Of("tag", subnet.ID) })
	e.Marked = !ours && own != nil && slices.ContainsFunc(own.Subnets, func(s Subnet) bool {
		_, marked := s.Tags[tags.ClusterKey(g.spec.InfraID)]
		return s.ID == subnet.ID && marked
	})
	return e
}

func (g *gatherer) networkDNS(ctx context.Context) (err error) {
	id := g.spec.Network.ID
	if id == "" || g.facts.Network == nil || !g.spec.Uses(spec.ForDNS) {
		return nil
	}
	g.facts.DisabledDNS, err = g.aws(spec.ForEndpoints).DisabledDNS(ctx, id)
	if err != nil {
		return Failed(err, spec.PartDNS, spec.NetworkName.VPC(), "read the DNS attributes of "+id)
	}
	return nil
}

func (g *gatherer) sources(ctx context.Context) error {
	for _, service := range g.spec.Services() {
		var source *spec.Source
		var err error
		part := spec.PartService
		switch {
		case service.LoadBalancer != "":
			source, err = g.aws(spec.ForServices).LoadBalancer(ctx, service.LoadBalancer)
		case service.ServiceName != "":
			part = spec.PartEndpoint
			source, err = g.aws(spec.ForEndpoints).Service(ctx, service.ServiceName)
		}
		if err != nil {
			return Failed(err, part, string(spec.LinkName(service.Name)), "read "+service.LoadBalancer+service.ServiceName)
		}
		if source == nil {
			continue
		}
		if service.LoadBalancer != "" {
			source.OtherServices, err = g.othersServices(ctx, source.ID)
		}
		if err != nil {
			return Failed(err, part, string(spec.LinkName(service.Name)), "list the endpoint services over "+service.LoadBalancer)
		}
		g.facts.Sources[service.Name] = *source
	}
	return nil
}

// othersServices lists the endpoint services over a load balancer, apart from the cluster's own.
func (g *gatherer) othersServices(ctx context.Context, balancerARN string) ([]string, error) {
	services, err := g.accounts[spec.ForServices].Dependents(ctx, spec.Standing{Type: spec.TypeLoadBalancer, ID: balancerARN})
	var ids []string
	for _, service := range services {
		if !slices.ContainsFunc(g.in.Standing, func(s spec.Standing) bool { return s.ID == service.ID }) {
			ids = append(ids, service.ID)
		}
	}
	return ids, err
}

func (g *gatherer) hostedZones(ctx context.Context) error {
	dns := g.spec.DNS
	for _, zone := range []struct {
		id      string
		purpose spec.Purpose
	}{{dns.LocalZoneID, spec.ForDNS}, {dns.PrivateZoneID, spec.ForDNS}, {dns.PublicZoneID, spec.ForCluster}} {
		if zone.id == "" || g.accounts[zone.purpose] == nil {
			continue
		}
		found, err := g.accounts[zone.purpose].HostedZone(ctx, zone.id)
		if err != nil {
			return Failed(err, spec.PartDNS, zone.id, "read hosted zone "+zone.id)
		}
		if found != nil {
			g.facts.HostedZones[zone.id] = *found
		}
	}
	return nil
}

func (g *gatherer) provider(ctx context.Context) (err error) {
	if arn := g.spec.Identity.ProviderARN; arn != "" {
		if g.facts.Provider, err = g.aws(spec.ForCluster).OIDCProvider(ctx, arn); err != nil {
			return Failed(err, spec.PartIdentity, arn, "read "+arn)
		}
	}
	return nil
}
