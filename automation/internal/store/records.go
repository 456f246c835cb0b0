package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// The table clusters holds all three kinds of record, so that they share leases, jobs and names. A tombstone's row
// has orphaned set, and a preview's has a slash in its name.
const (
	noPreview = `name NOT LIKE '%/%'`
	// rowColumns are the columns of a row, from the table clusters under the alias c.
	rowColumns = `c.name, c.orphaned, c.version, c.doc`
)

// row is a record as it is stored.
type row struct {
	name     string
	orphaned bool
	version  int
	doc      []byte
}

// queryRows runs a query that selects rowColumns.
func queryRows(ctx context.Context, q querier, query string, args ...any) (list []row, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("querying records: %w", err)
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.name, &r.orphaned, &r.version, &r.doc); err != nil {
			return nil, fmt.Errorf("reading a record: %w", err)
		}
		list = append(list, r)
	}
	return list, nil
}

// readRow returns ErrNotFound for a name that has no record.
func readRow(ctx context.Context, q querier, name string) (row, error) {
	rows, err := queryRows(ctx, q, `SELECT `+rowColumns+` FROM clusters c WHERE name = $1`, name)
	if err != nil {
		return row{}, err
	}
	if len(rows) == 0 {
		return row{}, ErrNotFound
	}
	return rows[0], nil
}

// migrated returns the row in the current version. A replica of an earlier release can write an old version at any
// time, so every read goes through here, and not only MigrateRecords.
func (r row) migrated() (row, error) {
	if r.version >= recordVersion {
		return r, nil
	}
	doc, err := migrateRecord(r.doc, r.version)
	if err != nil {
		return row{}, fmt.Errorf("migrating the record of %s from version %d: %w", r.name, r.version, err)
	}
	r.doc = doc
	r.version = recordVersion
	return r, nil
}

func (r row) decode() (lifecycle.Record, error) {
	current, err := r.migrated()
	if err != nil {
		return nil, err
	}
	var record lifecycle.Record
	switch {
	case r.orphaned:
		record = &lifecycle.Tombstone{}
	case lifecycle.Subject(r.name) != r.name:
		record = &lifecycle.Preview{}
	default:
		record = &lifecycle.Cluster{}
	}
	if err := json.Unmarshal(current.doc, record); err != nil {
		return nil, fmt.Errorf("decoding the record of %s: %w", r.name, err)
	}
	return record, nil
}

// Record returns a record of any kind, or ErrNotFound.
func (s *Store) Record(ctx context.Context, name string) (lifecycle.Record, error) {
	r, err := readRow(ctx, s.reads, name)
	if err != nil {
		return nil, err
	}
	return r.decode()
}

// Cluster returns a cluster. The error is ErrNotFound if the name has no record, or a record of another kind.
func (s *Store) Cluster(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	record, err := s.Record(ctx, name)
	if err != nil {
		return nil, err
	}
	c, ok := record.(*lifecycle.Cluster)
	if !ok {
		return nil, ErrNotFound
	}
	return c, nil
}

// ClusterOrAbsent is Cluster, except that for a name that has none it returns a cluster that does not exist.
func (s *Store) ClusterOrAbsent(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	c, err := s.Cluster(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return absent(name), nil
	}
	return c, err
}

// Record reads a record of any kind. For a name that has none it returns a cluster that does not exist.
func (t *Tx) Record(ctx context.Context, name string) (lifecycle.Record, error) {
	r, err := readRow(ctx, t.sql, name)
	if errors.Is(err, ErrNotFound) {
		return absent(name), nil
	}
	if err != nil {
		return nil, err
	}
	return r.decode()
}

// Cluster reads a cluster. For a name that has none it returns a cluster that does not exist.
func (t *Tx) Cluster(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	record, err := t.Record(ctx, name)
	if err != nil {
		return nil, err
	}
	return asCluster(record)
}

func absent(name string) *lifecycle.Cluster {
	c := &lifecycle.Cluster{}
	c.Name = name
	return c
}

// asCluster is a record as a request about a cluster sees it.
func asCluster(record lifecycle.Record) (*lifecycle.Cluster, error) {
	switch record := record.(type) {
	case *lifecycle.Cluster:
		return record, nil
	case *lifecycle.Tombstone:
		c := absent(record.Name)
		c.Predecessor = record
		return c, nil
	}
	return nil, lifecycle.NoCluster(record.Header().Name)
}
