package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// CreateToken makes the token that body asks for. Only the result has its secret.
func (s *Service) CreateToken(ctx context.Context, caller Caller, body []byte) (access.Token, error) {
	ctx, err := caller.authorize(ctx, Admins)
	if err != nil {
		return access.Token{}, err
	}
	var request access.TokenRequest
	faults := document.Decode(body, &request)
	life, invalid := request.Check()
	faults = append(faults, invalid...)
	if len(faults) > 0 {
		return access.Token{}, lifecycle.Invalid(faults)
	}
	return s.tokens.Create(ctx, request.Caller, life, caller.Name)
}

// RevokeToken ends a token on every server, and for any backup of the database.
func (s *Service) RevokeToken(ctx context.Context, caller Caller, name string) error {
	ctx, err := caller.authorize(ctx, Admins)
	if err != nil {
		return err
	}
	return s.tokens.Revoke(ctx, name)
}

// ConfirmToken lets a token work again that a restore of the database has suspended.
func (s *Service) ConfirmToken(ctx context.Context, caller Caller, name string) (access.Token, error) {
	ctx, err := caller.authorize(ctx, Admins)
	if err != nil {
		return access.Token{}, err
	}
	return s.tokens.Confirm(ctx, name)
}

// Tokens lists the named tokens, without their secrets.
func (s *Service) Tokens(ctx context.Context, caller Caller, page Page) (items []access.Token, next string, err error) {
	if err := Admins.Admit(caller); err != nil {
		return nil, "", err
	}
	items, err = s.tokens.List(ctx, page.Cursor, page.Limit+1)
	if err != nil {
		return nil, "", err
	}
	items, next = cut(items, page, func(t access.Token) string { return t.Name })
	return items, next, nil
}

// Authenticate returns the holder of a named token, or nil if the token is unknown, revoked or expired.
// A suspended token gets a refusal that says so.
func (s *Service) Authenticate(ctx context.Context, secret string) (*access.Caller, error) {
	return s.tokens.Authenticate(ctx, secret)
}
