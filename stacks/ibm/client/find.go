package client

import (
	"cmp"
	"context"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/ibm/api"
)

// Candidates pages through the kind's own list, since search lags and no list can be filtered by name.
func (a account) Candidates(ctx context.Context, create inspect.Create) ([]inspect.Candidate, error) {
	inputs := ibm.InputsOf(create.Inputs)
	objects, err := a.listIn(ctx, api.Collection(create.Type, inputs.VPC), inputs.VPC)
	if err != nil {
		return nil, err
	}
	var candidates []inspect.Candidate
	for _, object := range objects {
		if object.Name != inputs.Name && object.Name != inputs.InitialName {
			continue
		}
		candidate := inspect.Candidate{
			ID:    api.ResourceID(create.Type, inputs.VPC, object),
			Value: ibm.CandidateValue(object.Name, object.ResourceGroup.ID),
			Going: object.Status == api.StatusDeleting,
		}
		if object.CRN != "" {
			candidate.Tags, err = a.Tags(ctx, object.CRN)
			if err != nil {
				return nil, err
			}
		}
		candidates = append(candidates, candidate)
	}
	return candidates, nil
}

// listIn lists a VPC's objects of one kind. A VPC that is gone has none.
func (a account) listIn(ctx context.Context, collection api.Path, vpcID string) ([]api.Object, error) {
	objects, err := a.ListIn(ctx, collection, vpcID)
	if !api.HasCode(err, ibm.CodeNotFound) || vpcID == "" {
		return objects, err
	}
	if vpc, err := a.Get(ctx, api.PathOf(ibm.TypeVPC, vpcID)); vpc == nil {
		return nil, err
	}
	return nil, err
}

// Marked takes what exists from each kind's own list, and only the tags from search. A resource whose create was cut
// off before its tagging is known by its name.
func (a account) Marked(ctx context.Context, mark inspect.Mark) (_ []inspect.Marked, err error) {
	var tagged map[string]map[string]string
	if !mark.Exhaustive {
		tagged, err = a.Tagged(ctx, tags.KeyUID, mark.UID)
		if err != nil {
			return nil, err
		}
	}
	var marked []inspect.Marked
	for _, typ := range []string{ibm.TypeVPC, ibm.TypeGateway, ibm.TypeSubnet} {
		if !mark.Covers(typ) {
			continue
		}
		objects, err := shared(ctx, a, typ, func() ([]api.Object, error) { return a.List(ctx, api.Collection(typ, ""), nil) })
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			set := tagged[object.CRN]
			if mark.Exhaustive {
				set, err = a.Tags(ctx, object.CRN)
				if err != nil {
					return nil, err
				}
			}
			uid := cmp.Or(mark.UID, set[tags.KeyUID])
			if uid == "" || object.Status == api.StatusDeleting {
				continue
			}
			name, err := a.markOn(ctx, typ, object, set, uid)
			if err != nil {
				return nil, err
			}
			if name != "" {
				marked = append(marked, inspect.Marked{Type: typ, Name: name, ID: object.ID, UID: uid})
			}
		}
	}
	return marked, nil
}

// markOn returns the logical name in a cluster's mark on an object, or "" if the object does not bear that mark.
// searched are the object's tags if search has found the cluster's UID among them.
func (a account) markOn(ctx context.Context, typ string, object api.Object, searched map[string]string, uid string) (string, error) {
	name := searched[tags.KeyResource]
	if searched[tags.KeyUID] == uid && name != "" && !inspect.Copied(typ, name) {
		return name, nil
	}
	if !names.IBMMadeBy(uid, object.Name) {
		return "", nil
	}
	set, err := a.Tags(ctx, object.CRN)
	if owner, isOwned := set[tags.KeyUID]; err != nil || isOwned && owner != uid {
		return "", err
	}
	switch typ {
	case ibm.TypeVPC:
		return cloud.NetworkName.VPC(), nil
	case ibm.TypeGateway:
		return cloud.NetworkName.PublicGateway(object.Zone.Name), nil
	}
	return cloud.NetworkName.Subnet("subnet-" + object.Name), nil
}
