package store

import (
	"context"
	"crypto/rand"
)

// ProbeWrite commits a change that means nothing, to learn whether the database takes writes. The value is new each
// time, since SQLite skips a write that changes no byte.
func (s *Store) ProbeWrite(ctx context.Context) error {
	_, err := s.writes.ExecContext(ctx, `INSERT INTO settings VALUES ('write probe', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, rand.Text())
	return err
}
