package client

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// podIdentities lists associations by their service accounts. An EKS cluster that is gone has none.
func (a *account) podIdentities(ctx context.Context, in *eks.ListPodIdentityAssociationsInput) ([]entry, error) {
	pages := eks.NewListPodIdentityAssociationsPaginator(a.eks, in)
	return all(ctx, pages, func(page *eks.ListPodIdentityAssociationsOutput) (list []entry) {
		for _, association := range page.Associations {
			list = append(list, entry{
				id:   awscloud.PodIdentityID(aws.ToString(in.ClusterName), aws.ToString(association.AssociationId)),
				name: aws.ToString(association.Namespace) + "/" + aws.ToString(association.ServiceAccount),
			})
		}
		return list
	}, eksNotFound)
}

// findPodIdentity lists whoever's association it is, since a service account has at most one.
func (a *account) findPodIdentity(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	in := create.Inputs
	entries, err := a.podIdentities(ctx, &eks.ListPodIdentityAssociationsInput{
		ClusterName:    &in.ClusterName,
		Namespace:      &in.Namespace,
		ServiceAccount: &in.ServiceAccount,
	})
	if len(entries) == 0 {
		return nil, err
	}
	return a.describeEach(ctx, (*account).describePodIdentity, []string{entries[0].id})
}

func (a *account) searchPodIdentities(ctx context.Context, typ string, mark awscloud.Mark) ([]inspect.Candidate, error) {
	if mark.EKSCluster() == "" {
		return nil, nil
	}
	entries, err := a.podIdentities(ctx, &eks.ListPodIdentityAssociationsInput{ClusterName: new(mark.EKSCluster())})
	if err != nil {
		return nil, err
	}
	return a.describeEach(ctx, (*account).describePodIdentity, examined(entries, typ, mark))
}

func (a *account) podIdentity(ctx context.Context, id string) (*types.PodIdentityAssociation, error) {
	return inspect.Shared(ctx, a.regionalKey("pod identity", id), func() (*types.PodIdentityAssociation, error) {
		cluster, association := awscloud.SplitPodIdentityID(id)
		out, err := a.eks.DescribePodIdentityAssociation(ctx, &eks.DescribePodIdentityAssociationInput{ClusterName: &cluster, AssociationId: &association})
		if err != nil {
			return nil, err
		}
		return out.Association, nil
	})
}

func (a *account) describePodIdentity(ctx context.Context, id string) (*inspect.Description, error) {
	association, err := a.podIdentity(ctx, id)
	if err != nil {
		return nil, classify(err, eksNotFound)
	}
	return &inspect.Description{Tags: association.Tags}, nil
}

func (a *account) podIdentityTagger(id string) tagger {
	return a.eksTagger(func(ctx context.Context) (*string, error) {
		association, err := a.podIdentity(ctx, id)
		if err != nil {
			return nil, err
		}
		return association.AssociationArn, nil
	})
}
