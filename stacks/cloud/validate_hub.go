package cloud

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// CheckHub checks spec.hub.
func (v *Validator) CheckHub() {
	const path = "spec.hub"
	if v.Hub == nil {
		return
	}
	OneOf(v, path+".managedBy", v.Hub.ManagedBy, spec.ManagedByBerth, spec.ManagedExternally)
	if name := v.Hub.ManagedClusterName; !isDNSLabel(name) {
		v.Add(path+".managedClusterName",
			"%q is not a ManagedCluster's name; use up to 63 lower-case letters, digits and inner hyphens", name)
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
func CheckHubDriver(cluster spec.Cluster, enabled []string) spec.Faults {
	var faults spec.Faults
	hub := Defaulted(cluster.Name, cluster.Spec).Hub
	if hub != nil && slices.Contains(HubDrivers(), hub.Driver) && !slices.Contains(enabled, hub.Driver) {
		faults.Add("spec.hub.driver", "%s is disabled on this server; use one of %v, or add it to --hub-drivers", hub.Driver, enabled)
	}
	return faults
}
