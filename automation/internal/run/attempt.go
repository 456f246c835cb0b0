package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Attempt makes one attempt at the operation that deps.Record has begun. When ctx ends, the steps in flight
// finish and no new step starts. The caller records the outcome.
func Attempt(ctx context.Context, deps Deps) lifecycle.Outcome {
	a := &attempt{Deps: deps, accounts: inspect.NewAccounts(deps.Cloud), events: deps.Record}
	return a.execute(ctx)
}

// attempt is one try at one operation, under the cluster's lease.
type attempt struct {
	Deps
	accounts *inspect.Accounts
	// events is the record that takes messages for the user. It differs from Record in a preview, which works on a copy.
	events Record

	// in is what this attempt works from. A newer spec may meanwhile show in the record, but not here.
	in    spec.Input
	state *state.State
	// seen is what inspected last read.
	seen []Described
	// ownIDs is what own has collected.
	ownIDs map[string]bool
}

func (a *attempt) cluster() *lifecycle.Cluster { return a.Record.Cluster() }
func (a *attempt) op() *lifecycle.Operation    { return a.Record.Operation() }
func (a *attempt) now() time.Time              { return a.Clock.Now().UTC() }

func (a *attempt) execute(ctx context.Context) lifecycle.Outcome {
	if a.op().Kind == status.Preview {
		plan, err := a.runPreview(ctx)
		if err = cmp.Or(err, a.Proposal.NoteConditions()); err != nil && ctx.Err() != nil {
			return lifecycle.Outcome{Stopped: true}
		}
		return lifecycle.Outcome{Plan: plan, Failures: FailuresOf(err)}
	}
	a.in = a.cluster().Input(a.op())
	var outcome lifecycle.Outcome
	err := a.open()
	switch {
	case a.op().Kind == status.Destroy:
		outcome.Remains, err = a.destroy(ctx, err)
	case err != nil:
		err = a.denyRegardless(ctx, &outcome, err)
	case ctx.Err() != nil || a.op().Exhausted():
		if err = a.recover(true); err == nil {
			err = &spec.Failure{Code: status.ReasonInterrupted, Message: fmt.Sprintf("the %s was interrupted %d times", a.op().Kind, lifecycle.MaxAttempts)}
		}
	case a.op().Kind == status.Refresh:
		if outcome.Reading, err = a.refresh(ctx); err == nil {
			outcome.Synced = a.Objects.Check(ctx)
		}
	default:
		err = a.up(ctx, &outcome)
	}
	// Whatever failed once a stop was asked for is of no interest: it may have failed because of it.
	outcome.Stopped = errors.Is(err, ErrStopped) || ctx.Err() != nil && (err != nil || outcome.Remains != nil && len(outcome.Remains.Resources) > 0)
	if !outcome.Stopped {
		outcome.Failures = FailuresOf(err)
	}
	a.alignOutputs(&outcome)
	return outcome
}

// up does an up of any scope. The Kubernetes objects come last, from whatever has been applied by then, and
// also after a failure: a denial must take the hub's bindings away regardless.
func (a *attempt) up(ctx context.Context, outcome *lifecycle.Outcome) (err error) {
	switch {
	case a.op().SyncOnly:
	case a.op().TagsOnly:
		err = a.retag(ctx, outcome)
	case a.op().RecordOnly:
		err = a.restamp(ctx, outcome)
	default:
		err = a.converge(ctx, outcome)
	}
	outcome.Synced = a.syncAfterUp(ctx, *outcome, err)
	return err
}

// open reads the state, and makes sure that it is this cluster's.
func (a *attempt) open() (err error) {
	if a.state, err = a.Stack.Load(); err != nil {
		return err
	}
	// The Kubernetes stack is read now, so that damage to it stops the work before the cloud is touched.
	if err := a.Objects.Load(); err != nil {
		return err
	}
	return a.checkStack()
}

// pulumi runs the engine once, and then brings the state and the record into line with what happened.
func (a *attempt) pulumi(ctx context.Context, request engine.Request) (engine.Result, error) {
	if request.Action == engine.Up || request.Action == engine.Destroy {
		a.own() // It remembers what this run deletes.
	}
	result := a.Stack.Run(ctx, request)
	if request.Action == engine.Preview && result.OK() {
		return result, nil
	}
	err := a.settle(result)
	switch {
	case result.Stopped:
		return result, ErrStopped
	case len(result.Failures) == 0:
		return result, err
	}
	// What recovery found says more than the provider's error, unless it only met the same trouble.
	found := slices.DeleteFunc(FailuresOf(err), func(f spec.Failure) bool {
		_, severity := lifecycle.Classify(f)
		return severity != lifecycle.Stalling
	})
	for _, f := range result.Failures {
		if i := slices.IndexFunc(found, func(other spec.Failure) bool { return other.Resource == f.Resource }); i >= 0 {
			found[i].Detail = f.Detail
		} else {
			found = append(found, f)
		}
	}
	return result, found
}

func (a *attempt) settle(result engine.Result) (err error) {
	state, err := a.Stack.Load()
	if err != nil {
		return err
	}
	a.state = state
	a.seen = nil
	if err := a.Record.Update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Run.Locked = result.Abrupt }); err != nil {
		return err
	}
	return a.recover(result.Abrupt)
}

func (a *attempt) warn(format string, args ...any) error {
	return a.tell(status.EventWarning, fmt.Sprintf(format, args...))
}

func (a *attempt) tell(typ status.EventType, message string) error {
	return a.events.Update(func(c *lifecycle.Cluster, op *lifecycle.Operation) {
		c.Emit(a.now(), op, status.Event{Type: typ, Message: message})
	})
}
