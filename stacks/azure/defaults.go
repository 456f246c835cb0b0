package azure

import (
	"cmp"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// SetDefaults implements cloud.Specs. It also puts in lower case the values whose letter case Azure ignores.
func (Cloud) SetDefaults(s *spec.Spec) {
	block := s.Azure
	link := &s.PrivateLink
	block.Location = strings.ReplaceAll(block.Location, " ", "")
	block.Environment = cmp.Or(block.Environment, "public")
	for _, text := range []*string{&block.Location, &block.Subscription, &block.Tenant, &block.ClientID, &link.Subscription} {
		*text = strings.ToLower(*text)
	}
	for i, subscription := range link.AllowedPrincipals {
		link.AllowedPrincipals[i] = strings.ToLower(subscription)
	}
	link.Subscription = cmp.Or(link.Subscription, block.Subscription)
	if adopt := s.Adopted(); adopt.Network != "" {
		s.Network.Egress = cmp.Or(s.Network.Egress, foundEgress(adopt))
	}
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.Single)
	defaultServices(s)
	if len(s.Identity.Audiences) == 0 {
		s.Identity.Audiences = []string{policy.AzureAudience}
	}
	for _, role := range s.Identity.Roles {
		for i := range role.Assignments {
			byGUID(&role.Assignments[i])
		}
	}
}

// defaultServices gives a cluster HyperShift's router. AKS makes its own way to a private API server.
func defaultServices(s *spec.Spec) {
	const router = "private-router"
	link := &s.PrivateLink
	if len(link.Services) == 0 && s.Identity.Preset != spec.PresetAKS {
		link.Services = []spec.Service{{Name: router}}
	}
	if len(link.Services) == 1 && link.Services[0].Name == router && len(link.Services[0].Records) == 0 {
		link.Services[0].Records = []string{"api", "*.apps"}
	}
}

// byGUID has a valid assignment name its role by the bare GUID, so that all ways to write one role are the same.
func byGUID(assignment *spec.Assignment) {
	if guid := arm.RoleGUID(assignment.Role); guid != "" && assignment.RoleDefinitionID == "" {
		assignment.Role = ""
		assignment.RoleDefinitionID = guid
	}
	if roleDefinition.MatchString(assignment.RoleDefinitionID) {
		assignment.RoleDefinitionID = strings.ToLower(arm.ID(assignment.RoleDefinitionID).Name())
	}
}

// HasLocalZone implements cloud.Specs.
func (Cloud) HasLocalZone(s cloud.Spec) bool {
	switch {
	case s.DNS.LocalZone == spec.NoLocalZone:
		return false
	case (cluster{s}).hyperShiftMakesLocalZone():
		return s.DNS.LocalZoneID != ""
	case (cluster{s}).forAKS() && len(s.Services()) == 0 && s.DNS.LocalZoneID == "" && s.DNS.LocalZone == cloud.HyperShiftZone(s.Name):
		return false // The spec has not asked for a zone, and no record needs one.
	}
	return s.EndpointAccess != spec.Public || s.ForHyperShift()
}
