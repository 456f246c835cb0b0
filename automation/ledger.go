package automation

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// ledgerLease is held while the ledger is written. No cluster's name has a space.
	ledgerLease = "the ledger"
	// ledgerTimeout bounds one read or one replacement of the ledger. The lease lasts twice as long.
	ledgerTimeout = 15 * time.Second
	// ledgerPatience is how long a request waits for another server to finish writing the ledger.
	ledgerPatience = 10 * time.Second
	// ledgerPoll is how often a server looks for decisions that no request waits to see written.
	ledgerPoll = time.Second
	// ledgerReread is how often a running server compares again, since a failover can set its database back too.
	ledgerReread = time.Minute
)

// readLedger makes sure that this server has compared the database with the state backend's ledger once.
// Until then it cannot know that a token or an acceptance still holds.
func (s *Service) readLedger() error {
	if s.ledgerRead.Load() {
		return nil
	}
	s.ledgerMu.Lock()
	defer s.ledgerMu.Unlock()
	if s.ledgerRead.Load() {
		return nil
	}
	return s.recall(context.Background())
}

// recall takes from the ledger what the database has lost. That is no part of any request, so ctx must not
// carry a request's audit record.
func (s *Service) recall(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	ledger, err := s.engine.ReadLedger(ctx)
	if err != nil {
		return fmt.Errorf("reading the decisions on tokens and hubs from the state backend: %w", err)
	}
	recalled, suspended, err := s.store.Recall(ctx, s.moment(), ledger)
	if err != nil {
		return fmt.Errorf("comparing the database with the decisions in the state backend: %w", err)
	}
	if recalled > 0 {
		s.log.Warn("the database is from a backup; its lost revocations and hub decisions hold again, and its tokens wait for berth tokens confirm",
			"decisions", recalled, "suspendedTokens", suspended)
	}
	s.ledgerRead.Store(true)
	return nil
}

// writeLedger copies the database's decisions to the state backend, if that lacks any.
func (s *Service) writeLedger() error {
	ctx, cancel := context.WithTimeout(context.Background(), ledgerPatience+2*ledgerTimeout)
	defer cancel()
	for deadline := time.Now().Add(ledgerPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		due, err := s.store.AnyUnkept(ctx)
		if err != nil || !due {
			return err
		}
		lease, err := s.store.Acquire(ctx, ledgerLease, 2*ledgerTimeout)
		if err != nil {
			return err
		}
		if lease != nil {
			return errors.Join(s.replaceLedger(ctx), lease.Release(ctx))
		}
	}
	return errors.New("another server holds the ledger's lease")
}

func (s *Service) replaceLedger(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	// The database may have been restored under a running server, and must not erase what it has lost.
	if err := s.recall(ctx); err != nil {
		return err
	}
	decisions, err := s.store.Decisions(ctx)
	if err != nil {
		return err
	}
	if err := s.engine.WriteLedger(ctx, decisions); err != nil {
		return fmt.Errorf("writing the decisions on tokens and hubs to the state backend: %w", err)
	}
	return s.store.MarkKept(ctx, decisions)
}

// keepDecision writes the ledger before a request is answered. The decision is committed and in force whether
// or not that works, so a failure is left to keepLedger.
func (s *Service) keepDecision() {
	if err := s.writeLedger(); err != nil {
		s.log.Error("a decision is not yet safe from a restore of the database; it will be written again", "error", err)
	}
}

// keepLedger writes the decisions that no request has, such as an acceptance that lapsed, until ctx ends.
func (s *Service) keepLedger(ctx context.Context) {
	compared := time.Now()
	for failed := 0; ; {
		wait := ledgerPoll
		if failed > 0 {
			wait = max(wait, s.policy.Backoff(failed, s.moment().Chance()))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		err := s.readLedger()
		if err == nil && time.Since(compared) > ledgerReread {
			compared = time.Now()
			err = s.recall(ctx)
		}
		if err == nil {
			err = s.writeLedger()
		}
		if err == nil || ctx.Err() != nil {
			failed = 0
			continue
		}
		failed++
		s.log.Error("could not keep the decisions on tokens and hubs with the state; it will be tried again", "error", err)
	}
}
