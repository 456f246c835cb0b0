package client

import (
	"context"
	"fmt"
	"slices"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// stored is a resource with its inputs decoded.
type stored struct {
	id     string
	inputs awscloud.Inputs
}

// snapshotter reads all that the provider compares of one resource. It returns nil if the resource does not exist.
// It makes only calls that the provider's own read or the survey makes too, and so needs no other permission.
type snapshotter func(a *account, ctx context.Context, resource stored) (any, error)

// snapshotters has one entry for each kind. A test checks that none is missing.
var snapshotters = map[string]snapshotter{
	awscloud.TypeVPC:              (*account).snapshotVPC,
	awscloud.TypeRange:            (*account).snapshotRange,
	awscloud.TypeSubnet:           whole(subnetList),
	awscloud.TypeTag:              (*account).snapshotTag,
	awscloud.TypeGateway:          whole(gatewayList),
	awscloud.TypeAddress:          whole(addressList),
	awscloud.TypeNAT:              whole(natList),
	awscloud.TypeRouteTable:       (*account).snapshotTable,
	awscloud.TypeRoute:            (*account).snapshotRoute,
	awscloud.TypeRouteAssociation: (*account).snapshotAssociation,
	awscloud.TypeTransit:          whole(transitList),
	awscloud.TypeFlowLog:          whole(flowLogList),
	awscloud.TypeEndpoint:         whole(endpointList),
	awscloud.TypeSecurityGroup:    whole(groupList),
	awscloud.TypeEndpointService:  (*account).snapshotService,
	awscloud.TypeLoadBalancer:     (*account).snapshotBalancer,
	awscloud.TypeTargetGroup:      (*account).snapshotTargetGroup,
	awscloud.TypeListener:         (*account).snapshotListener,
	awscloud.TypeZone:             (*account).snapshotZone,
	awscloud.TypeRecord:           (*account).snapshotRecord,
	awscloud.TypeOIDCProvider:     (*account).snapshotProvider,
	awscloud.TypeRole:             (*account).snapshotRole,
	awscloud.TypeRolePolicy:       (*account).snapshotRolePolicy,
	awscloud.TypeRoleAttachment:   (*account).snapshotAttachment,
	awscloud.TypeInstanceProfile:  (*account).snapshotProfile,
	awscloud.TypePodIdentity:      (*account).snapshotPodIdentity,
	awscloud.TypeAccessEntry:      (*account).snapshotAccessEntry,
}

// restless names the fields that change with the use of a resource.
func restless(inspect.Stored) []string {
	return []string{"AvailableIpAddressCount", "RoleLastUsed", "ResourceRecordSetCount"}
}

func (a *account) Snapshot(ctx context.Context, resources []inspect.Stored) ([]string, error) {
	balancingTags, err := a.balancingTagsOf(ctx, resources)
	if err != nil {
		return nil, err
	}
	return inspect.Digests(resources, restless, func(resource inspect.Stored) (any, error) {
		snapshot, known := snapshotters[resource.Type]
		if !known {
			return nil, fmt.Errorf("no way to read a %s", resource.Type)
		}
		decoded := stored{id: resource.ID}
		cloud.Reshape(resource.Inputs, &decoded.inputs)
		value, err := snapshot(a, ctx, decoded)
		if !isBalancing(resource) || value == nil {
			return value, err
		}
		if balancingTags[resource.ID] == nil {
			return nil, err // One resource that has gone fails the call for the tags of all.
		}
		return withTags{Value: value, Tags: balancingTags[resource.ID]}, err
	})
}

// withTags is a resource whose tags take a call of their own.
type withTags struct {
	Value any
	Tags  map[string]string
}

func isBalancing(resource inspect.Stored) bool {
	return slices.Contains([]string{awscloud.TypeLoadBalancer, awscloud.TypeTargetGroup, awscloud.TypeListener}, resource.Type)
}

// balancingTagsOf reads the tags of all of Elastic Load Balancing's resources among some, in as few calls as it can.
func (a *account) balancingTagsOf(ctx context.Context, resources []inspect.Stored) (map[string]map[string]string, error) {
	var arns []string
	for _, resource := range resources {
		if isBalancing(resource) {
			arns = append(arns, resource.ID)
		}
	}
	byARN := map[string]map[string]string{}
	for some := range slices.Chunk(arns, awscloud.BalancersPerCall) {
		found, err := a.withBalancerTags(ctx, some...)
		if err != nil {
			return nil, err
		}
		for _, candidate := range found {
			byARN[candidate.ID] = candidate.Tags
		}
	}
	return byARN, nil
}

// first returns the first item that matches, or nil.
func first[Item any](items []Item, match func(Item) bool) any {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
