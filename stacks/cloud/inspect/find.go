package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
)

// Create is a create call whose outcome is not known.
type Create struct {
	Type string
	// Name is the resource's logical name, and UID is the cluster's UID.
	Name, UID string
	// Inputs is any value whose JSON has the create's inputs under Pulumi's names. Each cloud decodes
	// the value into a type of its own.
	Inputs any
}

// Candidate is a resource that may be the outcome of a create.
type Candidate struct {
	// ID is the ID by which the provider imports the resource.
	ID      string
	Tags    map[string]string
	Comment string
	// Value is a tag's value or a record's target.
	Value string
	// Going is true while the resource is being deleted.
	Going bool
}

// Find returns the IDs of the resources that a create provably made, and of others' resources that hold the
// create's name. It skips the IDs in known.
func Find(ctx context.Context, account Account, create Create, known []string) (ours, others []string, err error) {
	kind, ok := cloud.LookupKind(create.Type)
	if !ok {
		return nil, nil, fmt.Errorf("%s is not in the table of kinds", create.Type)
	}
	inspector, err := Of(cloud.OfType(create.Type))
	if err != nil {
		return nil, nil, err
	}
	candidates, err := account.Candidates(ctx, create)
	for _, candidate := range candidates {
		switch {
		case slices.Contains(known, candidate.ID):
		case proves(inspector, kind.Proof, create, candidate):
			ours = append(ours, candidate.ID)
		default:
			others = append(others, candidate.ID)
		}
	}
	slices.Sort(ours)
	slices.Sort(others)
	return ours, others, err
}

func proves(inspector Inspector, proof cloud.Proof, create Create, candidate Candidate) bool {
	switch proof {
	case cloud.ByTags:
		return candidate.Tags[tags.KeyUID] == create.UID && candidate.Tags[tags.KeyResource] == create.Name
	case cloud.ByComment:
		return candidate.Comment == names.ZoneComment(create.UID, create.Name)
	case cloud.ByValue:
		return inspector.HoldsValue(create, candidate)
	}
	return proof == cloud.ByParent
}
