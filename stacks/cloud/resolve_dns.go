package cloud

import (
	"cmp"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// ResolveZones lists the cluster's private DNS zones, the local zone first, and checks the borrowed zones.
func ResolveZones(s Spec, facts Facts) ([]spec.ResolvedZone, error) {
	var zones []spec.ResolvedZone
	if s.HasLocalZone() {
		zones = append(zones, spec.ResolvedZone{Key: LocalZone, Name: s.DNS.LocalZone, ID: s.DNS.LocalZoneID})
	}
	if s.HasPrivateZone() {
		zones = append(zones, spec.ResolvedZone{Key: PrivateZone, Name: s.DNS.PrivateZoneName(), ID: s.DNS.PrivateZoneID})
	}
	if facts.Assumed {
		for i, zone := range zones {
			zones[i].Name = cmp.Or(zone.Name, facts.HostedZones[zone.ID].Name)
		}
		return zones, nil
	}
	public, hasPublic := facts.HostedZones[s.DNS.PublicZoneID]
	id := s.DNS.PublicZoneID
	switch {
	case id != "" && !hasPublic:
		return nil, NotFound(spec.PartDNS, "spec.dns.publicZoneId", "hosted zone "+id, s.Accesses().For(spec.ForCluster))
	case public.Private:
		return nil, Unresolvable(spec.PartDNS, "spec.dns.publicZoneId", "%s is a private zone; name the public one", id)
	}
	for i := range zones {
		zone := &zones[i]
		if zone.ID != "" {
			if err := borrowZone(s, zone, facts); err != nil {
				return nil, err
			}
		}
		if hasPublic && Hides(zone.Name, public.Name) {
			return nil, Unresolvable(spec.PartDNS, "spec.dns.publicZoneId",
				"the private zone %s would hide the public records of %s; use a name beneath it or apart from it", zone.Name, public.Name)
		}
	}
	return zones, nil
}

// borrowZone checks a borrowed private zone, and fills in its name.
func borrowZone(s Spec, zone *spec.ResolvedZone, facts Facts) error {
	field := "spec.dns." + zone.Key + "ZoneId"
	found, ok := facts.HostedZones[zone.ID]
	switch {
	case !ok:
		return NotFound(spec.PartDNS, field, "hosted zone "+zone.ID, s.Accesses().For(spec.ForDNS))
	case !found.Private:
		return Unresolvable(spec.PartDNS, field, "%s is a public zone; name a private one", zone.ID)
	case zone.Name != "" && zone.Name != found.Name:
		return Unresolvable(spec.PartDNS, field, "%s is the zone %s, not %s; make them agree", zone.ID, found.Name, zone.Name)
	case s.Network.ID != "" && !ContainsFold(found.VPCIDs, s.Network.ID):
		// A VPC that berth makes can only be associated afterwards, so that case is checked after the up.
		return NotFound(spec.PartDNS, field, "association of "+zone.ID+" with "+s.Network.ID, s.Accesses().For(spec.ForDNS))
	}
	zone.Name = found.Name
	return nil
}

// Hides reports whether a private zone would answer for all of a public zone.
func Hides(private, public string) bool {
	return private == public || strings.HasSuffix(public, "."+private)
}
