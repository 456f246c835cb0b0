package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	// overdueGrace is short because the provider keeps retrying an overdue step, however long it is given.
	overdueGrace = 2 * time.Second
	watchEvery   = 200 * time.Millisecond
)

// run follows one job from the server's side.
type run struct {
	session *Session
	child   *child
	Request

	// inFlight holds, by URN, the steps that have started and not succeeded.
	inFlight map[string]flight
	// batch holds the events that the recorder has not been given yet.
	batch   []Event
	errors  []Event
	planned []Event
	done    *done

	// stopped is true once the caller's context has ended, and overdue once the deadline or a step's timeout has passed.
	stopped bool
	overdue bool
	// noRoom is set once the state's disk has been found nearly full.
	noRoom *cloud.Failure
	// killAt is the end of the grace that an interrupted CLI has.
	killAt time.Time
}

// flight is a step that has started.
type flight struct {
	op     string
	since  time.Time
	failed bool
}

func newRun(s *Session, c *child, request Request) *run {
	limit := s.engine.Clock.Now().Add(s.engine.RunTimeout)
	if request.Deadline.IsZero() || limit.Before(request.Deadline) {
		request.Deadline = limit
	}
	return &run{session: s, child: c, Request: request, inFlight: map[string]flight{}}
}

// follow returns when the job is done or the supervisor is dead.
func (r *run) follow(ctx context.Context) {
	watch := time.NewTicker(watchEvery)
	defer watch.Stop()
	defer r.flush()
	stop := ctx.Done()
	for r.done == nil {
		select {
		case report, open := <-r.child.reports:
			if !open {
				return
			}
			r.receive(report)
			// Events wait for the next tick, to share a transaction. But the state forgets a create that
			// failed, so the record must have a failure at once.
			if report.Event != nil && report.Event.Type == status.EventStepFailed {
				r.flush()
			}
		case <-stop:
			stop = nil
			r.stopped = true
			r.interrupt(r.session.engine.Grace)
		case <-watch.C:
			r.flush()
			r.watch()
		}
	}
}

func (r *run) flush() {
	if len(r.batch) > 0 {
		r.session.recorder.Happened(r.batch)
		r.batch = nil
	}
}

func (r *run) receive(report report) {
	switch {
	case report.Done != nil:
		r.done = report.Done
	case report.Process != nil:
		// Only processes that can take a lock are recorded, so that others do not crowd them out.
		if r.Action != unlock && r.session.recorder.Starting(*report.Process) != nil {
			r.kill()
			return
		}
		r.child.send(order{Proceed: true})
	default:
		r.receiveEvent(*report.Event)
	}
}

func (r *run) receiveEvent(e Event) {
	switch {
	case e.Step == nil:
		r.errors = append(r.errors, e)
	case r.Action == Preview:
		if e.Type == status.EventStepStarted && !e.Leftover {
			r.planned = append(r.planned, e)
		}
	case r.Action != Refresh:
		r.inFlight[e.URN] = flight{op: e.Step.Op, since: r.session.engine.Clock.Now(), failed: e.Type == status.EventStepFailed}
		if e.Type == status.EventStepDone {
			delete(r.inFlight, e.URN)
		}
		r.batch = append(r.batch, e)
	}
}

// isOverdue reports whether the run is past its deadline, or a step in flight is past its timeout.
func (r *run) isOverdue(now time.Time) bool {
	if !now.Before(r.Deadline) {
		return true
	}
	for urn, step := range r.inFlight {
		if r.Patience > 0 && !step.failed && now.Sub(step.since) > max(r.Patience, r.Slow[urn]) {
			return true
		}
	}
	return false
}

// watch interrupts a run that is overdue or short of room, and kills an interrupted run whose grace has passed.
func (r *run) watch() {
	if r.noRoom == nil {
		r.noRoom = r.session.engine.checkRoom(r.Action)
		if r.noRoom != nil {
			r.interrupt(overdueGrace)
		}
	}
	if !r.overdue && r.isOverdue(r.session.engine.Clock.Now()) {
		r.overdue = true
		r.interrupt(overdueGrace)
	}
	if !r.killAt.IsZero() && time.Now().After(r.killAt) {
		r.kill()
	}
}

func (r *run) interrupt(grace time.Duration) {
	at := time.Now().Add(grace)
	if r.killAt.IsZero() || at.Before(r.killAt) {
		r.killAt = at
	}
	r.child.send(order{Interrupt: true})
}

func (r *run) kill() {
	r.killAt = time.Time{}
	_ = r.child.kill() // The session kills again when it dismisses the supervisor, and reports that.
}

// result classifies the run. stderr is the supervisor's own.
func (r *run) result(stderr string) Result {
	result := Result{Planned: r.planned}
	if r.done != nil && !r.done.Failed {
		return result
	}
	result.Stopped = r.stopped
	result.Abrupt = r.done == nil || r.done.Killed || r.stopped || r.overdue || r.noRoom != nil
	result.Failures = r.resourceFailures()
	switch {
	case r.noRoom != nil:
		result.Failures = []cloud.Failure{*r.noRoom}
	case r.overdue:
		result.Failures = append(result.Failures, r.timeouts()...)
	case r.stopped:
	case r.done == nil && strings.Contains(stderr, "panic"):
		result.Failures = append(result.Failures, cloud.Failure{Code: status.CodeProgramFailed, Message: "the cluster's program panicked", Detail: stderr})
	case result.Abrupt:
		result.Failures = append(result.Failures, interruption(stderr))
	case len(result.Failures) == 0:
		text := r.done.Error
		for _, e := range slices.Backward(r.errors) {
			text = e.Message + "\n" + text
		}
		result.Failures = []cloud.Failure{failureOf("", "", strings.TrimSpace(text))}
	}
	return result
}

// resourceFailures returns one failure for each cloud resource that had an error.
func (r *run) resourceFailures() []cloud.Failure {
	texts := map[string]string{}
	for _, e := range r.errors {
		texts[e.URN] = strings.TrimSpace(texts[e.URN] + "\n" + e.Message)
	}
	var failures []cloud.Failure
	for _, urn := range slices.Sorted(maps.Keys(texts)) {
		if f := failureOf(urn, r.inFlight[urn].op, texts[urn]); f.Resource != "" {
			failures = append(failures, f)
		}
	}
	return failures
}

// timeouts blames the steps that were still in flight, or else the run as a whole.
func (r *run) timeouts() []cloud.Failure {
	var failures []cloud.Failure
	for _, urn := range slices.Sorted(maps.Keys(r.inFlight)) {
		if step := r.inFlight[urn]; !step.failed {
			f := failureOf(urn, step.op, "timeout while waiting for the step")
			f.Detail = ""
			failures = append(failures, f)
		}
	}
	if len(failures) > 0 {
		return failures
	}
	return []cloud.Failure{{Code: status.CodeTimedOut, Message: fmt.Sprintf("the %s did not end in time", cmp.Or(r.Action, "run"))}}
}
