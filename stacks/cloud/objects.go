package cloud

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/spec"
)

// KubernetesPluginVersion is the version of Pulumi's Kubernetes provider that every stack asks for.
const KubernetesPluginVersion = "4.24.0"

// ObjectsStack is the name of a cluster's second stack. Apart from the first, an API server that
// cannot be reached never holds up the cloud.
func ObjectsStack(cluster string) string { return cluster + ".k8s" }

// Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// The kinds of object that berth writes. It only patches the last two, which are others'.
const (
	KindConfigMap          = "ConfigMap"
	KindClusterRoleBinding = "ClusterRoleBinding"
	KindRoleBinding        = "RoleBinding"
	KindServiceAccount     = "ServiceAccount"
	KindController         = "AWSLoadBalancerController"
)

// Object is one Kubernetes object that berth makes or patches.
type Object struct {
	Context string `json:"context"`
	Ref
	// Instance is the UID of the object that is patched, so that one which is made again is patched again.
	Instance string `json:"instance,omitempty"`
	// Data is a ConfigMap's data, a service account's annotations or the controller's tags.
	Data map[string]string `json:"data,omitempty"`
	// A binding gives ClusterRole to Group.
	ClusterRole string `json:"clusterRole,omitempty"`
	Group       string `json:"group,omitempty"`
}

// Patched reports whether the object is someone else's.
func (o Object) Patched() bool { return o.Kind == KindServiceAccount || o.Kind == KindController }

// Binds reports whether the object gives the cluster access to its hub.
func (o Object) Binds() bool { return o.ClusterRole != "" }

// Needs is what must exist before the object can be written. A patch would create its object.
func (o Object) Needs() (Ref, bool) {
	if o.Patched() {
		return o.Ref, true
	}
	return Ref{APIVersion: "v1", Kind: "Namespace", Name: o.Namespace}, o.Namespace != ""
}

// Logical is the object's name in the stack.
func (o Object) Logical() string {
	return strings.ToLower(o.Kind) + "-" + names.Hash(o.Context, o.Namespace, o.Name, o.Instance) + "-" + strings.ReplaceAll(o.Name, ":", ".")
}

// ContextProvider is the logical name of a context's provider.
func ContextProvider(context string) string { return "context-" + names.Hash(context) }

// Objects is the whole input of the second stack's program.
type Objects struct {
	UID   string   `json:"uid"`
	Items []Object `json:"items,omitempty"`
}

// UsesKubernetes reports whether the spec has anything to write to Kubernetes, now or once accepted.
func (s Spec) UsesKubernetes() bool {
	return s.Kubernetes.Management != nil || s.Kubernetes.Workload != nil || s.bindsOnHub()
}

func (s Spec) bindsOnHub() bool {
	return s.Hub != nil && s.Hub.Context != "" && s.Hub.ManagedBy == spec.ManagedByBerth
}

// Objects lists what the spec wants in Kubernetes, given the outputs of its cloud stack. While there
// are none, it wants only the bindings on its hub.
func (s Spec) Objects(outputs *spec.Outputs, hubAccepted bool) []Object {
	var objects []Object
	if m := s.Kubernetes.Management; m != nil && outputs != nil {
		objects = append(objects, Object{
			Context: m.Context, Ref: Ref{"v1", KindConfigMap, m.Namespace, "berth-" + outputs.Name},
			Data: map[string]string{"outputs.json": string(Encode(outputs))},
		})
	}
	if w := s.Kubernetes.Workload; w != nil && outputs != nil {
		objects = append(objects, s.workloadObjects(w.Context, outputs)...)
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
			objects = append(objects, Object{Context: context, Ref: Ref{"v1", KindServiceAccount, namespace, name}, Data: annotation})
		}
	}
	if s.LoadBalancerController && len(outputs.Tags) > 0 {
		objects = append(objects, Object{
			Context: context, Ref: Ref{"networking.olm.openshift.io/v1", KindController, "", "cluster"}, Data: maps.Clone(outputs.Tags),
		})
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Logical(), b.Logical()) })
	return objects
}

// hubObjects bind the cluster's group to the roles that a hub defines for it, under names of berth's own.
func (s Spec) hubObjects() []Object {
	const rbac, roles = "rbac.authorization.k8s.io/v1", "open-cluster-management:managedcluster:"
	driver, _ := hubDriverOf(s.Cloud, s.Hub.Driver)
	name := s.Hub.ManagedClusterName
	binding := func(kind, namespace, suffix, role string) Object {
		return Object{
			Context: s.Hub.Context, Ref: Ref{rbac, kind, namespace, "berth:managedcluster:" + name + suffix},
			ClusterRole: roles + role, Group: driver.GroupPrefix + name,
		}
	}
	return []Object{
		binding(KindClusterRoleBinding, "", "", name),
		binding(KindRoleBinding, name, ":registration", "registration"),
		binding(KindRoleBinding, name, ":work", "work"),
	}
}
