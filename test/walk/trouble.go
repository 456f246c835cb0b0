package walk

import (
	"slices"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// maxFailures bounds the failed operations of one step. A retry may begin before the cloud is healed or the
// cancel arrives, so there can be more than the trouble calls for.
const maxFailures = 5

func (w *Walker) arm(s Step) {
	switch s.Trouble {
	case Denied, DeniedAgain, DeniedAndCancelled:
		w.b.Cloud.DenyWrites(s.Write.Op, s.Write.Type)
	case CancelledInFlight, KilledInFlight:
		w.b.Cloud.DelayWrite(s.Write.Op, s.Write.Type)
	case CancelledUnanswered, KilledUnanswered:
		w.b.Cloud.HangWrite(s.Write.Op, s.Write.Type)
	}
}

// watch waits for a condition. If berth meanwhile calls an unfinished change Ready, that claim is judged at once.
func (w *Walker) watch(what string, holds func() bool) {
	w.t.Helper()
	h.Eventually(w.t, what, func() bool {
		if w.unfinished {
			// A cluster that is being deleted may be gone.
			c, _, err := w.b.Get(w.t.Context(), Name)
			if err == nil && c.Status.Conditions.Get(status.Ready).Status == status.True {
				w.judge(w.upSucceeded(w.look()))
			}
		}
		return holds()
	})
}

func (w *Walker) operation(id string) api.Operation {
	return h.Must(w.b.Operation(w.t.Context(), id, 0))(w.t)
}

// interfere waits for a step's trouble to strike, and then does the rest of it. An operation may end without the
// write, if an unfinished change has left it nothing to do there.
func (w *Walker) interfere(s Step, id string) (struck bool) {
	w.t.Helper()
	if s.Trouble == "" {
		return false
	}
	w.watch("the trouble strikes", func() bool { return w.b.Cloud.Struck() || !w.operation(id).State.Live() })
	if !w.b.Cloud.Struck() {
		w.t.Log("berth made no such write")
		return false
	}
	for _, f := range s.During {
		if _, mayGo := w.consents[w.cloud.consentName(w.cloud.byLabel[f.Label])]; !mayGo {
			w.write(f)
		}
	}
	switch {
	case s.Trouble.denies():
	case s.Trouble.cancels():
		w.cancel(id)
	case s.Trouble == KilledInFlight:
		// The write is held back only for a moment, so on a slow machine the run may be over.
		w.t.Logf("the %s was there to be killed: %t", s.Victim, w.b.KillIfRunning(s.Victim))
	case s.Write.Op == h.Delete && len(w.additions) > 0:
		// The hung call may be the removal of an addition. The server makes that itself, and would go on waiting for it.
		w.b.KillDuring(id, h.Server)
	default:
		w.b.KillDuring(id, s.Victim)
	}
	return true
}

// cancel cancels an operation, unless it has just ended.
func (w *Walker) cancel(id string) {
	w.t.Helper()
	if _, err := w.b.Cancel(w.t.Context(), id); err != nil && w.operation(id).State.Live() {
		w.t.Fatal(err)
	}
}

// pursue follows an operation and berth's own retries of it, until one succeeds, is cancelled, or fails in a way
// that final accepts. It returns them all. A step that goes back waits neither for a retry nor for a recovery.
func (w *Walker) pursue(s Step, id string, final func(failed api.Operation) bool) (operations []api.Operation) {
	w.t.Helper()
	struck := w.interfere(s, id)
	if struck && s.GoesBack && s.Victim != "" {
		return []api.Operation{w.operation(id)}
	}
	for {
		var op api.Operation
		w.watch("operation "+id+" ends", func() bool {
			op = w.operation(id)
			return !op.State.Live()
		})
		operations = append(operations, op)
		w.t.Logf("the %s %s at attempt %d: %+v", op.Kind, op.State, op.Attempt, op.Summary)
		if op.State == status.Succeeded || op.State == status.Cancelled && s.Trouble.cancels() || op.State == status.Failed && final(op) {
			return operations
		}
		if op.State != status.Failed || !struck || len(operations) > maxFailures {
			w.t.Fatalf("the %s ended %s: %+v", op.Kind, op.State, op.Error)
		}
		w.t.Logf("its error is %s: %s", op.Error.Code, op.Error.Message)
		if s.WhileDenied != nil && w.b.Cloud.Struck() {
			s.WhileDenied()
		}
		if s.GoesBack && s.Trouble != DeniedAndCancelled {
			return operations
		}
		// A retry that only tags can fail before its cancel arrives, so no denial outlasts the second failure.
		if len(operations) > 1 || s.Trouble != DeniedAndCancelled && s.Trouble != DeniedAgain {
			w.b.Cloud.Heal()
		}
		id = w.retryOf(s, id)
		if s.Trouble.cancels() {
			w.cancel(id)
		}
	}
}

// retryOf waits for the operation that berth starts by itself after one that failed. For a paused cluster it
// repeats the request.
func (w *Walker) retryOf(s Step, id string) (retry string) {
	w.t.Helper()
	switch paused := w.wanted.policies.Paused; {
	case paused && s.Action == Repair:
		return w.startRepair()
	case paused:
		return w.resend()
	}
	w.watch("berth tries again", func() bool {
		stalled := w.b.Cluster(Name).Status.Conditions.Get(status.Stalled)
		retry = w.successorOf(id)
		if retry != "" && w.operation(retry).Kind == status.Refresh {
			// berth checks for drift by itself if a cancel cut short the survey that ends an up.
			id = retry
			retry = ""
			return false
		}
		if retry == "" && stalled.Status == status.True && !w.dismantled {
			w.t.Fatalf("the cluster stalled: %s", stalled.Message)
		}
		return retry != ""
	})
	return retry
}

// successorOf is the ID of the cluster's next operation, if there is one yet.
func (w *Walker) successorOf(id string) string {
	newest := h.Must(w.b.Operations(w.t.Context(), Name, 50))(w.t)
	if i := slices.IndexFunc(newest, func(op api.Operation) bool { return op.ID == id }); i > 0 {
		return newest[i-1].ID
	}
	return ""
}
