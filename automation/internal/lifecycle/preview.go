package lifecycle

import (
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview is the record of one preview, and lasts as long as that operation. With a record of its own a preview is
// queued, leased and resumed like any other work, but neither waits for its cluster nor leaves a trace on it.
type Preview struct {
	Queue
	// ID is that of the operation.
	ID string `json:"id"`
	// Proposed is the cluster to preview, and Generation the generation that it would have.
	Proposed   spec.Cluster `json:"proposed"`
	Generation int64        `json:"generation"`
	// Deletion is set if the cluster is to be deleted. Proposed is then the cluster as it was.
	Deletion *Deletion `json:"deletion,omitempty"`
	// NewUID is the UID that a plan has chosen for a new cluster.
	NewUID string `json:"newUid,omitempty"`
	// Selector holds the labels to which the requester is confined.
	Selector map[string]string `json:"selector,omitempty"`
	// Conditions are the stored cluster's, as the preview last saw them.
	Conditions status.Conditions `json:"conditions,omitempty"`
}

// Plan is what a preview found.
type Plan struct {
	Steps    []status.Step
	Effects  []status.Effect
	Mentions []Mention
	Losses   []cloud.Loss
	// ResourceCount counts the resources that the stack has.
	ResourceCount int
}

// NewPreview makes the record of a preview, with its operation queued. proposed is a copy of a cluster with the
// change applied.
func NewPreview(m Moment, id, by string, proposed *Cluster) *Preview {
	op := newOperation(m, proposed.Header(), PreviewSpec, by)
	op.ID = id
	p := &Preview{ID: id, Proposed: proposed.Cluster, Generation: proposed.Generation, Conditions: proposed.Status.Conditions}
	p.add(m, op)
	return p
}

// PreviewRecord names the record of a preview. No cluster's name has a slash.
func PreviewRecord(cluster, operationID string) string { return cluster + "/" + operationID }

// Subject is the name of the cluster that a record is about.
func Subject(record string) string {
	name, _, _ := strings.Cut(record, "/")
	return name
}

// RecordOf names the record that holds an operation while it is live.
func RecordOf(op status.Operation) string {
	if op.Kind == status.Preview {
		return PreviewRecord(op.Cluster, op.ID)
	}
	return op.Cluster
}

// Header implements Record.
func (p *Preview) Header() Header {
	return Header{
		Name: PreviewRecord(p.Proposed.Name, p.ID), Cluster: p.Proposed.Name, UID: p.ID,
		Generation: p.Generation, Labels: p.Proposed.Labels, Spec: p.Proposed.Spec,
	}
}

// Grant decides which clusters the requester may know of.
func (p *Preview) Grant() access.Grant { return access.Grant{Labels: p.Selector} }

// Due implements Record.
func (p *Preview) Due() (at time.Time, background, due bool) { return p.due() }

// Begin implements Record.
func (p *Preview) Begin(m Moment, _ Policy) *Operation { return p.begin(m) }

// Finish implements Record.
func (p *Preview) Finish(m Moment, policy Policy, op *Operation, o Outcome) {
	o.Failures = p.closeAttempt(m, op, o.Failures)
	switch {
	case op.Stop != "" && o.unfinished():
		p.endEarly(m, op, op.Stop)
	case o.Stopped:
		p.suspend(m, op)
	case len(o.Failures) > 0:
		op.show(o.Plan) // A plan that others' resources are in the way of is shown all the same.
		p.retryOrEnd(m, policy, op, o.Failures[0])
	default:
		op.show(o.Plan)
		p.end(m, op, status.Succeeded)
	}
}

// show makes a plan, if there is one, the operation's result.
func (op *Operation) show(plan *Plan) {
	if plan == nil {
		return
	}
	for _, step := range plan.Steps {
		op.count(step)
	}
	op.Effects = append([]status.Effect{}, plan.Effects...)
	op.Mentions = plan.Mentions
	op.Losses = op.Losses.With(plan.Losses)
	op.Summary.Same = max(plan.ResourceCount-op.Summary.Adopt-op.Summary.Update-op.Summary.Replace-op.Summary.Delete, 0)
}

// Cancel implements Record.
func (p *Preview) Cancel(m Moment, op *Operation) {
	if op.Active {
		op.Stop = status.Cancelled
		return
	}
	p.endEarly(m, op, status.Cancelled)
}

// Conclude implements Record. The record goes when its operation has ended.
func (p *Preview) Conclude(time.Time) Record {
	p.giveEnded(p.Conditions)
	if len(p.Live) == 0 {
		return nil
	}
	return p
}

// Forecast is what an up of the spec would declare if the cloud were as berth last saw it, with the losses of that.
// It is nil if only the cloud can tell.
func (c *Cluster) Forecast() (*spec.Resolved, []cloud.Loss) {
	forecast, err := cloud.Forecast(c.Input(nil).Reinstating())
	if err != nil {
		return nil, nil
	}
	return forecast, c.baseline().Losses(forecast)
}

// Foresee is the input that an up of the spec would begin with. It accepts the cluster's registration if that up
// would, so it is for a copy that is never stored.
func (c *Cluster) Foresee(p Policy) cloud.Input {
	c.autoApprove(p.AutoApprove)
	return c.Input(nil)
}
