package lifecycle

import (
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Request accepts a Refresh, a Repair or an Adopt. It joins an operation that has not begun, since that operation
// will see all that a new one would.
func (c *Cluster) Request(m Moment, action Action, by string) (*Operation, error) {
	if c.DeletionRequestedAt != nil {
		return nil, c.beingDeleted()
	}
	if action.FullRepair() {
		c.Cancelled = false
		c.consent(c.repairLosses()) // The condition Drifted names them.
	}
	queued := c.find(func(op *Operation) bool {
		doesLess := action.FullRepair() && !op.RepairsForPerson()
		return op.Action == action && op.State == status.Queued && op.Generation == c.Generation && !doesLess
	})
	if queued != nil {
		return queued, nil
	}
	return c.enqueue(m, action, by), nil
}

func (c *Cluster) beingDeleted() *Refusal {
	return Refuse(status.ReasonDeleting, "%s is being deleted; wait for the deletion or cancel it", c.Name)
}

// Deletion is a request to delete a cluster.
type Deletion struct {
	By string `json:"by,omitempty"`
	// Force goes on although others' resources are in the way.
	Force bool `json:"force,omitempty"`
	// Retain forgets the cluster and deletes nothing.
	Retain bool `json:"retain,omitempty"`
}

// CheckUnprotected refuses the deletion of a protected cluster.
func (c *Cluster) CheckUnprotected() error {
	if c.Spec.Protected() {
		return Refuse(status.CodeDeletionProtected, "%s is protected; set spec.deletionProtection to false first", c.Name)
	}
	return nil
}

// Delete accepts a deletion, or joins the one under way.
func (c *Cluster) Delete(m Moment, request Deletion) (*Operation, error) {
	if err := c.CheckUnprotected(); err != nil {
		return nil, err
	}
	action := Delete
	if request.Retain {
		action = Retain
	}
	op := c.find((*Operation).destroys)
	switch {
	case op == nil:
		c.DeletionRequestedAt = &m.Now
		op = c.enqueue(m, action, request.By)
		op.Force = request.Force
	case op.Stop != "":
		return nil, Refuse(status.CodeConflict, "the deletion of %s is being cancelled; ask again once %s has ended", c.Name, op.ID)
	case op.Action != action && (op.Action == Retain || op.Active):
		return nil, Refuse(status.CodeConflict, "%s is being deleted with retain=%t; cancel %s first", c.Name, op.Action == Retain, op.ID)
	case request.Force || request.Retain:
		op.Action = action
		op.Force = op.Force || request.Force
		op.NotBefore = m.Now
	}
	return op, nil
}

// Bypassed records that a person has written to the stack with the plain CLI, and has the cloud read afresh.
func (c *Cluster) Bypassed(m Moment, by string, existing []cloud.Resource) {
	c.Observe(existing)
	if c.DeletionRequestedAt == nil {
		c.enqueue(m, Refresh, by)
	}
}
