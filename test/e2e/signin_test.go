package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	h.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestOIDCTokensGetTheRoleOfTheirClaims(t *testing.T) {
	key, stranger := h.Must(rsa.GenerateKey(rand.Reader, 2048))(t), h.Must(rsa.GenerateKey(rand.Reader, 2048))(t)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(provider)
	t.Cleanup(issuer.Close)
	provider.SetIssuer(issuer.URL)
	b, _ := start(t, "--oidc-config", file(t, "issuer: "+issuer.URL+`
audience: berth
nameClaim: email
grants:
  - {claims: {groups: platform}, role: admin}
  - {claims: {email: ci@example.com}, role: operator, labels: {team: a}}`))
	whoami := func(key *rsa.PrivateKey, claims string) answer {
		// Of two claims with one name, the later counts.
		token := oidctest.SignIDToken(key, "k", oidc.RS256, fmt.Sprintf(`{"iss": %q, "aud": "berth", "sub": "s", "exp": %d, %s}`, issuer.URL, time.Now().Add(time.Hour).Unix(), claims))
		return raw(b, "GET", "/v1/whoami", "", "Authorization", "Bearer "+token)
	}
	h.Equal(t, "by a group", whoami(key, `"groups": ["x", "platform"]`).body, `{"name":"oidc:s","role":"admin"}`+"\n")
	ci := decode[api.Caller](t, whoami(key, `"email": "ci@example.com"`).body)
	h.Equal(t, "by an address", []any{ci.Name, ci.Labels}, []any{"oidc:ci@example.com", map[string]string{"team": "a"}})
	whoami(key, `"groups": ["platform-2"]`).problem(t, 403, status.CodeForbidden)
	whoami(key, `"email": "ci@example.com", "email_verified": false`).problem(t, 403, status.CodeForbidden)
	whoami(stranger, `"groups": "platform"`).problem(t, 401, status.CodeUnauthorized)
	for _, claim := range []string{`"aud": "other"`, `"exp": 1`, `"iss": "https://example.org"`} {
		whoami(key, `"groups": "platform", `+claim).problem(t, 401, status.CodeUnauthorized)
	}
	h.Contains(t, run(b, 1, "", "serve --sandbox --oidc-config "+file(t, "{issuer: 'http://example.com', grants: [{role: admin}]}")), "issuer: ", "audience: ", "grants[0].claims: ")
}

func TestTLSIsNeededBeyondLoopback(t *testing.T) {
	// Go's test certificate is for 127.0.0.1.
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	donor.Close()
	pair := donor.TLS.Certificates[0]
	cert := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	key := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: h.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)})))
	b, _ := start(t, "--tls-cert", cert, "--tls-key", key)
	h.Contains(t, b.URL, "https://")
	h.Contains(t, run(b, 0, tiny("a", ""), "apply -f - --ca-file "+cert), "up succeeded")
	h.Contains(t, run(b, 1, "", "get"), "certificate")
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		h.Contains(t, run(b, 1, "", "serve --sandbox --listen "+address), "--allow-plain-http")
	}
	h.Contains(t, run(b, 1, "", "serve --sandbox --tls-cert "+cert), "--tls-key")
}

func TestSessionCookieCannotWriteAlone(t *testing.T) {
	b, _ := start(t)
	token := as(b, "person", "--role operator").Token
	form := `{"token": "` + token + `"}`
	raw(b, "POST", "/console/session", `{"token": "wrong"}`).problem(t, 401, status.CodeUnauthorized)
	raw(b, "POST", "/console/session", form, "Origin", "https://example.org").problem(t, 403, status.CodeForbidden)
	begun := raw(b, "POST", "/console/session", form)
	cookie := h.Must(http.ParseSetCookie(begun.header.Get("Set-Cookie")))(t)
	h.Equal(t, "the cookie", []any{cookie.HttpOnly, cookie.SameSite, strings.Contains(cookie.Value+begun.body, token)}, []any{true, http.SameSiteStrictMode, false})
	h.Contains(t, raw(b, "GET", "/", "").header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")

	send := func(method, value, csrf string) answer {
		return raw(b, method, "/v1/clusters/a", "", "Authorization", "", "Cookie", cookie.Name+"="+value, "Berth-Csrf", csrf)
	}
	send("GET", cookie.Value, "").problem(t, 404, status.CodeNotFound)
	send("GET", cookie.Value[4:], "").problem(t, 401, status.CodeUnauthorized)
	send("DELETE", cookie.Value, "").problem(t, 403, status.CodeForbidden)
	send("DELETE", cookie.Value, "guess").problem(t, 403, status.CodeForbidden)
	send("DELETE", cookie.Value, decode[struct{ CSRF string }](t, begun.body).CSRF).problem(t, 404, status.CodeNotFound)
	run(b, 0, "", "tokens revoke person")
	send("GET", cookie.Value, "").problem(t, 401, status.CodeUnauthorized)
}

func TestSigningOutEndsEveryCopyOfTheCookie(t *testing.T) {
	b, _ := start(t)
	signIn := func() []string {
		begun := raw(b, "POST", "/console/session", `{"token": "`+b.Token+`"}`)
		cookie := h.Must(http.ParseSetCookie(begun.header.Get("Set-Cookie")))(t)
		return []string{"Authorization", "", "Cookie", cookie.Name + "=" + cookie.Value, "Berth-Csrf", decode[struct{ CSRF string }](t, begun.body).CSRF}
	}
	copied, other := signIn(), signIn()
	h.Equal(t, "signing out", raw(b, "DELETE", "/console/session", "", copied...).status, 204)
	raw(b, "DELETE", "/v1/clusters/a", "", copied...).problem(t, 401, status.CodeUnauthorized)
	b.Restart()
	raw(b, "DELETE", "/v1/clusters/a", "", copied...).problem(t, 401, status.CodeUnauthorized)
	h.Equal(t, "the session", raw(b, "GET", "/console/session", "", copied...).body, `{"caller":null,"sandbox":true}`+"\n")
	raw(b, "DELETE", "/v1/clusters/a", "", other...).problem(t, 404, status.CodeNotFound)
}
