package cloud

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"
)

var contextName = regexp.MustCompile(`^[\w@][\w@:/.=+-]{0,252}$`)

func (v *Validator) checkKubernetes() {
	const path = "spec.kubernetes"
	const want = "the name of a context in the server's kubeconfig"
	if management := v.Kubernetes.Management; management != nil {
		v.Match(path+".management.context", management.Context, contextName, want)
		at := path + ".management.namespace"
		switch {
		case management.Namespace == "":
			v.Add(at, "is required; give the name of a namespace")
		case len(management.Namespace) > validation.DNS1123LabelMaxLength:
			v.Add(at, "has %d characters; a namespace has 63 at most", len(management.Namespace))
		case !isDNSLabel(management.Namespace):
			v.Add(at, "%q is not valid; give the name of a namespace", management.Namespace)
		}
	}
	if v.Hub != nil && v.Hub.Context != "" {
		v.Match("spec.hub.context", v.Hub.Context, contextName, want)
	}
	if v.Kubernetes.Workload == nil {
		return
	}
	v.Match(path+".workload.context", v.Kubernetes.Workload.Context, contextName, want)
	roleOf := map[string]string{}
	for _, role := range v.Cloud.Roles(v.Spec) {
		for _, account := range Set(role.ServiceAccounts) {
			if other := roleOf[account]; other != "" && role.Key != ManagedRoleKey {
				v.Add("spec.identity.roles", "%s and %s both trust %s, which can be annotated with only one; keep it in one",
					other, role.Key, account)
			}
			roleOf[account] = role.Key
		}
	}
}
