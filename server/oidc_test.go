package server_test

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestOIDCTokensGetTheRoleOfTheirClaims(t *testing.T) {
	key, stranger := h.Must(rsa.GenerateKey(rand.Reader, 2048))(t), h.Must(rsa.GenerateKey(rand.Reader, 2048))(t)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(provider)
	t.Cleanup(issuer.Close)
	provider.SetIssuer(issuer.URL)
	config := []byte("issuer: " + issuer.URL + `
audience: berth
nameClaim: email
grants:
  - {claims: {groups: platform}, role: admin}
  - {claims: {email: ci@example.com}, role: operator, labels: {team: a}}`)
	b := start(t, server.Config{OIDC: h.Must(server.NewOIDC(config))(t)})
	whoami := func(key *rsa.PrivateKey, claims string) h.Answer {
		// Of two claims with one name, the later counts.
		token := oidctest.SignIDToken(key, "k", oidc.RS256, fmt.Sprintf(`{"iss": %q, "aud": "berth", "sub": "s", "exp": %d, %s}`, issuer.URL, time.Now().Add(time.Hour).Unix(), claims))
		return b.Raw("GET", "/v1/whoami", "", "Authorization", "Bearer "+token)
	}
	h.Equal(t, "by a group", whoami(key, `"groups": ["x", "platform"]`).Body, `{"name":"oidc:s","role":"admin"}`+"\n")
	ci := decode[api.Caller](t, whoami(key, `"email": "ci@example.com"`).Body)
	h.Equal(t, "by an address", []any{ci.Name, ci.Labels}, []any{"oidc:ci@example.com", map[string]string{"team": "a"}})
	whoami(key, `"groups": ["platform-2"]`).Problem(t, 403, status.CodeForbidden)
	whoami(key, `"email": "ci@example.com", "email_verified": false`).Problem(t, 403, status.CodeForbidden)
	whoami(stranger, `"groups": "platform"`).Problem(t, 401, status.CodeUnauthorized)
	for _, claim := range []string{`"aud": "other"`, `"exp": 1`, `"iss": "https://example.org"`} {
		whoami(key, `"groups": "platform", `+claim).Problem(t, 401, status.CodeUnauthorized)
	}
}
