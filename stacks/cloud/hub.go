package cloud

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// HubDriver is one way for a cluster's agent to prove itself to a hub.
type HubDriver struct {
	Name string
	// GroupPrefix begins the Kubernetes group in which the hub sees the agent.
	GroupPrefix string
	// Validate checks the fields of spec.hub that depend on the driver.
	Validate func(v *Validator)
	// Registration is set if the driver needs roles in the cloud. It returns nil for a hub that is not valid.
	Registration func(hub spec.Hub) *policy.Registration
}

// CSRDriver is the driver that needs nothing of a cloud.
func CSRDriver() HubDriver {
	return HubDriver{
		Name:        spec.DriverCSR,
		GroupPrefix: "system:open-cluster-management:",
		Validate: func(v *Validator) {
			if v.Hub.RoleARN+v.Hub.ExternalID != "" {
				v.Add("spec.hub.roleArn", "has no use with driver csr, which makes nothing in the cloud; remove it")
			}
		},
	}
}

// HubDrivers names the drivers of all clouds.
func HubDrivers() []string {
	var list []string
	for _, c := range registered {
		for _, driver := range c.Traits().HubDrivers {
			list = append(list, driver.Name)
		}
	}
	return Set(list)
}

func hubDriverOf(c Cloud, name string) (HubDriver, bool) {
	for _, driver := range c.Traits().HubDrivers {
		if driver.Name == name {
			return driver, true
		}
	}
	return HubDriver{}, false
}

// Registration is what the hub's driver needs in the cloud, or nil if the driver needs nothing.
func (s Spec) Registration() *policy.Registration {
	if s.Hub == nil {
		return nil
	}
	driver, _ := hubDriverOf(s.Cloud, s.Hub.Driver)
	if driver.Registration == nil {
		return nil
	}
	return driver.Registration(*s.Hub)
}

// HubBinding is everything that an acceptance vouches for. The acceptance lapses when the binding changes.
func (s Spec) HubBinding(uid string) string {
	if s.Hub == nil {
		return ""
	}
	hub := s.Hub.ClusterARN
	if s.Registration() == nil {
		// With nothing in the cloud, the context alone says which hub lets the cluster in.
		hub += "@" + s.Hub.Context
	}
	parts := []string{uid, s.Hub.Driver, hub, s.Hub.ManagedClusterARN, s.Hub.ManagedClusterName, s.Identity.IssuerURL}
	if s.Hub.ManagedBy == spec.ManagedExternally {
		// An acceptance under an external manager grants nothing, so it must lapse if berth becomes the manager.
		parts = append(parts, string(spec.ManagedExternally))
	}
	return strings.Join(parts, " ")
}

// RegistrationFacts word what HubBinding holds, for the person who decides. They are empty without a hub.
func (s Spec) RegistrationFacts() []status.Fact {
	if s.Hub == nil {
		return nil
	}
	facts := []status.Fact{
		{Label: "issuer", Text: cmp.Or(s.Identity.IssuerURL, "(none)")},
		{Label: "name on the hub", Text: s.Hub.ManagedClusterName},
		{Label: "managed cluster", Text: s.Hub.ManagedClusterARN},
		{Label: "hub", Text: s.Hub.ClusterARN},
		{Label: "hub's context", Text: s.Hub.Context},
		{Label: "driver", Text: s.Hub.Driver},
	}
	return slices.DeleteFunc(facts, func(fact status.Fact) bool { return fact.Text == "" })
}

// CheckedManagedARN returns hub.managedClusterArn if a pattern may accept the cluster by that ARN, and otherwise "".
// There are three conditions:
//   - berth grants access to the ARN, which it does only under a driver with roles.
//   - The ARN is in the cluster's account and region, which berth checks its credentials against.
//   - The spec does not ask for the rights of a ManagedCluster that has another name.
func (s Spec) CheckedManagedARN() string {
	if !s.Uses(spec.ForHub) {
		return ""
	}
	home := s.Accesses()[spec.ForCluster]
	managed := s.Registration().Managed
	if managed.Account.ID != home.Account || managed.Region != home.Region {
		return ""
	}
	if name := s.Hub.ManagedClusterName; name != s.Name && name != managed.Name {
		return ""
	}
	return s.Hub.ManagedClusterARN
}
