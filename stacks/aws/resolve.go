package aws

import (
	"cmp"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Place implements cloud.Resolver.
func (Cloud) Place(r *spec.Resolved, defaulted cloud.Spec, in cloud.Input) {
	s := cluster{defaulted}
	r.Region = s.AWS.Region
	r.Account = s.account()
	r.Identity = resolveIdentity(s, in)
	if registration := s.Registration(); registration != nil {
		r.Hub = &spec.ResolvedHub{
			Registration:       *registration,
			ManagedClusterName: s.Hub.ManagedClusterName,
			Granted:            in.HubAccepted && s.Uses(spec.ForHub) && s.Identity.IssuerURL != "",
		}
	}
}

// CheckNetwork implements cloud.Resolver. Only a VPC's owner can make things in it.
func (Cloud) CheckNetwork(s cloud.Spec, facts cloud.Facts) error {
	account := s.Accesses().For(spec.ForEndpoints).Account
	if facts.Network == nil || facts.Assumed || facts.Network.Owner == account || !(cluster{s}).makesInVPC() {
		return nil
	}
	return cloud.Unresolvable(spec.PartNetwork, "spec.aws.sharedVpc.endpointRoleArn",
		"%s belongs to account %s, and berth works in it as %s; name roles of its owner in sharedVpc",
		facts.Network.ID, facts.Network.Owner, account)
}

// makesInVPC reports whether the spec asks for anything that only a VPC's owner can make.
func (s cluster) makesInVPC() bool {
	return s.AWS.SharedVPC != nil || s.MakesZone() || len(s.Services()) > 0 ||
		len(s.Network.ControlPlaneSubnets) == 0 || len(s.Network.WorkerSubnets) == 0
}

// Complete implements cloud.Resolver.
func (Cloud) Complete(r *spec.Resolved, defaulted cloud.Spec, in cloud.Input, facts cloud.Facts) error {
	s := cluster{defaulted}
	if err := cmp.Or(checkEdgeZones(s, r.Network), checkBorrowedLocalZone(s, in, r.Zones)); err != nil {
		return err
	}
	services, err := resolveServices(s, &r.Network, in.Previous, facts)
	if err != nil {
		return err
	}
	r.Services = services
	if facts.Assumed {
		return nil
	}
	return cmp.Or(checkProvider(s, facts), resolved{r}.checkFit(s, facts))
}

// DefaultTags implements cloud.Resolver.
func (Cloud) DefaultTags(r *spec.Resolved) string { return tags.DefaultTags(r.Tags) }
