package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Replica is what one server tells the others of its settings.
type Replica struct {
	ID   string `json:"id"`
	Host string `json:"host"`

	KeepTagPrefixes []string      `json:"keepTagPrefixes,omitempty"`
	Retention       time.Duration `json:"retention"`
	// Contexts are the names in its kubeconfig.
	Contexts []string `json:"contexts,omitempty"`
	// Flags holds, by name, the values of the other flags that should be the same everywhere.
	Flags map[string]string `json:"flags,omitempty"`

	// Silent is how long ago it last announced itself.
	Silent time.Duration `json:"-"`
}

// Announce records that a server runs, and forgets the servers that have been silent for too long.
func (s *Store) Announce(ctx context.Context, self Replica, forgetAfter time.Duration) error {
	//nolint:gosec // databaseNow is one of two constants.
	_, err := s.writes.ExecContext(ctx, `INSERT INTO replicas (id, seen_at, doc) VALUES ($1, `+s.databaseNow()+`, $2)
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, doc = excluded.doc`, self.ID, encode(self))
	if err != nil {
		return fmt.Errorf("recording this server's settings: %w", err)
	}
	//nolint:gosec // databaseNow is one of two constants.
	_, err = s.writes.ExecContext(ctx, `DELETE FROM replicas WHERE seen_at + $1 < `+s.databaseNow(), forgetAfter.Milliseconds())
	if err != nil {
		return fmt.Errorf("forgetting silent servers: %w", err)
	}
	return nil
}

// Peers returns the servers that have announced themselves, except one.
func (s *Store) Peers(ctx context.Context, except string) (peers []Replica, err error) {
	//nolint:gosec // databaseNow is one of two constants.
	rows, err := s.reads.QueryContext(ctx, `SELECT `+s.databaseNow()+` - seen_at, doc FROM replicas WHERE id <> $1 ORDER BY id`, except)
	if err != nil {
		return nil, fmt.Errorf("reading the other servers' settings: %w", err)
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		var silentMillis int64
		var doc []byte
		if err := rows.Scan(&silentMillis, &doc); err != nil {
			return nil, err
		}
		peer := Replica{Silent: time.Duration(silentMillis) * time.Millisecond}
		if err := json.Unmarshal(doc, &peer); err != nil {
			return nil, fmt.Errorf("decoding another server's settings: %w", err)
		}
		peers = append(peers, peer)
	}
	return peers, nil
}

// PassOn gives back a cluster whose job this server took and will not do, so that the next sweep enqueues it again.
func (s *Store) PassOn(ctx context.Context, cluster string) error {
	_, err := s.writes.ExecContext(ctx, noLongerEnqueued, cluster)
	return err
}
