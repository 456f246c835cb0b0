package inspect

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Inspector is the part of a cloud.Cloud that directs the reads of an Account. Every cloud implements it.
type Inspector interface {
	// GatherNetwork fills in the facts of the region's zones and of the cluster's network.
	GatherNetwork(ctx context.Context, g *Gatherer) error
	// GatherRest fills in all other facts that the spec needs. It runs after GatherNetwork.
	GatherRest(ctx context.Context, g *Gatherer) error
	// Namesakes lists the resources of r whose names someone else could hold. ids holds, by logical name, the IDs of
	// the cluster's resources that stay.
	Namesakes(r *spec.Resolved, ids map[string]string) []Named
	// MarkFor is what to ask one of a spec's accesses for, in the search for the cluster's mark.
	MarkFor(uid string, s cloud.Spec, access spec.Access) Mark
	// AttachmentID is the ID under which a resource with some inputs is listed as an Attachment. It is empty for the
	// kinds that are listed under their ID in the state.
	AttachmentID(typ string, inputs map[string]any) string
	// HoldsValue reports whether a candidate of a kind that is proven ByValue holds the value of a create.
	HoldsValue(create Create, candidate Candidate) bool
	// CheckApplied fails if something that can be checked only after an up keeps the cluster from working.
	CheckApplied(ctx context.Context, accounts *Accounts, r *spec.Resolved, networkID string) error
	// CheckDeletable returns a failure if a resource must not be deleted yet, although the cloud would allow it.
	CheckDeletable(ctx context.Context, account Account, resource cloud.Resource, uid string) *cloud.Failure
}

// Of returns the Inspector of a cloud. If the cloud is unknown, the error is a *cloud.Failure.
func Of(c cloud.Cloud) (Inspector, error) {
	platform := c.Traits().Platform
	if _, err := cloud.Named(platform); err != nil {
		return nil, err
	}
	inspector, ok := c.(Inspector)
	if !ok {
		return nil, fmt.Errorf("the cloud %s has no inspector", platform)
	}
	return inspector, nil
}
