package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Holders returns the other clusters that own, or that borrow, a name. It also keeps any other
// transaction from checking a claim until this one ends, so that two cannot both find a name free.
func (t *Tx) Holders(ctx context.Context, except, key string, borrowed bool) ([]string, error) {
	if err := t.lock(ctx, "claims"); err != nil {
		return nil, err
	}
	return holders(ctx, t.sql, except, []string{key}, borrowed)
}

// Borrowers returns the other clusters that borrow any of some names.
func (s *Store) Borrowers(ctx context.Context, except string, keys ...string) ([]string, error) {
	return holders(ctx, s.reads, except, keys, true)
}

func holders(ctx context.Context, q querier, except string, keys []string, borrowed bool) ([]string, error) {
	var all []string
	for _, key := range keys {
		names, err := column(ctx, q, `SELECT cluster FROM claims WHERE name = $1 AND borrowed = $2 AND cluster <> $3`, key, borrowed, except)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// claimsIndexed is the setting that says that the table of claims follows this release's rules. A release that
// changes what clusters claim must change its name.
const claimsIndexed = "claims indexed 2"

// IndexClaims works out every record's claims again, unless that has been done for this release's rules. A
// write changes a record's rows only where the record changes, so it would never add those of a new rule.
func (s *Store) IndexClaims(ctx context.Context) error {
	done, err := column(ctx, s.reads, `SELECT value FROM settings WHERE name = $1`, claimsIndexed)
	if err != nil || len(done) > 0 {
		return err
	}
	names, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE `+noPreview+` ORDER BY name`)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(names, 100) {
		if err := s.transact(ctx, func(t *Tx) error { return t.indexClaims(ctx, batch) }); err != nil {
			return fmt.Errorf("indexing the clusters' claims: %w", err)
		}
	}
	_, err = s.Pin(ctx, claimsIndexed, "yes")
	return err
}

func (t *Tx) indexClaims(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := t.lock(ctx, "cluster "+name); err != nil {
			return err
		}
		c, err := t.Cluster(ctx, name)
		if err != nil {
			return err
		}
		err = t.exec(ctx, `DELETE FROM claims WHERE cluster = $1`, name)
		for claim := range index(c).claims {
			err = errors.Join(err, t.exec(ctx, `INSERT INTO claims VALUES ($1, $2, $3)`, name, claim.Key, claim.Borrowed))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
