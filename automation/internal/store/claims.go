package store

import (
	"context"
	"slices"
)

// Owners returns the other clusters that own a name. It also keeps any other transaction from checking a claim
// until this one ends, so that two cannot both find a name free.
func (t *Tx) Owners(ctx context.Context, except, key string) ([]string, error) {
	if err := t.lock(ctx, "claims"); err != nil {
		return nil, err
	}
	return column(ctx, t.sql, `SELECT cluster FROM claims WHERE name = $1 AND NOT borrowed AND cluster <> $2 ORDER BY cluster`, key, except)
}

// Borrowers returns the other clusters that borrow a name. It holds other transactions off as Owners does.
func (t *Tx) Borrowers(ctx context.Context, except, key string) ([]string, error) {
	if err := t.lock(ctx, "claims"); err != nil {
		return nil, err
	}
	return borrowers(ctx, t.sql, except, key)
}

// Borrowers returns the other clusters that borrow any of some names.
func (s *Store) Borrowers(ctx context.Context, except string, keys ...string) ([]string, error) {
	return borrowers(ctx, s.reads, except, keys...)
}

func borrowers(ctx context.Context, q querier, except string, keys ...string) ([]string, error) {
	var all []string
	for _, key := range keys {
		names, err := column(ctx, q, `SELECT cluster FROM claims WHERE name = $1 AND borrowed AND cluster <> $2`, key, except)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
