package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// migrationBatch is how many records one transaction migrates.
const migrationBatch = 100

// step takes stored JSON from one record version to the next. It works on the JSON, and not on today's types, so
// that it stays right whatever becomes of those.
type step struct {
	// record migrates a cluster, a tombstone or a preview.
	record func(object)
	// operation migrates an operation, in its own row or among a record's live ones.
	operation func(object)
}

// steps[n] leads from version n to version n+1. Rollouts and the platform tags have only ever gained fields.
var steps = [recordVersion]step{
	1: {record: recordToVersion2, operation: operationToVersion2},
	2: {record: recordToVersion3, operation: operationToVersion3},
	3: {record: unchanged, operation: unchanged}, // Versions 4 to 6 only add fields.
	4: {record: unchanged, operation: unchanged},
	5: {record: unchanged, operation: unchanged},
}

func unchanged(object) {}

func migrateRecord(doc []byte, version int) ([]byte, error) {
	return migrateJSON(doc, version, func(s step, record object) {
		for _, op := range record.objects("live") {
			s.operation(op)
		}
		s.record(record)
	})
}

func migrateOperation(doc []byte, version int) ([]byte, error) {
	return migrateJSON(doc, version, func(s step, op object) { s.operation(op) })
}

func migrateJSON(doc []byte, version int, take func(step, object)) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber() // A float64 would round large numbers.
	var o object
	if err := decoder.Decode(&o); err != nil {
		return nil, fmt.Errorf("decoding the JSON: %w", err)
	}
	for _, s := range steps[max(version, 1):] {
		take(s, o)
	}
	delete(o, "recordVersion")
	return []byte(encodeRecord(o)), nil
}

// MigrateRecords rewrites the records that an earlier release wrote, and reads no others. It leaves a leased record
// to its next write, since a replica of that release may be working on it. A record that cannot be decoded is
// reported, and holds up no other.
//
// It records the hub decisions that it finds, so it should follow Recall, which tells a restored database by the
// decisions that it lacks.
func (s *Store) MigrateRecords(ctx context.Context) error {
	names, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE version < $1 AND `+s.unleased()+` ORDER BY name`, recordVersion)
	if err != nil {
		return fmt.Errorf("finding the records to migrate: %w", err)
	}
	var undecodable []error
	for batch := range slices.Chunk(names, migrationBatch) {
		err := s.transact(ctx, func(t *Tx) error {
			for _, name := range batch {
				err := t.migrate(ctx, name)
				if errors.Is(err, errUndecodable) {
					undecodable = append(undecodable, err)
				} else if err != nil {
					return fmt.Errorf("migrating %s: %w", name, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(undecodable...)
}

var errUndecodable = errors.New("a record stays in its old version")

func (t *Tx) migrate(ctx context.Context, name string) error {
	if err := t.lock(ctx, "cluster "+name); err != nil {
		return err
	}
	old, err := readRow(ctx, t.sql, name)
	if errors.Is(err, ErrNotFound) || err == nil && old.version >= recordVersion {
		return nil // Another server has written the record since it was listed.
	}
	if err != nil {
		return err
	}
	current, err := old.migrated()
	if err != nil {
		return fmt.Errorf("%w: %w", errUndecodable, err)
	}
	record, err := current.decode()
	if err != nil {
		return fmt.Errorf("%w: %w", errUndecodable, err)
	}
	if err := t.exec(ctx, `UPDATE clusters SET doc = $1, version = $2 WHERE name = $3`, string(current.doc), current.version, name); err != nil {
		return err
	}
	return t.migrateRows(ctx, record)
}

// migrateRows gives a record of an earlier release the rows in other tables that its release did not write: claims
// by today's rules, its ranges, its first revision, and its hub decision.
func (t *Tx) migrateRows(ctx context.Context, record lifecycle.Record) error {
	name := record.Header().Name
	if err := t.saveClaims(ctx, name, index(record).claims); err != nil {
		return fmt.Errorf("indexing the claims of %s: %w", name, err)
	}
	if err := t.saveRanges(ctx, name, holdingsOf(record)); err != nil {
		return fmt.Errorf("indexing the ranges of %s: %w", name, err)
	}
	c, ok := record.(*lifecycle.Cluster)
	if !ok {
		return nil
	}
	if err := t.saveRevision(ctx, c, &spec.Revision{Message: "the cluster as it was when its history began"}); err != nil || !c.Hub.Decided {
		return err
	}
	d := c.HubDecision()
	if err := t.exec(ctx, `INSERT INTO decisions VALUES ($1, FALSE, $2) ON CONFLICT (subject) DO NOTHING`, d.Subject(), encode(d)); err != nil {
		return fmt.Errorf("recording the hub decision on %s: %w", name, err)
	}
	return nil
}

// claimsIndexed is the setting that says that the table of claims follows this release's rules. A release that
// changes what clusters claim must change its name.
const claimsIndexed = "claims indexed 3"

// IndexClaims works out every record's claims again, unless that has been done for this release's rules. A
// write changes a record's rows only where the record changes, so it would never add the rows of a new rule.
func (s *Store) IndexClaims(ctx context.Context) error {
	return s.indexOnce(ctx, claimsIndexed, (*Tx).indexClaims)
}

// indexOnce passes every record's name to index, in batches, unless a setting says that this has been done.
func (s *Store) indexOnce(ctx context.Context, setting string, index func(*Tx, context.Context, []string) error) error {
	done, err := column(ctx, s.reads, `SELECT value FROM settings WHERE name = $1`, setting)
	if err != nil || len(done) > 0 {
		return err
	}
	names, err := column(ctx, s.reads, `SELECT name FROM clusters WHERE `+noPreview+` ORDER BY name`)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(names, migrationBatch) {
		if err := s.transact(ctx, func(t *Tx) error { return index(t, ctx, batch) }); err != nil {
			return fmt.Errorf("indexing the clusters: %w", err)
		}
	}
	_, err = s.Pin(ctx, setting, "yes")
	return err
}

func (t *Tx) indexClaims(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := t.lock(ctx, "cluster "+name); err != nil {
			return err
		}
		record, err := t.Record(ctx, name)
		if err != nil {
			return err
		}
		if err := t.saveClaims(ctx, name, index(record).claims); err != nil {
			return err
		}
	}
	return nil
}
