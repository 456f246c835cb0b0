package run_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/kubesync"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const clusterName = "a"

// maxAttempts turns endless retries into a failure.
const maxAttempts = 100

// fixture plays the store and the worker for one cluster, on a sandbox of its own. Nothing runs in the background:
// an attempt is made only while the test waits for it.
type fixture struct {
	t      *testing.T
	cloud  *h.Sandbox
	clock  *clockwork.FakeClock
	policy lifecycle.Policy
	row    *row
	stack  *fakeStack
	// objects is the Kubernetes stack.
	objects *fakeStack
	// open returns the cloud stack for one attempt.
	open func(engine.Recorder) run.Stack
	// direct takes berth's own calls to the cloud.
	direct inspect.Cloud
	// stop cuts short the attempt in progress.
	stop func()
	// onEvent is called for each event once it is committed, and so in the middle of an attempt.
	onEvent    func(status.Event)
	operations map[string]status.Operation
	ids        int
}

// start returns a fixture with an empty cloud, and lets the test run side by side with others.
func start(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, h.NewSandbox(t, t.TempDir()).(*h.Sandbox))
}

func newFixture(t *testing.T, cloud *h.Sandbox) *fixture {
	f := &fixture{
		t:          t,
		cloud:      cloud,
		direct:     promptCloud{cloud.Cloud},
		clock:      clockwork.NewFakeClock(),
		policy:     lifecycle.Policy{RetryBase: 5 * time.Second, RetryMax: 5 * time.Minute, CleanupTimeout: 10 * time.Minute, DeleteTimeout: time.Hour},
		stack:      &fakeStack{t: t, cloud: cloud.Cloud},
		objects:    &fakeStack{t: t},
		onEvent:    func(status.Event) {},
		operations: map[string]status.Operation{},
	}
	f.row = &row{f: f}
	f.open = func(recorder engine.Recorder) run.Stack { return &fakeSession{fakeStack: f.stack, recorder: recorder} }
	return f
}

func (f *fixture) now() time.Time { return f.clock.Now().UTC() }

// moment counts IDs up. Every fixture's first cluster so has the same UID, as the recorded programs need.
func (f *fixture) moment() lifecycle.Moment {
	return lifecycle.Moment{Now: f.now(), Chance: func() float64 { return 0.5 }, NewID: func() string {
		f.ids++
		return fmt.Sprintf("00000000-0000-7000-8000-%012d", f.ids)
	}}
}

// work moves the clock to when the cluster is next due, and makes that attempt.
func (f *fixture) work() {
	f.t.Helper()
	at, _, due := f.row.read().Due()
	if !due {
		f.t.Fatalf("no work is due; the conditions are %+v", f.conditions())
	}
	f.clock.Advance(max(at.Sub(f.now()), 0))
	f.attempt(f.row, nil)
}

// workUntil makes attempts until a condition holds.
func (f *fixture) workUntil(what string, holds func() bool) {
	f.t.Helper()
	for attempts := 0; !holds(); attempts++ {
		if attempts == maxAttempts {
			f.t.Fatalf("gave up waiting until %s", what)
		}
		f.work()
	}
}

// workFor lets time pass, and makes each attempt that comes due meanwhile.
func (f *fixture) workFor(d time.Duration) {
	f.t.Helper()
	end := f.now().Add(d)
	f.workUntil("nothing more is due", func() bool {
		at, _, due := f.row.read().Due()
		return !due || at.After(end)
	})
	f.clock.Advance(end.Sub(f.now()))
}

// attempt begins what a row has due, runs it and records its outcome. After a crash it records nothing.
func (f *fixture) attempt(r *row, proposal run.Proposal) {
	record := &memoryRecord{row: r}
	record.current = h.Must(r.edit(func(stored lifecycle.Record) error {
		record.operation = stored.Begin(f.moment(), f.policy)
		return nil
	}))(f.t)
	if record.operation == nil {
		return
	}
	ctx, stop := context.WithCancel(f.t.Context())
	defer stop()
	f.stop = stop
	if record.operation.Stop != "" {
		stop()
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (crash{}) {
			panic(cause)
		}
	}()
	outcome := run.Attempt(ctx, run.Deps{
		Record:     record,
		Stack:      f.open(run.Recorder{Record: record, Clock: f.clock, Abort: func(cause error) { f.t.Fatal(cause) }}),
		Objects:    &kubesync.Syncer{Record: record, Stack: &fakeSession{fakeStack: f.objects}, Clock: f.clock},
		Proposal:   proposal,
		Cloud:      f.direct,
		Fleet:      alone{},
		Ledger:     alone{},
		Policy:     f.policy,
		RunTimeout: 45 * time.Minute,
		Clock:      f.clock,
		Log:        slog.New(slog.NewTextHandler(f.t.Output(), nil)),
		Redactor:   strings.NewReplacer(),
	})
	h.OK(f.t, record.Update(func(stored lifecycle.Record, op *lifecycle.Operation) {
		stored.Finish(f.moment(), f.policy, op, outcome)
	}))
}

// preview runs a preview of a spec in a row of its own, and returns the ID of its operation.
func (f *fixture) preview(spec string) string {
	f.t.Helper()
	p := proposal{f: f, document: read(spec)}
	proposed, _, err := p.Apply()
	h.OK(f.t, err)
	preview := lifecycle.NewPreview(f.moment(), f.moment().NewID(), "user", proposed)
	r := &row{f: f}
	r.save(preview)
	f.attempt(r, p)
	return preview.ID
}

// read makes the cluster's document from a spec in YAML's flow style, without its outer braces.
func read(spec string) document.Document {
	return document.Read([]byte("name: " + clusterName + "\nspec: {" + spec + "}"))
}

// promptCloud spares the tests the real time for which berth waits until the sandbox is consistent.
type promptCloud struct{ inspect.Cloud }

func (promptCloud) ConsistencyDelay() time.Duration { return time.Millisecond }

// alone is the run.Fleet and the run.Ledger of a server with no other cluster, no hub and no named token.
type alone struct{}

func (alone) Borrowers(context.Context, string, ...string) ([]string, error) { return nil, nil }
func (alone) KeepTagPrefixes() []string                                      { return nil }
func (alone) EnsureCompared() error                                          { return nil }
func (alone) SuspendTokens(context.Context, time.Time) (int, error)          { return 0, nil }

func (alone) Holders(context.Context, string) (*lifecycle.Holders, error) {
	return &lifecycle.Holders{}, nil
}

func (alone) HubDecision(context.Context, string) (lifecycle.Acceptance, error) {
	return lifecycle.Acceptance{}, nil
}
