package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestEachCallerHasARateOfTheirOwn(t *testing.T) {
	b := start(t, server.Config{RateLimit: 1})
	other := b.NewToken("other", access.Viewer)
	for _, token := range []string{h.Token, "wrong"} {
		var got h.Answer
		h.Eventually(t, "the limit is reached", func() bool {
			got = b.Raw("GET", "/v1/clusters", "", "Authorization", "Bearer "+token)
			return got.Status == 429
		})
		got.Problem(t, 429, status.CodeRateLimited)
		h.Equal(t, "Retry-After", got.Header.Get("Retry-After"), "1")
	}
	h.Equal(t, "another caller, and a probe", []int{b.Raw("GET", "/v1/clusters", "", "Authorization", "Bearer "+other).Status, b.Raw("GET", "/healthz", "").Status}, []int{200, 200})
	h.Must(b.List(t.Context()))(t) // The client waits its turn.
}

func TestStreamsAreCountedAndSlowClientsCutOff(t *testing.T) {
	b := start(t, server.Config{MaxStreams: 1, ClientTimeout: time.Second})
	operation := "/v1/operations/" + b.Submit(small("a", ""))
	ctx, hangUp := context.WithCancel(t.Context())
	request := h.Must(http.NewRequestWithContext(ctx, "GET", b.URL+operation+"/events", nil))(t)
	request.Header.Set("Authorization", "Bearer "+h.Token)
	stream, err := http.DefaultClient.Do(request)
	h.OK(t, err)
	defer func() { _ = stream.Body.Close() }()

	for sent, want := range map[string]string{
		"PUT /v1/clusters/b HTTP/1.1\r\nHo":                                                                               "",
		"PUT /v1/clusters/b HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n":                                            "",
		"PUT /v1/clusters/b HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer " + h.Token + "\r\nContent-Length: 99\r\n\r\nna": "did not arrive whole",
	} {
		conn := h.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(b.URL, "http://")))(t)
		h.OK(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		h.Must(io.WriteString(conn, sent))(t)
		h.Contains(t, string(h.Must(io.ReadAll(conn))(t)), want)
		h.OK(t, conn.Close())
	}
	// The stream has outlasted the timeout, since its client keeps up.
	b.Raw("GET", operation+"/events", "").Problem(t, 429, status.CodeRateLimited)
	b.Raw("GET", operation+"?wait=1ms", "").Problem(t, 429, status.CodeRateLimited)
	hangUp()
	h.Eventually(t, "the stream's place is free", func() bool { return b.Raw("GET", operation+"?wait=1ms", "").Status == 200 })
}

func TestHostileDocumentsAreRefused(t *testing.T) {
	b := start(t, server.Config{})
	many := func(item string) string { return "[" + strings.Repeat(item+",", 1000) + "]" }
	for body, want := range map[string]string{
		strings.Repeat("[", 5000) + strings.Repeat("]", 5000):                                           "nested more than 64",
		"spec: {identity: {roles: [&r {serviceAccounts: " + many("a/b") + "}, " + many("*r")[1:] + "}}": "expands to more than",
		small("a", "endpointAccess: Private, privateLink: {allowedCidrs: "+many("10.0.0.0/8")+"}"):      "spec.privateLink.allowedCidrs",
	} {
		h.Contains(t, b.Raw("PUT", "/v1/clusters/a", body).Problem(t, 422, status.CodeInvalid).Detail, want)
	}
}
