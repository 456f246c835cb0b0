package aws

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// checkFit refuses a borrowed resource that exists but cannot serve its purpose.
func (r resolved) checkFit(s cluster, facts cloud.Facts) error {
	// Route 53's Developer Guide, "Considerations when working with a private hosted zone".
	disabled := extra(facts).DisabledDNS
	if len(r.Zones) > 0 && len(disabled) > 0 {
		return cloud.Unresolvable(spec.PartDNS, "spec.network.id",
			"%s has %s turned off, so no name in the private zone %s would resolve; turn that on in the VPC",
			s.Network.ID, strings.Join(disabled, " and "), r.Zones[0].Name)
	}
	if len(disabled) > 0 {
		return cloud.Unresolvable(spec.PartNetwork, "spec.network.id",
			"%s has %s turned off, which EKS's nodes and the names of endpoints need; turn that on in the VPC", s.Network.ID, strings.Join(disabled, " and "))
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
func checkSource(service spec.Service, source cloud.Source) error {
	field := "spec.privateLink.services[" + service.Name + "]"
	switch {
	case source.Failed:
		return cloud.Unresolvable(spec.PartService, field+".loadBalancer",
			"the load balancer %s is in the state failed and carries no traffic; make it again, or name another", service.LoadBalancer)
	case len(source.OtherServices) > 0:
		return cloud.Unresolvable(spec.PartService, field+".loadBalancer",
			"the load balancer %s is already behind the endpoint service %s, and can be behind only one; give that service as serviceName, or name another load balancer",
			service.LoadBalancer, strings.Join(source.OtherServices, ", "))
	case len(source.EndpointTypes) > 0 && !slices.Contains(source.EndpointTypes, "Interface"):
		return cloud.Unresolvable(spec.PartEndpoint, field+".serviceName",
			"%s takes only endpoints of the type %s, and berth makes interface endpoints; name a service over a network load balancer",
			service.ServiceName, strings.Join(source.EndpointTypes, ", "))
	case len(source.AddressTypes) > 0 && !slices.Contains(source.AddressTypes, "ipv4"):
		return cloud.Unresolvable(spec.PartEndpoint, field+".serviceName",
			"%s does not support IPv4, which berth's endpoints use; ask its owner to add that, or name another service",
			service.ServiceName)
	}
	return nil
}
