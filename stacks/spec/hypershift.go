package spec

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

// hyperShiftZone is the zone in which HyperShift writes the private names of a HostedCluster.
func hyperShiftZone(name string) string { return name + ".hypershift.local" }

// The methods below read a defaulted spec.

func (s Spec) hasPreset() bool { return s.Identity.Preset == PresetHyperShift }

// hyperShift is what the policies of the preset's roles on AWS depend on, apart from the private zones.
func (s Spec) hyperShift() policy.HyperShift {
	preset := policy.HyperShift{Account: s.account(), InfraID: s.InfraID, PublicZoneID: s.DNS.PublicZoneID}
	if s.Shared() {
		preset.EndpointRoleARN = s.AWS.SharedVPC.EndpointRoleARN
		preset.Route53RoleARN = s.AWS.SharedVPC.Route53RoleARN
	}
	return preset
}

// presetKeys are the names of the roles that the preset makes.
func (s Spec) presetKeys() []string {
	if !s.hasPreset() {
		return nil
	}
	var keys []string
	if s.Azure != nil {
		for _, operator := range policy.AzureOperators() {
			keys = append(keys, operator.Suffix)
		}
		return keys
	}
	for _, operator := range (policy.HyperShift{}).Operators() {
		keys = append(keys, operator.Suffix)
	}
	return append(keys, policy.HyperShiftWorker)
}

// presetKey is the preset's role of a name in any letter case, or "".
func (s Spec) presetKey(name string) string {
	for _, key := range s.presetKeys() {
		if strings.EqualFold(key, name) {
			return key
		}
	}
	return ""
}

// ownRoles are the entries of identity.roles that make a role, rather than add to one of the preset's.
func (s Spec) ownRoles() []Role {
	keys := s.presetKeys()
	return slices.DeleteFunc(slices.Clone(s.Identity.Roles), func(role Role) bool { return slices.Contains(keys, role.Name) })
}

// addedTo is the entry that adds permissions to a role of the preset. Without one it is empty.
func (s Spec) addedTo(key string) Role {
	for _, role := range s.Identity.Roles {
		if role.Name == key {
			return role
		}
	}
	return Role{}
}

// suitsHyperShift reports whether a local zone on AWS serves a cluster with the preset. HyperShift looks the
// zone up by its name. In a shared VPC it is given the ID, but the records' names must still lie within the zone.
func (s Spec) suitsHyperShift(name, zone string) bool {
	switch {
	case len(s.Services()) > 0:
		return true // The zone holds berth's own records.
	case s.Shared():
		return hides(zone, hyperShiftZone(name))
	}
	return zone == hyperShiftZone(name)
}

// checkBorrowedLocalZone refuses a zone whose name only the cloud could tell, unless the cluster has it already.
func checkBorrowedLocalZone(s Spec, in Input, zones []ResolvedZone) error {
	if !s.hasPreset() || s.DNS.LocalZoneID == "" {
		return nil
	}
	local, previous := zones[0], in.Previous
	had := previous != nil && previous.Identity != nil && previous.Identity.HyperShift != nil && slices.Contains(previous.Zones, local)
	if had || local.Name == "" || s.suitsHyperShift(in.Name, local.Name) {
		return nil
	}
	return unresolvable(PartDNS, "spec.dns.localZoneId", "%s is the zone %s, but HyperShift writes its records in %s; name that zone, or remove the field",
		local.ID, local.Name, hyperShiftZone(in.Name))
}
