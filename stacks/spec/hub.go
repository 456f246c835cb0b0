package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

// The hub registration drivers.
const (
	DriverIRSA = "awsirsa"
	DriverCSR  = "csr"
)

// hubDriver is one way for a cluster's agent to prove itself to a hub.
type hubDriver interface {
	validate(v *validator, path string)
	// registration is what the driver needs in AWS, or nil for nothing.
	registration(hub Hub) *policy.Registration
	// group is the Kubernetes group in which the hub sees a cluster's agent.
	group(cluster string) string
}

var hubDrivers = map[string]hubDriver{DriverIRSA: irsaDriver{}, DriverCSR: csrDriver{}}

func (v *validator) hub() {
	const path = "spec.hub"
	if v.Hub == nil {
		return
	}
	oneOf(v, path+".managedBy", v.Hub.ManagedBy, ManagedByBerth, ManagedExternally)
	if name := v.Hub.ManagedClusterName; len(name) > 63 || !dnsLabel.MatchString(name) {
		v.add(path+".managedClusterName", "%q is not a ManagedCluster's name; use up to 63 lower-case letters, digits and inner hyphens", name)
	}
	if oneOf(v, path+".driver", v.Hub.Driver, DriverIRSA, DriverCSR) {
		hubDrivers[v.Hub.Driver].validate(v, path)
	}
}

// CheckHubDriver refuses a spec that names a driver which is not enabled.
func CheckHubDriver(c Cluster, enabled []string) Faults {
	var faults Faults
	if hub := c.Spec.Defaulted(c.Name).Hub; hub != nil && hubDrivers[hub.Driver] != nil && !slices.Contains(enabled, hub.Driver) {
		faults.add("spec.hub.driver", "%s is disabled on this server; use one of %v, or add it to --hub-drivers", hub.Driver, enabled)
	}
	return faults
}

func (s Spec) registration() *policy.Registration {
	if s.Hub == nil || hubDrivers[s.Hub.Driver] == nil {
		return nil
	}
	return hubDrivers[s.Hub.Driver].registration(*s.Hub)
}

// HubBinding is everything that an acceptance vouches for. It lapses when this changes.
func (s Spec) HubBinding(uid string) string {
	if s.Hub == nil {
		return ""
	}
	hub := s.Hub.ClusterARN
	if s.registration() == nil {
		hub += "@" + s.Hub.Context // With nothing in the cloud, the context alone says which hub lets the cluster in.
	}
	parts := []string{uid, s.Hub.Driver, hub, s.Hub.ManagedClusterARN, s.Hub.ManagedClusterName, s.Identity.IssuerURL}
	if s.Hub.ManagedBy == ManagedExternally {
		parts = append(parts, string(ManagedExternally)) // Such an acceptance grants nothing, and must not come to.
	}
	return strings.Join(parts, " ")
}

// CheckedManagedARN is hub.managedClusterArn of a cluster's defaulted spec if a pattern may accept the cluster
// by it, and otherwise "". The ARN must be the identity that berth grants access to, which it is only under
// awsirsa, and be in the account and region that berth's credentials are checked to reach. The spec must
// also not ask for the rights of a ManagedCluster that has another name.
func (s Spec) CheckedManagedARN(cluster string) string {
	if s.AWS == nil || !s.Uses(ForHub) {
		return ""
	}
	managed := s.registration().Managed
	if managed.Account.ID != s.AWS.Account || managed.Region != s.AWS.Region {
		return ""
	}
	if name := s.Hub.ManagedClusterName; name != cluster && name != managed.Name {
		return ""
	}
	return s.Hub.ManagedClusterARN
}

type irsaDriver struct{}

var eksResource = regexp.MustCompile(`^cluster/[A-Za-z0-9][\w-]{0,99}$`)

func (irsaDriver) validate(v *validator, path string) {
	if v.Azure != nil {
		v.add(path+".driver", "%s works only on AWS; use %s", DriverIRSA, DriverCSR)
		return
	}
	hub, _ := v.arn(path+".clusterArn", v.Hub.ClusterARN, "eks", eksResource, "cluster/hub")
	managed, ok := v.arn(path+".managedClusterArn", v.Hub.ManagedClusterARN, "eks", eksResource, "cluster/name")
	if ok && v.ownAccount != "" && managed.AccountID != v.ownAccount {
		v.add(path+".managedClusterArn", "is in account %s; name the cluster in its own account %s", managed.AccountID, v.ownAccount)
	}
	v.role(path+".roleArn", v.Hub.RoleARN, hub.AccountID)
	v.externalID(path+".externalId", v.Hub.ExternalID, v.Hub.RoleARN)
	if !slices.Contains(v.Identity.Audiences, policy.DefaultAudience) {
		v.add("spec.identity.audiences", "lacks %s, which the hub's agent presents; add it", policy.DefaultAudience)
	}
}

func (irsaDriver) registration(hub Hub) *policy.Registration {
	hubCluster, hubErr := policy.ParseEKSCluster(hub.ClusterARN)
	managed, managedErr := policy.ParseEKSCluster(hub.ManagedClusterARN)
	if hubErr != nil || managedErr != nil {
		return nil
	}
	return &policy.Registration{Hub: hubCluster, Managed: managed}
}

func (irsaDriver) group(cluster string) string { return "open-cluster-management:" + cluster }

type csrDriver struct{}

func (csrDriver) group(cluster string) string { return "system:open-cluster-management:" + cluster }

func (csrDriver) validate(v *validator, path string) {
	if v.Hub.RoleARN+v.Hub.ExternalID != "" {
		v.add(path+".roleArn", "has no use with driver csr, which makes nothing in AWS; remove it")
	}
}

func (csrDriver) registration(Hub) *policy.Registration { return nil }
