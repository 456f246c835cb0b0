package cloud

import (
	"bytes"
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
// no mutable field. The others stay implicit, so that they follow a later patch.
func Stored(name string, s spec.Spec) spec.Spec {
	s = s.Clone()
	s.InfraID = cmp.Or(s.InfraID, name)
	if s.Network.ID == "" {
		s.Network.CIDR = cmp.Or(s.Network.CIDR, DefaultCIDR)
	}
	s.EndpointAccess = cmp.Or(s.EndpointAccess, spec.Public)
	s.DriftPolicy = cmp.Or(s.DriftPolicy, spec.DriftReport)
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
	if id := &s.Identity; id.Preset == spec.PresetHyperShift && !slices.Contains(id.Audiences, policy.HyperShiftAudience) {
		id.Audiences = append(id.Audiences, policy.HyperShiftAudience)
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

func defaultDNS(name string, d spec.DNS) spec.DNS {
	if d.LocalZoneID == "" {
		d.LocalZone = cmp.Or(d.LocalZone, HyperShiftZone(name))
	}
	if d.BaseDomain != "" {
		d.BaseDomainPrefix = cmp.Or(d.BaseDomainPrefix, name)
	}
	for _, domain := range []*string{&d.LocalZone, &d.BaseDomain, &d.BaseDomainPrefix} {
		*domain = strings.ToLower(strings.TrimSuffix(*domain, "."))
	}
	return d
}

// Equivalent reports whether two specs of one cluster ask for the same, whatever the order of their
// lists and whichever defaults they spell out.
func Equivalent(name string, a, b spec.Spec) bool {
	return bytes.Equal(Encode(canonical(name, a).Spec), Encode(canonical(name, b).Spec))
}

// canonical is the defaulted spec with every list that is a set in order.
func canonical(name string, written spec.Spec) Spec {
	s := Defaulted(name, written)
	sets := []*[]string{&s.Network.Zones, &s.PrivateLink.AllowedPrincipals, &s.PrivateLink.AllowedCIDRs, &s.Identity.Audiences, &s.Identity.Thumbprints}
	for i := range s.PrivateLink.Services {
		sets = append(sets, &s.PrivateLink.Services[i].Records)
	}
	for i := range s.Identity.Roles {
		role := &s.Identity.Roles[i]
		sets = append(sets, &role.ServiceAccounts, &role.Services, &role.PolicyARNs)
		slices.SortFunc(role.Assignments, func(a, b spec.Assignment) int { return cmp.Compare(AssignmentKey(a), AssignmentKey(b)) })
	}
	for _, list := range sets {
		*list = Set(*list)
	}
	for _, entries := range [][]topology.Entry{s.Network.ControlPlaneSubnets, s.Network.WorkerSubnets} {
		slices.SortFunc(entries, func(a, b topology.Entry) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name)) })
	}
	slices.SortFunc(s.PrivateLink.Services, func(a, b spec.Service) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Identity.Roles, func(a, b spec.Role) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// AssignmentKey is the same for two assignments that give one role on one scope.
func AssignmentKey(a spec.Assignment) string {
	role := a.RoleDefinitionID[strings.LastIndex(a.RoleDefinitionID, "/")+1:]
	return strings.ToLower(role + " " + a.Scope)
}
