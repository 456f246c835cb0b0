package rollout

import (
	"context"
	"errors"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// patch is the cargo of a rollout of a patch.
type patch struct {
	rollout *lifecycle.Rollout
	intake  intake.Intake
}

func (p patch) changeOf(c *lifecycle.Cluster) lifecycle.Change {
	doc := document.Merge(c.Cluster, cloud.Encode(p.rollout.Patch))
	doc.Provisioned = c.Resolved != nil
	doc.Accepted = c.Accepted()
	return lifecycle.Change{Document: doc, By: p.rollout.RequestedBy, Origin: lifecycle.Origin{Message: p.rollout.Note, Rollout: p.rollout.ID}}
}

// holds reports whether a cluster has the patch already.
func (p patch) holds(c *lifecycle.Cluster) bool {
	doc := p.changeOf(c).Document
	return len(doc.Check()) == 0 && describes(doc, c)
}

// describes reports whether a valid document asks for what a cluster is already.
func describes(doc document.Document, c *lifecycle.Cluster) bool {
	return maps.Equal(doc.Labels, c.Labels) && cloud.Equivalent(c.Name, c.Spec, doc.Spec)
}

// try decides what the patch does to a cluster. It changes the copy that it is given.
func (p patch) try(ctx context.Context, tx *store.Tx, copied *lifecycle.Cluster) (status.ClusterChange, error) {
	verdict := status.ClusterChange{Cluster: copied.Name, Action: status.ActionNone}
	if !copied.Exists() || copied.DeletionRequestedAt != nil {
		return verdict, nil
	}
	asked := p.changeOf(copied)
	old := copied.Cluster
	if len(asked.Document.Check()) == 0 {
		if describes(asked.Document, copied) {
			return verdict, nil
		}
		verdict.Message = copied.HoldsOff(asked.Document.Spec)
	}
	if verdict.Message != "" {
		verdict.Action = status.ActionSkip
		return verdict, nil
	}
	_, err := p.intake.Accept(ctx, tx, p.rollout.Grant, copied, asked)
	refusal, refused := errors.AsType[*lifecycle.Refusal](err)
	switch {
	case refused && refusal.Code == status.ReasonDestructiveChange:
		verdict.Action = status.ActionRefuse
		verdict.Message = "it would lose " + strings.Join(cloud.Abridged(lostNames(refusal)), ", ") + "; change it by itself, or in a plan"
	case refused:
		verdict.Action = status.ActionRefuse
		verdict.Message = strings.ReplaceAll(refusal.Message, "\n", "; ")
	case err != nil:
		return verdict, err
	case copied.Outbox.Revised != nil:
		verdict.Action = status.ActionUpdate
		verdict.Differences = change.Differences(old, copied.Cluster)
	}
	return verdict, nil
}

func lostNames(refusal *lifecycle.Refusal) (names []string) {
	for _, loss := range refusal.Faults {
		names = append(names, loss.Field)
	}
	return names
}

// foresee is try with the effects of a change that would go ahead.
func (p patch) foresee(ctx context.Context, tx *store.Tx, copied *lifecycle.Cluster) (status.ClusterChange, error) {
	before, _ := copied.Forecast()
	verdict, err := p.try(ctx, tx, copied)
	if verdict.Action == status.ActionUpdate {
		after, losses := copied.Forecast()
		verdict.Effects = explain.Foreseen(before, after, losses)
	}
	return verdict, err
}

var stateOf = map[status.PlanAction]status.State{status.ActionUpdate: status.Pending, status.ActionRefuse: status.Refused, status.ActionSkip: status.Skipped}

func (p patch) enlist(ctx context.Context, tx *store.Tx, copied *lifecycle.Cluster) (status.Member, bool, error) {
	// A rehearsal locks no cluster, but it may take the locks that follow a cluster's.
	if err := tx.LockForSpecs(ctx, nil); err != nil {
		return status.Member{}, false, err
	}
	verdict, err := p.try(ctx, tx, copied)
	member := status.Member{Cluster: verdict.Cluster, State: stateOf[verdict.Action], Message: verdict.Message}
	if verdict.Action == status.ActionSkip {
		// It may be fit for the patch by the time that its turn comes.
		member = status.Member{Cluster: verdict.Cluster, State: status.Pending}
	}
	return member, verdict.Action != status.ActionNone, err
}

func (p patch) start(ctx context.Context, tx *store.Tx, member status.Member) (status.Member, error) {
	copied, err := tx.Cluster(ctx, member.Cluster)
	if err != nil {
		return member, err
	}
	requirements, err := selection(p.rollout)
	if err != nil {
		return member, err
	}
	member.State = status.Skipped
	again := member.Generation != 0 && member.Generation == copied.Generation
	switch {
	case !copied.Exists() || copied.DeletionRequestedAt != nil:
		member.Message = "the cluster is deleted"
		return member, nil
	case again:
		return p.store(ctx, tx, member)
	case !labels.NewSelector().Add(requirements...).Matches(labels.Set(copied.Labels)):
		member.Message = "the cluster no longer matches the selector"
		return member, nil
	}
	verdict, err := p.try(ctx, tx, copied)
	switch verdict.Action {
	case status.ActionUpdate:
		return p.store(ctx, tx, member)
	case status.ActionNone:
		member.Message = "the cluster has the patch already"
	default:
		member.State = stateOf[verdict.Action]
		member.Message = verdict.Message
	}
	return member, err
}

// store gives a cluster the patch. If the cluster has it already, that has its spec applied again.
func (p patch) store(ctx context.Context, tx *store.Tx, member status.Member) (status.Member, error) {
	var op *lifecycle.Operation
	var before int64
	c, err := tx.Update(ctx, member.Cluster, func(tx *store.Tx, c *lifecycle.Cluster) (err error) {
		before = c.Generation
		op, err = p.intake.Accept(ctx, tx, p.rollout.Grant, c, p.changeOf(c))
		return err
	})
	if refusal, refused := errors.AsType[*lifecycle.Refusal](err); refused && refusal.Lasts() {
		member.State = status.Refused
		member.Message = refusal.Message
		return member, nil
	}
	if err != nil {
		return member, err
	}
	onlyLabels := c.Generation == before && c.Outbox.Revised != nil
	member.State = status.Succeeded
	member.Message = ""
	member.Generation = c.Generation
	if op != nil && !onlyLabels {
		member.State = status.Running
		member.Operation = op.ID
	}
	return member, tx.AddAudit(ctx, access.Record{
		ID: p.intake.Moment().NewID(), By: p.rollout.RequestedBy, Request: "rollout " + p.rollout.ID, Message: p.rollout.Note, Cluster: c.Name, Generation: c.Generation,
	})
}

func (p patch) judge(c *lifecycle.Cluster, member status.Member) status.Member {
	return c.JudgePatch(member, func() bool { return p.holds(c) })
}
