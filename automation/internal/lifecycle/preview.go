package lifecycle

import (
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Proposal is what a preview is of. A preview has a record of its own while it lasts, so that it is queued,
// leased and resumed like any other work, but neither waits for its cluster nor leaves a trace on it.
type Proposal struct {
	Cluster spec.Cluster `json:"cluster"`
	// Selector holds the labels to which whoever asked is confined.
	Selector map[string]string `json:"selector,omitempty"`
	// Conditions are the stored cluster's, as the preview last saw them.
	Conditions status.Conditions `json:"conditions,omitempty"`
}

// Sees reports whether whoever asked may know of a cluster.
func (p *Proposal) Sees(c *Cluster) bool { return access.Grant{Labels: p.Selector}.Sees(c.Labels) }

// Plan is what a preview found.
type Plan struct {
	Steps   []status.Step
	Effects []status.Effect
	// Standing counts the resources that the stack has.
	Standing int
}

// PreviewRecord names the record of a preview. No cluster's name has a slash.
func PreviewRecord(cluster, operationID string) string { return cluster + "/" + operationID }

// Subject is the name of the cluster that a record is about.
func Subject(record string) string {
	name, _, _ := strings.Cut(record, "/")
	return name
}

// Subject is the spec that the record's work is about.
func (c *Cluster) Subject() spec.Spec {
	if c.Proposal != nil {
		return c.Proposal.Cluster.Spec
	}
	return c.Spec
}

// Account is the account or subscription that the record's work is in.
func (c *Cluster) Account() string {
	switch s := c.Subject(); {
	case s.Azure != nil:
		return strings.ToLower(s.Azure.Subscription)
	case s.AWS != nil:
		return s.AWS.Account
	}
	return ""
}

// RecordOf names the record that holds an operation while it is live.
func RecordOf(op status.Operation) string {
	if op.Kind == status.Preview {
		return PreviewRecord(op.Cluster, op.ID)
	}
	return op.Cluster
}

// Propose makes an empty record that of a preview of proposed, which is a copy of a cluster with a change applied.
func (c *Cluster) Propose(m Moment, by string, proposed *Cluster) *Operation {
	_, c.UID, _ = strings.Cut(c.Name, "/")
	c.Proposal, c.Generation, c.Sandbox = &Proposal{Cluster: proposed.Cluster, Conditions: proposed.Status.Conditions}, proposed.Generation, proposed.Sandbox
	c.Labels = proposed.Labels
	op := c.enqueue(m, status.Preview, by, Options{})
	op.ID, op.Cluster = c.UID, proposed.Name
	return op
}

// Foresee is the input that an up of the spec would begin with.
func (c *Cluster) Foresee(p Policy) spec.Input {
	c.autoApprove(p.AutoApprove)
	return c.Input(nil)
}

func (c *Cluster) finishPreview(m Moment, p Policy, op *Operation, o Outcome) {
	// A plan that others' things stand in the way of is shown all the same.
	if o.Plan != nil {
		for _, step := range o.Plan.Steps {
			op.count(step)
		}
		op.Effects = append([]status.Effect{}, o.Plan.Effects...)
		op.Summary.Same = max(o.Plan.Standing-op.Summary.Update-op.Summary.Replace-op.Summary.Delete, 0)
	}
	if len(o.Failures) > 0 {
		c.again(m, p, op, o.Failures[0])
		return
	}
	c.end(m, op, status.Succeeded)
}

// Bypassed records that a person has written to the stack, and has it read afresh.
func (c *Cluster) Bypassed(m Moment, by string, standing []spec.Standing) {
	c.Observe(standing)
	if c.DeletionRequestedAt == nil {
		c.enqueue(m, status.Refresh, by, Options{})
	}
}
