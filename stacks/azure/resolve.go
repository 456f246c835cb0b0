package azure

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// resourceGroup is the resource group of a defaulted spec's cluster, made or borrowed.
func (s cluster) resourceGroup(uid string) arm.ID {
	return arm.Group(s.Azure.Subscription, cmp.Or(s.Azure.ResourceGroup, arm.ID(s.Adopted().ResourceGroup).GroupName(), names.Azure(uid, s.InfraID)))
}

// Place implements cloud.Resolver.
func (Cloud) Place(r *spec.Resolved, defaulted cloud.Spec, in cloud.Input) {
	s := cluster{defaulted}
	r.Region = s.Azure.Location
	r.Account.ID = s.Azure.Subscription
	where := &spec.ResolvedAzure{BorrowedGroup: s.Azure.ResourceGroup != "", SecurityGroup: arm.ID(s.Network.SecurityGroupID)}
	where.Group = s.resourceGroup(r.UID)
	where.Network = cmp.Or(arm.ID(s.Network.ID), arm.ID(s.Adopted().Network), where.Group.Provided(arm.Networks, names.Azure(r.UID, r.InfraID, "vnet")))
	r.Azure = where
	r.Identity = s.identity(resolved{r}.place())
	r.Azure.HashedIssuers = resolved{r}.hashedIssuers(in)
}

// CheckNetwork implements cloud.Resolver. Complete checks the network's location, once it has checked the groups.
func (Cloud) CheckNetwork(cloud.Spec, cloud.Facts) error { return nil }

// Complete implements cloud.Resolver.
func (Cloud) Complete(whole *spec.Resolved, defaulted cloud.Spec, in cloud.Input, facts cloud.Facts) error {
	r := resolved{whole}
	s := cluster{defaulted}
	if !facts.Assumed {
		if err := r.checkPlace(s, facts); err != nil {
			return err
		}
	}
	r.Identity = s.identity(r.place()) // Now the subnets are known, which are the scopes of some assignments.
	if err := r.checkIdentityNames(); err != nil {
		return err
	}
	r.noteAdopted(s)
	r.Azure.Withdrawn = r.withdrawn(in)
	r.Zones = slices.Concat(keptLocalZone(s, in.Resources), r.Zones)
	r.Azure.NodeBalancer = resolveNodeBalancer(s, in, facts)
	for _, service := range s.Services() {
		chain, err := r.resolveService(s, service, in.Previous.Service(service.Name), facts)
		if err != nil {
			return err
		}
		r.Services = append(r.Services, chain)
	}
	if facts.Assumed {
		return nil
	}
	if s.forAKS() {
		if err := r.checkAKSSubnets(extra(facts)); err != nil {
			return err
		}
	}
	return cmp.Or(r.checkSettings(facts), r.checkFit(extra(facts)))
}

// checkPlace fails if a borrowed resource group, security group or route table is absent, or if the network or
// a route table is in another location.
func (r resolved) checkPlace(s cluster, facts cloud.Facts) error {
	for _, needed := range s.needed() {
		if !slices.Contains(extra(facts).Present, needed.Key) {
			return cloud.NotFound(spec.PartNetwork, needed.Field, needed.Key, r.Access[spec.ForCluster])
		}
	}
	for _, named := range s.routeTables() {
		table := extra(facts).RouteTables[named.Key]
		switch {
		case table == nil:
			return cloud.NotFound(spec.PartNetwork, named.Field, "route table "+named.Key, r.Access[spec.ForCluster])
		case table.Location != "" && table.Location != r.Region:
			return cloud.Unresolvable(spec.PartNetwork, named.Field, "the route table is in %s; name one in %s", table.Location, r.Region)
		}
	}
	if network := facts.Network; network != nil && network.Location != r.Region {
		return cloud.Unresolvable(spec.PartNetwork, "spec.network.id", "the network is in %s; name one in %s", network.Location, r.Region)
	}
	return nil
}

// DefaultTags implements cloud.Resolver. The output defaultTags is for a controller on another cloud.
func (Cloud) DefaultTags(*spec.Resolved) string { return "" }
