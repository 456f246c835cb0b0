package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const platformTagsRecord = `SELECT value FROM settings WHERE name = 'platform tags'`

func platformTags(ctx context.Context, q querier) (spec.PlatformTags, error) {
	tags, err := oneDocument[spec.PlatformTags](ctx, q, platformTagsRecord)
	if errors.Is(err, ErrNotFound) {
		return tags, nil
	}
	return tags, err
}

// PlatformTags returns the platform's tags. Having none is normal.
func (s *Store) PlatformTags(ctx context.Context) (spec.PlatformTags, error) {
	return platformTags(ctx, s.reads)
}

// PlatformTags also keeps them, and every rollout, from changing until the transaction ends.
func (t *Tx) PlatformTags(ctx context.Context) (spec.PlatformTags, error) {
	if err := t.lock(ctx, "platform"); err != nil {
		return spec.PlatformTags{}, err
	}
	return platformTags(ctx, t.sql)
}

// Fleet runs one change to the platform's tags or its rollouts. It gets the tags as they are.
func (s *Store) Fleet(ctx context.Context, change func(*Tx, spec.PlatformTags) error) error {
	return s.transact(ctx, func(t *Tx) error {
		tags, err := t.PlatformTags(ctx)
		if err != nil {
			return err
		}
		return change(t, tags)
	})
}

// SetPlatformTags replaces the platform's tags.
func (t *Tx) SetPlatformTags(ctx context.Context, tags spec.PlatformTags) error {
	if err := t.checkVersion(ctx, "the platform tags", platformTagsRecord); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO settings VALUES ('platform tags', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, encodeRecord(tags))
}

const activeRollouts = `SELECT doc FROM rollouts WHERE NOT settled ORDER BY id`

// ActiveRollouts returns the rollouts that are live or still have a cluster running.
func (t *Tx) ActiveRollouts(ctx context.Context) ([]*lifecycle.Rollout, error) {
	return documents[*lifecycle.Rollout](ctx, t.sql, activeRollouts)
}

// AnyActiveRollouts tells without taking a lock whether there are such rollouts for this server to move on. Once a
// newer berth has written a rollout or any cluster, every try could be refused, so all are left to that berth.
func (s *Store) AnyActiveRollouts(ctx context.Context) (bool, error) {
	rollouts, err := documents[versioned](ctx, s.reads, activeRollouts)
	if err != nil || len(rollouts) == 0 {
		return false, err
	}
	if slices.ContainsFunc(rollouts, versioned.newer) {
		s.warnOfNewer("a rollout")
		return false, nil
	}
	newer, err := s.newerClusters(ctx)
	if err != nil {
		return false, err
	}
	return len(newer) == 0, nil
}

// Rollout returns one rollout.
func (t *Tx) Rollout(ctx context.Context, id string) (*lifecycle.Rollout, error) {
	return oneDocument[*lifecycle.Rollout](ctx, t.sql, `SELECT doc FROM rollouts WHERE id = $1`, id)
}

// Rollout returns one rollout.
func (s *Store) Rollout(ctx context.Context, id string) (status.Rollout, error) {
	return oneDocument[status.Rollout](ctx, s.reads, `SELECT doc FROM rollouts WHERE id = $1`, id)
}

// Rollouts returns a page of rollouts, newest first.
func (s *Store) Rollouts(ctx context.Context, before string, limit int) ([]status.Rollout, error) {
	return documents[status.Rollout](ctx, s.reads, `SELECT doc FROM rollouts WHERE id < $1 ORDER BY id DESC LIMIT $2`, cmp.Or(before, afterEveryID), limit)
}

// SaveRollout writes a rollout, unless it is as stored.
func (t *Tx) SaveRollout(ctx context.Context, r *lifecycle.Rollout) error {
	if err := t.checkVersion(ctx, "rollout "+r.ID, `SELECT doc FROM rollouts WHERE id = $1`, r.ID); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO rollouts VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE
		SET settled = excluded.settled, doc = excluded.doc WHERE rollouts.doc <> excluded.doc`, r.ID, r.Final(), encodeRecord(r))
}

// AddMember adds a cluster to a rollout. Those with the lowest turn go first.
func (t *Tx) AddMember(ctx context.Context, rollout string, turn int, m status.Member) error {
	return t.exec(ctx, `INSERT INTO members VALUES ($1, $2, $3, $4, $5)`, rollout, m.Cluster, string(m.State), turn, encode(m))
}

// SaveMember writes a cluster's part in a rollout.
func (t *Tx) SaveMember(ctx context.Context, rollout string, m status.Member) error {
	return t.exec(ctx, `UPDATE members SET state = $1, doc = $2 WHERE rollout = $3 AND cluster = $4`, string(m.State), encode(m), rollout, m.Cluster)
}

// Members returns up to limit of a rollout's clusters in a state, in turn.
func (t *Tx) Members(ctx context.Context, rollout string, state status.State, limit int) ([]status.Member, error) {
	return documents[status.Member](ctx, t.sql, `SELECT doc FROM members WHERE rollout = $1 AND state = $2 ORDER BY turn LIMIT $3`, rollout, string(state), limit)
}

// Members returns a page of a rollout's clusters, by name.
func (s *Store) Members(ctx context.Context, rollout, after string, limit int) ([]status.Member, error) {
	return documents[status.Member](ctx, s.reads, `SELECT doc FROM members WHERE rollout = $1 AND cluster > $2 ORDER BY cluster LIMIT $3`, rollout, after, limit)
}

// Counts counts a rollout's clusters.
func (t *Tx) Counts(ctx context.Context, rollout string) (c status.Counts, err error) {
	err = t.sql.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE state <> 'refused'), count(*) FILTER (WHERE state = 'pending'),
		count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'succeeded'), count(*) FILTER (WHERE state = 'failed'),
		count(*) FILTER (WHERE state = 'skipped'), count(*) FILTER (WHERE state = 'refused') FROM members WHERE rollout = $1`, rollout).
		Scan(&c.Total, &c.Pending, &c.Running, &c.Succeeded, &c.Failed, &c.Skipped, &c.Refused)
	return c, err
}
