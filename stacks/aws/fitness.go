package aws

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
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

// checkProvider refuses a borrowed OIDC provider that is absent, or that would accept none of the cluster's tokens.
func checkProvider(s cluster, facts cloud.Facts) error {
	const field = "spec.identity.providerArn"
	if s.Identity.ProviderARN == "" {
		return nil
	}
	provider := extra(facts).Provider
	if provider == nil {
		return cloud.NotFound(spec.PartIdentity, field, "OIDC provider "+policy.Issuer(s.Identity.IssuerURL), s.Accesses().For(spec.ForCluster))
	}
	if !slices.ContainsFunc(s.Identity.Audiences, func(a string) bool { return slices.Contains(provider.Audiences, a) }) {
		return cloud.Unresolvable(spec.PartIdentity, field,
			"the provider accepts only the audiences %v, so no token for %v would be let in; add one to it, or set identity.audiences",
			provider.Audiences, s.Identity.Audiences)
	}
	if s.Registration() != nil && !slices.Contains(provider.Audiences, policy.DefaultAudience) {
		return cloud.Unresolvable(spec.PartIdentity, field,
			"the provider does not accept the audience %s, which the hub's agent presents; add it there", policy.DefaultAudience)
	}
	return nil
}
