package walk

import (
	"errors"
	"slices"
	"strings"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// maxStops bounds how often one change stops for consent or for others' resources.
const maxStops = 4

func asksConsent(op api.Operation) bool {
	return op.State == status.Failed && op.Error.Code == status.ReasonDestructiveChange
}

// undoneByUp reports whether there is drift beside additions, which only a person's repair removes.
func undoneByUp(drift []status.Drift) bool {
	return slices.ContainsFunc(drift, func(d status.Drift) bool { return d.Kind != status.DriftAdded })
}

// change applies a step's spec, and then the previous one if the step goes back.
func (w *Walker) change(s Step) []api.Operation {
	w.t.Helper()
	previous, previousIDs := w.applied, w.appliedIDs
	s.GoesBack = s.GoesBack && previous != nil
	operations := w.apply(s)
	if !s.GoesBack {
		return operations
	}
	if w.mayLose {
		w.ledger.forgetGone(w.b.Cloud.List()) // A role that is made again has its old ID, and none of others' tags.
	}
	if s.Crowded {
		w.crowd(*previous, previousIDs)
	}
	w.b.Cloud.Heal()
	w.t.Logf("going back to %s", *previous)
	operations = append(operations, w.apply(Step{Action: Apply, Cluster: *previous})...)
	w.b.Expect(Name, status.Ready, status.True, "")
	return operations
}

// apply sends a spec with the cluster's policies, and sees its up through.
func (w *Walker) apply(s Step) []api.Operation {
	w.t.Helper()
	next := s.Cluster
	next.policies = w.wanted.policies
	next.running = w.wanted.running
	for _, r := range next.model().borrowed(next) {
		if !slices.Contains(w.lent.IDs(), r.ID) {
			w.lent = append(w.lent, w.b.Cloud.Add(r))
		}
	}
	if len(w.vanished) > 0 && w.wanted.sameButForTags(next) && !w.wanted.same(next) {
		w.t.Log("a change of tags makes nothing again, so a repair comes first")
		w.b.Cloud.Heal()
		w.repair(Step{Action: Repair})
		w.arm(s)
	}
	w.countLosses()
	w.consents.age()
	before := w.counted
	wasUnfinished, wasReady, unchanged := w.unfinished, w.ready(), w.wanted.same(next)
	keepsDrift := next.policies.Paused && unchanged && len(w.vanished) > 0
	mustRun := wasUnfinished && !keepsDrift || unchanged && wasReady && !next.policies.Paused && undoneByUp(w.b.Cluster(Name).Status.Drift)
	scope := w.scopeOf(next, wasReady)

	written, losses := w.propose(next)
	if !wasUnfinished && w.uid != "" {
		if needed := w.wanted.loses(next) || len(before.doomed(next)) > 0; needed != (len(losses) > 0) {
			w.t.Fatalf("the change needs consent: %t, but berth asked it for %v", needed, losses)
		}
	}
	if len(losses) > 0 && s.Declines {
		w.judge(w.writesSince(before, "a change that was refused"))
		return nil
	}
	w.wanted = next
	if len(losses) > 0 {
		written = w.consent(losses)
	}
	w.uid = written.Cluster.UID
	if written.OperationID == "" {
		if mustRun {
			w.t.Fatal("applying the spec started nothing, although the cluster has drifted or its last change is unfinished")
		}
		return nil
	}
	// A ready cluster may stay ready while its spec is applied again.
	w.unfinished = !unchanged || !wasReady
	w.scope = scope
	if scope != everything && s.Victim != "" {
		s.Victim = h.Server // It makes the calls that only change tags, and would go on waiting for a hung one.
	}
	operations := w.converge(s, written.OperationID, before, wasUnfinished || w.dismantled)
	if scope == onlyTags {
		w.judge(onlyTagsChanged(before.survey, w.look()))
	}
	return operations
}

func (w *Walker) scopeOf(next Cluster, ready bool) scope {
	switch {
	case !w.wanted.sameButForTags(next):
		return everything
	case w.unfinished && w.scope != everything:
		return atLeastTags
	case ready && !w.wanted.same(next):
		return onlyTags
	}
	return everything
}

// propose sends a spec without consent. If berth asks for some, it returns the names of what would be lost.
func (w *Walker) propose(c Cluster) (written client.Written, losses []string) {
	w.t.Helper()
	written, err := w.b.Put(w.t.Context(), Name, c.document(), client.WriteOptions{})
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || problem.Code != status.ReasonDestructiveChange {
		h.OK(w.t, err)
		return written, nil
	}
	for _, loss := range problem.Errors {
		losses = append(losses, loss.Field)
	}
	if len(losses) == 0 {
		w.t.Fatalf("the refusal lists no loss: %v", err)
	}
	w.t.Logf("berth asks consent for %v", losses)
	return written, losses
}

// consent repeats a request that was refused for some losses.
func (w *Walker) consent(losses []string) client.Written {
	w.t.Helper()
	w.mayLose = true
	w.consents.grant(losses, w.look(), w.wanted)
	return h.Must(w.b.Put(w.t.Context(), Name, w.wanted.document(), client.WriteOptions{AllowDestructive: true}))(w.t)
}

// resend applies the accepted spec again, and returns the ID of its up.
func (w *Walker) resend() string {
	w.t.Helper()
	written, losses := w.propose(w.wanted)
	if len(losses) > 0 {
		written = w.consent(losses)
	}
	if written.OperationID == "" {
		w.t.Fatal("applying the spec started nothing, although the last change failed")
	}
	return written.OperationID
}

// consentToStall answers an operation that stopped for lack of consent, and returns the ID of the next.
func (w *Walker) consentToStall(stalled api.Operation) string {
	w.t.Helper()
	w.t.Logf("it stalls: %s", stalled.Error.Message)
	w.unfinished = true
	w.b.Expect(Name, status.Stalled, status.True, status.ReasonDestructiveChange)
	w.countLosses()
	_, losses := w.propose(w.wanted)
	if len(losses) == 0 {
		w.t.Fatal("the cluster stalled for lack of consent, and the same spec was then accepted without it")
	}
	if !slices.ContainsFunc(losses, func(name string) bool { return strings.Contains(stalled.Error.Message, name) }) {
		w.t.Fatalf("the stall names none of the losses %v", losses)
	}
	return w.consent(losses).OperationID
}

// converge sees an up or a repair through. before is the cloud ahead of the request. With mayStall, the operation
// may find losses that the request did not: a cancel takes consent back, and berth may not know all that the cloud holds.
func (w *Walker) converge(s Step, id string, before snapshot, mayStall bool) (operations []api.Operation) {
	w.t.Helper()
	for range maxStops {
		blockers := w.blockers()
		if len(blockers) > 0 {
			operations = append(operations, w.awaitUnwritten(id, before, "a change that others' resources stand in the way of"))
		} else {
			operations = append(operations, w.pursue(s, id, func(failed api.Operation) bool {
				w.unfinished = true
				return mayStall && asksConsent(failed)
			})...)
		}
		last := operations[len(operations)-1]
		switch {
		case mayStall && asksConsent(last):
			id = w.consentToStall(last)
			continue
		case len(blockers) > 0:
			w.unfinished = true
			w.judge(refusedAsInUse(last, blockers))
			w.judge(w.tenantsUnharmed())
			if !s.GoesBack {
				id = w.makeWay(&s, last.ID, blockers)
				continue
			}
		case last.State == status.Succeeded:
			w.converged()
		}
		return operations
	}
	w.t.Fatalf("the change stopped %d times", maxStops)
	return nil
}

// makeWay removes what an operation failed for, and returns the ID of the retry that finds the way clear.
func (w *Walker) makeWay(s *Step, failed string, blockers []tenant) string {
	w.t.Helper()
	w.clear(blockers)
	early := w.successorOf(failed)
	if early == "" {
		return w.retryOf(*s, failed)
	}
	// This retry may have looked too soon, so the step's trouble cannot count on it.
	s.Trouble = ""
	w.b.Cloud.Heal()
	if op := w.b.Await(early); op.State == status.Failed && op.Error.Code == status.ReasonInUse {
		return w.retryOf(*s, early)
	}
	return early
}

// converged judges an up or a repair that succeeded.
func (w *Walker) converged() {
	w.t.Helper()
	w.judge(w.upSucceeded(w.look()))
	w.b.Expect(Name, status.Ready, status.True, "")
	w.countLosses()
	if w.scope == everything {
		_, wrongs := w.additionsReported(w.b.Cluster(Name).Status.Drift)
		w.judge(wrongs)
	}
}

// startRepair asks for a repair, which removes additions, and may replace what depends on something that is gone.
func (w *Walker) startRepair() string {
	w.t.Helper()
	w.scope = everything
	w.consents.grant(w.look().stranded(), w.cloud, w.wanted)
	for i := range w.additions {
		w.additions[i].mayGo = true
	}
	return h.Must(w.b.Repair(w.t.Context(), Name, client.RepairOptions{}))(w.t).ID
}

func (w *Walker) repair(s Step) []api.Operation {
	w.t.Helper()
	if s.RefreshesFirst && w.ready() && len(w.vanished) > 0 {
		w.findAnchorGone()
	}
	before := w.snapshot()
	shown := w.b.Cluster(Name).Status.Drift
	operations := w.converge(s, w.startRepair(), before, w.unfinished)
	w.countLosses()
	last := operations[len(operations)-1]
	for i, a := range w.additions {
		// berth's retry of the repair removes only what the person could have seen.
		due := last.ID == operations[0].ID || slices.ContainsFunc(shown, a.isIn)
		if last.Kind == status.Repair && last.State == status.Succeeded && due {
			w.t.Fatalf("the repair succeeded, but %s", a)
		}
		w.additions[i].mayGo = false
	}
	return operations
}

// adjust changes only what concerns berth, which must write nothing.
func (w *Walker) adjust(policies Policies) (operations []api.Operation) {
	w.t.Helper()
	before := w.snapshot()
	wasReady := w.ready()
	w.wanted.policies = policies
	written := h.Must(w.b.Put(w.t.Context(), Name, w.wanted.document(), client.WriteOptions{}))(w.t)
	if written.OperationID != "" {
		if !wasReady && len(w.vanished) == 0 {
			w.t.Fatal("a change of policies started an operation on a cluster whose last change is unfinished")
		}
		operations = append(operations, w.b.Succeeds(written.OperationID))
	}
	w.judge(w.writesSince(before, "a change of policies"))
	h.Equal(w.t, "whether the cluster is ready", w.ready(), wasReady)
	return operations
}
