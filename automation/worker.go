package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// A lease is renewed five times within its duration, and the run's processes may live for four fifths
// of it, so they are dead before another worker can have the cluster.
const leaseParts = 5

// runOnce makes one attempt at whatever a cluster has due. When stop ends, steps in flight finish first.
func (s *Service) runOnce(stop context.Context, name string) {
	if s.replicas.leavesToPeer(stop, name) {
		return
	}
	release, err := s.admit(stop, name)
	if err != nil {
		if stop.Err() == nil {
			s.log.Error("could not read the cluster; it will be tried again", "cluster", name, "error", err)
		}
		return
	}
	defer release()
	// The lease, and the bookkeeping under it, go on throughout a graceful stop.
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	asked := time.Now()
	lease, err := s.store.Acquire(ctx, name, s.config.Lease)
	if lease != nil {
		a := &attempt{Service: s, lease: lease, held: ctx, accounts: inspect.NewAccounts(s.config.Cloud)}
		if err = a.run(stop, name, asked, cancel); err == nil {
			// After an error the lease is left to run out, so that a broken disk or database is not hammered.
			err = lease.Release(ctx)
		}
	}
	if err != nil {
		s.log.Error("could not work on the cluster; it will be tried again", "cluster", name, "error", err)
	}
}

func (a *attempt) run(stop context.Context, name string, asked time.Time, lose context.CancelFunc) (err error) {
	if a.cluster, err = a.lease.Update(a.held, func(_ *store.Tx, c *lifecycle.Cluster) error {
		a.op = c.Begin(a.moment(), a.policy)
		return nil
	}); err != nil || a.op == nil {
		return err
	}
	a.announce(a.cluster)
	if err := a.openSessions(name); err != nil {
		return err
	}
	a.extend(asked)

	work, stopWork := context.WithCancel(stop)
	watching, stopWatching := context.WithCancel(a.held)
	var watchers sync.WaitGroup
	defer func() {
		stopWatching()
		watchers.Wait()
		err = errors.Join(err, a.each((*engine.Session).Close))
	}()
	defer context.AfterFunc(a.held, stopWork)()
	defer stopWork()
	if a.op.Stop != "" {
		stopWork()
	}
	id := a.op.ID
	watchers.Go(func() { a.keepLease(watching, asked, lose) })
	watchers.Go(func() { a.awaitStop(watching, name, id, stopWork) })

	outcome := a.execute(work)
	tidied := a.each((*engine.Session).Close)
	if a.state != nil && a.state.Exists {
		tidied = errors.Join(tidied, a.each((*engine.Session).Prune))
	}
	if tidied != nil {
		a.log.Warn("could not tidy up after a run", "cluster", name, "error", tidied)
	}
	return a.update(func(c *lifecycle.Cluster, op *lifecycle.Operation) { c.Finish(a.moment(), a.policy, op, outcome) })
}

func (a *attempt) openSessions(name string) (err error) {
	if a.op.Kind == status.Preview {
		a.session, err = a.engine.OpenAside(a.op.Cluster, a.op.ID, a)
		return err
	}
	if a.session, err = a.engine.Open(name, a); err == nil {
		a.objects, err = a.engine.Open(spec.ObjectsStack(name), a)
	}
	return err
}

func (a *attempt) lifetime() time.Duration { return a.config.Lease * (leaseParts - 1) / leaseParts }

// extend lets the sessions' processes live for as long as a lease that was asked for at a time allows.
func (a *attempt) extend(asked time.Time) {
	for _, session := range a.sessions() {
		session.Extend(asked.Add(a.lifetime()))
	}
}

func (a *attempt) sessions() []*engine.Session {
	return slices.DeleteFunc([]*engine.Session{a.session, a.objects}, func(s *engine.Session) bool { return s == nil })
}

func (a *attempt) each(do func(*engine.Session) error) (err error) {
	for _, session := range a.sessions() {
		err = errors.Join(err, do(session))
	}
	return err
}

// keepLease renews the lease until ctx ends. If it cannot in time, it kills the run and calls lose.
func (a *attempt) keepLease(ctx context.Context, renewed time.Time, lose context.CancelFunc) {
	ticker := time.NewTicker(a.config.Lease / leaseParts)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		asked, limit := time.Now(), renewed.Add(a.lifetime())
		bounded, cancel := context.WithDeadline(ctx, limit)
		err := a.lease.Renew(bounded)
		cancel()
		switch {
		case err == nil:
			renewed = asked
			a.extend(renewed)
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrLeaseLost) || !time.Now().Before(limit):
			lose()
			a.log.Error("stopping a run whose lease could not be renewed", "error", errors.Join(err, a.each((*engine.Session).Abort)))
			return
		}
	}
}

// awaitStop calls stop once someone, on any server, has asked for the operation to end.
func (a *attempt) awaitStop(ctx context.Context, cluster, id string, stop func()) {
	if a.store.Until(ctx, cluster, func() (bool, error) {
		op, err := a.store.Operation(ctx, id)
		return err == nil && op.Stop != "", nil // A read that fails is repeated.
	}) == nil {
		stop()
	}
}

// update makes a fenced change to the record, and keeps the result.
func (a *attempt) update(change func(*lifecycle.Cluster, *lifecycle.Operation)) error {
	if a.preview != nil {
		change(a.cluster, a.op)
		return nil
	}
	var op *lifecycle.Operation
	c, err := a.lease.Update(a.held, func(_ *store.Tx, c *lifecycle.Cluster) error {
		if op = c.Operation(a.op.ID); op == nil {
			return fmt.Errorf("operation %s is no longer live", a.op.ID)
		}
		change(c, op)
		for i, event := range c.Outbox.Events {
			c.Outbox.Events[i].Message = a.redactor.Replace(event.Message)
		}
		return nil
	})
	if err != nil {
		return err
	}
	a.cluster, a.op = c, op
	a.announce(c)
	return nil
}
