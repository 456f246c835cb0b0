package azure

import (
	"cmp"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// SetDefaults implements cloud.Specs. It also spells what Azure takes in any case in one way.
func (Cloud) SetDefaults(s *spec.Spec) {
	a, link := s.Azure, &s.PrivateLink
	a.Location, a.Environment = strings.ReplaceAll(a.Location, " ", ""), cmp.Or(a.Environment, "public")
	for _, text := range []*string{&a.Location, &a.Subscription, &a.Tenant, &a.ClientID, &link.Subscription} {
		*text = strings.ToLower(*text)
	}
	for i, subscription := range link.AllowedPrincipals {
		link.AllowedPrincipals[i] = strings.ToLower(subscription)
	}
	link.Subscription = cmp.Or(link.Subscription, a.Subscription)
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.Single)
	const router = "private-router"
	if len(link.Services) == 0 {
		link.Services = []spec.Service{{Name: router}}
	}
	if only := &link.Services[0]; len(link.Services) == 1 && only.Name == router && len(only.Records) == 0 {
		only.Records = []string{"api", "*.apps"}
	}
	if len(s.Identity.Audiences) == 0 {
		s.Identity.Audiences = []string{policy.AzureAudience}
	}
}

// HasLocalZone implements cloud.Specs.
func (Cloud) HasLocalZone(s cloud.Spec) bool {
	switch {
	case s.DNS.LocalZone == spec.NoLocalZone:
		return false
	case (cluster{s}).leavesLocalZoneToHyperShift():
		return s.DNS.LocalZoneID != ""
	}
	return s.EndpointAccess != spec.Public || s.HasPreset()
}
