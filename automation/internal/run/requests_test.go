package run_test

import (
	"errors"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// The methods here make a user's requests, and check what a user would see. A request returns the ID of its
// operation, or "" if it needs none.

func ask[R lifecycle.Record](f *fixture, request func(R) (*lifecycle.Operation, error)) (id string, err error) {
	_, err = f.row.edit(func(record lifecycle.Record) error {
		op, err := request(record.(R))
		if op != nil {
			id = op.ID
		}
		return err
	})
	return id, err
}

func (f *fixture) accept(c *lifecycle.Cluster, change lifecycle.Change) (*lifecycle.Operation, error) {
	change.By = "user"
	change.Document.Provisioned = c.Resolved != nil
	change.Document.Accepted = c.Accepted()
	return c.Apply(f.moment(), change)
}

// put replaces the spec, and leaves the stack the program that it has.
func (f *fixture) put(spec string) string {
	f.t.Helper()
	return h.Must(ask(f, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return f.accept(c, lifecycle.Change{Document: read(spec), Whole: true})
	}))(f.t)
}

// submit puts a program's spec, and has the stack run that program from now on.
func (f *fixture) submit(p program) string {
	f.t.Helper()
	f.stack.program = p.load(f.t)
	return f.put(p.spec)
}

func (f *fixture) apply(p program) {
	f.t.Helper()
	f.succeeds(f.submit(p))
}

// patch merges a patch into the spec, with consent to whatever that destroys.
func (f *fixture) patch(spec string) (string, error) {
	return ask(f, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return f.accept(c, lifecycle.Change{Document: document.Patch(c.Cluster, []byte("spec: {"+spec+"}")), AllowDestructive: true})
	})
}

func (f *fixture) change(spec string) {
	f.t.Helper()
	f.succeeds(h.Must(f.patch(spec))(f.t))
}

func (f *fixture) request(action lifecycle.Action) string {
	f.t.Helper()
	return h.Must(ask(f, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) { return c.Request(f.moment(), action, "user") }))(f.t)
}

func (f *fixture) repair() status.Operation {
	f.t.Helper()
	return f.succeeds(f.request(lifecycle.Repair))
}

// drift refreshes the cluster, and returns what differs.
func (f *fixture) drift() []status.Drift {
	f.t.Helper()
	f.succeeds(f.request(lifecycle.Refresh))
	return f.cluster().Status.Drift
}

// firstDrift refreshes the cluster, and demands that something has drifted.
func (f *fixture) firstDrift() status.Drift {
	f.t.Helper()
	drift := f.drift()
	if len(drift) == 0 {
		f.t.Fatal("the refresh found no drift")
	}
	return drift[0]
}

// The ways to delete a cluster.
var (
	plainly   = lifecycle.Deletion{By: "user"}
	forcibly  = lifecycle.Deletion{By: "user", Force: true}
	retaining = lifecycle.Deletion{By: "user", Retain: true}
)

func (f *fixture) tryDelete(how lifecycle.Deletion) (string, error) {
	return ask(f, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) { return c.Delete(f.moment(), how) })
}

func (f *fixture) delete(how lifecycle.Deletion) string {
	f.t.Helper()
	return h.Must(f.tryDelete(how))(f.t)
}

// destroy deletes the cluster, and demands that exactly the given resources are left in the cloud.
func (f *fixture) destroy(left ...h.Resource) status.Operation {
	f.t.Helper()
	op := f.succeeds(f.delete(plainly))
	h.Equal(f.t, "what is left in the cloud", f.cloud.List().IDs(), h.Resources(left).IDs())
	return op
}

func (f *fixture) retryOrphans() string {
	f.t.Helper()
	return h.Must(ask(f, func(t *lifecycle.Tombstone) (*lifecycle.Operation, error) { return t.Retry(f.moment(), "user", nil) }))(f.t)
}

// orphans gives the code of each orphan, by logical name.
func (f *fixture) orphans() map[string]string {
	codes := map[string]string{}
	if tombstone, ok := f.row.read().(*lifecycle.Tombstone); ok {
		for _, orphan := range tombstone.Report().Resources {
			codes[orphan.Name] = orphan.Code
		}
	}
	return codes
}

// ends works until an operation has ended, and demands a state.
func (f *fixture) ends(id string, state status.State) status.Operation {
	f.t.Helper()
	f.workUntil("operation "+id+" ends", func() bool { return !f.operations[id].State.Live() })
	op := f.operations[id]
	if op.State != state {
		f.t.Fatalf("the %s ended %s, not %s: %+v", op.Kind, op.State, state, op.Error)
	}
	return op
}

// succeeds also demands that the operation leaves no pending operation in the state.
func (f *fixture) succeeds(id string) status.Operation {
	f.t.Helper()
	op := f.ends(id, status.Succeeded)
	h.Equal(f.t, "pending operations", len(f.stack.deployment().PendingOperations), 0)
	return op
}

func (f *fixture) fails(id, code string) status.Operation {
	f.t.Helper()
	op := f.ends(id, status.Failed)
	if op.Error.Code != code {
		f.t.Fatalf("the %s failed with %+v, not %s", op.Kind, op.Error, code)
	}
	return op
}

func (f *fixture) cluster() *lifecycle.Cluster { return f.row.read().(*lifecycle.Cluster) }

func (f *fixture) conditions() status.Conditions {
	return f.row.read().(lifecycle.StackRecord).Owned().Status.Conditions
}

// expect demands that a condition has a status and, unless it is empty, a reason. It also checks what must always
// hold of the conditions.
func (f *fixture) expect(typ string, truth status.Truth, reason string) status.Condition {
	f.t.Helper()
	conditions := f.conditions()
	for _, c := range conditions {
		if c.ObservedGeneration != f.cluster().Generation || c.Reason == "" || c.LastTransitionTime.IsZero() {
			f.t.Fatalf("condition %+v is incomplete at generation %d", c, f.cluster().Generation)
		}
	}
	if conditions.Get(status.Stalled).Status == status.True && conditions.Get(status.Reconciling).Status == status.True {
		f.t.Fatal("the cluster is both stalled and reconciling")
	}
	condition := conditions.Get(typ)
	if condition.Status != truth || reason != "" && condition.Reason != reason {
		f.t.Fatalf("%s is %+v, want %s %s", typ, condition, truth, reason)
	}
	return condition
}

// writesNothing demands that some requests make no write to the cloud.
func (f *fixture) writesNothing(requests func()) {
	f.t.Helper()
	before := len(f.cloud.Writes("", ""))
	requests()
	h.Equal(f.t, "writes", f.cloud.Writes("", "")[before:], nil)
}

// refused demands that a request was refused with a code.
func refused(t *testing.T, err error, code string) {
	t.Helper()
	if refusal, ok := errors.AsType[*lifecycle.Refusal](err); !ok || refusal.Code != code {
		t.Fatalf("want a refusal with %s, have %v", code, err)
	}
}
