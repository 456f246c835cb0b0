package cloud

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// Spec is a cluster's spec with its defaults filled in, and the cloud that it is on. Defaulted makes one.
type Spec struct {
	spec.Spec
	// Name is the cluster's name.
	Name  string `json:"-"`
	Cloud Cloud  `json:"-"`
}

// Accesses lists the credentials that the spec names, whether or not it needs them now.
func (s Spec) Accesses() spec.Accesses { return s.Cloud.Accesses(s) }

// Uses reports whether the spec has anything to do for a purpose.
func (s Spec) Uses(purpose spec.Purpose) bool {
	switch purpose {
	case spec.ForDNS:
		return s.HasLocalZone() || s.HasPrivateZone()
	case spec.ForServices:
		return s.Publishes()
	case spec.ForHub:
		return s.Registration() != nil && s.Hub.ManagedBy == spec.ManagedByBerth
	}
	return true
}

// Services are the PrivateLink chains that berth makes.
func (s Spec) Services() []spec.Service {
	if s.EndpointAccess == spec.Public || s.PrivateLink.ManagedBy == spec.ManagedExternally {
		return nil
	}
	return s.PrivateLink.Services
}

// Publishes reports whether berth makes the service side of some chain.
func (s Spec) Publishes() bool {
	return slices.ContainsFunc(s.Services(), func(service spec.Service) bool { return service.ServiceName == "" })
}

// HasLocalZone reports whether the cluster makes or borrows its local zone.
func (s Spec) HasLocalZone() bool { return s.Cloud.HasLocalZone(s) }

// HasPrivateZone reports whether the cluster makes or borrows a private zone under its base domain.
func (s Spec) HasPrivateZone() bool { return s.DNS.BaseDomain != "" || s.DNS.PrivateZoneID != "" }

// MakesZone reports whether berth makes a DNS zone for the cluster.
func (s Spec) MakesZone() bool {
	makesLocal := s.HasLocalZone() && s.DNS.LocalZoneID == ""
	makesPrivate := s.HasPrivateZone() && s.DNS.PrivateZoneID == ""
	return makesLocal || makesPrivate
}

// HasIdentity reports whether the cluster has an OIDC provider or any role, now or once it has an issuer.
func (s Spec) HasIdentity() bool {
	return s.Identity.IssuerURL != "" || len(s.Identity.Roles) > 0 || s.Identity.Preset != "" || s.Registration() != nil
}
