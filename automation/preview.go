package automation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview works out what a Put would do, and with no body what an up of the stored spec would. It refuses
// what that Put would refuse, except that a destructive change is shown.
func (s *Service) Preview(ctx context.Context, w Write) (status.Operation, error) {
	var op *lifecycle.Operation
	if _, err := s.update(ctx, lifecycle.PreviewRecord(w.Name, s.moment().NewID()), func(tx *store.Tx, record *lifecycle.Cluster) error {
		c, err := tx.Cluster(ctx, w.Name)
		if err != nil {
			return err
		}
		doc := spec.Document{Cluster: c.Cluster}
		if len(bytes.TrimSpace(w.Body)) > 0 {
			doc = spec.Read(w.Body)
		} else if !c.Exists() || hidden(ctx, c) {
			return noCluster(w.Name)
		}
		if hidden(ctx, c) {
			return nameTaken(c.Name)
		}
		if err := s.rehearse(ctx, tx, c, doc); err != nil {
			return err
		}
		op = record.Propose(s.moment(), by(ctx), c)
		record.Proposal.Selector = CallerOf(ctx).Labels
		return nil
	}); err != nil {
		return status.Operation{}, err
	}
	return op.Operation, nil
}

// rehearse applies a document to a copy of a record that is never saved.
func (s *Service) rehearse(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, doc spec.Document) error {
	if c.Exists() && c.DeletionRequestedAt != nil {
		return lifecycle.Refuse(status.ReasonDeleting, "%s is being deleted, so there is nothing to preview", c.Name)
	}
	if _, err := s.apply(ctx, tx, c, lifecycle.Change{Document: doc, AllowDestructive: true}); err != nil {
		return err
	}
	return checkClaims(ctx, tx, c)
}

// proposed is the cluster as it is now, with the proposal applied. It may have changed since the request.
func (a *attempt) proposed() (c *lifecycle.Cluster, err error) {
	proposal := a.cluster.Proposal.Cluster
	_, err = a.lease.Update(a.held, func(tx *store.Tx, _ *lifecycle.Cluster) (err error) {
		if c, err = tx.Cluster(a.held, proposal.Name); err != nil {
			return err
		}
		if c.UID != "" && !a.cluster.Proposal.Sees(c) {
			return nameTaken(c.Name)
		}
		return a.rehearse(a.held, tx, c, spec.Document{Cluster: proposal})
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, &spec.Failure{Code: refusal.Code, Message: refusal.Message}
	}
	return c, err
}

// noteConditions gives the preview the conditions that its cluster has now.
func (a *attempt) noteConditions() error {
	_, err := a.lease.Update(a.held, func(tx *store.Tx, record *lifecycle.Cluster) error {
		c, err := tx.Cluster(a.held, record.Proposal.Cluster.Name)
		if err == nil && c.Exists() && record.Proposal.Sees(c) {
			record.Proposal.Conditions = c.Status.Conditions
		}
		return err
	})
	return err
}

func (a *attempt) preview(ctx context.Context) (*lifecycle.Plan, error) {
	if a.op.Exhausted() {
		return nil, &spec.Failure{Code: status.ReasonInterrupted, Message: "the preview was interrupted too often"}
	}
	c, err := a.proposed()
	if err != nil {
		return nil, err
	}
	state, err := a.previewedState(c)
	if err != nil {
		return nil, err
	}
	if err := a.tell(status.EventInfo, "looking up what the spec refers to in the cloud"); err != nil {
		return nil, err
	}
	a.in = c.Foresee(a.policy)
	resolving := &convergence{attempt: a}
	r, err := resolving.resolve(ctx)
	if err != nil {
		return nil, err
	}
	for _, failure := range resolving.hub {
		if err := a.warn("the hub's part is left out: %s", failure.Message); err != nil {
			return nil, err
		}
	}
	if err := a.tell(status.EventInfo, "comparing the spec with the stack's state"); err != nil {
		return nil, err
	}
	result := a.session.Run(ctx, engine.Request{Action: engine.Preview, Resolved: a.keeper(c).over(r, asStored(state)), Excludes: state.Held(r.Held)})
	if len(result.Failures) > 0 {
		return nil, failures(result.Failures)
	} else if result.Stopped {
		return nil, errStopped
	}
	change := explain.Change{After: r, Losses: spec.Losses(state.Standing(), r)}
	if c.Applied != nil {
		change.Before = c.Applied.Resolved
	}
	change.Steps = stepsOf(result.Planned, change.Losses)
	return &lifecycle.Plan{Steps: change.Steps, Effects: change.Effects(), Standing: len(state.Nodes())}, nil
}

// previewedState is that of the cluster's stack or, if it has none, of one that ends with the session.
func (a *attempt) previewedState(c *lifecycle.Cluster) (*engine.State, error) {
	state, err := a.session.Load()
	if err != nil {
		return nil, err
	}
	if failure := c.CheckStack(&lifecycle.Operation{}, state.Stamp()); failure != nil {
		return nil, failure
	}
	if len(state.Creates()) > 0 || slices.ContainsFunc(c.Live, func(op *lifecycle.Operation) bool { return op.Active && op.Kind != status.Refresh }) {
		if err := a.warn("another operation has not finished with %s, so some of these steps may be its own", c.Name); err != nil {
			return nil, err
		}
	}
	if state.Exists {
		return state, nil
	}
	if err := a.session.UseScratch(); err != nil {
		return nil, err
	}
	return a.session.Create()
}

// stepsOf shows a loss as the replacement that an up makes of it, where the provider would update in place.
func stepsOf(planned []engine.Event, losses []spec.Loss) (steps []status.Step) {
	for _, e := range planned {
		e.Step.Properties = e.Changes
		steps = append(steps, *e.Step)
	}
	for _, loss := range losses {
		switch i := slices.IndexFunc(steps, func(s status.Step) bool { return s.Name == loss.Name }); {
		case !loss.Remade:
		case i < 0:
			steps = append(steps, status.Step{Op: status.OpReplace, Type: loss.Type, Name: loss.Name, ID: loss.ID})
		default:
			steps[i].Op = status.OpReplace
		}
	}
	slices.SortStableFunc(steps, func(a, b status.Step) int { return cmp.Compare(a.Name, b.Name) })
	return steps
}
