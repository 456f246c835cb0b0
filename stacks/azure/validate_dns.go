package azure

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

func (v validator) zones(path string) {
	dns := v.DNS
	if dns.LocalZoneID != "" {
		v.ownID(path+".localZoneId", dns.LocalZoneID, arm.PrivateZones)
	}
	if dns.PrivateZoneID != "" {
		v.ownID(path+".privateZoneId", dns.PrivateZoneID, arm.PrivateZones)
	}
	if dns.PublicZoneID != "" {
		v.id(path+".publicZoneId", dns.PublicZoneID, arm.PublicZones)
	}
	switch {
	case dns.LocalZone == spec.NoLocalZone && len(v.Services()) > 0:
		v.Add(path+".localZone",
			"is none, but berth's private links need a zone for their records; remove it, or set privateLink.managedBy to External")
	case dns.LocalZone == spec.NoLocalZone && dns.LocalZoneID != "":
		v.Add(path+".localZone", "is none, but localZoneId names a zone; remove one of them")
	case dns.LocalZone != spec.NoLocalZone && dns.LocalZone != "" && !strings.Contains(dns.LocalZone, "."):
		v.Add(path+".localZone", "has one label, and Azure needs two; write it like %s.internal", dns.LocalZone)
	}
}
