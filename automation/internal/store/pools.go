package store

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
)

// Pool is an address pool as an admin set it.
type Pool struct {
	Name   string         `json:"name"`
	Ranges []netip.Prefix `json:"ranges"`
}

// Overlaps reports whether a block has an address of the pool.
func (p Pool) Overlaps(block netip.Prefix) bool { return slices.ContainsFunc(p.Ranges, block.Overlaps) }

// Pools are all address pools, in the order of their names.
type Pools []Pool

// Named returns the pool of a name.
func (pools Pools) Named(name string) (Pool, bool) {
	i := slices.IndexFunc(pools, func(p Pool) bool { return p.Name == name })
	if i < 0 {
		return Pool{}, false
	}
	return pools[i], true
}

// Overlap reports whether a block has an address of any pool.
func (pools Pools) Overlap(block netip.Prefix) bool {
	return slices.ContainsFunc(pools, func(p Pool) bool { return p.Overlaps(block) })
}

// Pools returns the address pools.
func (s *Store) Pools(ctx context.Context) (Pools, error) { return readPools(ctx, s.reads) }

// LockPools returns the address pools. Until this transaction ends, no other can change a pool or accept a range,
// so two cannot both find a range free. A transaction takes this lock after its cluster's, and before the claims'.
func (t *Tx) LockPools(ctx context.Context) (Pools, error) {
	if err := t.lock(ctx, "addresses"); err != nil {
		return nil, err
	}
	return readPools(ctx, t.sql)
}

func readPools(ctx context.Context, q querier) (Pools, error) {
	pools, err := documents[Pool](ctx, q, `SELECT doc FROM pools ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("reading the address pools: %w", err)
	}
	return pools, nil
}

// ChangePools runs change under LockPools. If change reports that it changed nothing, the request is not audited.
func (s *Store) ChangePools(ctx context.Context, change func(*Tx, Pools) (changed bool, err error)) error {
	return s.transact(ctx, func(t *Tx) error {
		pools, err := t.LockPools(ctx)
		if err != nil {
			return err
		}
		changed, err := change(t, pools)
		if err != nil || !changed {
			t.audit = nil
			return err
		}
		t.touch(TopicPools, "")
		return t.pruneForgotten(ctx)
	})
}

// pruneForgotten drops the forgotten ranges that no pool covers any more, since nobody could release them.
func (t *Tx) pruneForgotten(ctx context.Context) error {
	pools, err := readPools(ctx, t.sql)
	if err != nil {
		return err
	}
	forgotten, err := t.Forgotten(ctx)
	if err != nil {
		return err
	}
	return t.Release(ctx, slices.DeleteFunc(forgotten, func(h Holding) bool { return pools.Overlap(h.Block) }))
}

// Release frees ranges of retained or abandoned clusters.
func (t *Tx) Release(ctx context.Context, forgotten []Holding) error {
	for _, h := range forgotten {
		if err := t.dropForgotten(ctx, h); err != nil {
			return fmt.Errorf("releasing the range %s of %s: %w", h.Block, h.Cluster, err)
		}
	}
	return nil
}

// SavePool makes a pool, or replaces its ranges.
func (t *Tx) SavePool(ctx context.Context, pool Pool) error {
	return t.exec(ctx, `INSERT INTO pools VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET doc = excluded.doc`, pool.Name, encode(pool))
}

// RemovePool deletes a pool.
func (t *Tx) RemovePool(ctx context.Context, name string) error {
	return t.exec(ctx, `DELETE FROM pools WHERE name = $1`, name)
}
