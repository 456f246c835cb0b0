package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Attempt makes one attempt at the operation that deps.Record has begun. When ctx ends, the steps in flight
// finish and no new step starts. The caller records the outcome.
func Attempt(ctx context.Context, deps Deps) lifecycle.Outcome {
	a, err := newAttempt(deps)
	if err != nil {
		return lifecycle.Outcome{Failures: FailuresOf(err)}
	}
	return a.execute(ctx)
}

func newAttempt(deps Deps) (*attempt, error) {
	inspector, err := inspect.Of(cloud.Of(deps.Record.Current().Header().Spec.Platform()))
	return &attempt{Deps: deps, inspector: inspector, accounts: inspect.NewAccounts(deps.Cloud), events: deps.Record}, err
}

// attempt is one try at one operation, under the cluster's lease.
type attempt struct {
	Deps
	accounts  *inspect.Accounts
	inspector inspect.Inspector
	// events is the record that takes messages for the user. It differs from Record in a preview, which works on a copy.
	events Record

	// in is what this attempt works from. A newer spec may meanwhile show in the record, but not here.
	in    cloud.Input
	state *state.State
	// described caches the result of describeCached.
	described []Described
	// ownIDs holds every ID that ownedIDs has collected.
	ownIDs map[string]bool
	// foundRestore is true if this attempt was the first to find that the record is from a backup.
	foundRestore bool
	// succeeding is true while the stack of the cluster's name is still that of the retained cluster which it adopts. The
	// attempt then works from an empty state.
	succeeding bool
}

// owner and owned serve the code that a teardown runs too. cluster is for the actions that no tombstone has.
func (a *attempt) owner() lifecycle.StackRecord { return as[lifecycle.StackRecord](a.Record.Current()) }
func (a *attempt) owned() *lifecycle.Stack      { return StackOf(a.Record) }
func (a *attempt) cluster() *lifecycle.Cluster  { return ClusterOf(a.Record) }

func (a *attempt) op() *lifecycle.Operation { return a.Record.Operation() }
func (a *attempt) now() time.Time           { return a.Clock.Now().UTC() }

func (a *attempt) execute(ctx context.Context) lifecycle.Outcome {
	if a.op().Kind == status.Preview {
		plan, err := a.runPreview(ctx)
		err = cmp.Or(err, a.Proposal.NoteConditions())
		if err != nil && ctx.Err() != nil {
			return lifecycle.Outcome{Stopped: true}
		}
		return lifecycle.Outcome{Plan: plan, Failures: FailuresOf(err)}
	}
	a.in = a.owner().Input(a.op())
	var outcome lifecycle.Outcome
	err := a.open()
	switch {
	case a.op().Kind == status.Destroy:
		outcome.Remains, err = a.destroy(ctx, err)
	case err != nil:
		err = a.denyRegardless(ctx, &outcome, err)
	case ctx.Err() != nil || a.op().Exhausted():
		err = a.recoverOnly()
	case a.op().Kind == status.Refresh:
		outcome.Reading, err = a.refresh(ctx)
		if err == nil {
			outcome.Synced = a.Objects.Check(ctx)
		}
	default:
		err = a.up(ctx, &outcome)
	}
	// A failure after a stop was requested is not reported, because the stop may have caused it.
	unfinished := err != nil || outcome.Remains != nil && len(outcome.Remains.Resources) > 0
	outcome.Stopped = errors.Is(err, ErrStopped) || ctx.Err() != nil && unfinished
	if !outcome.Stopped {
		outcome.Failures = FailuresOf(err)
	}
	a.alignOutputs(&outcome)
	return outcome
}

// recoverOnly cleans up after the last attempt of an operation that is to go no further. It always fails.
func (a *attempt) recoverOnly() error {
	if err := a.recoverCreates(awaitUntraced); err != nil {
		return err
	}
	return &cloud.Failure{Code: status.ReasonInterrupted, Message: fmt.Sprintf("the %s was interrupted %d times", a.op().Kind, lifecycle.MaxAttempts)}
}

// up does an up of any scope. The Kubernetes objects come last, from whatever has been applied by then, and
// also after a failure: a denial must take the hub's bindings away regardless.
func (a *attempt) up(ctx context.Context, outcome *lifecycle.Outcome) (err error) {
	switch a.op().Action {
	case lifecycle.SyncObjects:
	case lifecycle.Retag:
		err = a.retag(ctx, outcome)
	case lifecycle.UpdateRecord:
		err = a.applyNarrowChange(ctx, outcome)
	default:
		err = a.converge(ctx, outcome)
	}
	outcome.Synced = a.syncAfterUp(ctx, *outcome, err)
	return err
}

// open reads the state, and makes sure that it is this cluster's.
func (a *attempt) open() error {
	stored, err := a.Stack.Load()
	if err != nil {
		return err
	}
	a.state = stored
	if a.op().Kind != status.Destroy && a.op().Action != lifecycle.Adopt && a.owned().Succeeds(stored.Stamp()) {
		a.succeeding = true
		a.state = &state.State{}
	}
	// The Kubernetes stack is read now, so that damage to it stops the work before the cloud is touched.
	if err := a.Objects.Load(); err != nil {
		return err
	}
	if err := a.checkStack(); err != nil {
		return err
	}
	a.forgetUnadopted()
	return nil
}

// runPulumi runs the engine once, and then brings the state and the record into line with what happened.
func (a *attempt) runPulumi(ctx context.Context, request engine.Request) (engine.Result, error) {
	if request.Action == engine.Up || request.Action == engine.Destroy {
		a.ownedIDs() // The IDs are collected now, because this run may delete their resources.
	}
	result := a.Stack.Run(ctx, request)
	if request.Action == engine.Preview && result.OK() {
		return result, nil
	}
	err := a.recoverAfterRun(result)
	switch {
	case result.Stopped:
		return result, ErrStopped
	case len(result.Failures) == 0:
		return result, err
	}
	// What recovery found says more than the provider's error, unless recovery only met the same transient fault.
	found := slices.DeleteFunc(FailuresOf(err), func(f cloud.Failure) bool {
		_, severity := lifecycle.Classify(f)
		return severity != lifecycle.Stalling
	})
	for _, f := range result.Failures {
		if i := slices.IndexFunc(found, func(other cloud.Failure) bool { return other.Resource == f.Resource }); i >= 0 {
			found[i].Detail = f.Detail
		} else {
			found = append(found, f)
		}
	}
	return result, found
}

// recoverAfterRun reads the state that a run has left, and recovers the creates whose end the run did not see.
func (a *attempt) recoverAfterRun(result engine.Result) error {
	state, err := a.Stack.Load()
	if err != nil {
		return err
	}
	a.state = state
	a.described = nil
	if err := UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Run.Locked = result.Abrupt }); err != nil {
		return err
	}
	if result.Abrupt {
		return a.recoverCreates(awaitUntraced)
	}
	return a.recoverCreates(keepUntraced)
}

func (a *attempt) warn(format string, args ...any) error {
	return a.emit(status.EventWarning, fmt.Sprintf(format, args...))
}

func (a *attempt) emit(typ status.EventType, message string) error {
	return UpdateQueue(a.events, func(queue *lifecycle.Queue, op *lifecycle.Operation) {
		queue.Emit(a.now(), op, status.Event{Type: typ, Message: message})
	})
}
