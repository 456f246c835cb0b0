package store

import (
	"context"
	"errors"
)

// Standing is a condition without its message and times.
type Standing struct{ Type, Status, Reason string }

// Census counts the fleet without reading any cluster's record.
type Census struct {
	Conditions map[Standing]int
	// Waiting counts the clusters that have work due and no worker, and Orphaned the deleted ones that left something.
	Waiting, Orphaned int
}

// Census counts the fleet.
func (s *Store) Census(ctx context.Context) (census Census, err error) {
	if err := s.reads.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM clusters WHERE `+s.unclaimed()+`), (SELECT count(*) FROM clusters WHERE orphaned)`,
		s.clock.Now().UnixMilli()).Scan(&census.Waiting, &census.Orphaned); err != nil {
		return census, err
	}
	rows, err := s.reads.QueryContext(ctx, `SELECT type, status, reason, count(*) FROM conditions GROUP BY type, status, reason`)
	if err != nil {
		return census, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	census.Conditions = map[Standing]int{}
	for rows.Next() {
		var standing Standing
		var count int
		if err := rows.Scan(&standing.Type, &standing.Status, &standing.Reason, &count); err != nil {
			return census, err
		}
		census.Conditions[standing] = count
	}
	return census, nil
}
