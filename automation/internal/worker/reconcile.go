package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/internal/kubesync"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/automation/internal/store"
)

// reconcile makes one attempt at whatever a cluster has due. When stop ends, steps in flight finish first.
func (p *Pool) reconcile(stop context.Context, name string) {
	if p.Replicas.defersToPeer(stop, name) {
		return
	}
	release, err := p.admit(stop, name)
	if err != nil {
		if stop.Err() == nil {
			p.Log.Error("could not read the cluster; it will be tried again", "cluster", name, "error", err)
		}
		return
	}
	defer release()
	if err := p.underLease(stop, name); err != nil {
		p.Log.Error("could not work on the cluster; it will be tried again", "cluster", name, "error", err)
	}
}

// underLease takes the cluster's lease and makes the attempt. It does nothing if another worker has the lease.
func (p *Pool) underLease(stop context.Context, name string) error {
	// The lease, and the bookkeeping under it, go on throughout a graceful stop.
	leased, lose := context.WithCancel(context.WithoutCancel(stop))
	defer lose()
	requested := time.Now()
	lease, err := p.Store.Acquire(leased, name, p.Lease)
	if err != nil {
		return fmt.Errorf("taking the lease: %w", err)
	}
	if lease == nil {
		return nil
	}
	record := &fencedRecord{pool: p, lease: lease, leased: leased}
	heartbeat := &Heartbeat{Lease: lease, Duration: p.Lease, Requested: requested, OnLost: lose, Log: p.Log}
	// After an error the lease is left to run out, so that a broken disk or database is not hammered.
	if err := record.begin(); err != nil {
		return err
	}
	if record.operation != nil {
		p.busy.add(1)
		defer p.busy.add(-1)
		if err := p.attempt(stop, record, heartbeat); err != nil {
			return err
		}
	}
	if err := lease.Release(leased); err != nil {
		return fmt.Errorf("releasing the lease: %w", err)
	}
	return nil
}

// attempt runs the operation that the record has begun, and records its outcome.
func (p *Pool) attempt(stop context.Context, record *fencedRecord, heartbeat *Heartbeat) (err error) {
	name := record.current.Header().Name
	id := record.operation.ID
	stacks, err := p.openStacks(record)
	if err != nil {
		return err
	}
	heartbeat.Sessions = stacks.sessions()
	heartbeat.Start()

	work, stopWork := context.WithCancel(stop)
	watching, stopWatching := context.WithCancel(record.leased)
	var watchers sync.WaitGroup
	defer func() {
		stopWatching()
		watchers.Wait()
		err = errors.Join(err, stacks.close())
	}()
	defer context.AfterFunc(record.leased, stopWork)()
	defer stopWork()
	if record.operation.Stop != "" {
		stopWork()
	}
	watchers.Go(func() { heartbeat.Run(watching) })
	watchers.Go(func() { p.awaitStop(watching, name, id, stopWork) })

	var addresses addressEffects
	outcome := run.Attempt(work, p.deps(record, stacks, &addresses))
	addresses.addTo(outcome.Plan)
	if err := errors.Join(stacks.close(), stacks.prune()); err != nil {
		p.Log.Warn("could not tidy up after a run", "cluster", name, "error", err)
	}
	return record.Update(func(r lifecycle.Record, op *lifecycle.Operation) { r.Finish(p.Moment(), p.Policy, op, outcome) })
}

// sharedDeps are what an attempt and a look have alike.
func (p *Pool) sharedDeps(record run.Record, stack run.Stack) run.Deps {
	return run.Deps{
		Record:     record,
		Stack:      stack,
		Cloud:      p.Cloud,
		Fleet:      fleet{p.Store, p.Replicas},
		Ledger:     p.Ledger,
		Policy:     p.Policy,
		RunTimeout: p.RunTimeout,
		Clock:      p.Clock,
		Log:        p.Log,
		Redactor:   p.Redactor,
		OnAdopted:  p.Telemetry.CountAdoptions,
	}
}

func (p *Pool) deps(record *fencedRecord, stacks *stacks, addresses *addressEffects) run.Deps {
	deps := p.sharedDeps(record, stacks.cloud)
	if preview, ok := record.current.(*lifecycle.Preview); ok {
		deps.Proposal = proposal{record: record, preview: preview, addresses: addresses}
	} else {
		deps.Objects = &kubesync.Syncer{Record: record, Stack: stacks.objects, Kubeconfig: p.Kubeconfig, Clock: p.Clock}
	}
	return deps
}

// fleet implements run.Fleet.
type fleet struct {
	*store.Store
	*Replicas
}

// awaitStop calls stop once someone, on any server, has asked for the operation to end.
func (p *Pool) awaitStop(ctx context.Context, cluster, id string, stop func()) {
	err := p.Store.Until(ctx, cluster, func() (bool, error) {
		op, err := p.Store.Operation(ctx, id)
		return err == nil && op.Stop != "", nil // A read that fails is repeated.
	})
	if err == nil {
		stop()
	}
}
