package spec

import (
	"regexp"
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
)

// hyperShiftGroup is what a HostedCluster takes as the name of its resource group.
var hyperShiftGroup = regexp.MustCompile(`^[\w().-]{2,90}$`)

// unworkable refuses what the cloud would make, but HyperShift or Open Cluster Management could not use.
// A fault that an accepted spec has too is let through, so each message holds the value at fault and
// nothing else that can change.
func (v *validator) unworkable(name string, accepted []Spec) {
	var known Faults
	for _, s := range accepted {
		known = append(known, s.Defaulted(name).unworkableFields(name)...)
	}
	for _, fault := range v.unworkableFields(name) {
		if !slices.Contains(known, fault) && !v.under(fault.Field) {
			v.Faults = append(v.Faults, fault)
		}
	}
}

func (s Spec) unworkableFields(name string) Faults {
	switch {
	case s.Azure != nil:
		return s.unworkableOnAzure(name)
	case s.AWS != nil:
		return s.unworkableOnAWS(name)
	}
	return nil
}

func (s Spec) unworkableOnAWS(name string) (faults Faults) {
	if partition := policy.Partition(s.AWS.Region); partition != "aws" && s.Hub != nil && s.Hub.Driver == DriverIRSA {
		faults.add("spec.hub.driver", "%s cannot work in the partition %s, since Open Cluster Management begins its roles' ARNs with arn:aws:; use %s",
			DriverIRSA, partition, DriverCSR)
	}
	if !s.hasPreset() {
		return faults
	}
	if s.Shared() && s.AWS.SharedVPC.Route53RoleARN == "" {
		faults.add("spec.aws.sharedVpc.route53RoleArn",
			"is required with the preset, since HyperShift uses a shared VPC only if it has both roles; give a role in the account of the private zones")
	}
	if zone := s.DNS.LocalZone; zone != "" && !s.suitsHyperShift(name, zone) {
		faults.add("spec.dns.localZone", "is %s, but HyperShift writes its records in %s; remove the field", zone, hyperShiftZone(name))
	}
	return faults
}

func (s Spec) unworkableOnAzure(name string) (faults Faults) {
	if group := s.Azure.ResourceGroup; s.hasPreset() && group != "" && !hyperShiftGroup.MatchString(group) {
		faults.add("spec.azure.resourceGroup", "%q is not a name that HyperShift takes; use a group with 2 to 90 ASCII letters, digits and _ ( ) . -", group)
	}
	if !s.leavesLocalZoneToHyperShift() {
		return faults
	}
	const remedy = "%s has no use, since on Azure HyperShift makes the zone %s itself; remove the field"
	if id := s.DNS.LocalZoneID; id != "" {
		faults.add("spec.dns.localZoneId", remedy, id, hyperShiftZone(name))
	}
	if zone := s.DNS.LocalZone; !slices.Contains([]string{"", NoLocalZone, hyperShiftZone(name)}, zone) {
		faults.add("spec.dns.localZone", remedy, zone, hyperShiftZone(name))
	}
	return faults
}
