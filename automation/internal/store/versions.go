package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// recordVersion is that of the clusters, tombstones, previews, operations, plans, rollouts and platform tags that this
// release writes. A record without a version has version 1. Raise it, and add to steps, with every release that
// changes a record's JSON, if only by a new field: a write replaces the whole record, so an older server would
// drop the field.
const recordVersion = 6

// newerWarningEvery is how often a server says that it is passing over newer records.
const newerWarningEvery = 10 * time.Minute

// versioned is the part that all records share.
type versioned struct {
	Version int `json:"recordVersion"`
}

func (v versioned) newer() bool { return v.Version > recordVersion }

// encodeRecord encodes a struct with the version as its first field.
func encodeRecord(record any) string {
	fields := strings.TrimPrefix(encode(record), "{")
	if fields != "}" {
		fields = "," + fields
	}
	return fmt.Sprintf(`{"recordVersion":%d%s`, recordVersion, fields)
}

// refuseNewer is a *lifecycle.Refusal, so that its text reaches the client. Its code lets a client try
// another replica.
func refuseNewer(subject string, version int) error {
	return lifecycle.Refuse(status.CodeUnavailable,
		"a newer berth wrote %s (record version %d; this server writes %d), and a change here would lose data; upgrade this server, or use a newer replica",
		subject, version, recordVersion)
}

// checkVersion refuses to go on if the record that a query selects is newer than this release.
func (t *Tx) checkVersion(ctx context.Context, subject, query string, args ...any) error {
	stored, err := documents[versioned](ctx, t.sql, query, args...)
	if err != nil {
		return fmt.Errorf("reading the version of %s: %w", subject, err)
	}
	if len(stored) > 0 && stored[0].newer() {
		return refuseNewer(subject, stored[0].Version)
	}
	return nil
}

// checkClusterVersion is checkVersion for the table clusters. It goes by the column, and so decodes no large record.
func (t *Tx) checkClusterVersion(ctx context.Context, name string) error {
	version, err := oneDocument[int](ctx, t.sql, `SELECT CAST(version AS TEXT) FROM clusters WHERE name = $1`, name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("reading the version of cluster %s: %w", name, err)
	}
	if version > recordVersion {
		return refuseNewer("cluster "+name, version)
	}
	return nil
}

// workable decodes the plans or the rollouts that a query selects. Once a newer berth has written one of them or any
// cluster, every try to move them on could be refused, so all are left to that berth.
func workable[T any](ctx context.Context, s *Store, noun, query string) ([]*T, error) {
	versions, err := documents[versioned](ctx, s.reads, query)
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(versions, versioned.newer) {
		s.warnOfNewer(noun)
		return nil, nil
	}
	newer, err := s.newerClusters(ctx)
	if err != nil || len(newer) > 0 {
		return nil, err
	}
	return documents[*T](ctx, s.reads, query)
}

// newerClusters names a few of the clusters that this server cannot write.
func (s *Store) newerClusters(ctx context.Context) ([]string, error) {
	return column(ctx, s.reads, `SELECT name FROM clusters WHERE version > $1 LIMIT 5`, recordVersion)
}

// warnOfNewer says, now and then, why this server leaves some work undone.
func (s *Store) warnOfNewer(records ...string) {
	now := s.clock.Now().UnixMilli()
	if len(records) == 0 || now < s.nextNewerWarning.Load() {
		return
	}
	s.nextNewerWarning.Store(now + newerWarningEvery.Milliseconds())
	s.log.Warn("leaving the records that a newer berth wrote, and rollouts, to a newer replica; upgrade this server", "including", strings.Join(records, ", "))
}
