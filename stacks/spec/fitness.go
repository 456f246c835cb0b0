package spec

import (
	"slices"
	"strings"
)

// checkFit refuses a borrowed thing on AWS that exists but cannot serve its purpose.
func (r *Resolved) checkFit(s Spec, facts Facts) error {
	// Route 53's Developer Guide, "Considerations when working with a private hosted zone".
	if len(r.Zones) > 0 && len(facts.DisabledDNS) > 0 {
		return unresolvable(PartDNS, "spec.network.id", "%s has %s turned off, so no name in the private zone %s would resolve; turn that on in the VPC",
			s.Network.ID, strings.Join(facts.DisabledDNS, " and "), r.Zones[0].Name)
	}
	for _, service := range s.Services() {
		err := checkSource(service, facts.Sources[service.Name])
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSource follows the PrivateLink Guide, "Create a service powered by AWS PrivateLink", and the ServiceDetail of
// EC2's API reference.
func checkSource(service Service, source Source) error {
	field := "spec.privateLink.services[" + service.Name + "]"
	switch {
	case source.Failed:
		return unresolvable(PartService, field+".loadBalancer",
			"the load balancer %s is in the state failed and carries no traffic; make it again, or name another", service.LoadBalancer)
	case len(source.OtherServices) > 0:
		return unresolvable(PartService, field+".loadBalancer",
			"the load balancer %s is already behind the endpoint service %s, and can be behind only one; give that service as serviceName, or name another load balancer",
			service.LoadBalancer, strings.Join(source.OtherServices, ", "))
	case len(source.EndpointTypes) > 0 && !slices.Contains(source.EndpointTypes, "Interface"):
		return unresolvable(PartEndpoint, field+".serviceName",
			"%s takes only endpoints of the type %s, and berth makes interface endpoints; name a service over a network load balancer",
			service.ServiceName, strings.Join(source.EndpointTypes, ", "))
	case len(source.AddressTypes) > 0 && !slices.Contains(source.AddressTypes, "ipv4"):
		return unresolvable(PartEndpoint, field+".serviceName",
			"%s does not support IPv4, which berth's endpoints use; ask its owner to add that, or name another service", service.ServiceName)
	}
	return nil
}
