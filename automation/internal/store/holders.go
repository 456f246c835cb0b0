package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Holders reads every cluster and tombstone but one, a batch at a time.
func (s *Store) Holders(ctx context.Context, except string) (*lifecycle.Holders, error) {
	const batch = 200
	holders := &lifecycle.Holders{}
	for after := ""; ; {
		rows, err := queryRows(ctx, s.reads,
			`SELECT `+rowColumns+` FROM clusters c WHERE name > $1 AND name <> $2 AND `+noPreview+` ORDER BY name LIMIT $3`, after, except, batch)
		if err != nil || len(rows) == 0 {
			return holders, err
		}
		for _, r := range rows {
			record, err := r.decode()
			if err != nil {
				return nil, err
			}
			holders.Add(record)
			after = r.name
		}
	}
}

// FormerCluster is a cluster whose record went while its resources stayed.
type FormerCluster struct {
	Name  string
	State status.RangeState
}

// FormerClusters returns the retained and the abandoned clusters, by UID.
func (s *Store) FormerClusters(ctx context.Context) (_ map[string]FormerCluster, err error) {
	rows, err := s.reads.QueryContext(ctx, `SELECT uid, cluster, state FROM former_clusters`)
	if err != nil {
		return nil, fmt.Errorf("querying the former clusters: %w", err)
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	former := map[string]FormerCluster{}
	for rows.Next() {
		var uid string
		var cluster FormerCluster
		if err := rows.Scan(&uid, &cluster.Name, &cluster.State); err != nil {
			return nil, fmt.Errorf("reading a former cluster: %w", err)
		}
		former[uid] = cluster
	}
	return former, nil
}

// noteSuccession remembers whose the marks are that a forgotten cluster leaves. It also frees the ranges that were kept
// for a forgotten network, once another cluster has adopted that network and holds them itself.
func (t *Tx) noteSuccession(ctx context.Context, record lifecycle.Record) error {
	if uid := record.Work().Outbox.TookNetworkOf; uid != "" {
		if err := t.exec(ctx, `DELETE FROM forgotten_ranges WHERE uid = $1`, uid); err != nil {
			return fmt.Errorf("taking over the ranges of %s: %w", uid, err)
		}
	}
	state, forgotten := record.Work().Forgets()
	if !forgotten {
		return nil
	}
	header := record.Header()
	return t.exec(ctx, `INSERT INTO former_clusters VALUES ($1, $2, $3) ON CONFLICT (uid) DO UPDATE SET state = excluded.state`,
		header.UID, header.Name, string(state))
}
