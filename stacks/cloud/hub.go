package cloud

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec"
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
	return HubDriver{Name: spec.DriverCSR, GroupPrefix: "system:open-cluster-management:", Validate: func(v *Validator) {
		if v.Hub.RoleARN+v.Hub.ExternalID != "" {
			v.Add("spec.hub.roleArn", "has no use with driver csr, which makes nothing in the cloud; remove it")
		}
	}}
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

// CheckHub checks spec.hub.
func (v *Validator) CheckHub() {
	const path = "spec.hub"
	if v.Hub == nil {
		return
	}
	OneOf(v, path+".managedBy", v.Hub.ManagedBy, spec.ManagedByBerth, spec.ManagedExternally)
	if name := v.Hub.ManagedClusterName; !isDNSLabel(name) {
		v.Add(path+".managedClusterName", "%q is not a ManagedCluster's name; use up to 63 lower-case letters, digits and inner hyphens", name)
	}
	if !OneOf(v, path+".driver", v.Hub.Driver, HubDrivers()...) {
		return
	}
	if driver, works := hubDriverOf(v.Cloud, v.Hub.Driver); works {
		driver.Validate(v)
		return
	}
	home := titles(func(c Cloud) bool {
		_, works := hubDriverOf(c, v.Hub.Driver)
		return works
	})
	v.Add(path+".driver", "%s works only on %s; use %s", v.Hub.Driver, home, spec.DriverCSR)
}

// CheckHubDriver refuses a spec that names a driver which is not enabled.
func CheckHubDriver(c spec.Cluster, enabled []string) spec.Faults {
	var faults spec.Faults
	if hub := Defaulted(c.Name, c.Spec).Hub; hub != nil && slices.Contains(HubDrivers(), hub.Driver) && !slices.Contains(enabled, hub.Driver) {
		faults.Add("spec.hub.driver", "%s is disabled on this server; use one of %v, or add it to --hub-drivers", hub.Driver, enabled)
	}
	return faults
}

// Registration is what the hub's driver needs in the cloud, or nil for nothing.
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

// HubBinding is everything that an acceptance vouches for. It lapses when this changes.
func (s Spec) HubBinding(uid string) string {
	if s.Hub == nil {
		return ""
	}
	hub := s.Hub.ClusterARN
	if s.Registration() == nil {
		hub += "@" + s.Hub.Context // With nothing in the cloud, the context alone says which hub lets the cluster in.
	}
	parts := []string{uid, s.Hub.Driver, hub, s.Hub.ManagedClusterARN, s.Hub.ManagedClusterName, s.Identity.IssuerURL}
	if s.Hub.ManagedBy == spec.ManagedExternally {
		parts = append(parts, string(spec.ManagedExternally)) // Such an acceptance grants nothing, and must not come to.
	}
	return strings.Join(parts, " ")
}

// CheckedManagedARN is hub.managedClusterArn if a pattern may accept the cluster
// by it, and otherwise "". The ARN must be the identity that berth grants access to, which it is only under
// a driver with roles, and be in the account and region that berth's credentials are checked to reach. The spec must
// also not ask for the rights of a ManagedCluster that has another name.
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
