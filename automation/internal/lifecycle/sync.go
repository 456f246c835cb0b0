package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Sync is where a cluster stands with its Kubernetes objects.
type Sync struct {
	// Known are the objects that may be in the second stack. Each is recorded before it is written.
	Known []spec.Object `json:"known,omitempty"`
	// Written is true if the last run wrote exactly those.
	Written bool `json:"written,omitempty"`
	// Tried is true once there has been a sync, and Failure is what kept the last from being complete.
	Tried   bool          `json:"tried,omitempty"`
	Failure *spec.Failure `json:"failure,omitempty"`
	Retry   *Retry        `json:"retry,omitempty"`
}

var syncing = Options{FromApplied: true, SyncOnly: true}

// Synced is how a sync went.
type Synced struct {
	Failure *spec.Failure
}

// WantedObjects are the Kubernetes objects of an applied spec.
func (c *Cluster) WantedObjects(applied *Applied, outputs *spec.Outputs) []spec.Object {
	if applied == nil {
		return nil
	}
	s := applied.Spec.Defaulted(c.Name)
	return s.Objects(outputs, c.Hub.Accepts(s.HubBinding(c.UID)))
}

// noteSync never fails an operation: Kubernetes has its own condition and its own retries.
func (c *Cluster) noteSync(m Moment, p Policy, op *Operation, synced Synced) {
	c.Sync.Tried, c.Sync.Failure = true, nil
	if synced.Failure == nil {
		c.Sync.Retry = nil
		return
	}
	f, setbacks := *synced.Failure, 1
	c.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: f.Message + prefixed("\n", f.Detail)})
	if c.Sync.Retry != nil && op.SyncOnly {
		setbacks += c.Sync.Retry.Setbacks
	}
	f.Detail = ""
	c.Sync.Failure, c.Sync.Retry = &f, &Retry{Kind: status.Up, Options: syncing, Setbacks: setbacks, At: m.Now.Add(p.Backoff(setbacks, m.Chance()))}
}

func (c *Cluster) finishSync(m Moment, p Policy, op *Operation, o Outcome) {
	if len(o.Failures) > 0 {
		c.noteSync(m, p, op, Synced{Failure: &o.Failures[0]})
	}
	if c.Sync.Failure != nil {
		c.fail(m, op, *c.Sync.Failure)
		return
	}
	c.end(m, op, status.Succeeded)
}

// nextRetry is the earliest of the operations that berth will start by itself, or nil.
func (c *Cluster) nextRetry() *Retry {
	if c.Orphans != nil {
		return c.Retry
	}
	retries := slices.DeleteFunc([]*Retry{c.Retry, c.Platform.Retry, c.Sync.Retry}, func(r *Retry) bool { return r == nil })
	if len(retries) == 0 {
		return nil
	}
	return slices.MinFunc(retries, func(a, b *Retry) int { return a.At.Compare(b.At) })
}

func (c *Cluster) kubernetesSynced(s spec.Spec) verdict {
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
