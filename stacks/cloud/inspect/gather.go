package inspect

import (
	"cmp"
	"context"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Gatherer holds what an Inspector works with while it collects the facts for one spec.
type Gatherer struct {
	Spec  cloud.Spec
	Input cloud.Input
	// Accounts has the account of each purpose that the spec uses.
	Accounts map[spec.Purpose]Account
	Facts    cloud.Facts
}

// Gather checks every account that a spec works in, but the hub's, and collects the facts to resolve it
// against. Its errors are of type *cloud.Failure.
func Gather(ctx context.Context, accounts *Accounts, in cloud.Input) (cloud.Facts, error) {
	purposes := []spec.Purpose{spec.ForCluster, spec.ForEndpoints, spec.ForDNS, spec.ForServices}
	return gather(ctx, accounts, in, purposes, Inspector.GatherNetwork, Inspector.GatherRest)
}

// GatherNetwork collects the facts of the network alone. They are nil if there is none.
func GatherNetwork(ctx context.Context, accounts *Accounts, in cloud.Input) (*cloud.NetworkFacts, error) {
	facts, err := gather(ctx, accounts, in, []spec.Purpose{spec.ForCluster, spec.ForEndpoints}, Inspector.GatherNetwork)
	return facts.Network, err
}

type gatherStep func(Inspector, context.Context, *Gatherer) error

func gather(ctx context.Context, accounts *Accounts, in cloud.Input, purposes []spec.Purpose, steps ...gatherStep) (cloud.Facts, error) {
	g := &Gatherer{Spec: cloud.Defaulted(in.Name, in.Spec), Input: in, Accounts: map[spec.Purpose]Account{}}
	g.Facts = cloud.Facts{Sources: map[string]cloud.Source{}, HostedZones: map[string]cloud.HostedZone{}}
	inspector, err := Of(g.Spec.Cloud)
	if err != nil {
		return cloud.Facts{}, err
	}
	access := g.Spec.Accesses()
	for _, purpose := range purposes {
		if !g.Spec.Uses(purpose) {
			continue
		}
		account, failure := accounts.Open(ctx, access.Provider(purpose), access.For(purpose))
		if failure != nil {
			return cloud.Facts{}, failure
		}
		g.Accounts[purpose] = account
	}
	for _, step := range steps {
		if err := step(inspector, ctx, g); err != nil {
			return cloud.Facts{}, err
		}
	}
	return g.Facts, nil
}

// NetworkID identifies the network that the cluster borrows or has made, or "" if it has none yet.
func (g *Gatherer) NetworkID() string {
	return cmp.Or(g.Spec.Network.ID, g.Input.Recorded[cloud.NetworkName.VPC()])
}

// HostedZones fills in the facts of the borrowed DNS zones.
func (g *Gatherer) HostedZones(ctx context.Context) error {
	dns := g.Spec.DNS
	zones := []struct {
		id      string
		purpose spec.Purpose
	}{
		{dns.LocalZoneID, spec.ForDNS},
		{dns.PrivateZoneID, spec.ForDNS},
		{dns.PublicZoneID, spec.ForCluster},
	}
	for _, zone := range zones {
		if zone.id == "" || g.Accounts[zone.purpose] == nil {
			continue
		}
		found, err := g.Accounts[zone.purpose].HostedZone(ctx, zone.id)
		if err != nil {
			return Failed(err, spec.PartDNS, zone.id, "read hosted zone "+zone.id)
		}
		if found != nil {
			g.Facts.HostedZones[zone.id] = *found
		}
	}
	return nil
}
