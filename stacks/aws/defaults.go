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
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.PerZone)
	if len(s.PrivateLink.Services) == 0 {
		s.PrivateLink.Services = []spec.Service{{Name: "kube-apiserver-private"}, {Name: "private-router"}}
	}
	for _, id := range []*string{&s.DNS.LocalZoneID, &s.DNS.PrivateZoneID, &s.DNS.PublicZoneID} {
		*id = strings.TrimPrefix(*id, "/hostedzone/")
	}
	defaultIdentity(s)
}

func defaultIdentity(s *spec.Spec) {
	id := &s.Identity
	if _, issuer, ok := strings.Cut(id.ProviderARN, ":oidc-provider/"); ok {
		id.IssuerURL = cmp.Or(id.IssuerURL, "https://"+issuer)
	}
	if len(id.Audiences) == 0 {
		id.Audiences = []string{policy.DefaultAudience}
	}
	for i, thumbprint := range id.Thumbprints {
		id.Thumbprints[i] = strings.ToLower(thumbprint)
	}
	for i := range id.Roles {
		if doc := &id.Roles[i].Policy; !doc.Empty() {
			doc.Version = cmp.Or(doc.Version, policy.Version)
		}
	}
}

// HasLocalZone implements cloud.Specs.
func (Cloud) HasLocalZone(s cloud.Spec) bool { return s.EndpointAccess != spec.Public || s.HasPreset() }

func (s cluster) account() policy.Account {
	return policy.Account{Partition: policy.Partition(s.AWS.Region), ID: s.AWS.Account}
}
