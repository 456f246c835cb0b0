package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
)

// Answer is an HTTP response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Raw sends a request past the Go client, with the client's token unless header has an Authorization.
// header is names and values in turn.
func (b *Berth) Raw(method, path, body string, header ...string) Answer {
	b.T.Helper()
	request := Must(http.NewRequestWithContext(b.T.Context(), method, b.URL+path, strings.NewReader(body)))(b.T)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	if request.Header.Values("Authorization") == nil {
		request.Header.Set("Authorization", "Bearer "+b.Token)
	}
	response, err := http.DefaultClient.Do(request)
	OK(b.T, err)
	defer func() { OK(b.T, response.Body.Close()) }()
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(Must(io.ReadAll(response.Body))(b.T))}
}

// Problem demands that the answer is a problem document with a status and a code.
func (a Answer) Problem(t testing.TB, wantStatus int, wantCode string) api.Problem {
	t.Helper()
	var problem api.Problem
	OK(t, json.Unmarshal([]byte(a.Body), &problem))
	Equal(t, "the answer "+a.Body, []any{a.Status, problem.Status, problem.Code, a.Header.Get("Content-Type")},
		[]any{wantStatus, wantStatus, wantCode, "application/problem+json"})
	return problem
}

// Metric adds up the series whose names and labels begin with a text. It fails the test if there is none.
func (b *Berth) Metric(prefix string) (sum float64) {
	b.T.Helper()
	found := false
	for line := range strings.Lines(b.Raw("GET", "/metrics", "").Body) {
		if strings.HasPrefix(line, prefix) {
			found = true
			sum += Must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64))(b.T)
		}
	}
	Equal(b.T, "whether there is a metric "+prefix, found, true)
	return sum
}
