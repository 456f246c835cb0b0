package harness

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Submit puts a cluster, and returns the ID of its operation.
func (b *Berth) Submit(text string) string {
	b.T.Helper()
	return Must(b.Put(b.T.Context(), document.Read([]byte(text)).Name, []byte(text), client.WriteOptions{}))(b.T).OperationID
}

// Propose patches a cluster's spec, and returns the ID of its operation.
func (b *Berth) Propose(name, specPatch string, allowDestructive bool) (string, error) {
	written, err := b.Patch(b.T.Context(), name, []byte("spec: "+specPatch), client.WriteOptions{AllowDestructive: allowDestructive})
	return written.OperationID, err
}

// Apply puts a cluster, and demands that its up succeeds.
func (b *Berth) Apply(text string) api.Operation {
	b.T.Helper()
	return b.Succeeds(b.Submit(text))
}

// Change patches a cluster's spec, and demands that its up succeeds.
func (b *Berth) Change(name, specPatch string) api.Operation {
	b.T.Helper()
	return b.Succeeds(Must(b.Propose(name, specPatch, false))(b.T))
}

// Force demands that a patch is refused as destructive, and succeeds once that is allowed.
func (b *Berth) Force(name, specPatch string) api.Operation {
	b.T.Helper()
	_, err := b.Propose(name, specPatch, false)
	Refused(b.T, err, status.ReasonDestructiveChange)
	return b.Succeeds(Must(b.Propose(name, specPatch, true))(b.T))
}

// Do demands that an operation which was just requested succeeds.
func (b *Berth) Do(op api.Operation, err error) api.Operation {
	b.T.Helper()
	OK(b.T, err)
	return b.Succeeds(op.ID)
}

// Remove starts a plain deletion, and returns the ID of its operation.
func (b *Berth) Remove(name string) string {
	b.T.Helper()
	return Must(b.Delete(b.T.Context(), name, client.DeleteOptions{}))(b.T).ID
}

// Await returns an operation once it has ended.
func (b *Berth) Await(id string) (op api.Operation) {
	b.T.Helper()
	Eventually(b.T, "operation "+id+" ends", func() bool {
		op = Must(b.Operation(b.T.Context(), id, 5*time.Second))(b.T)
		return !op.State.Live()
	})
	return op
}

// Ends demands that an operation ends in a state.
func (b *Berth) Ends(id string, state status.State) api.Operation {
	b.T.Helper()
	op := b.Await(id)
	if op.State != state {
		b.T.Fatalf("the %s of %s ended %s, not %s: %+v", op.Kind, op.Cluster, op.State, state, op.Error)
	}
	return op
}

// Succeeds demands that an operation succeeds.
func (b *Berth) Succeeds(id string) api.Operation {
	b.T.Helper()
	return b.Ends(id, status.Succeeded)
}

// Fails demands that an operation fails with a code.
func (b *Berth) Fails(id, code string) api.Operation {
	b.T.Helper()
	op := b.Ends(id, status.Failed)
	if op.Error.Code != code {
		b.T.Fatalf("the %s of %s failed with %+v, not %s", op.Kind, op.Cluster, op.Error, code)
	}
	return op
}

// Cluster returns a cluster, and checks what must always hold of its conditions.
func (b *Berth) Cluster(name string) api.Cluster {
	b.T.Helper()
	c, _, err := b.Get(b.T.Context(), name)
	OK(b.T, err)
	conditions := c.Status.Conditions
	for _, condition := range conditions {
		if condition.ObservedGeneration != c.Generation || condition.Reason == "" || condition.LastTransitionTime.IsZero() {
			b.T.Fatalf("condition %+v is incomplete at generation %d", condition, c.Generation)
		}
	}
	if conditions.Get(status.Stalled).Status == status.True && conditions.Get(status.Reconciling).Status == status.True {
		b.T.Fatalf("%s is both stalled and reconciling", name)
	}
	return c
}

// Expect demands that a condition has a status and, unless it is empty, a reason.
func (b *Berth) Expect(name, typ string, truth status.Truth, reason string) status.Condition {
	b.T.Helper()
	condition := b.Cluster(name).Status.Conditions.Get(typ)
	if condition.Status != truth || reason != "" && condition.Reason != reason {
		b.T.Fatalf("%s has %s %+v, want %s %s", name, typ, condition, truth, reason)
	}
	return condition
}

// Becomes waits until a condition is true.
func (b *Berth) Becomes(name, typ string) {
	b.T.Helper()
	Eventually(b.T, name+" is "+typ, func() bool {
		conditions := b.Cluster(name).Status.Conditions
		if stalled := conditions.Get(status.Stalled); stalled.Status == status.True && typ != status.Stalled {
			b.T.Fatalf("%s stalled: %s", name, stalled.Message)
		}
		return conditions.Get(typ).Status == status.True
	})
}

// Output returns a cluster's outputs.
func (b *Berth) Output(name string) api.Outputs {
	b.T.Helper()
	return Must(b.Outputs(b.T.Context(), name))(b.T)
}

// Drift refreshes a cluster, and returns what differs.
func (b *Berth) Drift(name string) []status.Drift {
	b.T.Helper()
	b.Do(b.Refresh(b.T.Context(), name))
	return b.Cluster(name).Status.Drift
}

// RefreshesQuietly refreshes a cluster, and reports whether that needed no provider.
func (b *Berth) RefreshesQuietly(name string) (quiet bool) {
	b.T.Helper()
	op := b.Do(b.Refresh(b.T.Context(), name))
	Must(b.Follow(b.T.Context(), op.ID, func(e api.Event) { quiet = quiet || strings.Contains(e.Message, "no provider was started") }))(b.T)
	return quiet
}

// SettledDrift is Drift, and demands that a second check finds the same with no provider.
func (b *Berth) SettledDrift(name string) []status.Drift {
	b.T.Helper()
	drift := b.Drift(name)
	Equal(b.T, "whether the second check is quiet", b.RefreshesQuietly(name), true)
	Equal(b.T, "what the second check finds", b.Cluster(name).Status.Drift, drift)
	return drift
}

// Mend repairs a cluster.
func (b *Berth) Mend(name string) api.Operation {
	b.T.Helper()
	return b.Do(b.Repair(b.T.Context(), name, client.RepairOptions{}))
}

// Steady demands that, with the cloud read afresh, the program has nothing to change.
func (b *Berth) Steady(name string) {
	b.T.Helper()
	Equal(b.T, "steps of a second run", b.Mend(name).Steps, nil)
}

// Destroy deletes a cluster, and demands that exactly the given resources are left in the cloud.
func (b *Berth) Destroy(name string, left ...Resource) api.Operation {
	b.T.Helper()
	op := b.Succeeds(b.Remove(name))
	Equal(b.T, "what is left in the cloud", b.Cloud.List().IDs(), Resources(left).IDs())
	b.Tidy()
	return op
}

// Refused demands that an error is a problem with a code.
func Refused(t testing.TB, err error, code string) api.Problem {
	t.Helper()
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok || problem.Code != code {
		t.Fatalf("want a refusal with %s, have %v", code, err)
	}
	return *problem
}
