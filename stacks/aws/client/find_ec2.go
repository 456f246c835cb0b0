package client

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// described converts EC2's items.
func described[Item any](items []Item, describe func(Item) (*string, []types.Tag)) []inspect.Candidate {
	return describedWithState(items, func(item Item) (*string, []types.Tag, string) {
		id, tags := describe(item)
		return id, tags, ""
	})
}

// describedWithState converts the items of a kind that takes time to delete, and omits the items that are gone.
func describedWithState[Item any, State ~string](items []Item, describe func(Item) (*string, []types.Tag, State)) []inspect.Candidate {
	var candidates []inspect.Candidate
	for _, item := range items {
		id, tags, state := describe(item)
		if !gone(state) {
			candidates = append(candidates, inspect.Candidate{ID: aws.ToString(id), Tags: ec2Tags(tags), Going: going(state)})
		}
	}
	return candidates
}

// unlessGone hides what EC2 goes on listing for an hour after its deletion.
func unlessGone[State ~string](id *string, state State) *string {
	if gone(state) {
		return nil
	}
	return id
}

func (a *account) vpcs(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := vpcList.read(ctx, a, filters)
	return described(items, vpcList.identify), err
}

func (a *account) taggedSubnets(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := subnetList.read(ctx, a, filters)
	return described(items, subnetList.identify), err
}

func (a *account) gateways(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := gatewayList.read(ctx, a, filters)
	return described(items, gatewayList.identify), err
}

func (a *account) addresses(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := addressList.read(ctx, a, filters)
	return described(items, addressList.identify), err
}

func (a *account) nats(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := natList.read(ctx, a, filters)
	// AWS removes a gateway that failed to come up by itself.
	working := slices.DeleteFunc(items, func(n types.NatGateway) bool { return n.State == types.NatGatewayStateFailed })
	return describedWithState(working, func(n types.NatGateway) (*string, []types.Tag, types.NatGatewayState) {
		return n.NatGatewayId, n.Tags, n.State
	}), err
}

func (a *account) taggedRouteTables(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := tableList.read(ctx, a, filters)
	return described(items, tableList.identify), err
}

func (a *account) endpoints(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := endpointList.read(ctx, a, filters)
	return describedWithState(items, func(e types.VpcEndpoint) (*string, []types.Tag, types.State) {
		return e.VpcEndpointId, e.Tags, e.State
	}), err
}

func (a *account) services(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := serviceList.read(ctx, a, filters)
	return describedWithState(items, func(s types.ServiceConfiguration) (*string, []types.Tag, types.ServiceState) {
		return s.ServiceId, s.Tags, s.ServiceState
	}), err
}

func (a *account) flowLogs(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := flowLogList.read(ctx, a, filters)
	return described(items, flowLogList.identify), err
}

func (a *account) findGroup(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	return a.groups(ctx, slices.Concat(filter("vpc-id", create.Inputs.VPCID), filter("group-name", create.Inputs.Name)))
}

func (a *account) groups(ctx context.Context, filters []types.Filter) ([]inspect.Candidate, error) {
	items, err := groupList.read(ctx, a, filters)
	return described(items, groupList.identify), err
}

func (a *account) findRoute(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	tables, err := tableList.read(ctx, a, filter("route-table-id", create.Inputs.RouteTableID))
	wanted := func(route types.Route) bool {
		return aws.ToString(route.DestinationCidrBlock) == create.Inputs.Destination
	}
	if len(tables) == 0 || !slices.ContainsFunc(tables[0].Routes, wanted) {
		return nil, err
	}
	return one(create.Inputs.RouteTableID+"_"+create.Inputs.Destination, nil), nil
}

func (a *account) findAssociation(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	tables, err := tableList.read(ctx, a, filter("route-table-id", create.Inputs.RouteTableID))
	wanted := func(association types.RouteTableAssociation) bool {
		return aws.ToString(association.SubnetId) == create.Inputs.SubnetID
	}
	if len(tables) == 0 || !slices.ContainsFunc(tables[0].Associations, wanted) {
		return nil, err
	}
	return one(create.Inputs.SubnetID+"/"+create.Inputs.RouteTableID, nil), nil
}

func (a *account) findTag(ctx context.Context, create awscloud.Create) ([]inspect.Candidate, error) {
	subnets, err := subnetList.read(ctx, a, filter("subnet-id", create.Inputs.ResourceID))
	if len(subnets) == 0 {
		return nil, err
	}
	value, ok := ec2Tags(subnets[0].Tags)[create.Inputs.Key]
	if !ok {
		return nil, nil
	}
	return []inspect.Candidate{{ID: create.Inputs.ResourceID + "," + create.Inputs.Key, Value: value}}, nil
}
