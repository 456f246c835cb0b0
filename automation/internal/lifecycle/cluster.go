// Package lifecycle makes every decision about a cluster: what a request leads to, what runs next, what a
// failure means and what the conditions say. It is pure: time and chance come in as arguments.
package lifecycle

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Berth is who requests the operations that nobody asked for.
const Berth = "berth"

// Cluster is all that berth remembers of a cluster. Its JSON form is what the database holds.
type Cluster struct {
	spec.StoredCluster
	// Revision counts the changes to spec and labels.
	Revision int64 `json:"revision"`
	// Live are the operations that have not ended, in order. Only the first can be running.
	Live []*Operation `json:"live,omitempty"`

	// Converged is true once an up of this generation has made the cluster ready.
	Converged bool `json:"converged,omitempty"`
	// Cancelled is true from a cancelled change until someone asks again.
	Cancelled bool `json:"cancelled,omitempty"`
	// Behind is true from when the record is found to be from a backup until a person applies a whole spec.
	Behind bool `json:"behind,omitempty"`
	// Failures are those of the last up, the main one first.
	Failures []spec.Failure `json:"failures,omitempty"`
	Retry    *Retry         `json:"retry,omitempty"`
	// Setbacks counts the operations that failed in a row, for the backoff.
	Setbacks int `json:"setbacks,omitempty"`
	// Narrow is true while all that the spec still asks of a cluster that was ready is tags, or concerns only berth.
	Narrow bool `json:"narrow,omitempty"`
	// Allowed are the losses that someone has consented to, until an up has succeeded.
	Allowed []Consent `json:"consents,omitempty"`
	// Shown are the losses for which an up of this spec stopped. The next consent covers them.
	Shown []spec.Loss `json:"shown,omitempty"`

	Hub      Acceptance `json:"hub,omitzero"`
	Platform Platform   `json:"platform,omitzero"`
	Sync     Sync       `json:"sync,omitzero"`
	Drift    DriftCheck `json:"driftCheck,omitzero"`

	// InboundRules describe others' rules that let traffic into the network, as the last refresh saw them.
	InboundRules []string `json:"inboundRules,omitempty"`

	// Resolved is committed before each up starts; Applied is that of the last one to succeed.
	Resolved *spec.Resolved `json:"resolved,omitempty"`
	Applied  *Applied       `json:"applied,omitempty"`
	// Outputs are those of the last successful up. Read them with Published, since the record of an earlier
	// release may have a failed up's there, with Unproven set and the right ones in Proven.
	Outputs  *spec.Outputs `json:"outputs,omitempty"`
	Unproven bool          `json:"unproven,omitempty"`
	Proven   *spec.Outputs `json:"proven,omitempty"`
	// Standing mirrors the stack's state. Recorded keeps the IDs of the network and its subnets even
	// after a refresh has dropped them from there.
	Standing []spec.Standing   `json:"standing,omitempty"`
	Recorded map[string]string `json:"recorded,omitempty"`
	// Vacating names the subnets that an up is deleting ahead of their successors, and the network and
	// subnets that a cancelled deletion may have reached. Their absence is berth's own doing.
	Vacating []string `json:"vacating,omitempty"`
	Run      RunLog   `json:"run,omitzero"`

	Teardown *Teardown `json:"teardown,omitempty"`
	// Orphans is set once the cluster is deleted but some of its resources are not.
	Orphans *status.Orphans `json:"orphans,omitempty"`

	// Proposal is set if the record is no cluster's, and only carries a preview.
	Proposal *Proposal `json:"proposal,omitempty"`

	// Outbox is what the store must write beside the record.
	Outbox Outbox `json:"-"`
}

// Outbox collects the effects of one change to a cluster.
type Outbox struct {
	Ended  []*Operation
	Events []OperationEvent
	// Removed is true if the record itself is to go.
	Removed         bool
	CleanupTimedOut bool
	// Began is an operation whose first attempt has begun. Recovering is true if an attempt follows one that died.
	Began      *Operation
	Recovering bool
}

// OperationEvent is an event with the operation that it belongs to.
type OperationEvent struct {
	OperationID string
	status.Event
}

// Applied is the last spec that an up carried out in full.
type Applied struct {
	Spec     spec.Spec       `json:"spec"`
	Resolved *spec.Resolved  `json:"resolved"`
	Standing []spec.Standing `json:"standing,omitempty"`
}

// Retry is an operation that berth will start by itself.
type Retry struct {
	Kind    status.Kind `json:"kind"`
	At      time.Time   `json:"at"`
	Options Options     `json:"options,omitzero"`
	// Setbacks counts the failures in a row of a retag or a sync, which back off apart from the cluster's ups.
	Setbacks int `json:"setbacks,omitempty"`
}

// Refusal is why a request is not accepted.
type Refusal struct {
	Code    string
	Message string
	Faults  spec.Faults
}

func (r *Refusal) Error() string { return r.Message }

// Refuse makes a refusal.
func Refuse(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Exists reports whether users can see the cluster.
func (c *Cluster) Exists() bool { return c.UID != "" && c.Orphans == nil && c.Proposal == nil }

// ETag follows spec and labels, and never repeats for a cluster of the same name.
func (c *Cluster) ETag() string { return fmt.Sprintf("%x-%d", c.CreatedAt.UnixNano(), c.Revision) }

// Input is what an up resolves from. After a cancelled change, an operation that is not itself a request
// for the spec works from the last one applied.
func (c *Cluster) Input(op *Operation) spec.Input {
	if op != nil && op.FromApplied && c.Applied != nil {
		in := c.inputFor(c.Applied.Spec)
		in.Generation = c.Applied.Resolved.Generation
		return in
	}
	in := c.inputFor(c.Spec)
	in.Recreate = op != nil && op.FullRepair()
	return in
}

func (c *Cluster) inputFor(s spec.Spec) spec.Input {
	in := spec.Input{
		Name: c.Name, UID: c.UID, Generation: c.Generation, Spec: s, Previous: c.Resolved, Recorded: maps.Clone(c.Recorded), Standing: c.Standing,
		PlatformTags: c.Platform.Tags, Displace: true, Vacating: c.Vacating,
		HubAccepted: c.Hub.Accepts(s.Defaulted(c.Name).HubBinding(c.UID)),
	}
	switch r := c.Resolved; {
	case c.Applied == nil || r == nil:
	case r.Generation != c.Applied.Resolved.Generation && reflect.DeepEqual(s.Network, c.Applied.Spec.Network):
		in.Previous = r.Recalling(c.Applied.Resolved)
	case r.Generation == c.Applied.Resolved.Generation && len(r.Network.DefaultZones) == 0 && c.Applied.Spec.Network.NamesZones() && !s.Network.NamesZones():
		// Records that lack DefaultZones must not pass named zones off as the default.
		in.Previous = new(*r)
		in.Previous.Network.Zones = nil
	}
	return in
}

// Observe mirrors the stack's state.
func (c *Cluster) Observe(standing []spec.Standing) {
	c.Standing = standing
	wanted := map[string]bool{spec.NetworkName.VPC(): c.Spec.Network.ID != ""}
	if c.Resolved != nil && (c.Teardown == nil || !c.Teardown.Looked) {
		for _, planned := range c.Resolved.Inventory() {
			wanted[planned.Name] = true
		}
	}
	recorded := maps.Clone(c.Recorded)
	if recorded == nil {
		recorded = map[string]string{}
	}
	maps.DeleteFunc(recorded, func(name, _ string) bool { return !wanted[name] })
	for _, s := range standing {
		if spec.Kinds[s.Type].Anchor && !s.Replaced {
			recorded[s.Name] = s.ID
		}
	}
	c.Recorded = recorded
}

// Vacate records that subnets are about to be deleted ahead of an up.
func (c *Cluster) Vacate(names []string) {
	c.Vacating = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Vacating, names))))
}

// anchors names the network and the subnets that the cluster has made.
func (c *Cluster) anchors() (names []string) {
	for _, s := range c.Standing {
		if spec.Kinds[s.Type].Anchor {
			names = append(names, s.Name)
		}
	}
	return names
}

// doubt withdraws what berth has said of the cloud, after writes that did not run to their end.
func (c *Cluster) doubt() {
	c.Converged = false
	c.Drift.Checked = false
}

// EndVacating forgets what was deleted, and expects the rest to exist again. The cloud must have been read,
// since a delete that was cut short may have taken effect all the same.
func (c *Cluster) EndVacating() {
	for _, name := range c.Vacating {
		if !slices.ContainsFunc(c.Standing, func(s spec.Standing) bool { return s.Name == name }) {
			delete(c.Recorded, name)
		}
	}
	c.Vacating = nil
}

// Commit records what the next up is to do, before it starts.
func (c *Cluster) Commit(r *spec.Resolved) {
	c.Run.Stamped = max(c.Run.Stamped, r.Generation)
	c.Run.NoteTags(r.Tags)
	if !r.Declares(spec.PartNetwork) {
		return
	}
	c.Resolved = r
	c.EndVacating()
	if c.Observe(c.Standing); r.Network.NetworkID != "" {
		c.Recorded[spec.NetworkName.VPC()] = r.Network.NetworkID
	}
}

// Resources lists what the cluster made, then what it borrows.
func (c *Cluster) Resources() []status.Resource {
	list := []status.Resource{}
	for _, s := range c.Standing {
		list = append(list, status.Resource{Type: s.Type, Name: s.Name, ID: s.ID, ARN: s.ARN, Owned: true})
	}
	if c.Resolved != nil {
		list = append(list, c.Resolved.Borrowed()...)
	}
	return list
}

// Published are the outputs of the last successful up, or nil.
func (c *Cluster) Published() *spec.Outputs {
	if c.Unproven {
		return c.Proven
	}
	return c.Outputs
}
