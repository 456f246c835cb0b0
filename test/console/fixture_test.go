//go:build browser

package console

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/access"
	h "github.com/berth-infra/berth/test/harness"
)

const (
	account      = "123456789012"
	subscription = "00000000-0000-0000-0000-000000000001"
	markup       = `<img src=x onerror=alert(1)><i>`
)

// small is a cluster of one zone. more is added to its spec, in YAML's flow style.
func small(name, env, more string) string {
	return "{name: " + name + ", labels: {env: " + env + "}, spec: {aws: {region: eu-west-1, account: '" + account + "'}, " +
		"network: {zones: [eu-west-1a], egress: None}, " + more + "}}"
}

// stalling is a cluster in an account that the server cannot reach, for which no Pulumi runs.
func stalling(name, env string) string {
	return strings.Replace(small(name, env, ""), account, "210987654321", 1)
}

func token(b *h.Berth, name string, grant access.Grant) string {
	return h.Must(b.CreateToken(b.T.Context(), api.TokenRequest{Caller: api.Caller{Name: name, Grant: grant}}))(b.T).Secret
}

func operator(b *h.Berth) string { return token(b, "on-call", access.Grant{Role: access.Operator}) }

// proxy stands between the browser and a server, and can answer in the server's place.
type proxy struct {
	URL string

	mu sync.Mutex
	// instead, if set, answers the requests whose paths begin with prefix.
	instead  http.HandlerFunc
	prefix   string
	requests []string
}

func startProxy(t *testing.T, b *h.Berth) *proxy {
	p := &proxy{}
	forward := httputil.NewSingleHostReverseProxy(h.Must(url.Parse(b.URL))(t))
	forward.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		handler := forward.ServeHTTP
		if p.instead != nil && strings.HasPrefix(r.URL.Path, p.prefix) {
			handler = p.instead
		}
		p.requests = append(p.requests, r.Method+" "+r.URL.Path)
		p.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

// answer takes the server's place beneath a prefix, or with nil gives it back.
func (p *proxy) answer(prefix string, instead http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prefix = prefix
	p.instead = instead
}

// count is how many requests so far begin with a method and a path.
func (p *proxy) count(start string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool { return !strings.HasPrefix(request, start) }))
}

func badGateway(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(http.StatusBadGateway)
	_, _ = io.WriteString(w, "<html><h1>502 Bad Gateway</h1></html>") // The browser may have gone.
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
