package aws

import (
	"cmp"
	"maps"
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
			Registration: *registration, ManagedClusterName: s.Hub.ManagedClusterName,
			Granted: in.HubAccepted && s.Uses(spec.ForHub) && s.Identity.IssuerURL != "",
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
		"%s belongs to account %s, and berth works in it as %s; name roles of its owner in sharedVpc", facts.Network.ID, facts.Network.Owner, account)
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

// checkEdgeZones refuses a chain whose endpoint or load balancer could stand only in Local or Wavelength zones.
func checkEdgeZones(s cluster, layout topology.Layout) error {
	for _, service := range s.Services() {
		makesBalancer := service.ServiceName == "" && service.LoadBalancer == ""
		if !slices.ContainsFunc(layout.Subnets, func(subnet topology.Subnet) bool {
			return !subnet.Public && !slices.Contains(layout.EdgeZones, subnet.Zone) && (subnet.ControlPlane || !makesBalancer)
		}) {
			return cloud.Unresolvable(spec.PartEndpoint, "spec.network.zones",
				"the private link %s cannot stand in the Local or Wavelength zones %v; give the control plane a subnet in an availability zone", service.Name, layout.EdgeZones)
		}
	}
	return nil
}

func resolveServices(s cluster, layout *topology.Layout, previous *spec.Resolved, facts cloud.Facts) ([]spec.ResolvedService, error) {
	ranges := layout.Ranges
	if facts.Network != nil {
		ranges = slices.Concat(ranges, facts.Network.Ranges) // Anyone may have added one, also to a VPC that berth made.
	}
	var services []spec.ResolvedService
	for _, service := range s.Services() {
		field, was := "spec.privateLink.services["+service.Name+"]", previous.Service(service.Name)
		r := spec.ResolvedService{
			Name: service.Name, Port: service.Port, Records: service.Records, ServiceName: service.ServiceName,
			IngressCIDRs: cloud.Set(ranges, s.PrivateLink.AllowedCIDRs),
		}
		source, found := facts.Sources[service.Name]
		offered := func(subnet topology.Subnet) bool {
			return facts.Assumed || slices.Contains(source.ZoneIDs, zoneID(facts, subnet.Zone))
		}
		switch {
		case service.ServiceName != "" && !found && !facts.Assumed:
			return nil, cloud.NotFound(spec.PartEndpoint, field+".serviceName", "endpoint service "+service.ServiceName, s.Accesses().For(spec.ForEndpoints))
		case service.LoadBalancer != "" && !found && !facts.Assumed:
			return nil, cloud.NotFound(spec.PartService, field+".loadBalancer", "network load balancer "+service.LoadBalancer, s.Accesses().For(spec.ForServices))
		case service.LoadBalancer != "":
			r.LoadBalancerARN = cmp.Or(source.ID, service.LoadBalancer)
		case service.ServiceName == "":
			controlPlane := cloud.OnePerZone(layout, was.LoadBalancerSubnets, func(subnet topology.Subnet) bool { return subnet.ControlPlane })
			r.LoadBalancerSubnets = slices.Sorted(maps.Values(controlPlane))
			offered = func(subnet topology.Subnet) bool { return controlPlane[subnet.Zone] != "" }
		}
		if service.ServiceName == "" {
			r.Principals = cloud.Set(s.PrivateLink.AllowedPrincipals, []string{s.consumer()})
		}
		r.EndpointSubnets = slices.Sorted(maps.Values(cloud.OnePerZone(layout, was.EndpointSubnets, offered)))
		if len(r.EndpointSubnets) == 0 {
			return nil, cloud.Unresolvable(spec.PartEndpoint, field,
				"the service is offered in the zones %v, and the cluster has a subnet in none of them; add one there, or extend the service", source.ZoneIDs)
		}
		services = append(services, r)
	}
	return services, nil
}

// DefaultTags implements cloud.Resolver.
func (Cloud) DefaultTags(r *spec.Resolved) string { return tags.DefaultTags(r.Tags) }
