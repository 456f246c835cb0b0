package aws

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// takeZones takes the private zones that were asked for, and borrows a public one.
func (m *importer) takeZones(ctx context.Context) error {
	if len(m.Request.DNSZones) == 0 {
		return nil
	}
	disabled, err := m.account.DisabledDNS(ctx, m.vpcID())
	if err != nil {
		return m.failed(err, "read the DNS attributes of "+m.vpcID())
	}
	public := map[string]string{}
	for _, asked := range m.Request.DNSZones {
		id := strings.TrimPrefix(asked, "/hostedzone/")
		zone, err := m.account.HostedZone(ctx, id)
		switch {
		case err != nil:
			return m.failed(err, "read hosted zone "+id)
		case zone == nil:
			return cloud.Unresolvable(spec.PartDNS, "dnsZones", "account %s has no hosted zone %s; correct the ID, or leave it out", m.account.ID(), id)
		case !zone.Private:
			public[id] = zone.Name
		case !slices.Contains(zone.VPCIDs, m.vpcID()):
			m.Leave(TypeZone, id, "DNS zone %s (%s) is not associated with %s", zone.Name, id, m.vpcID())
		case len(disabled) > 0:
			m.Leave(TypeZone, id, "DNS zone %s (%s) does not resolve, since the VPC has %s turned off", zone.Name, id, strings.Join(disabled, " and "))
		default:
			if err := m.takeZone(ctx, id, zone.Name); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(public)) {
		m.borrowPublicZone(id, public[id])
	}
	return nil
}

func (m *importer) takeZone(ctx context.Context, id, name string) error {
	marks, err := m.tagsOf(ctx, TypeZone, id)
	if err != nil || !m.Free(TypeZone, id, marks) {
		return err
	}
	adopt := m.Cluster.Spec.Adopted()
	prefix, base, _ := strings.Cut(name, ".")
	switch local := base == "" || base == strings.TrimPrefix(cloud.HyperShiftZone(""), "."); {
	case adopt.PrivateZone == "" && !local:
		err = m.Try(func(s *spec.Spec) {
			s.Adopt.PrivateZone = id
			s.DNS.BaseDomainPrefix = prefix
			s.DNS.BaseDomain = base
		})
	case adopt.LocalZone == "":
		err = m.Try(func(s *spec.Spec) {
			s.Adopt.LocalZone = id
			s.DNS.LocalZone = name
		})
	default:
		err = errors.New("a cluster has one local zone, and one under its base domain")
	}
	if err != nil {
		m.Leave(TypeZone, id, "DNS zone %s (%s) cannot be expressed: %s", name, id, err)
		return nil
	}
	return m.LeaveDependents(ctx, cloud.Resource{Type: TypeZone, ID: id, Part: spec.PartDNS})
}

func (m *importer) borrowPublicZone(id, name string) {
	dns := &m.Cluster.Spec.DNS
	hidden := dns.LocalZone != "" && cloud.Hides(dns.LocalZone, name) || dns.BaseDomain != "" && cloud.Hides(dns.PrivateZoneName(), name)
	if dns.PublicZoneID != "" || hidden {
		m.Leave(TypeZone, id, "public DNS zone %s (%s) stays as it is", name, id)
		return
	}
	dns.PublicZoneID = id
	m.Leave(TypeZone, id, "public DNS zone %s (%s) is borrowed", name, id)
}
