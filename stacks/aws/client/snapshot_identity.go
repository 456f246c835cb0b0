package client

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func (a *account) snapshotProvider(ctx context.Context, resource stored) (any, error) {
	return a.provider(ctx, resource.id)
}

func (a *account) snapshotRole(ctx context.Context, resource stored) (any, error) {
	return a.role(ctx, resource.id)
}

func (a *account) snapshotProfile(ctx context.Context, resource stored) (any, error) {
	return a.profile(ctx, resource.id)
}

func (a *account) snapshotRolePolicy(ctx context.Context, resource stored) (any, error) {
	role, name, _ := strings.Cut(resource.id, ":")
	out, err := a.iam.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
	if err != nil {
		return nil, classify(err, noSuchEntity)
	}
	return out.PolicyDocument, nil
}

func (a *account) snapshotAttachment(ctx context.Context, resource stored) (any, error) {
	attached, err := a.managedPolicies(ctx, resource.inputs.Role)
	wanted := awscloud.ManagedPolicy(resource.inputs.Role, resource.inputs.PolicyARN)
	return first(attached, func(one inspect.Attachment) bool { return one == wanted }), err
}

func (a *account) snapshotPodIdentity(ctx context.Context, resource stored) (any, error) {
	association, err := a.podIdentity(ctx, resource.id)
	return association, classify(err, eksNotFound)
}

func (a *account) snapshotAccessEntry(ctx context.Context, resource stored) (any, error) {
	cluster, principal, _ := strings.Cut(resource.id, ":")
	out, err := a.eks.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &cluster, PrincipalArn: &principal})
	if err != nil {
		return nil, classify(err, eksNotFound)
	}
	return out.AccessEntry, nil
}
