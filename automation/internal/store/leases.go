package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// ErrLeaseLost means that another worker has taken the cluster, and this one's writes are refused.
var ErrLeaseLost = errors.New("the cluster's lease was lost")

// Lease makes its holder the one worker on a cluster. Its token fences every write.
type Lease struct {
	store    *Store
	cluster  string
	token    string
	duration time.Duration
	// account is empty unless that has a limit.
	account string
}

// databaseNow is the time by which leases expire. They bound the lives of real processes on several
// hosts, so they go by the one clock that all of those share, not by the injected one.
func (s *Store) databaseNow() string {
	if s.postgres {
		return `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	}
	return `CAST(unixepoch('subsec') * 1000 AS INTEGER)`
}

const noLongerEnqueued = `UPDATE clusters SET enqueued_at = 0 WHERE name = $1`

// Acquire takes a cluster's lease, and returns nil if another holds it or its account is at the limit. It
// refuses a cluster that a newer berth wrote.
func (s *Store) Acquire(ctx context.Context, cluster string, duration time.Duration) (*Lease, error) {
	lease := &Lease{store: s, cluster: cluster, token: uuid.NewString(), duration: duration}
	var taken []string
	var refused error
	err := s.transact(ctx, func(t *Tx) (err error) {
		// The cluster's lock orders this against a fenced write by the last holder.
		if err := t.lock(ctx, "cluster "+cluster); err != nil {
			return err
		}
		refused = t.checkClusterVersion(ctx, cluster)
		if refused != nil {
			// The job is used up, so a newer server's next sweep must not wait for it.
			return t.exec(ctx, noLongerEnqueued, cluster)
		}
		if full, err := t.accountIsFull(ctx, lease); full || err != nil {
			return err // The next release in the account enqueues it, or else a sweep does.
		}
		taken, err = column(ctx, t.sql, `INSERT INTO leases VALUES ($1, $2, `+s.databaseNow()+` + $3) ON CONFLICT (cluster) DO UPDATE
			SET token = excluded.token, expires_at = excluded.expires_at WHERE leases.expires_at < `+s.databaseNow()+` RETURNING token`,
			cluster, lease.token, duration.Milliseconds())
		return errors.Join(err, t.exec(ctx, noLongerEnqueued, cluster))
	})
	if err != nil || len(taken) == 0 {
		return nil, errors.Join(refused, err)
	}
	return lease, nil
}

func (t *Tx) accountIsFull(ctx context.Context, lease *Lease) (bool, error) {
	accounts, err := column(ctx, t.sql, `SELECT account FROM clusters WHERE name = $1`, lease.cluster)
	if err != nil || len(accounts) == 0 || t.store.AccountLimit == 0 {
		return false, err
	}
	lease.account = accounts[0]
	if err := t.lock(ctx, "account "+accounts[0]); err != nil {
		return false, err
	}
	leased, err := column(ctx, t.sql, `SELECT cluster FROM leases WHERE expires_at >= `+t.store.databaseNow()+`
		AND (SELECT account FROM clusters WHERE name = leases.cluster) = $1`, accounts[0])
	return len(leased) >= t.store.AccountLimit, err
}

// enqueueNext adds a job for the cluster of an account that has waited longest since its last, users' work first.
func (t *Tx) enqueueNext(ctx context.Context, account string) error {
	next, err := column(ctx, t.sql, `SELECT name FROM clusters WHERE account = $2 AND `+t.store.unclaimed()+` ORDER BY background, enqueued_at LIMIT 1`,
		t.store.clock.Now().UnixMilli(), account)
	if err != nil || len(next) == 0 {
		return err
	}
	return t.enqueueDue(ctx, next[0])
}

// Renew extends the lease by its duration.
func (l *Lease) Renew(ctx context.Context) error {
	renewed, err := column(ctx, l.store.writes,
		`UPDATE leases SET expires_at = `+l.store.databaseNow()+` + $1 WHERE cluster = $2 AND token = $3 RETURNING token`,
		l.duration.Milliseconds(), l.cluster, l.token)
	if err == nil && len(renewed) == 0 {
		return ErrLeaseLost
	}
	return err
}

// Release gives the lease up and, if the cluster has more work due, enqueues it behind the others.
func (l *Lease) Release(ctx context.Context) error {
	err := l.store.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "cluster "+l.cluster); err != nil {
			return err
		}
		if err := t.exec(ctx, `DELETE FROM leases WHERE cluster = $1 AND token = $2`, l.cluster, l.token); err != nil {
			return err
		}
		return t.enqueueDue(ctx, l.cluster)
	})
	if err != nil || l.account == "" {
		return err
	}
	// It is a transaction of its own, since two that each wrote two clusters' rows could deadlock.
	return l.store.transact(ctx, func(t *Tx) error { return t.enqueueNext(ctx, l.account) })
}

// Update is Store.Update, refused unless the lease is still this one.
func (l *Lease) Update(ctx context.Context, change Change) (*lifecycle.Cluster, error) {
	return editedCluster(l.commit(ctx, change.edit))
}

// UpdateRecord is Store.UpdateRecord, refused unless the lease is still this one.
func (l *Lease) UpdateRecord(ctx context.Context, change RecordChange) (lifecycle.Record, error) {
	return l.commit(ctx, change.edit)
}

func (l *Lease) commit(ctx context.Context, change edit) (lifecycle.Record, error) {
	return l.store.commit(ctx, l.cluster, func(t *Tx, stored lifecycle.Record) (lifecycle.Record, error) {
		held, err := column(ctx, t.sql, `SELECT token FROM leases WHERE cluster = $1 AND token = $2`, l.cluster, l.token)
		if err != nil {
			return nil, fmt.Errorf("checking the lease: %w", err)
		}
		if len(held) == 0 {
			return nil, ErrLeaseLost
		}
		return change(t, stored)
	})
}
