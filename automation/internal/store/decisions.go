package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/access"
)

const (
	allDecisions = `SELECT doc FROM decisions ORDER BY subject`
	oneDecision  = `SELECT doc FROM decisions WHERE subject = $1`
)

// Decisions returns the last decision on every subject.
func (s *Store) Decisions(ctx context.Context) ([]lifecycle.Decision, error) {
	return documents[lifecycle.Decision](ctx, s.reads, allDecisions)
}

// HubDecision returns the last decision on the registration of the cluster with a UID, whose record may be
// gone. It is the zero value if there was none.
func (s *Store) HubDecision(ctx context.Context, uid string) (lifecycle.Acceptance, error) {
	d, err := oneDocument[lifecycle.Decision](ctx, s.reads, oneDecision, lifecycle.Decision{UID: uid}.Subject())
	if errors.Is(err, ErrNotFound) {
		return lifecycle.Acceptance{}, nil
	}
	return d.Hub, err
}

// AnyUnkept reports whether the state backend lacks a decision.
func (s *Store) AnyUnkept(ctx context.Context) (bool, error) {
	subjects, err := column(ctx, s.reads, `SELECT subject FROM decisions WHERE NOT kept LIMIT 1`)
	return len(subjects) > 0, err
}

// MarkKept records that the state backend has some decisions. A subject that was decided again stays unkept.
func (s *Store) MarkKept(ctx context.Context, decisions []lifecycle.Decision) error {
	return s.transact(ctx, func(t *Tx) error {
		unkept, err := documents[lifecycle.Decision](ctx, t.sql, `SELECT doc FROM decisions WHERE NOT kept`)
		if err != nil {
			return err
		}
		written := map[lifecycle.Decision]bool{}
		for _, d := range decisions {
			written[d] = true
		}
		for _, d := range unkept {
			if !written[d] {
				continue
			}
			if err := t.exec(ctx, `UPDATE decisions SET kept = TRUE WHERE subject = $1 AND doc = $2`, d.Subject(), encode(d)); err != nil {
				return err
			}
		}
		return nil
	})
}

// keeping says whether the state backend's ledger has a decision too.
type keeping bool

const (
	inLedger    keeping = true
	notInLedger keeping = false
)

func (t *Tx) putDecision(ctx context.Context, d lifecycle.Decision, kept keeping) error {
	err := t.exec(ctx, `INSERT INTO decisions VALUES ($1, $2, $3) ON CONFLICT (subject) DO UPDATE SET kept = excluded.kept, doc = excluded.doc`,
		d.Subject(), bool(kept), encode(d))
	if err != nil {
		return fmt.Errorf("recording a decision: %w", err)
	}
	return nil
}

// saveDecision records a cluster's acceptance if a change has made it differ from before.
func (t *Tx) saveDecision(ctx context.Context, c *lifecycle.Cluster, before lifecycle.Decision) error {
	d := c.HubDecision()
	if !c.Hub.Decided || d == before {
		return nil
	}
	last, err := oneDocument[lifecycle.Decision](ctx, t.sql, oneDecision, d.Subject())
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("reading the last decision on %s: %w", c.Name, err)
	}
	if last.Hub == d.Hub {
		return nil
	}
	if last.At != 0 || !c.Hub.Automatic {
		d.At = max(t.store.clock.Now().UnixNano(), last.At+1) // Servers' clocks may differ.
	}
	return t.putDecision(ctx, d, notInLedger)
}

// Recall takes in the decisions of the state backend's ledger that the database has lost, and returns how many
// there were. If there are any, it suspends every named token, and returns their number too.
func (s *Store) Recall(ctx context.Context, m lifecycle.Moment, ledger []lifecycle.Decision) (recalled, suspended int, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "decisions"); err != nil {
			return err
		}
		database, err := documents[lifecycle.Decision](ctx, t.sql, allDecisions)
		if err != nil {
			return err
		}
		lost, unkept := lifecycle.Reconcile(ledger, database)
		for _, d := range unkept {
			if err := t.exec(ctx, `UPDATE decisions SET kept = FALSE WHERE subject = $1`, d.Subject()); err != nil {
				return err
			}
		}
		for _, d := range lost {
			if err := t.recall(ctx, m, d); err != nil {
				return fmt.Errorf("recalling a decision: %w", err)
			}
		}
		recalled = len(lost)
		if recalled > 0 {
			suspended, err = t.suspendTokens(ctx)
		}
		return err
	})
	return recalled, suspended, err
}

func (t *Tx) recall(ctx context.Context, m lifecycle.Moment, d lifecycle.Decision) error {
	if err := t.putDecision(ctx, d, inLedger); err != nil {
		return err
	}
	if d.Revoked != "" {
		return t.exec(ctx, `DELETE FROM tokens WHERE digest = $1`, d.Revoked)
	}
	_, err := t.apply(ctx, d.Cluster, func(_ *Tx, record lifecycle.Record) (lifecycle.Record, error) {
		if record.Header().UID != d.UID {
			return record, nil
		}
		switch record := record.(type) {
		case *lifecycle.Cluster:
			if record.Hub != d.Hub {
				record.Recall(m, d.Hub)
			}
		case *lifecycle.Tombstone:
			record.RelistObjects() // The hub's bindings may have been made or removed since the backup.
		}
		return record, nil
	})
	return err
}

// SuspendTokens suspends every named token because the database lacks something that was written at a time,
// and returns their number. It does nothing if tokens were suspended after that time, so that the clusters
// which are found behind one by one after a single restore do not undo an admin's confirmations.
func (s *Store) SuspendTokens(ctx context.Context, lostAt time.Time) (suspended int, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "decisions"); err != nil {
			return err
		}
		last, err := documents[time.Time](ctx, t.sql, `SELECT value FROM settings WHERE name = 'tokens suspended'`)
		if err != nil || len(last) > 0 && last[0].After(lostAt) {
			return err
		}
		suspended, err = t.suspendTokens(ctx)
		return err
	})
	return suspended, err
}

func (t *Tx) suspendTokens(ctx context.Context) (int, error) {
	now := t.store.clock.Now().UTC()
	tokens, err := documents[access.Token](ctx, t.sql, `SELECT doc FROM tokens`)
	if err != nil {
		return 0, err
	}
	for _, token := range tokens {
		token.SuspendedAt = &now
		if err := t.saveToken(ctx, token); err != nil {
			return 0, err
		}
	}
	// The backup may also hold sessions of the console whose owners have signed out.
	if err := t.exec(ctx, `DELETE FROM sessions`); err != nil {
		return 0, err
	}
	err = t.exec(ctx, `INSERT INTO settings VALUES ('tokens suspended', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, encode(now))
	return len(tokens), err
}
