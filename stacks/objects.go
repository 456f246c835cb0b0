package stacks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
)

const rbacGroup = "rbac.authorization.k8s.io"

// ObjectsProgram returns the program of a cluster's second stack. Its providers name only a context, and
// find the kubeconfig through the CLI's environment, so nothing of that reaches the state.
func ObjectsProgram(objects *cloud.Objects) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		marked, err := program.Stamp(ctx, objects.UID, 0)
		if err != nil {
			return err
		}
		providers := map[string]*kubernetes.Provider{}
		for _, o := range objects.Items {
			if providers[o.Context] == nil {
				providers[o.Context], err = kubernetes.NewProvider(ctx, cloud.ContextProvider(o.Context), &kubernetes.ProviderArgs{
					Context:               pulumi.String(o.Context),
					EnableServerSideApply: pulumi.Bool(true),
					// Otherwise a change of data would delete the ConfigMap and make it again.
					EnableConfigMapMutable: pulumi.Bool(true),
				}, pulumi.Version(cloud.KubernetesPluginVersion), pulumi.Parent(marked))
				if err != nil {
					return err
				}
			}
			if err := declareObject(ctx, objects.UID, o, pulumi.Provider(providers[o.Context])); err != nil {
				return fmt.Errorf("%s: %w", o.Ref, err)
			}
		}
		return nil
	}
}

func declareObject(ctx *pulumi.Context, uid string, o cloud.Object, provider pulumi.ResourceOption) (err error) {
	var namespace pulumi.StringPtrInput
	if o.Namespace != "" {
		namespace = pulumi.String(o.Namespace)
	}
	// With a fixed field manager, a write that is repeated after a crash owns the same fields as the first.
	annotations := map[string]string{"pulumi.com/patchFieldManager": "berth-" + uid, "pulumi.com/skipAwait": "true"}
	// By the provider's default a deleted binding would go on granting access until the garbage collector came by.
	prompt := tags.Merge(annotations, map[string]string{"pulumi.com/deletionPropagationPolicy": "background"})
	owned := metav1.ObjectMetaArgs{
		Name: pulumi.String(o.Name), Namespace: namespace, Annotations: pulumi.ToStringMap(prompt),
		Labels: pulumi.StringMap{"app.kubernetes.io/managed-by": pulumi.String("berth"), tags.KeyUID: pulumi.String(uid)},
	}
	patched := metav1.ObjectMetaPatchArgs{Name: pulumi.String(o.Name), Namespace: namespace, Annotations: pulumi.ToStringMap(annotations)}
	role := rbacv1.RoleRefArgs{ApiGroup: pulumi.String(rbacGroup), Kind: pulumi.String("ClusterRole"), Name: pulumi.String(o.ClusterRole)}
	group := rbacv1.SubjectArray{rbacv1.SubjectArgs{ApiGroup: pulumi.String(rbacGroup), Kind: pulumi.String("Group"), Name: pulumi.String(o.Group)}}

	switch o.Kind {
	case cloud.KindConfigMap:
		_, err = corev1.NewConfigMap(ctx, o.Logical(), &corev1.ConfigMapArgs{Metadata: owned, Data: pulumi.ToStringMap(o.Data)}, provider)
	case cloud.KindClusterRoleBinding:
		_, err = rbacv1.NewClusterRoleBinding(ctx, o.Logical(), &rbacv1.ClusterRoleBindingArgs{Metadata: owned, RoleRef: role, Subjects: group}, provider)
	case cloud.KindRoleBinding:
		_, err = rbacv1.NewRoleBinding(ctx, o.Logical(), &rbacv1.RoleBindingArgs{Metadata: owned, RoleRef: role, Subjects: group}, provider)
	case cloud.KindServiceAccount:
		patched.Annotations = pulumi.ToStringMap(tags.Merge(annotations, o.Data))
		_, err = corev1.NewServiceAccountPatch(ctx, o.Logical(), &corev1.ServiceAccountPatchArgs{Metadata: patched}, provider)
	case cloud.KindController:
		var list pulumi.Array
		for _, key := range slices.Sorted(maps.Keys(o.Data)) {
			list = append(list, pulumi.Map{"key": pulumi.String(key), "value": pulumi.String(o.Data[key])})
		}
		_, err = apiextensions.NewCustomResourcePatch(ctx, o.Logical(), &apiextensions.CustomResourcePatchArgs{
			ApiVersion: pulumi.String(o.APIVersion), Kind: pulumi.String(o.Kind),
			Metadata:    metav1.ObjectMetaArgs{Name: patched.Name, Annotations: patched.Annotations},
			OtherFields: kubernetes.UntypedArgs{"spec": pulumi.Map{"additionalResourceTags": list}},
		}, provider)
	default:
		err = fmt.Errorf("unknown kind %q", o.Kind)
	}
	return err
}
