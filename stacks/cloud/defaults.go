package cloud

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// DefaultCIDR is the range of a network that berth makes, unless the spec gives another.
const DefaultCIDR = "10.0.0.0/16"

// KnownService returns the port and the records that a service has by default, which follow from its name.
// For any other name it returns the zero value.
func KnownService(name string) spec.Service {
	switch name {
	case "kube-apiserver-private":
		return spec.Service{Name: name, Port: 6443, Records: []string{"api"}}
	case "private-router":
		return spec.Service{Name: name, Port: 443, Records: []string{"*.apps"}}
	}
	return spec.Service{}
}

// Stored is the form in which a spec is kept and shown: as written, plus the defaults that depend on
// no mutable field. The other defaults stay implicit, so that they follow a later patch.
func Stored(name string, s spec.Spec) spec.Spec {
	s = s.Clone()
	s.InfraID = cmp.Or(s.InfraID, name)
	switch {
	case s.Network.Pool != "":
		s.Network.PrefixLength = cmp.Or(s.Network.PrefixLength, DefaultPrefixLength)
	case s.Network.ID == "":
		s.Network.CIDR = cmp.Or(s.Network.CIDR, DefaultCIDR)
	}
	s.EndpointAccess = cmp.Or(s.EndpointAccess, spec.Public)
	s.DriftPolicy = cmp.Or(s.DriftPolicy, spec.DriftReport)
	if s.Adopt != nil {
		s.DeletionProtection = cmp.Or(s.DeletionProtection, new(true))
	}
	return s
}

// Defaulted fills in every default that needs no fact from the cloud. Lists keep their order.
func Defaulted(name string, written spec.Spec) Spec {
	c := Of(written.Platform())
	s := Stored(name, written)
	s.DeletionProtection = new(s.Protected())
	if s.Network.ID != "" {
		s.Network.Egress = cmp.Or(s.Network.Egress, topology.None)
	}
	c.SetDefaults(&s)
	defaultPrivateLink(&s)
	s.DNS = defaultDNS(name, s.DNS)
	identity := &s.Identity
	if identity.Preset == spec.PresetHyperShift && !slices.Contains(identity.Audiences, policy.HyperShiftAudience) {
		identity.Audiences = append(identity.Audiences, policy.HyperShiftAudience)
	}
	if s.Hub != nil {
		if drivers := c.Traits().HubDrivers; len(drivers) > 0 {
			s.Hub.Driver = cmp.Or(s.Hub.Driver, drivers[0].Name)
		}
		s.Hub.ManagedBy = cmp.Or(s.Hub.ManagedBy, spec.ManagedByBerth)
		s.Hub.ManagedClusterName = cmp.Or(s.Hub.ManagedClusterName, name)
	}
	return Spec{Spec: s, Name: name, Cloud: c}
}

func defaultPrivateLink(s *spec.Spec) {
	link := &s.PrivateLink
	if s.Identity.Preset == spec.PresetHyperShift {
		link.ManagedBy = cmp.Or(link.ManagedBy, spec.ManagedExternally)
	}
	link.ManagedBy = cmp.Or(link.ManagedBy, spec.ManagedByBerth)
	for i := range link.Services {
		service := &link.Services[i]
		known := KnownService(service.Name)
		service.Port = cmp.Or(service.Port, known.Port)
		if len(service.Records) == 0 {
			service.Records = known.Records
		}
		for j, record := range service.Records {
			service.Records[j] = strings.ToLower(record)
		}
	}
}

func defaultDNS(name string, dns spec.DNS) spec.DNS {
	if dns.LocalZoneID == "" {
		dns.LocalZone = cmp.Or(dns.LocalZone, HyperShiftZone(name))
	}
	if dns.BaseDomain != "" {
		dns.BaseDomainPrefix = cmp.Or(dns.BaseDomainPrefix, name)
	}
	for _, domain := range []*string{&dns.LocalZone, &dns.BaseDomain, &dns.BaseDomainPrefix} {
		if *domain != "." { // Without its dot the root would pass for an absent name, which validation does not check.
			*domain = strings.ToLower(strings.TrimSuffix(*domain, "."))
		}
	}
	return dns
}
