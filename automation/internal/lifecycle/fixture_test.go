package lifecycle_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// reporter is what testing.T and rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture plays the store and the worker for one cluster, and checks the invariants after every step.
type fixture struct {
	lifecycle.Cluster
	// tombstone is set once the cluster has left orphans. begin and finish then work on it.
	tombstone *lifecycle.Tombstone
	t         reporter
	policy    lifecycle.Policy
	now       time.Time
	ids       int
	// running is what the attempt in progress set out to do.
	running *lifecycle.Applied
}

func newFixture(t reporter) *fixture {
	f := &fixture{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), policy: lifecycle.Policy{
		RetryBase: 5 * time.Second, RetryMax: 5 * time.Minute, CleanupTimeout: 10 * time.Minute, DeleteTimeout: time.Hour,
	}}
	f.Name = "x"
	return f
}

// converged is a cluster whose spec has been carried out.
func converged(t reporter, body string) *fixture {
	t.Helper()
	f := newFixture(t)
	f.apply(body)
	f.run()
	return f
}

func (f *fixture) record() lifecycle.StackRecord {
	if f.tombstone != nil {
		return f.tombstone
	}
	return &f.Cluster
}

func (f *fixture) moment() lifecycle.Moment {
	return lifecycle.Moment{Now: f.now, Chance: func() float64 { return 0.5 }, NewID: func() string {
		f.ids++
		return fmt.Sprint("id-", f.ids)
	}}
}

func change(body string) lifecycle.Change {
	return lifecycle.Change{By: "user", Document: document.Read([]byte("{name: x, spec: {aws: {region: us-east-1, account: 111111111111}, " + body + "}}"))}
}

func (f *fixture) accepted(op *lifecycle.Operation, err error) *lifecycle.Operation {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("refused: %v", err)
	}
	f.conclude()
	return op
}

func (f *fixture) refused(code string, err error) {
	f.t.Helper()
	if refusal, ok := errors.AsType[*lifecycle.Refusal](err); !ok || refusal.Code != code {
		f.t.Fatalf("got %v; want a refusal with %s", err, code)
	}
}

func (f *fixture) apply(body string) *lifecycle.Operation {
	f.t.Helper()
	return f.accepted(f.Apply(f.moment(), change(body)))
}

func (f *fixture) destroy() *lifecycle.Operation {
	f.t.Helper()
	return f.accepted(f.Delete(f.moment(), lifecycle.Deletion{By: "user"}))
}

func (f *fixture) request(action lifecycle.Action) *lifecycle.Operation {
	f.t.Helper()
	return f.accepted(f.Request(f.moment(), action, "user"))
}

func (f *fixture) cancel(op *lifecycle.Operation) {
	f.t.Helper()
	f.record().Cancel(f.moment(), op)
	f.conclude()
}

// begin moves the clock on to the next attempt, and starts it.
func (f *fixture) begin() *lifecycle.Operation {
	f.t.Helper()
	if at, _, _ := f.record().Due(); at.After(f.now) {
		f.now = at
	}
	op := f.record().Begin(f.moment(), f.policy)
	if op == nil {
		f.t.Fatalf("nothing is due")
	}
	if op.Stop == "" && (op.Kind == status.Up || op.Kind == status.Repair) {
		in := f.Input(op)
		r, err := cloud.Forecast(in)
		if err != nil {
			f.t.Fatalf("resolving: %v", err)
		}
		f.Commit(r)
		f.running = &lifecycle.Applied{Spec: in.Spec, Resolved: r}
		for _, p := range cloud.Inventory(r) {
			f.running.Existing = append(f.running.Existing, cloud.Resource{Type: p.Type, Name: p.Name, Part: p.Part, ID: "id-" + p.Name, Subnets: p.Subnets, Boundary: p.Boundary})
		}
		if r.Hub != nil && r.Hub.Granted {
			f.running.Existing = append(f.running.Existing, cloud.Resource{Type: aws.TypeAccessEntry, Name: "entry", Part: spec.PartHub})
		}
	}
	f.conclude()
	return op
}

func (f *fixture) finish(op *lifecycle.Operation, o lifecycle.Outcome) *lifecycle.Operation {
	f.t.Helper()
	f.record().Finish(f.moment(), f.policy, op, o)
	f.conclude()
	return op
}

func (f *fixture) succeed(op *lifecycle.Operation) *lifecycle.Operation {
	f.t.Helper()
	switch op.Kind {
	case status.Destroy:
		return f.finish(op, lifecycle.Outcome{Remains: &lifecycle.Remains{}})
	case status.Refresh:
		return f.finish(op, lifecycle.Outcome{Reading: &lifecycle.Reading{Compared: true}})
	default:
		f.Observe(f.running.Existing)
		return f.finish(op, lifecycle.Outcome{Applied: f.running})
	}
}

func (f *fixture) run() *lifecycle.Operation {
	f.t.Helper()
	op := f.begin()
	if op.Stop != "" {
		return f.finish(op, lifecycle.Outcome{Stopped: true}) // A worker only cleans up for such an operation.
	}
	return f.succeed(op)
}

func failure(codes ...string) (o lifecycle.Outcome) {
	for _, code := range codes {
		o.Failures = append(o.Failures, cloud.Failure{Code: code, Part: spec.PartNetwork, Message: "it failed with " + code})
	}
	return o
}

func (f *fixture) due() bool {
	_, _, due := f.record().Due()
	return due
}

func (f *fixture) wantCondition(typ string, truth status.Truth, reason string) {
	f.t.Helper()
	if got := f.record().Owned().Status.Conditions.Get(typ); got.Status != truth || got.Reason != reason {
		f.t.Fatalf("%s is %s/%s; want %s/%s", typ, got.Status, got.Reason, truth, reason)
	}
}

func equal[T comparable](t reporter, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) conclude() {
	f.t.Helper()
	stack := f.record().Owned()
	before := stack.Status.Conditions
	if tombstone, ok := f.record().Conclude(f.now).(*lifecycle.Tombstone); ok {
		f.tombstone = tombstone
	}
	now := stack.Status.Conditions
	must := func(holds bool, rule string) {
		f.t.Helper()
		if !holds {
			f.t.Fatalf("broken: %s\n%+v", rule, now)
		}
	}
	is := func(typ string) bool { return now.Get(typ).Status == status.True }
	for _, typ := range []string{status.Ready, status.Reconciling, status.Stalled, status.Drifted} {
		must(now.Get(typ).Status != "", typ+" is always present")
	}
	for _, c := range now {
		was := before.Get(c.Type)
		must(c.Reason != "" && c.Message != "" && c.ObservedGeneration == stack.Generation, c.Type+" is complete and current")
		must(was.Status != c.Status || was.LastTransitionTime.Equal(c.LastTransitionTime), c.Type+" keeps its time while its status stays")
		must(was.Status == c.Status || c.LastTransitionTime.Equal(f.now), c.Type+" gets a new time with a new status")
	}
	must(!is(status.Stalled) || !is(status.Reconciling), "a stalled cluster is not reconciling")
	must(!is(status.Ready) || stack.Status.ObservedGeneration == stack.Generation && is(status.NetworkReady), "a ready cluster has this generation's network")
	must(!is(status.Reconciling) || f.due() || stack.Outbox.Removed, "a reconciling cluster has work due")
	for i, op := range stack.Live {
		must(op.State.Live() && op.FinishedAt == nil && (i == 0 || !op.Active), "live operations have not ended, and only the first runs")
	}
	for _, op := range stack.Outbox.Ended {
		must(!op.State.Live() && op.FinishedAt != nil && len(op.Conditions) > 0, "an ended operation has its time and conditions")
		must((op.State == status.Superseded) == (op.SupersededBy != ""), "exactly the superseded name a successor")
		must((op.State == status.Failed) == (op.Error != nil), "exactly the failed have an error")
	}
	stack.Outbox.Ended, stack.Outbox.Events = nil, nil
}
