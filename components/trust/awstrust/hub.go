package awstrust

import (
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/eks"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/tagging"
)

// HubArgs describe an accepted cluster. The component's provider must be in the hub's account and region.
type HubArgs struct {
	Registration policy.Registration
	// ManagedClusterName is the name of the ManagedCluster object on the hub.
	ManagedClusterName string
	// ManagedRole, if this program makes it, comes first: IAM refuses to trust a role that does not exist.
	ManagedRole pulumi.Resource
	Tagging     tagging.Policy
}

// HubAccess is the role and the EKS access entry through which a managed cluster's agent reaches its hub.
type HubAccess struct {
	pulumi.ResourceState

	RoleARN pulumi.StringOutput
}

// NewHubAccess declares the hub's side of a registration.
func NewHubAccess(ctx *pulumi.Context, name string, args HubArgs, opts ...pulumi.ResourceOption) (*HubAccess, error) {
	h := &HubAccess{}
	if err := ctx.RegisterComponentResource(names.TypeHub, name, h, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	var first []pulumi.Resource
	if args.ManagedRole != nil {
		first = append(first, args.ManagedRole)
	}
	role, err := iam.NewRole(ctx, names.Child(name).Role("hub"), &iam.RoleArgs{
		Name:             pulumi.String(args.Registration.HubRole()),
		AssumeRolePolicy: pulumi.String(args.Registration.HubTrust().JSON()),
	}, pulumi.Parent(h), pulumi.DependsOn(first))
	if err != nil {
		return nil, fmt.Errorf("hub access %s: %w", name, err)
	}
	// EKS binds an entry to the role's unique ID, so a role that is made again needs a new entry.
	_, err = eks.NewAccessEntry(ctx, names.Child(name).Of("entry"), &eks.AccessEntryArgs{
		ClusterName:      pulumi.String(args.Registration.Hub.Name),
		PrincipalArn:     role.Arn,
		UserName:         pulumi.String(args.ManagedClusterName),
		KubernetesGroups: pulumi.StringArray{pulumi.String("open-cluster-management:" + args.ManagedClusterName)},
	}, pulumi.Parent(h), pulumi.ReplacementTrigger(role.UniqueId), pulumi.DeleteBeforeReplace(true))
	if err != nil {
		return nil, fmt.Errorf("hub access %s: %w", name, err)
	}
	h.RoleARN = role.Arn
	return h, ctx.RegisterResourceOutputs(h, pulumi.Map{"roleArn": h.RoleARN})
}
