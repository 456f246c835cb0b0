package aws

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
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
		s.Network.PodSubnets.PerZone || len(s.Network.Endpoints) > 0 || s.Network.TransitGateway != nil ||
		len(s.Network.ControlPlaneSubnets) == 0 || len(s.Network.WorkerSubnets) == 0
}

// Complete implements cloud.Resolver.
func (Cloud) Complete(r *spec.Resolved, defaulted cloud.Spec, in cloud.Input, facts cloud.Facts) (err error) {
	s := cluster{defaulted}
	p := resolving{cluster: s, in: in, facts: facts, layout: &r.Network}
	if in.Previous != nil {
		p.before = in.Previous.AWS
	}
	if s.forEKS() {
		if err := fitControlPlane(s, &r.Network, facts); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkEdgeZones(s, r.Network), checkBorrowedLocalZone(s, in, r.Zones), p.checkRanges()); err != nil {
		return err
	}
	r.Services, err = p.services()
	if err != nil {
		return err
	}
	r.Tolerated = p.tolerated()
	r.AWS, err = p.vpc()
	if err != nil || facts.Assumed {
		return err
	}
	p.noteSubnets()
	if r.Identity != nil && r.Identity.PodIdentity != nil {
		r.Identity.PodIdentity.Awaited = awaited(s.Network.ClusterName, facts, in.Resources)
	}
	return cmp.Or(checkProviders(s, facts), resolved{r}.checkFit(s, facts))
}

// vpc resolves what the VPC has beside its subnets and gateways.
func (p resolving) vpc() (vpc spec.ResolvedAWS, err error) {
	if p.Network.ClusterName != p.InfraID {
		vpc.ClusterName = p.Network.ClusterName
	}
	vpc.FlowLogs = p.Network.FlowLogs
	vpc.SubnetTags, err = p.subnetTags()
	if err != nil {
		return vpc, err
	}
	vpc.Endpoints, err = p.endpoints()
	if err != nil {
		return vpc, err
	}
	if HasEndpointGroup(vpc.Endpoints) {
		vpc.EndpointIngress = p.ranges()
	}
	vpc.Groups = p.adoptedGroups(vpc.Endpoints)
	vpc.Storage = p.adoptedStorage()
	vpc.NeedsDNS = p.adoptedVPCNeedsDNS()
	vpc.Transit, err = p.transit()
	return vpc, err
}

// noteSubnets notes the table of each subnet that uses none of the cluster's. It also leaves alone a borrowed subnet
// on which someone else has put the tag of the cluster's new name.
func (p resolving) noteSubnets() {
	tables := extra(p.facts).Tables
	renamed := p.Network.ClusterName != cmp.Or(p.before.ClusterName, p.InfraID)
	for i, subnet := range p.layout.Subnets {
		if !subnet.Owned() || !hasTables(p.layout) {
			p.layout.Subnets[i].RouteTableID = cmp.Or(tables.BySubnet[subnet.ID], tables.Main)
		}
		marked := func(existing topology.Existing) bool { return existing.ID == subnet.ID && existing.Marked }
		if renamed && subnet.Mark && slices.ContainsFunc(p.facts.Network.Subnets, marked) {
			p.layout.Subnets[i].Mark = false
		}
	}
}

// openings implements Traits.Openings.
func openings(r *spec.Resolved) (list []cloud.Opening) {
	for _, block := range r.AWS.EndpointIngress {
		list = append(list, cloud.Opening{Who: "address range " + block, What: "access to the endpoints of AWS's services"})
	}
	if logs := r.AWS.FlowLogs; logs != nil {
		list = append(list, cloud.Opening{
			Who:  "AWS's log delivery",
			What: "access to " + logs.Destination + "; if berth's credentials may write that bucket's policy, AWS rewrites it when the flow log is made",
		})
	}
	if transit := r.AWS.Transit; transit != nil {
		list = append(list, cloud.Opening{Who: "whatever is attached to " + transit.GatewayID, What: "a way into the VPC"})
		for _, destination := range transit.Routes {
			list = append(list, cloud.Opening{Who: "each private subnet", What: "a route to " + destination + " through " + transit.GatewayID})
		}
	}
	return list
}

// DefaultTags implements cloud.Resolver.
func (Cloud) DefaultTags(r *spec.Resolved) string { return tags.DefaultTags(r.Tags) }
