package store

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// Revision is a revision with its place in the history of a name.
type Revision struct {
	spec.Revision
	Place
}

// Place orders the revisions of a name.
type Place struct {
	// Created is when the cluster was, in Unix nanoseconds, and Count is the cluster's count of its revisions.
	Created int64 `json:"created"`
	Count   int64 `json:"count"`
}

// saveRevision keeps a cluster's spec and labels with what origin says of them, unless origin is nil.
func (t *Tx) saveRevision(ctx context.Context, c *lifecycle.Cluster, origin *spec.Revision) error {
	if origin == nil {
		return nil
	}
	r := Revision{Revision: *origin, Place: Place{Created: c.CreatedAt.UnixNano(), Count: c.Revision}}
	r.Generation = c.Generation
	r.Spec = c.Spec
	r.Labels = c.Labels
	r.UID = c.UID
	r.CreatedAt = t.store.clock.Now().UTC()
	return t.exec(ctx, `INSERT INTO revisions VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, c.Name, r.Created, r.Count, encode(r))
}

// Revisions returns a page of those of a name that come before a place, newest first.
func (s *Store) Revisions(ctx context.Context, cluster string, before Place, limit int) ([]Revision, error) {
	return documents[Revision](ctx, s.reads, `SELECT doc FROM revisions WHERE cluster = $1 AND (created, revision) < ($2, $3)
		ORDER BY created DESC, revision DESC LIMIT $4`, cluster, before.Created, before.Count, limit)
}
