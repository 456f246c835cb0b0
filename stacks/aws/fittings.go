package aws

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Fittings implements cloud.Resolver.
func (Cloud) Fittings(r *spec.Resolved) []cloud.Fitting {
	var list cloud.FittingList
	addRouting(&list, &r.Network)
	addRest(&list, r)
	return list
}

// RecordName implements cloud.Resolver. Route 53 names a record in full.
func (Cloud) RecordName(r *spec.Resolved, record string) string {
	return record + "." + r.Zones[0].Name // A cluster with services has a local zone, and it is first.
}

// Crowding implements cloud.Resolver. No limit on AWS is that tight.
func (Cloud) Crowding(*spec.Resolved, []cloud.Resource) []string { return nil }

func addRouting(f *cloud.FittingList, layout *topology.Layout) {
	vpc := cloud.NetworkName.VPC()
	routed := layout.NetworkID == "" || len(layout.NATZones) > 0
	for _, subnet := range layout.Subnets {
		if subnet.Owned() && routed {
			f.Add(cloud.NetworkName.Of("association", subnet.Key), cloud.NetworkName.Subnet(subnet.Key))
		}
		if subnet.Mark {
			f.Add(cloud.NetworkName.Of("tag", subnet.ID))
		}
	}
	if !routed {
		return
	}
	for _, zone := range layout.PrivateZones() {
		f.Add(cloud.NetworkName.Of("routes", "private-"+zone), vpc)
		switch route := cloud.NetworkName.Of("default", "private-"+zone); {
		case slices.Contains(layout.NATZones, zone):
			f.Add(route, cloud.NetworkName.NAT(zone))
		case len(layout.NATZones) > 0:
			f.Add(route, cloud.NetworkName.NAT(layout.NATZones[0]))
		}
	}
	if !slices.ContainsFunc(layout.Subnets, func(s topology.Subnet) bool { return s.Public }) {
		return
	}
	f.Add(cloud.PublicRouteTable(), vpc)
	f.Add(cloud.NetworkName.Of("default", "public"), vpc)
	if layout.GatewayID == "" {
		f.Add(cloud.NetworkName.Of("igw"))
	}
}

func addRest(f *cloud.FittingList, r *spec.Resolved) {
	for _, service := range r.Services {
		link := cloud.LinkName(service.Name)
		f.Add(link.Of("group"), cloud.NetworkName.VPC())
		if len(service.LoadBalancerSubnets) > 0 {
			f.Add(link.Of("listener"), link.LoadBalancer())
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		f.Add(cloud.HubName.Of("entry"), cloud.HubName.Role("hub"))
	}
	if r.Identity == nil {
		return
	}
	for _, role := range r.Identity.Roles {
		host := cloud.TrustName.Role(role.Key)
		for _, arn := range role.PolicyARNs {
			f.Add(cloud.TrustName.Of("attachment", role.Key, names.Hash(arn)), host)
		}
		if !role.Policy.Empty() || r.Identity.IsOperator(role) {
			f.Add(cloud.TrustName.Of("policy", role.Key), host)
		}
		if role.InstanceProfile != "" {
			f.Add(cloud.TrustName.Of("profile", role.Key))
		}
	}
}
