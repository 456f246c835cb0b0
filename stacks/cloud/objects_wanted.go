package cloud

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// UsesKubernetes reports whether the spec has anything to write to Kubernetes, now or once accepted.
func (s Spec) UsesKubernetes() bool {
	return s.Kubernetes.Management != nil || s.Kubernetes.Workload != nil || s.bindsOnHub()
}

func (s Spec) bindsOnHub() bool {
	return s.Hub != nil && s.Hub.Context != "" && s.Hub.ManagedBy == spec.ManagedByBerth
}

// Objects lists what the spec wants in Kubernetes, given the outputs of its cloud stack. While there
// are no outputs, the spec wants only the bindings on its hub.
func (s Spec) Objects(outputs *spec.Outputs, hubAccepted bool) []Object {
	var objects []Object
	management := s.Kubernetes.Management
	if management != nil && outputs != nil {
		objects = append(objects, Object{
			Context: management.Context,
			Ref:     Ref{"v1", KindConfigMap, management.Namespace, "berth-" + outputs.Name},
			Data:    map[string]string{"outputs.json": string(Encode(outputs))},
		})
	}
	if s.Kubernetes.Workload != nil && outputs != nil {
		objects = append(objects, s.workloadObjects(s.Kubernetes.Workload.Context, outputs)...)
	}
	if s.bindsOnHub() && hubAccepted {
		objects = append(objects, s.hubObjects()...)
	}
	return objects
}

func (s Spec) workloadObjects(context string, outputs *spec.Outputs) []Object {
	var objects []Object
	for _, role := range s.Cloud.Roles(s) {
		// The outputs leave out the hub's agent, whose operator annotates its accounts itself.
		if s.Identity.IssuerURL == "" || outputs.Identity == nil || outputs.Identity.Roles[role.Key] == (spec.RoleOutputs{}) {
			continue
		}
		annotation := s.Cloud.Annotations(outputs.Identity.Roles[role.Key])
		for _, account := range role.ServiceAccounts {
			namespace, name, _ := strings.Cut(account, "/")
			objects = append(objects, Object{
				Context: context,
				Ref:     Ref{"v1", KindServiceAccount, namespace, name},
				Data:    annotation,
			})
		}
	}
	if s.LoadBalancerController && len(outputs.Tags) > 0 {
		objects = append(objects, Object{
			Context: context,
			Ref:     Ref{"networking.olm.openshift.io/v1", KindController, "", "cluster"},
			Data:    maps.Clone(outputs.Tags),
		})
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Logical(), b.Logical()) })
	return objects
}

// hubObjects bind the cluster's group to the roles that a hub defines for it, under names of berth's own.
func (s Spec) hubObjects() []Object {
	const rbac = "rbac.authorization.k8s.io/v1"
	const roles = "open-cluster-management:managedcluster:"
	driver, _ := hubDriverOf(s.Cloud, s.Hub.Driver)
	name := s.Hub.ManagedClusterName
	binding := func(kind, namespace, suffix, role string) Object {
		return Object{
			Context:     s.Hub.Context,
			Ref:         Ref{rbac, kind, namespace, "berth:managedcluster:" + name + suffix},
			ClusterRole: roles + role,
			Group:       driver.GroupPrefix + name,
		}
	}
	return []Object{
		binding(KindClusterRoleBinding, "", "", name),
		binding(KindRoleBinding, name, ":registration", "registration"),
		binding(KindRoleBinding, name, ":work", "work"),
	}
}
