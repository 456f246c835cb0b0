package run

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// checkStack makes sure that the state which was just read belongs to the cluster's record, and that neither
// is older than the other.
func (a *attempt) checkStack() error {
	stamp, err := a.fullStamp()
	if err != nil {
		return err
	}
	if a.op().Action == lifecycle.Adopt && a.owned().Foreign(stamp) {
		if err := a.checkStackUnclaimed(stamp); err != nil {
			return err
		}
	}
	wasBehind := a.owned().Behind
	var failure *cloud.Failure
	if err := update(a.Record, func(record lifecycle.StackRecord, op *lifecycle.Operation) { failure = record.CheckStack(op, stamp) }); err != nil {
		return err
	}
	if a.in.UID != a.owned().UID {
		a.in = a.owner().Input(a.op()) // The stack was adopted, with its UID, generation and acceptance.
	}
	a.foundRestore = a.owned().Behind && !wasBehind
	if a.op().Kind != status.Destroy && a.cluster().Hub.Denied {
		a.in.HubAccepted = false // The denial may only just have been recalled.
	}
	switch {
	case failure == nil && wasBehind:
		return lifecycle.DatabaseBehind("this operation began before the spec was applied again")
	case failure == nil:
		return nil
	case failure.Code == status.ReasonDatabaseBehind:
		if err := a.suspendTokens(stamp); err != nil {
			return err
		}
	}
	return failure
}

// fullStamp is the state's stamp with all that a record takes over if it turns out to know less.
func (a *attempt) fullStamp() (stamp lifecycle.Stamp, err error) {
	if a.owned().Spec.Hub != nil && a.op().Kind != status.Destroy || a.op().Action == lifecycle.Adopt {
		if err := a.Ledger.EnsureCompared(); err != nil {
			return stamp, &cloud.Failure{
				Code: status.CodeEngineFailed, Message: "the hub decisions in the state backend cannot be read", Detail: err.Error(),
			}
		}
	}
	stamp = a.state.Stamp()
	stamp.Written = a.state.Written()
	stamp.Outputs = a.state.Published()
	if a.op().Action == lifecycle.Adopt {
		stamp.Hub, err = a.Ledger.HubDecision(a.Record.Context(), stamp.UID)
	}
	return stamp, err
}

func (a *attempt) suspendTokens(stamp lifecycle.Stamp) error {
	suspended, err := a.Ledger.SuspendTokens(a.Record.Context(), stamp.Written)
	if err != nil {
		return err
	}
	if suspended == 0 {
		return nil
	}
	a.Log.Warn("the database is from a backup; its tokens wait for berth tokens confirm", "cluster", a.owned().Name, "suspendedTokens", suspended)
	return a.warn("the named tokens are suspended until an admin confirms them, since the backup may hold some that were revoked")
}

// denyRegardless carries out a denial on a cluster that waits for its spec, where nothing else may run. A denial only
// deletes, and so needs no spec. checkErr is the error of checkStack, which it returns unless the denial was
// all that the operation was for.
func (a *attempt) denyRegardless(ctx context.Context, outcome *lifecycle.Outcome, checkErr error) error {
	behind := slices.ContainsFunc(FailuresOf(checkErr), func(f cloud.Failure) bool { return f.Code == status.ReasonDatabaseBehind })
	if !behind || !a.cluster().Hub.Denied || a.op().Kind == status.Refresh || a.op().Action == lifecycle.Retag || ctx.Err() != nil {
		return checkErr
	}
	var err error
	if a.op().Action != lifecycle.SyncObjects {
		err = a.withdrawHubAccess(ctx)
	}
	outcome.Synced = a.Objects.Sync(ctx, a.keptObjects)
	if a.op().Action.FromApplied() && !a.foundRestore {
		return err
	}
	return append(FailuresOf(checkErr), FailuresOf(err)...)
}

func (a *attempt) withdrawHubAccess(ctx context.Context) error {
	c := &convergence{attempt: a}
	if err := c.tolerateHub(c.recoverCreates(awaitUntraced)); err != nil {
		return err
	}
	return c.withHub(c.deleteAhead(ctx, func(n lifecycle.Node) bool { return n.Part == spec.PartHub }))
}

// keptObjects are the objects that are wanted while no spec is known to be the current one.
func (a *attempt) keptObjects() []cloud.Object { return a.cluster().WantedObjects(nil, nil) }
