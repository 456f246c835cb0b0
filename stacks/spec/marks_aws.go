package spec

import (
	"maps"
	"slices"
)

// markedBy gives, for each kind on AWS that a cluster's mark can be searched for on, the purpose whose
// credentials make it. A listener goes with its load balancer, and the hub's account is not searched.
var markedBy = map[string]Purpose{
	TypeVPC: ForCluster, TypeSubnet: ForCluster, TypeGateway: ForCluster, TypeAddress: ForCluster, TypeNAT: ForCluster,
	TypeRouteTable: ForCluster, TypeOIDCProvider: ForCluster, TypeRole: ForCluster, TypeInstanceProfile: ForCluster,
	TypeEndpoint: ForEndpoints, TypeSecurityGroup: ForEndpoints,
	TypeZone:            ForDNS,
	TypeEndpointService: ForServices, TypeLoadBalancer: ForServices, TypeTargetGroup: ForServices,
}

// MarkedTypes lists the kinds on AWS that one of the accesses is searched for. They include the kinds that the
// spec does not use now, since an earlier spec may have left one behind.
func (a Accesses) MarkedTypes(access Access) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(markedBy)), func(typ string) bool { return a[a.Provider(markedBy[typ])] != access })
}

// MarkedNames lists what a defaulted spec for AWS names without its infraId: the ARN of the issuer's provider,
// and the role of the hub's agent.
func (s Spec) MarkedNames() []string {
	var list []string
	if s.Identity.IssuerURL != "" {
		list = append(list, s.tokens().ProviderARN)
	}
	if registration := s.registration(); registration != nil {
		list = append(list, registration.ManagedRole())
	}
	return list
}
