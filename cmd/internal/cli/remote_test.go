package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	h "github.com/berth-infra/berth/test/harness"
)

func TestCommandsShowWhatTheServerReports(t *testing.T) {
	const (
		where   = `"spec": {"aws": {"region": "us-east-1"}, "identity": {"issuerUrl": "https://seen.example.com"}, "hub": {}}`
		added   = `"drift": [{"name": "role-web", "id": "a-web", "kind": "added", "message": "AdministratorAccess is attached"}]`
		widened = `{"name": "a", ` + where + `, "status": {` + added + `, "conditions": [{"type": "Drifted", "status": "True", "reason": "DriftDetected"}]}}`
		blocked = `{"name": "b", ` + where + `, "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Deleting"},
			{"type": "DeletionBlocked", "status": "True", "reason": "AccessDenied", "message": "could not delete the VPC"}]}}`
	)
	canned := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"shown"`)
		_, _ = io.WriteString(w, map[string]string{
			"/v1/clusters":                 `{"items": [` + widened + "," + blocked + "]}",
			"/v1/clusters/a":               widened,
			"/v1/clusters/a/trust":         "{" + added + "}",
			`/v1/clusters/a/accept"shown"`: `{"id": "conditional"}`,
			"/v1/clusters/a/preview":       `{"id": "first", "state": "queued"}`,
			"/v1/clusters/b/preview":       `{"id": "second", "state": "queued"}`,
		}[r.URL.Path+r.Header.Get("If-Match")])
	}))
	t.Cleanup(canned.Close)
	aimAt(t, canned.URL)
	for command, want := range map[string][]string{
		"get":                {"DeletionBlocked: AccessDenied"},
		"get a":              {"added: role-web (a-web): AdministratorAccess is attached"},
		"get --unhealthy":    {"DeletionBlocked: AccessDenied (1)", "could not delete the VPC", "AdministratorAccess is attached"},
		"trust a":            {"# WARNING", "# This has not been compared", "message: AdministratorAccess is attached"},
		"accept a --no-wait": {"https://seen.example.com", "conditional"},
		"preview --no-wait -f " + file(t, small("a", "")) + " -f " + file(t, small("b", "")): {"first is queued", "second is queued"},
	} {
		t.Run(strings.Split(command, " -f")[0], func(t *testing.T) {
			out, code := execute(t, "", strings.Fields(command)...)
			h.Contains(t, out, want...)
			h.Equal(t, "the exit code", code, 0)
		})
	}
}

func TestGetPagesAndSelects(t *testing.T) {
	b := start(t)
	b.Submit(small("a", ""))
	for _, name := range []string{"d", "c", "b"} {
		b.Submit("labels: {env: prod}\n" + small(name, ""))
	}
	page := decode[api.List[api.Cluster]](t, b.Raw("GET", "/v1/clusters?label=env=prod&limit=2", "").Body)
	h.Contains(t, run(t, 0, "", "get -l env=prod --limit 2"), "go on with --cursor "+page.NextCursor)
	rest := decode[api.List[api.Cluster]](t, run(t, 0, "", "get -o json --limit 1 --cursor b"))
	h.Equal(t, "the command's page", []any{len(rest.Items), rest.Items[0].Name, rest.NextCursor}, []any{1, "c", "c"})
	other := decode[api.List[api.Cluster]](t, run(t, 0, "", "get -o json -l env!=prod"))
	h.Equal(t, "the clusters without the label", []any{len(other.Items), other.Items[0].Name}, []any{1, "a"})
	h.Contains(t, run(t, 1, "", "get --limit -1"), "--limit is negative")
}

func TestCompletionOffersClusters(t *testing.T) {
	b := start(t)
	b.Submit(small("alpha", ""))
	h.Contains(t, run(t, 0, "", "__complete delete al"), "alpha\n")
}
