package server_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestEveryDocumentedRouteExistsAndNeedsTheToken(t *testing.T) {
	b := start(t, server.Config{})
	type operation struct{ Security []map[string][]string }
	document := decode[struct {
		Paths map[string]map[string]operation
	}](t, b.Raw("GET", "/openapi.json", "", "Authorization", "").Body)
	h.Contains(t, strings.Join(slices.Collect(maps.Keys(document.Paths)), " "), "/v1/clusters/{name}/outputs", "/v1/operations/{id}/events", "/v1/orphans")
	for path, methods := range document.Paths {
		for method, op := range methods {
			method, path := strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "absent")
			if path == "/v1/events" {
				path += "?follow=false"
			}
			if got := b.Raw(method, path, ""); strings.Contains(got.Body, "no such route") || got.Status == 405 || got.Status == 401 {
				t.Errorf("%s %s is documented but answers %s", method, path, got.Body)
			}
			if len(op.Security) == 0 {
				b.Raw(method, path, "", "Authorization", "Bearer wrong").Problem(t, 401, status.CodeUnauthorized)
				b.Raw(method, path, "", "Authorization", "").Problem(t, 401, status.CodeUnauthorized)
			}
		}
	}
	b.Raw("GET", "/metrics", "", "Authorization", "").Problem(t, 401, status.CodeUnauthorized)
}

func TestTheServerIsReadyOnceItsWorkersRun(t *testing.T) {
	b := start(t, server.Config{})
	b.Raw("GET", "/readyz", "", "Authorization", "").Problem(t, 503, status.CodeUnavailable)
	ended := make(chan error, 1)
	go func() { ended <- b.Service.Run(t.Context()) }()
	t.Cleanup(func() { h.OK(t, <-ended) })
	h.Eventually(t, "the server is ready", func() bool { return b.Raw("GET", "/readyz", "", "Authorization", "").Status == 200 })
}

// leastRole is written apart from the server's own declarations. A route that is not in it fails the test.
var leastRole = map[string]string{
	"none": "GET /healthz, GET /readyz, GET /openapi.json, GET /, GET /console/app.js, GET /console/session",
	"viewer": `GET /metrics, GET /v1/whoami, GET /v1/clusters, GET /v1/clusters/x, GET /v1/clusters/x/outputs, GET /v1/clusters/x/resources, GET /v1/clusters/x/trust,
		GET /v1/operations, GET /v1/operations/x, GET /v1/operations/x/events, GET /v1/orphans, GET /v1/platform/tags,
		GET /v1/rollouts, GET /v1/rollouts/x, GET /v1/rollouts/x/clusters, GET /v1/pools, GET /v1/pools/x,
		GET /v1/fleet, GET /v1/clusters/x/picture, GET /v1/plans, GET /v1/plans/x, GET /v1/clusters/x/revisions, GET /v1/trust, GET /v1/events?follow=false`,
	"planner": `POST /v1/clusters/x/preview, POST /v1/clusters/x/preview?of=delete, POST /v1/plans, POST /v1/rollouts?dryRun=true`,
	"auditor": `GET /v1/audit`,
	"operator": `PUT /v1/clusters/x, PATCH /v1/clusters/x, DELETE /v1/clusters/x, DELETE /v1/clusters/x?force=true, POST /v1/clusters, POST /v1/clusters/x/refresh,
		POST /v1/clusters/x/repair, POST /v1/operations/x/cancel, POST /v1/orphans/x/retry, POST /v1/rollouts/x/pause,
		POST /v1/rollouts, POST /v1/plans/x/apply, POST /v1/clusters/x/rollback?to=1`,
	"admin": `POST /v1/clusters/x/accept, POST /v1/clusters/x/deny, DELETE /v1/clusters/x?retain=true, POST /v1/clusters/x/repair?adopt=true, DELETE /v1/orphans/x,
		PUT /v1/platform/tags, PUT /v1/platform/tags?dryRun=true, POST /v1/rollouts/x/resume, POST /v1/rollouts/x/abort,
		GET /v1/tokens, POST /v1/tokens, DELETE /v1/tokens/x, POST /v1/tokens/x/confirm, POST /v1/imports, GET /v1/scan,
		PUT /v1/pools/x, DELETE /v1/pools/x, DELETE /v1/pools/x/taken/x`,
}

func TestEveryRouteWithEveryRoleAndWithNone(t *testing.T) {
	b := start(t, server.Config{})
	may := map[string]string{
		"none": "none", "viewer": "none viewer", "planner": "none viewer planner", "auditor": "none viewer auditor",
		"operator": "none viewer planner operator", "admin": "none viewer planner auditor operator admin",
	}
	roles, tokens, tried := strings.Fields(may["admin"]), []string{""}, map[string]bool{}
	for _, role := range roles[1:] {
		tokens = append(tokens, b.NewToken("a-"+role, access.Role(role)))
	}
	for _, role := range roles {
		for request := range strings.SplitSeq(leastRole[role], ",") {
			method, path, _ := strings.Cut(strings.TrimSpace(request), " ")
			route, _, _ := strings.Cut(path, "?")
			tried[method+" "+route] = true
			for held, token := range tokens {
				allowed := strings.Contains(may[roles[held]], role)
				switch got := b.Raw(method, path, "", "Authorization", "Bearer "+token); {
				case allowed && (got.Status == 401 || got.Status == 403 || got.Status == 405 || strings.Contains(got.Body, "no such route")):
					t.Errorf("%s %s is refused to %s: %s", method, path, roles[held], got.Body)
				case !allowed && held == 0:
					got.Problem(t, 401, status.CodeUnauthorized)
				case !allowed:
					got.Problem(t, 403, status.CodeForbidden)
				}
			}
		}
	}
	for path, methods := range decode[struct{ Paths map[string]map[string]any }](t, b.Raw("GET", "/openapi.json", "").Body).Paths {
		for method := range maps.Keys(methods) {
			if request := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"); !tried[request] {
				t.Errorf("%s was not tried", request)
			}
		}
	}
}
