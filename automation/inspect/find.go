package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// Create is a create call whose outcome is not known.
type Create struct {
	Type string
	// Name is the logical name, and UID the cluster's.
	Name, UID string
	Inputs    Inputs
	// Azure holds the inputs of a create on Azure.
	Azure AzureInputs
}

// Inputs are those of a create's inputs that say where to look, under Pulumi's names.
type Inputs struct {
	Name            string   `json:"name"`
	VPCID           string   `json:"vpcId"`
	SubnetID        string   `json:"subnetId"`
	RouteTableID    string   `json:"routeTableId"`
	Destination     string   `json:"destinationCidrBlock"`
	ResourceID      string   `json:"resourceId"`
	Key             string   `json:"key"`
	Value           string   `json:"value"`
	LoadBalancerARN string   `json:"loadBalancerArn"`
	Port            int32    `json:"port"`
	ZoneID          string   `json:"zoneId"`
	RecordType      string   `json:"type"`
	Records         []string `json:"records"`
	URL             string   `json:"url"`
	Role            string   `json:"role"`
	PolicyARN       string   `json:"policyArn"`
	ClusterName     string   `json:"clusterName"`
	PrincipalARN    string   `json:"principalArn"`
	// VPCs are those of a private zone, for which VPCID may be given instead.
	VPCs []spec.ZoneVPC `json:"vpcs"`
}

// ZoneVPC is the ID of the VPC with which a private zone is to be made. It is empty if that is not known.
func (in Inputs) ZoneVPC() string {
	if len(in.VPCs) > 0 {
		return in.VPCs[0].ID
	}
	return in.VPCID
}

// Candidate is a resource that may be the outcome of a create.
type Candidate struct {
	// ID is the one by which the provider imports it.
	ID      string
	Tags    map[string]string
	Comment string
	// Value is a tag's value or a record's target.
	Value string
	// Going is true on AWS while the resource is being deleted.
	Going bool
}

// Find returns the IDs of the resources that a create provably made, and of others' that hold its
// name. It passes over the IDs in known.
func Find(ctx context.Context, account Account, create Create, known []string) (ours, others []string, err error) {
	kind, ok := spec.Kinds[create.Type]
	if !ok {
		return nil, nil, fmt.Errorf("%s is not in the table of kinds", create.Type)
	}
	candidates, err := account.Candidates(ctx, create)
	for _, c := range candidates {
		switch {
		case slices.Contains(known, c.ID):
		case proves(kind.Proof, create, c):
			ours = append(ours, c.ID)
		default:
			others = append(others, c.ID)
		}
	}
	slices.Sort(ours)
	slices.Sort(others)
	return ours, others, err
}

func proves(proof spec.Proof, create Create, c Candidate) bool {
	switch proof {
	case spec.ByTags:
		return c.Tags[tags.KeyUID] == create.UID && c.Tags[tags.KeyResource] == create.Name
	case spec.ByComment:
		return c.Comment == names.ZoneComment(create.UID, create.Name)
	case spec.ByValue:
		if value := create.Azure.Value(); value != "" {
			return strings.EqualFold(c.Value, value)
		}
		return c.Value != "" && (c.Value == create.Inputs.Value || slices.Contains(create.Inputs.Records, c.Value))
	}
	return proof == spec.ByParent
}
