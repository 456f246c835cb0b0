package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// roundPrefix begins the name of the lease on an account's looks. No cluster's name has a space.
const roundPrefix = "looks in "

func (t *Tx) saveLook(ctx context.Context, name, account string, dueAt sql.NullInt64) error {
	if !dueAt.Valid {
		return t.exec(ctx, `DELETE FROM looks WHERE cluster = $1`, name)
	}
	return t.exec(ctx, `INSERT INTO looks VALUES ($1, $2, $3) ON CONFLICT (cluster) DO UPDATE SET due_at = excluded.due_at`, name, account, dueAt)
}

// writable selects the rows of looks whose clusters are not too new for this server.
const writable = `cluster NOT IN (SELECT name FROM clusters WHERE version > $1)`

// AccountsToLookAt lists up to limit accounts that have a look due, and that no server is looking at. The longest overdue is first.
func (s *Store) AccountsToLookAt(ctx context.Context, limit int) ([]string, error) {
	return column(ctx, s.reads, `SELECT account FROM (SELECT account, min(due_at) AS since FROM looks WHERE `+writable+` AND due_at <= $2 GROUP BY account) due
		WHERE NOT EXISTS (SELECT 1 FROM leases WHERE cluster = '`+roundPrefix+`' || account AND expires_at >= `+s.databaseNow()+`) ORDER BY since LIMIT $3`,
		recordVersion, s.clock.Now().UnixMilli(), limit)
}

// AcquireRound makes this server the one that looks at an account's clusters. It returns nil if another is.
func (s *Store) AcquireRound(ctx context.Context, account string, duration time.Duration) (*Lease, error) {
	return s.Acquire(ctx, roundPrefix+account, duration)
}

// DueLooks names the clusters of an account whose looks are due by a time, the longest overdue first.
func (s *Store) DueLooks(ctx context.Context, account string, by time.Time) ([]string, error) {
	return column(ctx, s.reads, `SELECT cluster FROM looks WHERE `+writable+` AND account = $2 AND due_at <= $3 ORDER BY due_at, cluster`,
		recordVersion, account, by.UnixMilli())
}

// PutOffLook moves a cluster's look without touching its record.
func (s *Store) PutOffLook(ctx context.Context, name string, to time.Time) error {
	return s.transact(ctx, func(t *Tx) error {
		return t.exec(ctx, `UPDATE looks SET due_at = $1 WHERE cluster = $2`, to.UnixMilli(), name)
	})
}

// UsersWaitIn reports whether someone is waiting for work in an account.
func (s *Store) UsersWaitIn(ctx context.Context, account string) (bool, error) {
	waiting, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE due_at <= $1 AND NOT background AND account = $2 LIMIT 1`, s.clock.Now().UnixMilli(), account)
	return len(waiting) > 0, err
}

// Basis differs after any change to a cluster's record.
type Basis [sha256.Size]byte

// BasisOf digests a record.
func BasisOf(c *lifecycle.Cluster) Basis { return sha256.Sum256([]byte(encode(c))) }
