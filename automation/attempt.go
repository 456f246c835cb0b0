package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// attempt is one try at one operation, under the cluster's lease.
type attempt struct {
	*Service
	lease *store.Lease
	// held lasts as long as the lease. Bookkeeping uses it, so that a stop does not cut that short.
	held context.Context //nolint:containedctx // The engine's callbacks have no other.
	// session is on the cluster's cloud stack, and objects on its Kubernetes stack.
	session, objects *engine.Session
	accounts         *inspect.Accounts

	// cluster and op are as of the last update, so a newer spec may show in them. in is what this attempt works from.
	cluster *lifecycle.Cluster
	op      *lifecycle.Operation
	in      spec.Input
	state   *engine.State
	// seen is what inspected last read.
	seen []described
	// ownIDs is what own has collected.
	ownIDs map[string]bool
	// preview is set if this attempt works on copies of the record and the state, for that preview.
	preview *attempt
}

// failures is the error of a step that failed in one or more ways.
type failures []spec.Failure

func (f failures) Error() string { return f[0].Error() }

// with adds a failure unless the list has the same message already.
func (f failures) with(failure spec.Failure) failures {
	if slices.ContainsFunc(f, func(seen spec.Failure) bool { return seen.Message == failure.Message }) {
		return f
	}
	return append(f, failure)
}

// errStopped is the error of a step that was cut short on purpose.
var errStopped = errors.New("stopped")

// failuresOf unpacks any error of an attempt. One that nobody classified is the database's or the disk's.
func failuresOf(err error) failures {
	if list, ok := errors.AsType[failures](err); ok {
		return list
	}
	if failure, ok := errors.AsType[*spec.Failure](err); ok {
		return failures{*failure}
	}
	if err == nil || errors.Is(err, errStopped) {
		return nil
	}
	return failures{{Code: status.ReasonInterrupted, Message: "berth could not record its progress", Detail: err.Error()}}
}

func (a *attempt) execute(ctx context.Context) lifecycle.Outcome {
	if a.op.Kind == status.Preview {
		plan, err := a.runPreview(ctx)
		if err = cmp.Or(err, a.noteConditions()); err != nil && ctx.Err() != nil {
			return lifecycle.Outcome{Stopped: true}
		}
		return lifecycle.Outcome{Plan: plan, Failures: failuresOf(err)}
	}
	a.in = a.cluster.Input(a.op)
	var outcome lifecycle.Outcome
	err := a.open()
	switch {
	case a.op.Kind == status.Destroy:
		outcome.Remains, err = a.destroy(ctx, err)
	case err != nil:
		err = a.denyRegardless(ctx, &outcome, err)
	case ctx.Err() != nil || a.op.Exhausted():
		if err = a.recover(true); err == nil {
			err = &spec.Failure{Code: status.ReasonInterrupted, Message: fmt.Sprintf("the %s was interrupted %d times", a.op.Kind, lifecycle.MaxAttempts)}
		}
	case a.op.Kind == status.Refresh:
		if outcome.Reading, err = a.refresh(ctx); err == nil {
			outcome.Synced = a.checkObjects(ctx)
		}
	default:
		err = a.up(ctx, &outcome)
	}
	// Whatever failed once a stop was asked for is of no interest: it may have failed because of it.
	outcome.Stopped = errors.Is(err, errStopped) || ctx.Err() != nil && (err != nil || outcome.Remains != nil && len(outcome.Remains.Resources) > 0)
	if !outcome.Stopped {
		outcome.Failures = failuresOf(err)
	}
	a.alignOutputs(&outcome)
	return outcome
}

// up does an up of any scope. The Kubernetes objects come last, from whatever has been applied by then, and
// also after a failure: a denial must take the hub's bindings away regardless.
func (a *attempt) up(ctx context.Context, outcome *lifecycle.Outcome) (err error) {
	switch {
	case a.op.SyncOnly:
	case a.op.TagsOnly:
		err = a.retag(ctx, outcome)
	case a.op.RecordOnly:
		err = a.restamp(ctx, outcome)
	default:
		err = a.converge(ctx, outcome)
	}
	outcome.Synced = a.syncAfterUp(ctx, *outcome, err)
	return err
}

// open reads the state, and makes sure that it is this cluster's.
func (a *attempt) open() (err error) {
	if a.state, err = a.session.Load(); err != nil {
		return err
	}
	// The Kubernetes stack is read now, so that damage to it stops the work before the cloud is touched.
	if _, err := a.objects.Load(); err != nil {
		return err
	}
	return a.checkStack()
}

// pulumi runs the engine once, and then brings the state and the record into line with what happened.
func (a *attempt) pulumi(ctx context.Context, request engine.Request) (engine.Result, error) {
	if request.Action == engine.Up || request.Action == engine.Destroy {
		a.own() // It remembers what this run deletes.
	}
	result := a.session.Run(ctx, request)
	if request.Action == engine.Preview && result.OK() {
		return result, nil
	}
	err := a.settle(result)
	switch {
	case result.Stopped:
		return result, errStopped
	case len(result.Failures) == 0:
		return result, err
	}
	// What recovery found says more than the provider's error, unless it only met the same trouble.
	found := slices.DeleteFunc(failuresOf(err), func(f spec.Failure) bool {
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
	state, err := a.session.Load()
	if err != nil {
		return err
	}
	a.state = state
	a.seen = nil
	if err := a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Run.Locked = result.Abrupt }); err != nil {
		return err
	}
	return a.recover(result.Abrupt)
}

func (a *attempt) warn(format string, args ...any) error {
	return a.tell(status.EventWarning, fmt.Sprintf(format, args...))
}

func (a *attempt) tell(typ status.EventType, message string) error {
	if a.preview != nil {
		return a.preview.tell(typ, message)
	}
	return a.update(func(c *lifecycle.Cluster, op *lifecycle.Operation) {
		c.Emit(a.now(), op, status.Event{Type: typ, Message: message})
	})
}

// Starting implements engine.Recorder.
func (a *attempt) Starting(p lifecycle.Process) error {
	return a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Run.Note(p) })
}

// Took implements engine.Recorder.
func (a *attempt) Took(lock lifecycle.Process) bool { return a.cluster.Run.Took(lock) }

// Happened implements engine.Recorder. A create is noted as it begins, because one that fails leaves
// no pending operation in the state, although it may leave a resource.
func (a *attempt) Happened(events []engine.Event) {
	err := a.update(func(c *lifecycle.Cluster, op *lifecycle.Operation) {
		for _, e := range events {
			if e.Create != nil || e.Type == status.EventStepDone && e.Step.Op != status.OpDelete {
				c.Run.Forget(e.URN)
			}
			if e.Create != nil {
				c.Run.Creates = append(c.Run.Creates, *e.Create)
			}
			if !e.Leftover || op.Kind == status.Destroy {
				c.Emit(a.now(), op, status.Event{Type: e.Type, Step: e.Step})
			}
		}
	})
	if err != nil && a.held.Err() == nil {
		// Going on would make resources that only the state knows of.
		a.log.Error("stopping a run whose progress could not be recorded", "cluster", a.cluster.Name, "error", errors.Join(err, a.each((*engine.Session).Abort)))
	}
}
