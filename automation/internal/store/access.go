package store

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// AddToken stores a token under the digest of its secret, and reports whether its name was free.
func (s *Store) AddToken(ctx context.Context, token access.Token, digest string) (added bool, err error) {
	token.Secret = ""
	return s.changeRow(ctx, `INSERT INTO tokens VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING RETURNING name`, token.Name, digest, encode(token))
}

// RemoveToken revokes a token, and reports whether there was one of that name.
func (s *Store) RemoveToken(ctx context.Context, name string) (removed bool, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "decisions"); err != nil {
			return err
		}
		digests, err := column(ctx, t.sql, `DELETE FROM tokens WHERE name = $1 RETURNING digest`, name)
		removed = len(digests) > 0
		if err != nil || !removed {
			t.audit = nil
			return err
		}
		return t.putDecision(ctx, lifecycle.Decision{At: s.clock.Now().UnixNano(), Revoked: digests[0]}, notInLedger)
	})
	return removed, err
}

// ConfirmToken ends a token's suspension, if it has one.
func (s *Store) ConfirmToken(ctx context.Context, name string) (token access.Token, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		if err := t.lock(ctx, "decisions"); err != nil {
			return err
		}
		token, err = oneDocument[access.Token](ctx, t.sql, `SELECT doc FROM tokens WHERE name = $1`, name)
		if err != nil || token.SuspendedAt == nil {
			t.audit = nil
			return err
		}
		token.SuspendedAt = nil
		return t.saveToken(ctx, token)
	})
	return token, err
}

// saveToken needs the lock on the decisions, so that the token was not revoked and made again since it was read.
func (t *Tx) saveToken(ctx context.Context, token access.Token) error {
	return t.exec(ctx, `UPDATE tokens SET doc = $1 WHERE name = $2`, encode(token), token.Name)
}

func (s *Store) changeRow(ctx context.Context, query string, args ...any) (changed bool, err error) {
	err = s.transact(ctx, func(t *Tx) error {
		rows, err := column(ctx, t.sql, query, args...)
		changed = len(rows) > 0
		if !changed {
			t.audit = nil
		}
		return err
	})
	return changed, err
}

// Token returns the token whose secret has a digest.
func (s *Store) Token(ctx context.Context, digest string) (access.Token, error) {
	return oneDocument[access.Token](ctx, s.reads, `SELECT doc FROM tokens WHERE digest = $1`, digest)
}

// Tokens returns a page of tokens, by name.
func (s *Store) Tokens(ctx context.Context, after string, limit int) ([]access.Token, error) {
	return documents[access.Token](ctx, s.reads, `SELECT doc FROM tokens WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
}
