package store

import (
	"context"
	"time"
)

// maxSessions is how many sessions one caller keeps, so that signing in again and again cannot fill the database.
const maxSessions = 1000

// AddSession stores a session of the console. It drops those that have run out, and the caller's oldest beyond the limit.
func (s *Store) AddSession(ctx context.Context, id, caller string, life time.Duration) error {
	now := s.clock.Now()
	return s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "sessions"); err != nil {
			return err
		}
		err := t.exec(ctx, `DELETE FROM sessions WHERE ends_at <= $1
			OR caller = $2 AND id NOT IN (SELECT id FROM sessions WHERE caller = $2 ORDER BY ends_at DESC LIMIT $3)`, now.UnixMilli(), caller, maxSessions-1)
		if err != nil {
			return err
		}
		return t.exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`, id, caller, now.Add(life).UnixMilli())
	})
}

// HasSession reports whether a session is stored and has not run out.
func (s *Store) HasSession(ctx context.Context, id string) (bool, error) {
	found, err := column(ctx, s.reads, `SELECT id FROM sessions WHERE id = $1 AND ends_at > $2`, id, s.clock.Now().UnixMilli())
	return len(found) > 0, err
}

// RemoveSession ends a session, if it has not ended already.
func (s *Store) RemoveSession(ctx context.Context, id string) error {
	_, err := s.writes.ExecContext(ctx, `DELETE FROM sessions WHERE id = $1`, id)
	return err
}
