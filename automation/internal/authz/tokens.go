package authz

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Tokens keeps the named tokens. The database holds only the digests of their secrets.
type Tokens struct {
	Store  *store.Store
	Ledger *Ledger
	Clock  clockwork.Clock
}

// digest can be a fast hash, since a secret is 256 random bits and not a password.
func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

func noToken(name string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no token %q", name)
}

// Create makes a token that lasts for life, or with zero until it is revoked. Only the result has its secret.
func (t Tokens) Create(ctx context.Context, holder access.Caller, life time.Duration, createdBy string) (access.Token, error) {
	token := access.Token{Caller: holder, CreatedBy: createdBy, CreatedAt: t.Clock.Now().UTC(), Secret: "berth_" + rand.Text() + rand.Text()}
	if life > 0 {
		token.ExpiresAt = new(token.CreatedAt.Add(life))
	}
	added, err := t.Store.AddToken(ctx, token, digest(token.Secret))
	if err != nil {
		return access.Token{}, fmt.Errorf("storing the token: %w", err)
	}
	if !added {
		return access.Token{}, lifecycle.Refuse(status.CodeExists, "there is a token %q; revoke it, or use another name", token.Name)
	}
	return token, nil
}

// Revoke ends a token on every server, and for any backup of the database.
func (t Tokens) Revoke(ctx context.Context, name string) error {
	removed, err := t.Store.RemoveToken(ctx, name)
	if err != nil {
		return fmt.Errorf("removing the token: %w", err)
	}
	if !removed {
		return noToken(name)
	}
	t.Ledger.Flush()
	return nil
}

// Confirm lets a token work again that a restore of the database has suspended.
func (t Tokens) Confirm(ctx context.Context, name string) (access.Token, error) {
	if err := t.Ledger.EnsureCompared(); err != nil {
		return access.Token{}, err
	}
	token, err := t.Store.ConfirmToken(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return access.Token{}, noToken(name)
	}
	if err != nil {
		return access.Token{}, fmt.Errorf("confirming the token: %w", err)
	}
	return token, nil
}

// List returns up to limit tokens whose names sort after a given name, without their secrets.
func (t Tokens) List(ctx context.Context, after string, limit int) ([]access.Token, error) {
	if err := t.Ledger.EnsureCompared(); err != nil {
		return nil, err
	}
	tokens, err := t.Store.Tokens(ctx, after, limit)
	if err != nil {
		return nil, fmt.Errorf("listing the tokens: %w", err)
	}
	return tokens, nil
}

// Authenticate returns the holder of a token, or nil if the token is unknown, revoked or expired. A suspended
// token gets a refusal that says so.
func (t Tokens) Authenticate(ctx context.Context, secret string) (*access.Caller, error) {
	compared := t.Ledger.compared.Load()
	token, err := t.Store.Token(ctx, digest(secret))
	if err == nil && !compared {
		// Only a token that the database knows gets this far, so a stranger cannot have the backend read.
		if err := t.Ledger.EnsureCompared(); err != nil {
			return nil, err
		}
		token, err = t.Store.Token(ctx, digest(secret))
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("looking up a token: %w", err)
	case token.ExpiresAt != nil && !t.Clock.Now().Before(*token.ExpiresAt):
		return nil, nil
	case token.SuspendedAt != nil:
		return nil, lifecycle.Refuse(status.CodeUnauthorized,
			"the token %s is suspended, because the database was restored from a backup; ask an admin to run berth tokens confirm %[1]s", token.Name)
	}
	return &token.Caller, nil
}
