package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth-infra/berth/automation/internal/kubesync"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Looks run beside the workers, and so never keep a user's operation waiting. One server at a time makes the round of an account.
const (
	// roundsAtOnce bounds the memory of all looks together. serverMemory allows for it.
	roundsAtOnce = 24
	// looksAtOnce is enough to use an account's allowances although each look makes its calls in turn.
	looksAtOnce = 4
	// batchSize is how many clusters share their reads. It bounds the memory of a round, and the age of a shared answer.
	batchSize = 50
)

// watch makes the round of each account that has a look due, until ctx ends.
func (p *Pool) watch(ctx context.Context) {
	pacer := &inspect.Pacer{Count: p.Telemetry.CountSurveyCall}
	var rounds sync.WaitGroup
	defer rounds.Wait()
	var running atomic.Int64
	p.Repeat(ctx, "could not find the drift checks that are due", func(ctx context.Context) error {
		accounts, err := p.Store.AccountsToLookAt(ctx, roundsAtOnce-int(running.Load()))
		for _, account := range accounts {
			running.Add(1)
			rounds.Go(func() {
				defer running.Add(-1)
				if err := p.leasedRound(ctx, round{account: account, pacer: pacer}); err != nil && ctx.Err() == nil {
					p.Log.Error("could not check an account's clusters for drift; it will be tried again", "account", account, "error", err)
				}
			})
		}
		return err
	})
}

// round is one pass over the clusters of an account.
type round struct {
	account string
	pacer   *inspect.Pacer
	began   time.Time
}

// leasedRound does nothing if another server has the account. The lease only saves work: each look checks for itself that
// its cluster has not changed.
func (p *Pool) leasedRound(ctx context.Context, r round) error {
	requested := time.Now()
	lease, err := p.Store.AcquireRound(ctx, r.account, p.Lease)
	if err != nil || lease == nil {
		return err
	}
	leased, end := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		(&Heartbeat{Lease: lease, Duration: p.Lease, Requested: requested, OnLost: end, Log: p.Log}).Run(leased)
	})
	err = p.makeRound(leased, r)
	end()
	beating.Wait()
	if err != nil && ctx.Err() == nil {
		return err // The lease is left to run out, so that a broken database is not hammered.
	}
	return lease.Release(context.WithoutCancel(ctx))
}

func (p *Pool) makeRound(ctx context.Context, r round) error {
	r.began = p.Moment().Now
	// The clusters that would be due soon come along, and from then on they are all due together.
	names, err := p.Store.DueLooks(ctx, r.account, r.began.Add(p.Policy.DriftInterval/2))
	if err != nil {
		return fmt.Errorf("listing the clusters: %w", err)
	}
	for batch := range slices.Chunk(names, batchSize) {
		if err := p.lookAtBatch(ctx, r, batch); err != nil {
			return err
		}
	}
	return nil
}

// candidate is a cluster as its batch found it. The record is read again for the look, since a batch of them would fill the memory.
type candidate struct {
	name  string
	basis store.Basis
}

func (p *Pool) lookAtBatch(ctx context.Context, r round, names []string) error {
	batch := &inspect.Batch{}
	var candidates []candidate
	for _, name := range names {
		c, err := p.Store.ClusterOrAbsent(ctx, name)
		if err != nil {
			if err := p.passOver(ctx, name, err); err != nil {
				return err
			}
			continue
		}
		if _, due := c.LookDue(); due {
			candidates = append(candidates, candidate{name: name, basis: store.BasisOf(c)})
			batch.UIDs = append(batch.UIDs, c.UID)
		}
	}
	// Every basis is from before any read of the cloud, so no shared answer is from before a record's last write.
	looked := lifecycle.Looked{At: p.Moment().Now, Round: r.began}
	var group errgroup.Group
	group.SetLimit(looksAtOnce)
	for _, next := range candidates {
		group.Go(func() error {
			yielding, err := p.Store.UsersWaitIn(ctx, r.account)
			if err != nil {
				return fmt.Errorf("asking whether users are waiting: %w", err)
			}
			if err := p.look(inspect.WithPacer(inspect.WithBatch(ctx, batch), r.pacer, yielding), next, looked); err != nil {
				return p.passOver(ctx, next.name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// passOver puts off the look at a cluster whose record cannot be read or written, so that the others have theirs.
func (p *Pool) passOver(ctx context.Context, name string, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.Log.Error("could not check a cluster for drift; it will be tried again", "cluster", name, "error", cause)
	return p.Store.PutOffLook(ctx, name, p.Moment().Now.Add(p.Policy.RetryMax))
}

// errOvertaken discards a look at a cluster that has changed meanwhile. If it is still due, the next round has it.
var errOvertaken = errors.New("the cluster has changed during the look")

func (p *Pool) look(ctx context.Context, at candidate, looked lifecycle.Looked) error {
	c, err := p.Store.ClusterOrAbsent(ctx, at.name)
	if err != nil || store.BasisOf(c) != at.basis {
		return err // If it is still due, the next round has it.
	}
	record := &copiedRecord{cluster: c, operation: c.NewLook(p.Moment()), ctx: ctx}
	deps := p.sharedDeps(record, p.Engine.OpenToRead(c.Name))
	deps.Objects = &kubesync.Syncer{Record: record, Stack: p.Engine.OpenToRead(cloud.ObjectsStack(c.Name)), Kubeconfig: p.Kubeconfig, Clock: p.Clock}
	reading, why := run.Look(ctx, deps)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if store.BasisOf(c) == at.basis { // Otherwise the look has learnt something that only a refresh can record.
		looked.Reading = reading
	}
	var settled bool
	_, err = p.Store.Update(ctx, c.Name, func(_ *store.Tx, stored *lifecycle.Cluster) error {
		if store.BasisOf(stored) != at.basis {
			return errOvertaken
		}
		settled = stored.NoteLook(p.Moment(), p.Policy, looked)
		return nil
	})
	if _, refused := errors.AsType[*lifecycle.Refusal](err); refused || errors.Is(err, errOvertaken) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("recording the check: %w", err)
	}
	p.Telemetry.CountLook(settled)
	if !settled {
		p.Log.Debug("a drift check goes on as a refresh", "cluster", c.Name, "error", why)
	}
	return nil
}

// copiedRecord is a run.Record that is never stored.
type copiedRecord struct {
	cluster   *lifecycle.Cluster
	operation *lifecycle.Operation
	ctx       context.Context //nolint:containedctx // A run.Record has one.
}

func (r *copiedRecord) Current() lifecycle.Record       { return r.cluster }
func (r *copiedRecord) Operation() *lifecycle.Operation { return r.operation }
func (r *copiedRecord) Context() context.Context        { return r.ctx }

func (r *copiedRecord) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	change(r.cluster, r.operation)
	return nil
}
