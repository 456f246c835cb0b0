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
// find the kubeconfig through the CLI's environment, so no part of the kubeconfig gets into the state.
func ObjectsProgram(objects *cloud.Objects) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		stamp, err := program.Stamp(ctx, objects.UID, 0)
		if err != nil {
			return err
		}
		providers := map[string]*kubernetes.Provider{}
		for _, object := range objects.Items {
			if providers[object.Context] == nil {
				providers[object.Context], err = kubernetes.NewProvider(ctx, cloud.ContextProvider(object.Context), &kubernetes.ProviderArgs{
					Context:               pulumi.String(object.Context),
					EnableServerSideApply: pulumi.Bool(true),
					// Otherwise a change of data would delete the ConfigMap and make it again.
					EnableConfigMapMutable: pulumi.Bool(true),
				}, pulumi.Version(cloud.KubernetesPluginVersion), pulumi.Parent(stamp))
				if err != nil {
					return fmt.Errorf("declaring the provider for the context %s: %w", object.Context, err)
				}
			}
			if err := declareObject(ctx, objects.UID, object, pulumi.Provider(providers[object.Context])); err != nil {
				return fmt.Errorf("%s: %w", object.Ref, err)
			}
		}
		return nil
	}
}

func declareObject(ctx *pulumi.Context, uid string, object cloud.Object, provider pulumi.ResourceOption) (err error) {
	var namespace pulumi.StringPtrInput
	if object.Namespace != "" {
		namespace = pulumi.String(object.Namespace)
	}
	// With a fixed field manager, a write that is repeated after a crash owns the same fields as the first.
	annotations := map[string]string{"pulumi.com/patchFieldManager": "berth-" + uid, "pulumi.com/skipAwait": "true"}
	// By the provider's default a deleted binding would go on granting access until the garbage collector came by.
	inBackground := tags.Merge(annotations, map[string]string{"pulumi.com/deletionPropagationPolicy": "background"})
	owned := metav1.ObjectMetaArgs{
		Name:        pulumi.String(object.Name),
		Namespace:   namespace,
		Annotations: pulumi.ToStringMap(inBackground),
		Labels:      pulumi.StringMap{"app.kubernetes.io/managed-by": pulumi.String("berth"), tags.KeyUID: pulumi.String(uid)},
	}
	patched := metav1.ObjectMetaPatchArgs{
		Name:        pulumi.String(object.Name),
		Namespace:   namespace,
		Annotations: pulumi.ToStringMap(annotations),
	}
	role := rbacv1.RoleRefArgs{
		ApiGroup: pulumi.String(rbacGroup),
		Kind:     pulumi.String("ClusterRole"),
		Name:     pulumi.String(object.ClusterRole),
	}
	group := rbacv1.SubjectArray{rbacv1.SubjectArgs{
		ApiGroup: pulumi.String(rbacGroup),
		Kind:     pulumi.String("Group"),
		Name:     pulumi.String(object.Group),
	}}

	switch object.Kind {
	case cloud.KindConfigMap:
		_, err = corev1.NewConfigMap(ctx, object.Logical(), &corev1.ConfigMapArgs{
			Metadata: owned,
			Data:     pulumi.ToStringMap(object.Data),
		}, provider)
	case cloud.KindClusterRoleBinding:
		_, err = rbacv1.NewClusterRoleBinding(ctx, object.Logical(), &rbacv1.ClusterRoleBindingArgs{
			Metadata: owned,
			RoleRef:  role,
			Subjects: group,
		}, provider)
	case cloud.KindRoleBinding:
		_, err = rbacv1.NewRoleBinding(ctx, object.Logical(), &rbacv1.RoleBindingArgs{
			Metadata: owned,
			RoleRef:  role,
			Subjects: group,
		}, provider)
	case cloud.KindServiceAccount:
		patched.Annotations = pulumi.ToStringMap(tags.Merge(annotations, object.Data))
		_, err = corev1.NewServiceAccountPatch(ctx, object.Logical(), &corev1.ServiceAccountPatchArgs{Metadata: patched}, provider)
	case cloud.KindController:
		var list pulumi.Array
		for _, key := range slices.Sorted(maps.Keys(object.Data)) {
			list = append(list, pulumi.Map{"key": pulumi.String(key), "value": pulumi.String(object.Data[key])})
		}
		_, err = apiextensions.NewCustomResourcePatch(ctx, object.Logical(), &apiextensions.CustomResourcePatchArgs{
			ApiVersion:  pulumi.String(object.APIVersion),
			Kind:        pulumi.String(object.Kind),
			Metadata:    metav1.ObjectMetaArgs{Name: patched.Name, Annotations: patched.Annotations},
			OtherFields: kubernetes.UntypedArgs{"spec": pulumi.Map{"additionalResourceTags": list}},
		}, provider)
	default:
		err = fmt.Errorf("unknown kind %q", object.Kind)
	}
	return err
}
