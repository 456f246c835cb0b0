package inspect

import (
	"context"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

// AzureFitness reads what decides whether the things that a spec borrows can serve it.
type AzureFitness interface {
	// Balancer returns nil if there is no such load balancer.
	Balancer(ctx context.Context, id string) (*spec.AzureBalancer, error)
	// SecurityGroupLocation is in lower case and without spaces. It is empty if there is no such group.
	SecurityGroupLocation(ctx context.Context, id string) (string, error)
	// Delegations lists those of a network's subnets.
	Delegations(ctx context.Context, networkID string) ([]spec.AzureDelegation, error)
	// LinkedZones lists the private zones of a name that are linked to a network, in every subscription
	// that the credentials can see.
	LinkedZones(ctx context.Context, networkID, name string) ([]arm.ID, error)
}

func (g *gatherer) balancer(ctx context.Context, purpose spec.Purpose, id arm.ID) error {
	balancer, err := g.azure(purpose).Balancer(ctx, string(id))
	if balancer == nil || err != nil {
		return err
	}
	balancer.ID = id
	g.facts.Azure.Balancers = append(g.facts.Azure.Balancers, *balancer)
	return nil
}

// azureFitness collects spec.AzureFacts. It comes after the steps that find the network and the zones.
func (g *gatherer) azureFitness(ctx context.Context) (err error) {
	account := g.azure(spec.ForCluster)
	facts := &g.facts.Azure
	facts.Standing = g.in.Standing
	if id := g.spec.Network.SecurityGroupID; id != "" {
		facts.SecurityGroupLocation, err = account.SecurityGroupLocation(ctx, id)
		if err != nil {
			return Failed(err, spec.PartNetwork, "spec.network.securityGroupId", "read "+id)
		}
	}
	for _, own := range g.in.Standing {
		if own.Type == spec.TypeAzureLoadBalancer && own.Part == spec.PartService {
			if err := g.balancer(ctx, spec.ForCluster, arm.ID(own.ID)); err != nil {
				return Failed(err, own.Part, own.Name, "read "+own.ID)
			}
		}
	}
	network := g.facts.Network
	if network == nil {
		return nil
	}
	if len(g.spec.Services()) > 0 {
		facts.Delegations, err = account.Delegations(ctx, network.ID)
		if err != nil {
			return Failed(err, spec.PartNetwork, spec.NetworkName.VPC(), "read "+network.ID)
		}
	}
	for _, zone := range g.in.ZonesToLink(g.facts) {
		linked, err := account.LinkedZones(ctx, network.ID, zone.Name)
		if err != nil {
			return Failed(err, spec.PartDNS, spec.DNSName.Zone(zone.Key), "look for other zones named "+zone.Name)
		}
		facts.LinkedZones = append(facts.LinkedZones, linked...)
	}
	return nil
}
