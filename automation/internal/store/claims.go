package store

import (
	"context"
	"slices"
)

// Holders returns the other clusters that own, or that borrow, a name. It also keeps any other
// transaction from checking a claim until this one ends, so that two cannot both find a name free.
func (t *Tx) Holders(ctx context.Context, except, key string, borrowed bool) ([]string, error) {
	if err := t.lock(ctx, "claims"); err != nil {
		return nil, err
	}
	return holders(ctx, t.sql, except, key, borrowed)
}

// Borrowers returns the other clusters that borrow a name.
func (s *Store) Borrowers(ctx context.Context, except, key string) ([]string, error) {
	return holders(ctx, s.reads, except, key, true)
}

func holders(ctx context.Context, q querier, except, key string, borrowed bool) ([]string, error) {
	names, err := column(ctx, q, `SELECT cluster FROM claims WHERE name = $1 AND borrowed = $2 AND cluster <> $3`, key, borrowed, except)
	slices.Sort(names)
	return names, err
}
