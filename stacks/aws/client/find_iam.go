package client

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/berth-infra/berth/components/plan/policy"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

const noSuchEntity = "NoSuchEntity"

func iamTags(list []types.Tag) map[string]string {
	tags := map[string]string{}
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}

func (a *account) findProvider(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	arn := policy.Account{Partition: policy.Partition(a.region), ID: a.id}.Provider(create.Inputs.URL)
	out, err := a.provider(ctx, arn)
	if out == nil {
		return nil, err
	}
	return one(arn, iamTags(out.Tags)), nil
}

func (a *account) findRole(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	role, err := a.role(ctx, create.Inputs.Name)
	if role == nil {
		return nil, err
	}
	return one(create.Inputs.Name, iamTags(role.Tags)), nil
}

func (a *account) findRolePolicy(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	in := &iam.GetRolePolicyInput{RoleName: &create.Inputs.Role, PolicyName: &create.Inputs.Name}
	if _, err := a.iam.GetRolePolicy(ctx, in); err != nil {
		return nil, classify(err, noSuchEntity)
	}
	return one(create.Inputs.Role+":"+create.Inputs.Name, nil), nil
}

func (a *account) findAttachment(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	attached, err := a.managedPolicies(ctx, create.Inputs.Role)
	wanted := awscloud.ManagedPolicy(create.Inputs.Role, create.Inputs.PolicyARN)
	if !slices.Contains(attached, wanted) {
		return nil, err
	}
	return one(wanted.ID, nil), nil
}

func (a *account) findProfile(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	profile, err := a.profile(ctx, create.Inputs.Name)
	if profile == nil {
		return nil, err
	}
	return one(create.Inputs.Name, iamTags(profile.Tags)), nil
}

func (a *account) findAccessEntry(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	out, err := a.eks.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{
		ClusterName:  &create.Inputs.ClusterName,
		PrincipalArn: &create.Inputs.PrincipalARN,
	})
	if err != nil {
		return nil, classify(err, eksNotFound)
	}
	return one(create.Inputs.ClusterName+":"+create.Inputs.PrincipalARN, out.AccessEntry.Tags), nil
}
