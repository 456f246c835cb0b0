package aws

import (
	"cmp"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// SetDefaults implements cloud.Specs.
func (Cloud) SetDefaults(s *spec.Spec) {
	if shape := cloud.ShapeOf(*s, false); shape != nil {
		s.Network.Egress = cmp.Or(s.Network.Egress, shape.Egress())
		if !shape.HasPublicSubnets() && s.Network.Egress == topology.None {
			s.Network.PublicSubnets = cmp.Or(s.Network.PublicSubnets, spec.NoPublic)
		}
	}
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.PerZone)
	s.Network.PublicSubnets = cmp.Or(s.Network.PublicSubnets, spec.PublicPerZone)
	s.Network.ClusterName = cmp.Or(s.Network.ClusterName, s.InfraID)
	if logs := s.Network.FlowLogs; logs != nil {
		logs.Traffic = cmp.Or(logs.Traffic, spec.AllTraffic)
	}
	defaultEndpoints(s)
	// EKS has a private endpoint of its own.
	if len(s.PrivateLink.Services) == 0 && s.Identity.Preset != spec.PresetEKS {
		s.PrivateLink.Services = []spec.Service{{Name: "kube-apiserver-private"}, {Name: "private-router"}}
	}
	for _, id := range []*string{&s.DNS.LocalZoneID, &s.DNS.PrivateZoneID, &s.DNS.PublicZoneID} {
		*id = strings.TrimPrefix(*id, "/hostedzone/")
	}
	defaultIdentity(s)
}

func defaultIdentity(s *spec.Spec) {
	identity := &s.Identity
	if _, issuer, ok := strings.Cut(identity.ProviderARN, ":oidc-provider/"); ok {
		identity.IssuerURL = cmp.Or(identity.IssuerURL, "https://"+issuer)
	}
	if identity.Path == rootPath {
		identity.Path = ""
	}
	if len(identity.Audiences) == 0 {
		identity.Audiences = []string{policy.DefaultAudience}
	}
	for i, thumbprint := range identity.Thumbprints {
		identity.Thumbprints[i] = strings.ToLower(thumbprint)
	}
	for i := range identity.Roles {
		if doc := &identity.Roles[i].Policy; !doc.Empty() {
			doc.Version = cmp.Or(doc.Version, policy.Version)
		}
	}
}

// HasLocalZone implements cloud.Specs.
func (Cloud) HasLocalZone(s cloud.Spec) bool {
	return s.ForHyperShift() || s.Adopted().LocalZone != "" || s.EndpointAccess != spec.Public && len(s.PrivateLink.Services) > 0
}

func (s cluster) account() policy.Account {
	return policy.Account{Partition: policy.Partition(s.AWS.Region), ID: s.AWS.Account}
}
