package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/berth-infra/berth/components/plan/tags"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// searcher lists the resources of one kind that may bear a mark, with their tags or comments.
type searcher func(a *account, ctx context.Context, typ string, mark awscloud.Mark) ([]inspect.Candidate, error)

// searchers has one entry for each of the table's marked kinds. A test checks that none is missing.
var searchers = []struct {
	typ    string
	search searcher
}{
	{awscloud.TypeVPC, byUID((*account).vpcs)},
	{awscloud.TypeSubnet, byUID((*account).taggedSubnets)},
	{awscloud.TypeGateway, byUID((*account).gateways)},
	{awscloud.TypeAddress, byUID((*account).addresses)},
	{awscloud.TypeNAT, byUID((*account).nats)},
	{awscloud.TypeRouteTable, byUID((*account).taggedRouteTables)},
	{awscloud.TypeTransit, byUID((*account).transits)},
	{awscloud.TypeFlowLog, byUID((*account).flowLogs)},
	{awscloud.TypeEndpoint, byUID((*account).endpoints)},
	{awscloud.TypeSecurityGroup, byUID((*account).groups)},
	{awscloud.TypeEndpointService, byUID((*account).services)},
	{awscloud.TypeLoadBalancer, inBatches((*account).allBalancers)},
	{awscloud.TypeTargetGroup, inBatches((*account).allTargetGroups)},
	{awscloud.TypeZone, (*account).searchZones},
	{awscloud.TypeOIDCProvider, oneByOne((*account).allProviders)},
	{awscloud.TypeRole, oneByOne((*account).allRoles)},
	{awscloud.TypeInstanceProfile, oneByOne((*account).allProfiles)},
	{awscloud.TypePodIdentity, (*account).searchPodIdentities},
}

func (a *account) Marked(ctx context.Context, sought inspect.Mark) ([]inspect.Marked, error) {
	mark := awscloud.Mark{Mark: sought}
	var list []inspect.Marked
	for _, kind := range searchers {
		if !mark.Covers(kind.typ) {
			continue
		}
		candidates, err := kind.search(a, ctx, kind.typ, mark)
		if err != nil {
			return nil, fmt.Errorf("searching each %s for the cluster's mark: %w", cloud.KindOf(kind.typ).Noun, err)
		}
		for _, candidate := range candidates {
			marked, sought := mark.On(kind.typ, candidate)
			if sought && !candidate.Going {
				list = append(list, marked)
			}
		}
	}
	return list, nil
}

func byUID(list ec2Lister) searcher {
	return func(a *account, ctx context.Context, _ string, mark awscloud.Mark) ([]inspect.Candidate, error) {
		if mark.UID == "" {
			return list(a, ctx, filter("tag-key", tags.KeyUID))
		}
		return list(a, ctx, filter(uidFilter, mark.UID))
	}
}

// searchZones reads the tags of the zones whose comment has the mark, and in an exhaustive search those of all.
func (a *account) searchZones(ctx context.Context, typ string, mark awscloud.Mark) ([]inspect.Candidate, error) {
	zones, err := inspect.Shared(ctx, a.key(typ), func() ([]inspect.Candidate, error) { return a.allZones(ctx) })
	if err != nil {
		return nil, err
	}
	var found []inspect.Candidate
	for _, zone := range zones {
		if _, commented := mark.On(typ, zone); !commented && !mark.Exhaustive {
			continue
		}
		zone.Tags, err = a.zoneTags(ctx, zone.ID)
		if err != nil {
			return nil, err
		}
		if zone.Tags != nil {
			found = append(found, zone)
		}
	}
	return found, nil
}

// entry is an item of a list that has no tags.
type entry struct{ id, name string }

type entryLister func(*account, context.Context) ([]entry, error)

// examined are the IDs of the entries whose tags are to be read.
func examined(entries []entry, typ string, mark awscloud.Mark) []string {
	var ids []string
	for _, item := range entries {
		if mark.Examines(typ, item.name, len(entries)) {
			ids = append(ids, item.id)
		}
	}
	return ids
}

// oneByOne serves IAM, which gives the tags of one resource in a call.
func oneByOne(list entryLister) searcher {
	return func(a *account, ctx context.Context, typ string, mark awscloud.Mark) ([]inspect.Candidate, error) {
		entries, err := inspect.Shared(ctx, a.key(typ), func() ([]entry, error) { return list(a, ctx) })
		if err != nil {
			return nil, err
		}
		describe := func(a *account, ctx context.Context, name string) (*inspect.Description, error) {
			description, err := taggables[typ].describe(a, ctx, name)
			// Organizations hide their own roles from an account's other principals. berth never makes a role
			// or a profile under such a name, whereas a provider may belong to an earlier spec's issuer.
			refusal, refused := errors.AsType[*inspect.Error](err)
			if refused && refusal.Code == "AccessDenied" && typ != awscloud.TypeOIDCProvider && !mark.Gives(typ, name) {
				return nil, nil
			}
			return description, err
		}
		return a.describeEach(ctx, describe, examined(entries, typ, mark))
	}
}

// describeEach skips the resources that have gone since they were listed.
func (a *account) describeEach(ctx context.Context, describe describer, ids []string) ([]inspect.Candidate, error) {
	var found []inspect.Candidate
	for _, id := range ids {
		description, err := describe(a, ctx, id)
		if err != nil {
			return nil, err
		}
		if description != nil {
			found = append(found, inspect.Candidate{ID: id, Tags: description.Tags})
		}
	}
	return found, nil
}

// inBatches serves Elastic Load Balancing.
func inBatches(list entryLister) searcher {
	return func(a *account, ctx context.Context, typ string, mark awscloud.Mark) ([]inspect.Candidate, error) {
		entries, err := list(a, ctx)
		if err != nil {
			return nil, err
		}
		var found []inspect.Candidate
		for arns := range slices.Chunk(examined(entries, typ, mark), awscloud.BalancersPerCall) {
			batch, err := a.withBalancerTags(ctx, arns...)
			if err == nil && len(batch) == 0 {
				// One resource that has gone since it was listed fails the whole call.
				batch, err = a.describeEach(ctx, (*account).describeBalancing, arns)
			}
			if err != nil {
				return nil, err
			}
			found = append(found, batch...)
		}
		return found, nil
	}
}

// The largest pages that the services give.
const (
	balancingPage = 400
	iamPage       = 1000
)

func (a *account) allBalancers(ctx context.Context) (list []entry, err error) {
	balancers, err := a.balancers(ctx)
	for _, balancer := range balancers {
		list = append(list, entry{id: aws.ToString(balancer.LoadBalancerArn), name: aws.ToString(balancer.LoadBalancerName)})
	}
	return list, err
}

func (a *account) allTargetGroups(ctx context.Context) (list []entry, err error) {
	groups, err := a.targetGroups(ctx)
	for _, group := range groups {
		list = append(list, entry{id: aws.ToString(group.TargetGroupArn), name: aws.ToString(group.TargetGroupName)})
	}
	return list, err
}

func (a *account) allProviders(ctx context.Context) ([]entry, error) {
	out, err := a.iam.ListOpenIDConnectProviders(ctx, &iam.ListOpenIDConnectProvidersInput{})
	if err != nil {
		return nil, classify(err)
	}
	var list []entry
	for _, provider := range out.OpenIDConnectProviderList {
		list = append(list, entry{id: aws.ToString(provider.Arn), name: aws.ToString(provider.Arn)})
	}
	return list, nil
}

// allRoles leaves out AWS's own roles. Any other path may be that of an earlier spec.
func (a *account) allRoles(ctx context.Context) ([]entry, error) {
	pages := iam.NewListRolesPaginator(a.iam, &iam.ListRolesInput{MaxItems: aws.Int32(iamPage)})
	return all(ctx, pages, func(page *iam.ListRolesOutput) (list []entry) {
		for _, role := range page.Roles {
			if !awscloud.AmazonsPath(aws.ToString(role.Path)) {
				list = append(list, entry{id: aws.ToString(role.RoleName), name: aws.ToString(role.RoleName)})
			}
		}
		return list
	})
}

func (a *account) allProfiles(ctx context.Context) ([]entry, error) {
	pages := iam.NewListInstanceProfilesPaginator(a.iam, &iam.ListInstanceProfilesInput{MaxItems: aws.Int32(iamPage)})
	return all(ctx, pages, func(page *iam.ListInstanceProfilesOutput) (list []entry) {
		for _, profile := range page.InstanceProfiles {
			list = append(list, entry{
				id:   aws.ToString(profile.InstanceProfileName),
				name: aws.ToString(profile.InstanceProfileName),
			})
		}
		return list
	})
}
