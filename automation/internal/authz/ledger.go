package authz

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

const (
	// ledgerLease is held while the ledger is written. No cluster's name has a space.
	ledgerLease = "the ledger"
	// ledgerTimeout bounds one read or one replacement of the ledger. The lease lasts twice as long.
	ledgerTimeout = 15 * time.Second
	// ledgerPatience is how long a request waits for another server to finish writing the ledger.
	ledgerPatience = 10 * time.Second
	// ledgerPoll is how often a server checks for decisions that no request waits to see written.
	ledgerPoll = time.Second
	// ledgerReread is how often a running server compares again, since a failover can set its database back too.
	ledgerReread = time.Minute
)

// Backend holds the ledger, where a restore of the database does not touch it.
type Backend interface {
	ReadLedger(ctx context.Context) ([]lifecycle.Decision, error)
	WriteLedger(ctx context.Context, decisions []lifecycle.Decision) error
}

// Ledger keeps a copy of the decisions on tokens and hubs in the state backend, so that a database that is
// restored from a backup cannot bring back a revoked token or a denied cluster.
type Ledger struct {
	Store   *store.Store
	Backend Backend
	Policy  lifecycle.Policy
	Moment  func() lifecycle.Moment
	Log     *slog.Logger

	// compared is true once the database has been compared with the ledger.
	compared atomic.Bool
	// comparing lets one goroutine at a time make that comparison.
	comparing sync.Mutex
}

// HubDecision is the last decision on the registration of the cluster with a UID.
func (l *Ledger) HubDecision(ctx context.Context, uid string) (lifecycle.Acceptance, error) {
	decision, err := l.Store.HubDecision(ctx, uid)
	if err != nil {
		return decision, fmt.Errorf("reading the last hub decision: %w", err)
	}
	return decision, nil
}

// SuspendTokens suspends the named tokens of a database that had lost data at a time, and returns their number.
func (l *Ledger) SuspendTokens(ctx context.Context, lostAt time.Time) (int, error) {
	suspended, err := l.Store.SuspendTokens(ctx, lostAt)
	if err != nil {
		return 0, fmt.Errorf("suspending the named tokens: %w", err)
	}
	return suspended, nil
}

// EnsureCompared makes sure that this server has compared the database with the state backend's ledger once.
// Until then the server cannot know that a token or an acceptance still holds.
func (l *Ledger) EnsureCompared() error {
	if l.compared.Load() {
		return nil
	}
	l.comparing.Lock()
	defer l.comparing.Unlock()
	if l.compared.Load() {
		return nil
	}
	return l.recall(context.Background())
}

// recall takes from the ledger what the database has lost. The recall is no part of any request, so ctx must not
// carry a request's audit record.
func (l *Ledger) recall(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	ledger, err := l.Backend.ReadLedger(ctx)
	if err != nil {
		return fmt.Errorf("reading the decisions on tokens and hubs from the state backend: %w", err)
	}
	recalled, suspended, err := l.Store.Recall(ctx, l.Moment(), ledger)
	if err != nil {
		return fmt.Errorf("comparing the database with the decisions in the state backend: %w", err)
	}
	if recalled > 0 {
		l.Log.Warn("the database is from a backup; its lost revocations and hub decisions hold again, and its tokens wait for berth tokens confirm",
			"decisions", recalled, "suspendedTokens", suspended)
	}
	l.compared.Store(true)
	return nil
}

// write copies the database's decisions to the state backend, if the backend lacks any.
func (l *Ledger) write() error {
	ctx, cancel := context.WithTimeout(context.Background(), ledgerPatience+2*ledgerTimeout)
	defer cancel()
	for deadline := time.Now().Add(ledgerPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		due, err := l.Store.AnyUnkept(ctx)
		if err != nil {
			return fmt.Errorf("checking for decisions that the ledger lacks: %w", err)
		}
		if !due {
			return nil
		}
		lease, err := l.Store.Acquire(ctx, ledgerLease, 2*ledgerTimeout)
		if err != nil {
			return fmt.Errorf("taking the ledger's lease: %w", err)
		}
		if lease != nil {
			return errors.Join(l.replace(ctx), lease.Release(ctx))
		}
	}
	return errors.New("another server holds the ledger's lease")
}

func (l *Ledger) replace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	// The database may have been restored under a running server, and must not erase what it has lost.
	if err := l.recall(ctx); err != nil {
		return err
	}
	decisions, err := l.Store.Decisions(ctx)
	if err != nil {
		return fmt.Errorf("reading the decisions from the database: %w", err)
	}
	if err := l.Backend.WriteLedger(ctx, decisions); err != nil {
		return fmt.Errorf("writing the decisions on tokens and hubs to the state backend: %w", err)
	}
	return l.Store.MarkKept(ctx, decisions)
}

// Flush writes the ledger before a request is answered. The decision is committed and in force whether
// or not the write works, so a failure is left to Maintain.
func (l *Ledger) Flush() {
	if err := l.write(); err != nil {
		l.Log.Error("a decision is not yet safe from a restore of the database; it will be written again", "error", err)
	}
}

// Maintain writes the decisions that no request has flushed, such as an acceptance that lapsed, until ctx ends.
func (l *Ledger) Maintain(ctx context.Context) {
	compared := time.Now()
	for failures := 0; ; {
		wait := ledgerPoll
		if failures > 0 {
			wait = max(wait, l.Policy.Backoff(failures, l.Moment().Chance()))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		err := l.EnsureCompared()
		if err == nil && time.Since(compared) > ledgerReread {
			compared = time.Now()
			err = l.recall(ctx)
		}
		if err == nil {
			err = l.write()
		}
		if err == nil || ctx.Err() != nil {
			failures = 0
			continue
		}
		failures++
		l.Log.Error("could not keep the decisions on tokens and hubs with the state; it will be tried again", "error", err)
	}
}
