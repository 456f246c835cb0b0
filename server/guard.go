package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// public are the routes that need no token, as echo knows them.
var public = []string{"/healthz", "/readyz", "/openapi.json", "/", assetPath, pageAssetPath, startersPath, sessionPath}

// anyone is the audience of a public route, for which no caller is identified.
const anyone automation.Audience = 0

var errNoToken = newProblem(status.CodeUnauthorized, "send a valid token as Authorization: Bearer TOKEN")

// guard finds out who sent a request, and checks the form of its parameters, before any route sees it.
func (s *server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		// The public routes take no parameters, and a link to the console may come with anything in its query.
		if slices.Contains(public, c.Path()) {
			return next(c)
		}
		if err := s.identify(c); err != nil {
			return err
		}
		if err := checkParameters(c.Request()); err != nil {
			return err
		}
		if err := takeMessage(c.Request()); err != nil {
			return err
		}
		return next(c)
	}
}

// identify notes a request's caller in its exchange.
func (s *server) identify(c echo.Context) error {
	x := exchangeOf(c.Request().Context())
	token, sessionID, err := s.credentialsOf(c.Request())
	if err != nil {
		return err
	}
	x.cluster = c.Param("name") + c.Param("cluster")
	x.token = token
	x.session = sessionID
	x.caller, err = s.authenticate(c, token)
	return err
}

// credentialsOf returns a request's token, and the ID of the console's session if the token came from its cookie.
func (s *server) credentialsOf(request *http.Request) (token, sessionID string, err error) {
	if len(request.Header.Values("Authorization")) > 1 {
		return "", "", newProblem(status.CodeBadRequest, "there are several Authorization headers; send one")
	}
	header := request.Header.Get("Authorization")
	if header == "" {
		opened, err := s.provenSession(request)
		return opened.Token, opened.ID, err
	}
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), "", nil
	}
	return "", "", nil
}

// authenticate returns a token's caller, and charges the request to them or, if there is none, to its address.
func (s *server) authenticate(c echo.Context, token string) (*access.Caller, error) {
	caller, err := s.holderOf(c.Request().Context(), token)
	if err != nil {
		return nil, err
	}
	payer := "address " + echo.ExtractIPDirect()(c.Request())
	if caller != nil {
		payer = caller.Name
	}
	if allowed, _ := s.rates.Allow(payer); !allowed { // The store is in memory, and has no errors.
		return nil, newProblem(status.CodeRateLimited, fmt.Sprintf("more than %d requests a second; wait, and send fewer", s.RateLimit))
	}
	if caller == nil {
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
		return nil, errNoToken
	}
	return caller, nil
}

// holderOf returns the caller whom a token stands for, or nil if the token is not valid.
func (s *server) holderOf(ctx context.Context, token string) (*access.Caller, error) {
	// Digests have one length, so the comparison's time does not tell the admin token's length.
	got := sha256.Sum256([]byte(token))
	want := sha256.Sum256([]byte(s.AdminToken))
	switch {
	case token == "":
		return nil, nil
	case subtle.ConstantTimeCompare(got[:], want[:]) == 1:
		return &access.Caller{Name: "admin", Grant: access.Grant{Role: access.Admin}}, nil
	case s.OIDC != nil && strings.Count(token, ".") == 2:
		return s.OIDC.verify(ctx, token)
	}
	return s.Service.Authenticate(ctx, token)
}

// stillValid reports whether a request's token, and its session if it has one, would be taken now.
func (s *server) stillValid(ctx context.Context) bool {
	x := exchangeOf(ctx)
	if x.session != "" {
		live, err := s.Service.HasSession(ctx, x.session)
		if err != nil || !live {
			return false
		}
	}
	caller, err := s.holderOf(ctx, x.token)
	return err == nil && caller != nil
}
