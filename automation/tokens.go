package automation

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// digest can be a fast hash, since a secret is 256 random bits and not a password.
func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// CreateToken makes the token that body asks for. Only the result has its secret.
func (s *Service) CreateToken(ctx context.Context, body []byte) (access.Token, error) {
	var request access.TokenRequest
	faults := spec.Decode(body, &request)
	life, more := request.Check()
	if faults = append(faults, more...); len(faults) > 0 {
		return access.Token{}, lifecycle.Invalid(faults)
	}
	token := access.Token{Caller: request.Caller, CreatedBy: by(ctx), CreatedAt: s.now(), Secret: "berth_" + rand.Text() + rand.Text()}
	if life > 0 {
		token.ExpiresAt = new(token.CreatedAt.Add(life))
	}
	added, err := s.store.AddToken(ctx, token, digest(token.Secret))
	if err == nil && !added {
		err = lifecycle.Refuse(status.CodeExists, "there is a token %q; revoke it, or use another name", token.Name)
	}
	return token, err
}

func noToken(name string) error {
	return lifecycle.Refuse(status.CodeNotFound, "there is no token %q", name)
}

// RevokeToken ends a token on every server, and for any backup of the database.
func (s *Service) RevokeToken(ctx context.Context, name string) error {
	removed, err := s.store.RemoveToken(ctx, name)
	if err != nil {
		return err
	}
	if !removed {
		return noToken(name)
	}
	s.keepDecision()
	return nil
}

// ConfirmToken lets a token work again that a restore of the database has suspended.
func (s *Service) ConfirmToken(ctx context.Context, name string) (access.Token, error) {
	if err := s.readLedger(); err != nil {
		return access.Token{}, err
	}
	token, err := s.store.ConfirmToken(ctx, name)
	return token, notFound(err, noToken(name))
}

// Tokens lists the named tokens, without their secrets.
func (s *Service) Tokens(ctx context.Context, page Page) (items []access.Token, next string, err error) {
	if err := s.readLedger(); err != nil {
		return nil, "", err
	}
	items, err = s.store.Tokens(ctx, page.Cursor, page.Limit+1)
	items, next = cut(items, page, func(t access.Token) string { return t.Name })
	return items, next, err
}

// Authenticate returns whose a named token is, or nil if it is unknown, revoked or expired. A suspended
// token gets a refusal that says so.
func (s *Service) Authenticate(ctx context.Context, secret string) (*access.Caller, error) {
	compared := s.ledgerRead.Load()
	token, err := s.store.Token(ctx, digest(secret))
	if err == nil && !compared {
		// Only a token that the database knows gets this far, so a stranger cannot have the backend read.
		if err := s.readLedger(); err != nil {
			return nil, err
		}
		token, err = s.store.Token(ctx, digest(secret))
	}
	switch {
	case errors.Is(err, store.ErrNotFound) || token.ExpiresAt != nil && !s.now().Before(*token.ExpiresAt):
		return nil, nil
	case err != nil:
		return nil, err
	case token.SuspendedAt != nil:
		return nil, lifecycle.Refuse(status.CodeUnauthorized,
			"the token %s is suspended, because the database was restored from a backup; ask an admin to run berth tokens confirm %[1]s", token.Name)
	}
	return &token.Caller, nil
}

// Audit lists the requests that changed one cluster, or anything, newest first.
func (s *Service) Audit(ctx context.Context, cluster string, page Page) (items []access.Record, next string, err error) {
	items, err = s.store.Audit(ctx, cluster, page.Cursor, page.Limit+1)
	items, next = cut(items, page, func(r access.Record) string { return r.ID })
	return items, next, err
}

// SessionKey is a secret that all servers on the database share, for sealing what they give to browsers.
func (s *Service) SessionKey() [sha256.Size]byte { return s.sessionKey }
