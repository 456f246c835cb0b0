package lifecycle

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Sync is the state of a cluster's Kubernetes objects.
type Sync struct {
	// Known are the objects that may be in the second stack. Each is recorded before it is written.
	Known []cloud.Object `json:"known,omitempty"`
	// Written is true if the last run wrote exactly the known objects.
	Written bool `json:"written,omitempty"`
	// Unlisted is true while the record is older than the second stack, whose state must then replace Known.
	Unlisted bool `json:"unlisted,omitempty"`
	// Tried is true once there has been a sync, and Failure is what kept the last sync from being complete.
	Tried   bool           `json:"tried,omitempty"`
	Failure *cloud.Failure `json:"failure,omitempty"`
}

// Synced is how a sync went.
type Synced struct {
	Failure *cloud.Failure
}

// WantedObjects are the Kubernetes objects of an applied spec and of the published outputs. What the record
// cannot judge stays as it is: everything while there is no such spec, apart from the bindings of a cluster
// that has lost its acceptance, and the bindings of a cluster on which no decision is known.
func (c *Cluster) WantedObjects(applied *Applied, published *spec.Outputs) []cloud.Object {
	if applied == nil {
		withdrawn := c.Hub.Denied || c.Hub.Decided && c.Hub.Binding == "" && !c.Behind
		return slices.DeleteFunc(slices.Clone(c.Sync.Known), func(o cloud.Object) bool { return withdrawn && o.Binds() })
	}
	s := cloud.Defaulted(c.Name, applied.Spec)
	accepted := c.Hub.Accepts(s.HubBinding(c.UID))
	return slices.DeleteFunc(s.Objects(published, accepted || !c.Hub.Decided), func(o cloud.Object) bool {
		return o.Binds() && !accepted && len(c.Unknown([]cloud.Object{o})) > 0
	})
}

// RelistObjects has the next sync list the objects anew from the second stack's state.
func (s *Stack) RelistObjects() { s.Sync.Unlisted = true }

// NoteStored takes in the objects that the second stack's state holds, which a restored record may not know of.
func (s *Stack) NoteStored(stored []cloud.Object) {
	if s.Sync.Unlisted {
		s.Sync.Known = stored
		s.Sync.Written = true
		s.Sync.Unlisted = false
		return
	}
	s.Sync.Known = slices.Concat(s.Sync.Known, s.Unknown(stored))
}

// Unknown returns the objects that the record does not list.
func (s *Stack) Unknown(objects []cloud.Object) []cloud.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o cloud.Object) bool {
		return slices.ContainsFunc(s.Sync.Known, func(known cloud.Object) bool { return known.Logical() == o.Logical() })
	})
}

// ConfigMapDiffers reports whether a ConfigMap was last given other outputs than the published ones.
func (c *Cluster) ConfigMapDiffers(published *spec.Outputs) bool {
	wanted := c.WantedObjects(c.Applied, published)
	return slices.ContainsFunc(c.Sync.Known, func(known cloud.Object) bool {
		return known.Kind == cloud.KindConfigMap && !slices.ContainsFunc(wanted, func(o cloud.Object) bool { return maps.Equal(o.Data, known.Data) })
	})
}

// noteSync records how a sync went. It never fails the operation: Kubernetes has its own condition and its own retries.
func (c *Cluster) noteSync(m Moment, p Policy, op *Operation, synced Synced) {
	c.Sync.Tried = true
	if synced.Failure == nil {
		c.Sync.Failure = nil
		c.Retries.Objects = nil
		return
	}
	f := *synced.Failure
	c.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: withDetail(f)})
	f.Detail = ""
	c.Sync.Failure = &f
	var previous *Retry
	if op.Action == SyncObjects {
		previous = c.Retries.Objects // Any other operation starts the backoff anew.
	}
	c.Retries.Objects = p.retryAfter(m, SyncObjects, previous)
}

func (c *Cluster) finishSync(m Moment, p Policy, op *Operation, o Outcome) {
	if _, bound := c.deniedAccess(); c.Behind && !bound && len(o.Failures) > 0 {
		c.Retries.Objects = nil // The up that ends the stall syncs too.
		c.fail(m, op, o.Failures[0])
		return
	}
	if len(o.Failures) > 0 {
		c.noteSync(m, p, op, Synced{Failure: &o.Failures[0]})
	}
	if c.Sync.Failure != nil && c.Sync.Failure.Code == status.ReasonStateUnreadable {
		c.Retries.Objects = nil
		c.stall(*c.Sync.Failure)
	}
	if c.Sync.Failure != nil {
		c.fail(m, op, *c.Sync.Failure)
		return
	}
	c.end(m, op, status.Succeeded)
}

func (c *Cluster) kubernetesSynced(s cloud.Spec) verdict {
	switch {
	case c.Sync.Failure != nil:
		return verdict{status.False, c.Sync.Failure.Code, c.Sync.Failure.Message}
	case !s.UsesKubernetes():
		return verdict{}
	case !c.Sync.Tried || !c.Converged:
		return verdict{status.Unknown, status.ReasonProgressing, "Kubernetes is written to once the cloud is ready"}
	}
	return verdict{status.True, status.ReasonReconciled, "every Kubernetes object is as the outputs say"}
}
