package intake

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// anotherCluster stands for a cluster's name where the reader may not know of that cluster.
const anotherCluster = "another cluster"

// CheckClaims refuses a spec that wants a name which another cluster owns, or deletes what another borrows.
// sees tells by a cluster's labels whether the refusal may name it.
func CheckClaims(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, sees func(labels map[string]string) bool) error {
	holder := func(borrowed bool, keys ...string) (string, error) {
		for _, key := range keys {
			holders, err := tx.Holders(ctx, c.Name, key, borrowed)
			if err != nil {
				return "", err
			}
			if len(holders) == 0 {
				continue
			}
			other, err := tx.Cluster(ctx, holders[0])
			if err != nil || !sees(other.Labels) {
				return anotherCluster, err
			}
			return "cluster " + other.Name, nil
		}
		return "", nil
	}
	var conflicts spec.Faults
	for _, claim := range c.Spec.Defaulted(c.Name).Claims() {
		owner, err := holder(false, claim.Key)
		if err != nil {
			return err
		}
		if owner != "" {
			conflicts = append(conflicts, spec.Fault{Field: claim.Field, Message: fmt.Sprintf("%s belongs to %s; %s", claim.Key, owner, claim.Remedy())})
		}
	}
	if len(conflicts) > 0 {
		return &lifecycle.Refusal{Code: status.CodeConflict, Message: conflicts.Error(), Faults: conflicts}
	}
	for _, s := range c.Standing {
		if !slices.ContainsFunc(c.Allowed, func(consent lifecycle.Consent) bool { return consent.Ends(s) }) || c.DeletionRequestedAt != nil {
			continue
		}
		borrower, err := holder(true, s.Handles()...)
		if err != nil {
			return err
		}
		if borrower != "" {
			return lifecycle.Refuse(status.ReasonInUse, "this change would delete %s %s, which is borrowed by %s; move that cluster first", spec.Kinds[s.Type].Noun, s.ID, borrower)
		}
	}
	return nil
}
