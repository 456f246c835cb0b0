package spec

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

const defaultCIDR = "10.0.0.0/16"

var defaultServices = []Service{
	{Name: "kube-apiserver-private", Port: 6443, Records: []string{"api"}},
	{Name: "private-router", Port: 443, Records: []string{"*.apps"}},
}

// Stored is the form in which a spec is kept and shown: as written, plus the defaults that depend on
// no mutable field. The others stay implicit, so that they follow a later patch.
func (s Spec) Stored(name string) Spec {
	s = s.Clone()
	s.InfraID = cmp.Or(s.InfraID, name)
	if s.Network.ID == "" {
		s.Network.CIDR = cmp.Or(s.Network.CIDR, defaultCIDR)
	}
	s.EndpointAccess = cmp.Or(s.EndpointAccess, Public)
	s.DriftPolicy = cmp.Or(s.DriftPolicy, DriftReport)
	return s
}

// Defaulted fills in every default that needs no fact from the cloud. Lists keep their order.
func (s Spec) Defaulted(name string) Spec {
	s = s.Stored(name)
	s.DeletionProtection = new(s.Protected())
	if s.Network.ID != "" {
		s.Network.Egress = cmp.Or(s.Network.Egress, topology.None)
	}
	if s.Azure != nil {
		s.defaultAzure()
	}
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.PerZone)
	s.defaultPrivateLink()
	s.DNS = s.DNS.defaulted(name)
	s.defaultIdentity()
	if s.Hub != nil {
		s.Hub.Driver = cmp.Or(s.Hub.Driver, DriverIRSA)
		s.Hub.ManagedBy = cmp.Or(s.Hub.ManagedBy, ManagedByBerth)
		s.Hub.ManagedClusterName = cmp.Or(s.Hub.ManagedClusterName, name)
	}
	return s
}

func (s *Spec) defaultPrivateLink() {
	link := &s.PrivateLink
	if s.Identity.Preset == PresetHyperShift {
		link.ManagedBy = cmp.Or(link.ManagedBy, ManagedExternally)
	}
	link.ManagedBy = cmp.Or(link.ManagedBy, ManagedByBerth)
	if len(link.Services) == 0 {
		link.Services = []Service{{Name: defaultServices[0].Name}, {Name: defaultServices[1].Name}}
	}
	for i := range link.Services {
		service := &link.Services[i]
		if j := slices.IndexFunc(defaultServices, func(d Service) bool { return d.Name == service.Name }); j >= 0 {
			service.Port = cmp.Or(service.Port, defaultServices[j].Port)
			if len(service.Records) == 0 {
				service.Records = slices.Clone(defaultServices[j].Records)
			}
		}
		for j, record := range service.Records {
			service.Records[j] = strings.ToLower(record)
		}
	}
}

func (d DNS) defaulted(name string) DNS {
	if d.LocalZoneID == "" {
		d.LocalZone = cmp.Or(d.LocalZone, hyperShiftZone(name))
	}
	if d.BaseDomain != "" {
		d.BaseDomainPrefix = cmp.Or(d.BaseDomainPrefix, name)
	}
	for _, domain := range []*string{&d.LocalZone, &d.BaseDomain, &d.BaseDomainPrefix} {
		*domain = strings.ToLower(strings.TrimSuffix(*domain, "."))
	}
	for _, id := range []*string{&d.LocalZoneID, &d.PrivateZoneID, &d.PublicZoneID} {
		*id = strings.TrimPrefix(*id, "/hostedzone/")
	}
	return d
}

func (s *Spec) defaultIdentity() {
	id := &s.Identity
	if _, issuer, ok := strings.Cut(id.ProviderARN, ":oidc-provider/"); ok {
		id.IssuerURL = cmp.Or(id.IssuerURL, "https://"+issuer)
	}
	if len(id.Audiences) == 0 {
		id.Audiences = []string{policy.DefaultAudience}
	}
	if id.Preset == PresetHyperShift && !slices.Contains(id.Audiences, policy.HyperShiftAudience) {
		id.Audiences = append(id.Audiences, policy.HyperShiftAudience)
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

// Equivalent reports whether two specs of one cluster ask for the same, whatever the order of their
// lists and whichever defaults they spell out.
func Equivalent(name string, a, b Spec) bool {
	return bytes.Equal(encode(a.canonical(name)), encode(b.canonical(name)))
}

// canonical is the defaulted spec with every list that is a set in order.
func (s Spec) canonical(name string) Spec {
	s = s.Defaulted(name)
	sets := []*[]string{&s.Network.Zones, &s.PrivateLink.AllowedPrincipals, &s.PrivateLink.AllowedCIDRs, &s.Identity.Audiences, &s.Identity.Thumbprints}
	for i := range s.PrivateLink.Services {
		sets = append(sets, &s.PrivateLink.Services[i].Records)
	}
	for i := range s.Identity.Roles {
		role := &s.Identity.Roles[i]
		sets = append(sets, &role.ServiceAccounts, &role.Services, &role.PolicyARNs)
		slices.SortFunc(role.Assignments, func(a, b Assignment) int { return cmp.Compare(a.key(), b.key()) })
	}
	for _, list := range sets {
		*list = set(*list)
	}
	for _, entries := range [][]topology.Entry{s.Network.ControlPlaneSubnets, s.Network.WorkerSubnets} {
		slices.SortFunc(entries, func(a, b topology.Entry) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name)) })
	}
	slices.SortFunc(s.PrivateLink.Services, func(a, b Service) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Identity.Roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

func set(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// NamesZones reports whether the zones follow from the spec, rather than from the region.
func (n Network) NamesZones() bool {
	return len(n.Zones) > 0 || len(n.ControlPlaneSubnets) > 0 && len(n.WorkerSubnets) > 0
}

// The methods below read a defaulted spec.

// Services are the PrivateLink chains that berth makes.
func (s Spec) Services() []Service {
	if s.EndpointAccess == Public || s.PrivateLink.ManagedBy == ManagedExternally {
		return nil
	}
	return s.PrivateLink.Services
}

// Publishes reports whether berth makes the service side of some chain.
func (s Spec) Publishes() bool {
	return slices.ContainsFunc(s.Services(), func(service Service) bool { return service.ServiceName == "" })
}

// HasLocalZone reports whether the cluster makes or borrows its local zone.
func (s Spec) HasLocalZone() bool {
	switch {
	case s.Azure != nil && s.DNS.LocalZone == NoLocalZone:
		return false
	case s.leavesLocalZoneToHyperShift():
		return s.DNS.LocalZoneID != ""
	}
	return s.EndpointAccess != Public || s.hasPreset()
}

// HasPrivateZone reports whether the cluster makes or borrows a private zone under its base domain.
func (s Spec) HasPrivateZone() bool { return s.DNS.BaseDomain != "" || s.DNS.PrivateZoneID != "" }

// HasIdentity reports whether the cluster has an OIDC provider or any role, now or once it has an issuer.
func (s Spec) HasIdentity() bool {
	return s.Identity.IssuerURL != "" || len(s.Identity.Roles) > 0 || s.Identity.Preset != "" || s.registration() != nil
}

func (s Spec) makesZone() bool {
	return s.HasLocalZone() && s.DNS.LocalZoneID == "" || s.HasPrivateZone() && s.DNS.PrivateZoneID == ""
}

func (s Spec) account() policy.Account {
	return policy.Account{Partition: policy.Partition(s.AWS.Region), ID: s.AWS.Account}
}
