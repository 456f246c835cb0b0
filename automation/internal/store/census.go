package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec/status"
)

// ConditionKey is a condition without its message and times.
type ConditionKey struct{ Type, Status, Reason string }

// Census counts the fleet. It decodes only the records of clusters with additions.
type Census struct {
	Conditions map[ConditionKey]int
	// Waiting counts the clusters that have work due and no worker, and Orphaned the deleted ones that left something.
	Waiting, Orphaned int
	// WithAdditions counts the clusters that have drift of the kind added.
	WithAdditions int
	// LookDelay is how long the most overdue look has been due.
	LookDelay time.Duration
}

// Census counts the fleet.
func (s *Store) Census(ctx context.Context) (census Census, err error) {
	now := s.clock.Now().UnixMilli()
	var lookDue int64
	if err := s.reads.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM clusters WHERE `+s.unclaimed()+`), (SELECT count(*) FROM clusters WHERE orphaned),
		(SELECT coalesce(min(due_at), $1) FROM looks WHERE due_at < $1)`, now).Scan(&census.Waiting, &census.Orphaned, &lookDue); err != nil {
		return census, err
	}
	census.LookDelay = time.Duration(now-lookDue) * time.Millisecond
	census.WithAdditions, err = s.countAdditions(ctx)
	if err != nil {
		return census, err
	}
	rows, err := s.reads.QueryContext(ctx, `SELECT type, status, reason, count(*) FROM conditions GROUP BY type, status, reason`)
	if err != nil {
		return census, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	census.Conditions = map[ConditionKey]int{}
	for rows.Next() {
		var key ConditionKey
		var count int
		if err := rows.Scan(&key.Type, &key.Status, &key.Reason, &count); err != nil {
			return census, err
		}
		census.Conditions[key] = count
	}
	return census, nil
}

func (s *Store) countAdditions(ctx context.Context) (count int, err error) {
	// The text only narrows the search, since a tag could hold it too.
	records, err := documents[struct{ Status status.Status }](ctx, s.reads, `SELECT doc FROM conditions JOIN clusters ON name = cluster
		WHERE type = $1 AND status <> $2 AND doc LIKE $3`, status.Drifted, string(status.False), `%"kind":"`+status.DriftAdded+`"%`)
	for _, record := range records {
		if slices.ContainsFunc(record.Status.Drift, func(d status.Drift) bool { return d.Kind == status.DriftAdded }) {
			count++
		}
	}
	return count, err
}
