package intake

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// CheckClaims refuses a spec that wants a name which another cluster owns, or deletes what another cluster borrows.
// sees tells by a cluster's labels whether the refusal may name that cluster.
func CheckClaims(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, sees func(labels map[string]string) bool) error {
	others := otherClusters{tx: tx, except: c.Name, sees: sees}
	if err := others.checkNames(ctx, c); err != nil {
		return err
	}
	if c.DeletionRequestedAt != nil {
		return nil
	}
	return others.checkBorrowers(ctx, c)
}

// otherClusters reads the claims of every cluster but one.
type otherClusters struct {
	tx     *store.Tx
	except string
	sees   func(labels map[string]string) bool
}

func (o otherClusters) checkNames(ctx context.Context, c *lifecycle.Cluster) error {
	var conflicts spec.Faults
	for _, claim := range cloud.Defaulted(c.Name, c.Spec).Claims() {
		owners, err := o.tx.Owners(ctx, o.except, claim.Key)
		if err != nil {
			return fmt.Errorf("finding the owner of %s: %w", claim.Key, err)
		}
		if len(owners) == 0 {
			continue
		}
		owner, err := o.describe(ctx, owners[0])
		if err != nil {
			return err
		}
		conflicts = append(conflicts, spec.Fault{Field: claim.Field, Message: fmt.Sprintf("%s belongs to %s; %s", claim.Key, owner, claim.Remedy())})
	}
	if len(conflicts) > 0 {
		return &lifecycle.Refusal{Code: status.CodeConflict, Message: conflicts.Error(), Faults: conflicts}
	}
	return nil
}

// checkBorrowers refuses the consented loss of a resource that another cluster borrows.
func (o otherClusters) checkBorrowers(ctx context.Context, c *lifecycle.Cluster) error {
	for _, resource := range c.Existing {
		if !c.Consents.AllowDeleting(resource) {
			continue
		}
		for _, key := range resource.Handles() {
			borrowers, err := o.tx.Borrowers(ctx, o.except, key)
			if err != nil {
				return fmt.Errorf("finding the borrowers of %s: %w", key, err)
			}
			if len(borrowers) == 0 {
				continue
			}
			borrower, err := o.describe(ctx, borrowers[0])
			if err != nil {
				return err
			}
			return lifecycle.Refuse(status.ReasonInUse, "this change would delete %s %s, which is borrowed by %s; move that cluster first",
				cloud.KindOf(resource.Type).Noun, resource.ID, borrower)
		}
	}
	return nil
}

// describe is how a refusal speaks of a cluster. It gives the name only to a reader who may see that cluster.
func (o otherClusters) describe(ctx context.Context, name string) (string, error) {
	other, err := o.tx.Record(ctx, name)
	if err != nil {
		return "", fmt.Errorf("reading cluster %s: %w", name, err)
	}
	if !o.sees(other.Header().Labels) {
		return "another cluster", nil
	}
	return "cluster " + name, nil
}
