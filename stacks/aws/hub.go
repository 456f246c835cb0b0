package aws

import (
	"regexp"
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// irsaDriver is the driver with which the agent assumes a role in the hub's account.
func irsaDriver() cloud.HubDriver {
	return cloud.HubDriver{
		Name:         spec.DriverIRSA,
		GroupPrefix:  "open-cluster-management:",
		Registration: irsaRegistration,
		Validate:     func(v *cloud.Validator) { newValidator(v).irsa("spec.hub") },
	}
}

var eksResource = regexp.MustCompile(`^cluster/[A-Za-z0-9][\w-]{0,99}$`)

func (v validator) irsa(path string) {
	hub, _ := v.arn(path+".clusterArn", v.Hub.ClusterARN, "eks", eksResource, "cluster/hub")
	managed, ok := v.arn(path+".managedClusterArn", v.Hub.ManagedClusterARN, "eks", eksResource, "cluster/name")
	if ok && v.Account != "" && managed.AccountID != v.Account {
		v.Add(path+".managedClusterArn", "is in account %s; name the cluster in its own account %s", managed.AccountID, v.Account)
	}
	v.role(path+".roleArn", v.Hub.RoleARN, hub.AccountID)
	v.externalID(path+".externalId", v.Hub.ExternalID, v.Hub.RoleARN)
	if !slices.Contains(v.Identity.Audiences, policy.DefaultAudience) {
		v.Add("spec.identity.audiences", "lacks %s, which the hub's agent presents; add it", policy.DefaultAudience)
	}
}

func irsaRegistration(hub spec.Hub) *policy.Registration {
	hubCluster, hubErr := policy.ParseEKSCluster(hub.ClusterARN)
	managed, managedErr := policy.ParseEKSCluster(hub.ManagedClusterARN)
	if hubErr != nil || managedErr != nil {
		return nil
	}
	return &policy.Registration{Hub: hubCluster, Managed: managed}
}
