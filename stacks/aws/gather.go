package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

type gatherer struct {
	*inspect.Gatherer
	extra *Facts
}

func (g gatherer) account(purpose spec.Purpose) Account {
	return g.Accounts[purpose].(Account) //nolint:forcetypeassert // A spec has only accesses to its own cloud.
}

// GatherNetwork implements inspect.Inspector.
func (Cloud) GatherNetwork(ctx context.Context, shared *inspect.Gatherer) error {
	return gatherer{Gatherer: shared}.network(ctx)
}

// GatherRest implements inspect.Inspector.
func (Cloud) GatherRest(ctx context.Context, shared *inspect.Gatherer) error {
	g := gatherer{Gatherer: shared, extra: &Facts{}}
	for _, step := range []func(context.Context) error{
		g.networkDNS, g.sources, g.HostedZones, g.providers, g.endpoints, g.routeTables, g.transit, g.eksCluster,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	shared.Facts.Extra = *g.extra
	return nil
}

func (g gatherer) network(ctx context.Context) (err error) {
	id := g.NetworkID()
	g.Facts.Zones, err = g.account(spec.ForCluster).Zones(ctx)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, "", "list the region's zones")
	}
	for i, zone := range g.Facts.Zones {
		if (cluster{g.Spec}).forEKS() && slices.Contains(zonesWithoutEKS, zone.ID) {
			g.Facts.Zones[i].Unavailable = true
		}
	}
	if id == "" {
		return nil
	}
	network, err := g.account(spec.ForEndpoints).Network(ctx, id)
	// The cluster's tag on a shared subnet shows only from the cluster's own account.
	own := network
	if err == nil && g.Accounts[spec.ForEndpoints] != g.Accounts[spec.ForCluster] {
		own, err = g.account(spec.ForCluster).Network(ctx, id)
	}
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, cloud.NetworkName.VPC(), "read "+id)
	}
	if network == nil {
		return nil
	}
	facts := &cloud.NetworkFacts{ID: id, Owner: network.Owner, Ranges: network.Ranges}
	for _, gateway := range network.Gateways {
		if gateway.Tags[tags.KeyUID] != g.Input.UID {
			facts.GatewayID = gateway.ID
		}
	}
	for _, subnet := range network.Subnets {
		facts.Subnets = append(facts.Subnets, g.subnet(subnet, own))
	}
	slices.SortFunc(facts.Subnets, func(a, b topology.Existing) int { return cmp.Compare(a.ID, b.ID) })
	g.Facts.Network = facts
	return nil
}

func (g gatherer) subnet(subnet inspect.Subnet, own *inspect.Network) topology.Existing {
	existing := topology.Existing{Entry: topology.Entry{
		ID:   subnet.ID,
		Name: subnet.Tags["Name"],
		Zone: subnet.ZoneID,
		CIDR: subnet.CIDR,
	}}
	if i := slices.IndexFunc(g.Facts.Zones, func(z cloud.Zone) bool { return z.ID == subnet.ZoneID }); i >= 0 {
		existing.Zone = g.Facts.Zones[i].Name
	}
	if subnet.Tags[tags.KeyUID] == g.Input.UID {
		// An own subnet that was replaced and is yet to be deleted must not be borrowed by its name.
		existing.Name = ""
	}
	// The recorded ID outranks the tags, which someone may have edited.
	for name, id := range g.Input.Recorded {
		if id == subnet.ID {
			existing.Key = strings.TrimPrefix(name, cloud.NetworkName.Subnet(""))
			existing.Name = topology.OwnedName(g.Spec.InfraID, existing.Key)
		}
	}
	inStack := slices.ContainsFunc(g.Input.Resources, func(resource cloud.Resource) bool {
		return resource.ID == subnet.ID && resource.IsSubnet() && !resource.Replaced
	})
	existing.Undone = existing.Key == "" && inStack
	existing.Marked = g.taggedByOthers(subnet.ID, own)
	return existing
}

// taggedByOthers reports whether a subnet has the cluster's Kubernetes tag, and berth did not put the tag there.
// own is the network as the cluster's account sees it, and may be nil.
func (g gatherer) taggedByOthers(subnetID string, own *inspect.Network) bool {
	key := tags.ClusterKey(g.Spec.Network.ClusterName)
	taggedByBerth := slices.ContainsFunc(g.Input.Resources, func(resource cloud.Resource) bool {
		return resource.Type == TypeTag && resource.ID == subnetID+","+key
	})
	if taggedByBerth || own == nil {
		return false
	}
	return slices.ContainsFunc(own.Subnets, func(subnet inspect.Subnet) bool {
		_, tagged := subnet.Tags[key]
		return subnet.ID == subnetID && tagged
	})
}

func (g gatherer) networkDNS(ctx context.Context) (err error) {
	id := g.Spec.Network.ID
	needed := g.Spec.Uses(spec.ForDNS) || (cluster{g.Spec}).forEKS() || len(g.Spec.Network.Endpoints) > 0
	if id == "" || g.Facts.Network == nil || !needed {
		return nil
	}
	g.extra.DisabledDNS, err = g.account(spec.ForEndpoints).DisabledDNS(ctx, id)
	if err != nil {
		return inspect.Failed(err, spec.PartDNS, cloud.NetworkName.VPC(), "read the DNS attributes of "+id)
	}
	return nil
}

func (g gatherer) sources(ctx context.Context) error {
	for _, service := range g.Spec.Services() {
		var source *cloud.Source
		var err error
		part := spec.PartService
		switch {
		case service.LoadBalancer != "":
			source, err = g.account(spec.ForServices).LoadBalancer(ctx, service.LoadBalancer)
		case service.ServiceName != "":
			part = spec.PartEndpoint
			source, err = g.account(spec.ForEndpoints).Service(ctx, service.ServiceName)
		}
		if err != nil {
			return inspect.Failed(err, part, string(cloud.LinkName(service.Name)), "read "+service.LoadBalancer+service.ServiceName)
		}
		if source == nil {
			continue
		}
		if service.LoadBalancer != "" {
			source.OtherServices, err = g.othersServices(ctx, source.ID)
		}
		if err != nil {
			return inspect.Failed(err, part, string(cloud.LinkName(service.Name)), "list the endpoint services over "+service.LoadBalancer)
		}
		g.Facts.Sources[service.Name] = *source
	}
	return nil
}

// othersServices lists the endpoint services over a load balancer, apart from the cluster's own.
func (g gatherer) othersServices(ctx context.Context, balancerARN string) ([]string, error) {
	services, err := g.Accounts[spec.ForServices].Dependents(ctx, cloud.Resource{Type: TypeLoadBalancer, ID: balancerARN})
	var ids []string
	for _, service := range services {
		if !slices.ContainsFunc(g.Input.Resources, func(resource cloud.Resource) bool { return resource.ID == service.ID }) {
			ids = append(ids, service.ID)
		}
	}
	return ids, err
}

func (g gatherer) providers(ctx context.Context) error {
	g.extra.Providers = map[string]*OIDCProvider{}
	for _, of := range (cluster{g.Spec}).issuers() {
		if !of.borrowed {
			continue
		}
		provider, err := g.account(spec.ForCluster).OIDCProvider(ctx, of.providerARN)
		if err != nil {
			return inspect.Failed(err, spec.PartIdentity, of.providerARN, "read "+of.providerARN)
		}
		g.extra.Providers[of.providerARN] = provider
	}
	return nil
}
