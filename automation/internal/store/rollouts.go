package store

import (
	"cmp"
	"context"
	"errors"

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

// PlatformTags also keeps them from changing until the transaction ends.
func (t *Tx) PlatformTags(ctx context.Context) (spec.PlatformTags, error) {
	if err := t.lock(ctx, "platform"); err != nil {
		return spec.PlatformTags{}, err
	}
	return platformTags(ctx, t.sql)
}

// Fleet is a Batch that may change the platform's tags, and no cluster. It gets the tags as they are.
func (s *Store) Fleet(ctx context.Context, change func(*Tx, spec.PlatformTags) error) error {
	return s.Batch(ctx, func(t *Tx) error {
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

// ActiveRollouts takes no lock, and returns only those that this server may move on.
func (s *Store) ActiveRollouts(ctx context.Context) ([]*lifecycle.Rollout, error) {
	return workable[lifecycle.Rollout](ctx, s, "a rollout", activeRollouts)
}

// Rollout returns one rollout.
func (t *Tx) Rollout(ctx context.Context, id string) (*lifecycle.Rollout, error) {
	return oneDocument[*lifecycle.Rollout](ctx, t.sql, `SELECT doc FROM rollouts WHERE id = $1`, id)
}

// Rollout returns one rollout.
func (s *Store) Rollout(ctx context.Context, id string) (*lifecycle.Rollout, error) {
	return oneDocument[*lifecycle.Rollout](ctx, s.reads, `SELECT doc FROM rollouts WHERE id = $1`, id)
}

// Rollouts returns a page of rollouts, newest first.
func (s *Store) Rollouts(ctx context.Context, before string, limit int) ([]*lifecycle.Rollout, error) {
	return documents[*lifecycle.Rollout](ctx, s.reads, `SELECT doc FROM rollouts WHERE id < $1 ORDER BY id DESC LIMIT $2`, cmp.Or(before, afterEveryID), limit)
}

// SaveRollout writes a rollout, unless it is as stored. A new state is an event.
func (t *Tx) SaveRollout(ctx context.Context, r *lifecycle.Rollout) error {
	if err := t.checkVersion(ctx, "rollout "+r.ID, `SELECT doc FROM rollouts WHERE id = $1`, r.ID); err != nil {
		return err
	}
	old, err := t.Rollout(ctx, r.ID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	t.news = append(t.news, r.NewsSince(old)...)
	if encode(old) != encode(r) {
		t.touch(TopicRollouts, r.ID)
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
	t.touch(TopicRollouts, rollout)
	return t.exec(ctx, `UPDATE members SET state = $1, doc = $2 WHERE rollout = $3 AND cluster = $4`, string(m.State), encode(m), rollout, m.Cluster)
}

// Member returns one cluster's part in a rollout.
func (t *Tx) Member(ctx context.Context, rollout, cluster string) (status.Member, error) {
	return oneDocument[status.Member](ctx, t.sql, `SELECT doc FROM members WHERE rollout = $1 AND cluster = $2`, rollout, cluster)
}

// Members returns up to limit of a rollout's clusters in a state, in turn.
func (t *Tx) Members(ctx context.Context, rollout string, state status.State, limit int) ([]status.Member, error) {
	return documents[status.Member](ctx, t.sql, `SELECT doc FROM members WHERE rollout = $1 AND state = $2 ORDER BY turn LIMIT $3`, rollout, string(state), limit)
}

// StartedMembers returns the clusters of a rollout that are running or have failed.
func (s *Store) StartedMembers(ctx context.Context, rollout string) ([]status.Member, error) {
	return documents[status.Member](ctx, s.reads, `SELECT doc FROM members WHERE rollout = $1 AND state IN ('running', 'failed') ORDER BY turn`, rollout)
}

// Members returns a page of a rollout's clusters, by name. An empty state matches any.
func (s *Store) Members(ctx context.Context, rollout string, state status.State, after string, limit int) ([]status.Member, error) {
	return documents[status.Member](ctx, s.reads,
		`SELECT doc FROM members WHERE rollout = $1 AND $2 IN ('', state) AND cluster > $3 ORDER BY cluster LIMIT $4`, rollout, string(state), after, limit)
}

// Counts counts a rollout's clusters.
func (t *Tx) Counts(ctx context.Context, rollout string) (c status.Counts, err error) {
	err = t.sql.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE state <> 'refused'), count(*) FILTER (WHERE state = 'pending'),
		count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'succeeded'), count(*) FILTER (WHERE state = 'failed'),
		count(*) FILTER (WHERE state = 'skipped'), count(*) FILTER (WHERE state = 'refused') FROM members WHERE rollout = $1`, rollout).
		Scan(&c.Total, &c.Pending, &c.Running, &c.Succeeded, &c.Failed, &c.Skipped, &c.Refused)
	return c, err
}
