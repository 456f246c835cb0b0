package store

import (
	"cmp"
	"context"

	"github.com/berth-infra/berth/stacks/spec/access"
)

// AddToken stores a token under the digest of its secret, and reports whether its name was free.
func (s *Store) AddToken(ctx context.Context, token access.Token, digest string) (added bool, err error) {
	token.Secret = ""
	return s.changeRow(ctx, `INSERT INTO tokens VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING RETURNING name`, token.Name, digest, encode(token))
}

// RemoveToken reports whether there was such a token.
func (s *Store) RemoveToken(ctx context.Context, name string) (removed bool, err error) {
	return s.changeRow(ctx, `DELETE FROM tokens WHERE name = $1 RETURNING name`, name)
}

func (s *Store) changeRow(ctx context.Context, query string, args ...any) (changed bool, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		rows, err := column(ctx, t.sql, query, args...)
		if changed = len(rows) > 0; !changed {
			t.record = nil
		}
		return err
	})
	return changed, err
}

// Token returns the token whose secret has a digest.
func (s *Store) Token(ctx context.Context, digest string) (access.Token, error) {
	return document[access.Token](ctx, s.reads, `SELECT doc FROM tokens WHERE digest = $1`, digest)
}

// Tokens returns a page of tokens, by name.
func (s *Store) Tokens(ctx context.Context, after string, limit int) ([]access.Token, error) {
	return documents[access.Token](ctx, s.reads, `SELECT doc FROM tokens WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
}

type recordKey struct{}

// Audited has the transaction that is made under the context write a record of the request, so that the
// two commit together.
func Audited(ctx context.Context, record access.Record) context.Context {
	return context.WithValue(ctx, recordKey{}, record)
}

func recordOf(ctx context.Context) *access.Record {
	if record, ok := ctx.Value(recordKey{}).(access.Record); ok {
		return &record
	}
	return nil
}

func (t *Tx) saveRecord(ctx context.Context) error {
	if t.record == nil {
		return nil
	}
	t.record.Time = t.store.clock.Now().UTC()
	return t.exec(ctx, `INSERT INTO audit VALUES ($1, $2, $3)`, t.record.ID, t.record.Cluster, encode(t.record))
}

// Audit returns a page of the records about one cluster, or of all, newest first.
func (s *Store) Audit(ctx context.Context, cluster, before string, limit int) ([]access.Record, error) {
	before = cmp.Or(before, afterEveryID)
	if cluster == "" {
		return documents[access.Record](ctx, s.reads, `SELECT doc FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
	}
	return documents[access.Record](ctx, s.reads, `SELECT doc FROM audit WHERE cluster = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, cluster, before, limit)
}
