package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/topology"
)

func resolveZones(s Spec, facts Facts) ([]ResolvedZone, error) {
	var zones []ResolvedZone
	if s.HasLocalZone() {
		zones = append(zones, ResolvedZone{Key: LocalZone, Name: s.DNS.LocalZone, ID: s.DNS.LocalZoneID})
	}
	if s.HasPrivateZone() {
		zones = append(zones, ResolvedZone{Key: PrivateZone, Name: s.DNS.privateZone(), ID: s.DNS.PrivateZoneID})
	}
	if facts.assumed {
		for i, zone := range zones {
			zones[i].Name = cmp.Or(zone.Name, facts.HostedZones[zone.ID].Name)
		}
		return zones, nil
	}
	public, ok := facts.HostedZones[s.DNS.PublicZoneID]
	switch id := s.DNS.PublicZoneID; {
	case id != "" && !ok:
		return nil, notFound(PartDNS, "spec.dns.publicZoneId", "hosted zone "+id, s.Accesses().For(ForCluster))
	case public.Private:
		return nil, unresolvable(PartDNS, "spec.dns.publicZoneId", "%s is a private zone; name the public one", id)
	}
	for i := range zones {
		zone := &zones[i]
		if zone.ID != "" {
			if err := borrowZone(s, zone, facts); err != nil {
				return nil, err
			}
		}
		if ok && hides(zone.Name, public.Name) {
			return nil, unresolvable(PartDNS, "spec.dns.publicZoneId",
				"the private zone %s would hide the public records of %s; use a name beneath it or apart from it", zone.Name, public.Name)
		}
	}
	return zones, nil
}

func borrowZone(s Spec, zone *ResolvedZone, facts Facts) error {
	field := "spec.dns." + zone.Key + "ZoneId"
	found, ok := facts.HostedZones[zone.ID]
	switch {
	case !ok:
		return notFound(PartDNS, field, "hosted zone "+zone.ID, s.Accesses().For(ForDNS))
	case !found.Private:
		return unresolvable(PartDNS, field, "%s is a public zone; name a private one", zone.ID)
	case zone.Name != "" && zone.Name != found.Name:
		return unresolvable(PartDNS, field, "%s is the zone %s, not %s; make them agree", zone.ID, found.Name, zone.Name)
	case s.Network.ID != "" && !containsFold(found.VPCIDs, s.Network.ID):
		// A VPC that berth makes can only be associated afterwards, so that case is checked after the up.
		return notFound(PartDNS, field, "association of "+zone.ID+" with "+s.Network.ID, s.Accesses().For(ForDNS))
	}
	zone.Name = found.Name
	return nil
}

func resolveServices(s Spec, layout *topology.Layout, previous *Resolved, facts Facts) ([]ResolvedService, error) {
	ranges := layout.Ranges
	if facts.Network != nil {
		ranges = slices.Concat(ranges, facts.Network.Ranges) // Anyone may have added one, also to a VPC that berth made.
	}
	var services []ResolvedService
	for _, service := range s.Services() {
		field, was := "spec.privateLink.services["+service.Name+"]", previous.service(service.Name)
		r := ResolvedService{
			Name: service.Name, Port: service.Port, Records: service.Records, ServiceName: service.ServiceName,
			IngressCIDRs: set(ranges, s.PrivateLink.AllowedCIDRs),
		}
		source, found := facts.Sources[service.Name]
		offered := func(subnet topology.Subnet) bool {
			return facts.assumed || slices.Contains(source.ZoneIDs, facts.zoneID(subnet.Zone))
		}
		switch {
		case service.ServiceName != "" && !found && !facts.assumed:
			return nil, notFound(PartEndpoint, field+".serviceName", "endpoint service "+service.ServiceName, s.Accesses().For(ForEndpoints))
		case service.LoadBalancer != "" && !found && !facts.assumed:
			return nil, notFound(PartService, field+".loadBalancer", "network load balancer "+service.LoadBalancer, s.Accesses().For(ForServices))
		case service.LoadBalancer != "":
			r.LoadBalancerARN = cmp.Or(source.ID, service.LoadBalancer)
		case service.ServiceName == "":
			controlPlane := onePerZone(layout, was.LoadBalancerSubnets, func(subnet topology.Subnet) bool { return subnet.ControlPlane })
			r.LoadBalancerSubnets = slices.Sorted(maps.Values(controlPlane))
			offered = func(subnet topology.Subnet) bool { return controlPlane[subnet.Zone] != "" }
		}
		if service.ServiceName == "" {
			r.Principals = set(s.PrivateLink.AllowedPrincipals, []string{s.consumer()})
		}
		r.EndpointSubnets = slices.Sorted(maps.Values(onePerZone(layout, was.EndpointSubnets, offered)))
		if len(r.EndpointSubnets) == 0 {
			return nil, unresolvable(PartEndpoint, field,
				"the service is offered in the zones %v, and the cluster has a subnet in none of them; add one there, or extend the service", source.ZoneIDs)
		}
		services = append(services, r)
	}
	return services, nil
}

// onePerZone picks, by zone, the key of one private subnet: the one picked before, else a worker
// subnet, else the first by key. It passes over Local and Wavelength zones, which take no endpoint.
func onePerZone(layout *topology.Layout, before []string, eligible func(topology.Subnet) bool) map[string]string {
	picked := map[string]string{}
	for _, prefer := range []func(topology.Subnet) bool{
		func(s topology.Subnet) bool { return slices.Contains(before, s.Key) },
		func(s topology.Subnet) bool { return s.Worker },
		func(topology.Subnet) bool { return true },
	} {
		for _, subnet := range layout.Subnets {
			if !subnet.Public && !slices.Contains(layout.EdgeZones, subnet.Zone) && picked[subnet.Zone] == "" && eligible(subnet) && prefer(subnet) {
				picked[subnet.Zone] = subnet.Key
			}
		}
	}
	return picked
}

func (f Facts) zoneID(name string) string {
	if i := slices.IndexFunc(f.Zones, func(z Zone) bool { return z.Name == name }); i >= 0 {
		return f.Zones[i].ID
	}
	return ""
}
