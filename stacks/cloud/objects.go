package cloud

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
)

// KubernetesPluginVersion is the version of Pulumi's Kubernetes provider that every stack asks for.
const KubernetesPluginVersion = "4.24.0"

// ObjectsStack is the name of a cluster's second stack. The Kubernetes objects have a stack of their own, so that an
// unreachable API server never holds up the cloud resources.
func ObjectsStack(cluster string) string { return cluster + ".k8s" }

// Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// The kinds of object that berth writes. It only patches the last two, since others own them.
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
	// Instance is the UID of the object that is patched, so that berth patches the object again if it is recreated.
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

// Needs returns what must exist before the object can be written. A patch needs its object, which it would otherwise
// create.
func (o Object) Needs() (Ref, bool) {
	if o.Patched() {
		return o.Ref, true
	}
	return Ref{APIVersion: "v1", Kind: "Namespace", Name: o.Namespace}, o.Namespace != ""
}

// Logical is the object's name in the stack.
func (o Object) Logical() string {
	hash := names.Hash(o.Context, o.Namespace, o.Name, o.Instance)
	return strings.ToLower(o.Kind) + "-" + hash + "-" + strings.ReplaceAll(o.Name, ":", ".")
}

// ContextProvider is the logical name of a context's provider.
func ContextProvider(context string) string { return "context-" + names.Hash(context) }

// Objects is the whole input of the second stack's program.
type Objects struct {
	UID   string   `json:"uid"`
	Items []Object `json:"items,omitempty"`
}
