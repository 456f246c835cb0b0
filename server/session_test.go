package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestSessionCookieCannotWriteAlone(t *testing.T) {
	b := start(t, server.Config{})
	token := b.NewToken("person", access.Operator)
	form := `{"token": "` + token + `"}`
	b.Raw("POST", "/console/session", `{"token": "wrong"}`).Problem(t, 401, status.CodeUnauthorized)
	b.Raw("POST", "/console/session", form, "Origin", "https://example.org").Problem(t, 403, status.CodeForbidden)
	begun := b.Raw("POST", "/console/session", form)
	cookie := h.Must(http.ParseSetCookie(begun.Header.Get("Set-Cookie")))(t)
	h.Equal(t, "the cookie", []any{cookie.HttpOnly, cookie.SameSite, strings.Contains(cookie.Value+begun.Body, token)}, []any{true, http.SameSiteStrictMode, false})
	h.Contains(t, b.Raw("GET", "/", "").Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")

	send := func(method, value, csrf string) h.Answer {
		return b.Raw(method, "/v1/clusters/a", "", "Authorization", "", "Cookie", cookie.Name+"="+value, "Berth-Csrf", csrf)
	}
	send("GET", cookie.Value, "").Problem(t, 404, status.CodeNotFound)
	send("GET", cookie.Value[4:], "").Problem(t, 401, status.CodeUnauthorized)
	send("DELETE", cookie.Value, "").Problem(t, 403, status.CodeForbidden)
	send("DELETE", cookie.Value, "guess").Problem(t, 403, status.CodeForbidden)
	send("DELETE", cookie.Value, decode[struct{ CSRF string }](t, begun.Body).CSRF).Problem(t, 404, status.CodeNotFound)
	h.OK(t, b.RevokeToken(t.Context(), "person"))
	send("GET", cookie.Value, "").Problem(t, 401, status.CodeUnauthorized)
}

func TestSigningOutEndsEveryCopyOfTheCookie(t *testing.T) {
	b := start(t, server.Config{})
	signIn := func() []string {
		begun := b.Raw("POST", "/console/session", `{"token": "`+b.Token+`"}`)
		cookie := h.Must(http.ParseSetCookie(begun.Header.Get("Set-Cookie")))(t)
		return []string{"Authorization", "", "Cookie", cookie.Name + "=" + cookie.Value, "Berth-Csrf", decode[struct{ CSRF string }](t, begun.Body).CSRF}
	}
	copied, other := signIn(), signIn()
	h.Equal(t, "signing out", b.Raw("DELETE", "/console/session", "", copied...).Status, 204)
	b.Raw("DELETE", "/v1/clusters/a", "", copied...).Problem(t, 401, status.CodeUnauthorized)
	b.Restart()
	b.Raw("DELETE", "/v1/clusters/a", "", copied...).Problem(t, 401, status.CodeUnauthorized)
	h.Equal(t, "the session", b.Raw("GET", "/console/session", "", copied...).Body, `{"caller":null,"sandbox":true,"ended":true}`+"\n")
	b.Raw("DELETE", "/v1/clusters/a", "", other...).Problem(t, 404, status.CodeNotFound)
}
