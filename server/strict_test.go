package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// Nothing here makes a cluster. A request that got past the checks would be answered with 404 or 200.
func TestUnclearRequestsAreRefused(t *testing.T) {
	b := start(t, server.Config{})
	for _, request := range []string{
		"DELETE clusters/a?retain", "DELETE clusters/a?retain=", "DELETE clusters/a?retain=false&retain=true", "DELETE clusters/a?retain=true&retain=true",
		"DELETE clusters/a?retain=true;force=true", "DELETE clusters/a?retain=%zz", "DELETE clusters/a?retain=maybe", "DELETE clusters/a?=true",
		"PUT platform/tags?dryRun", "POST clusters/a/repair?adopt=", "PATCH clusters/a?allowDestructive=true&allowDestructive=false",
		"GET clusters?label=", "GET clusters?label=a=b&label=", "GET clusters?label=a+b", "GET clusters?label=a>1", "GET clusters?limit=1&limit=2",
		"GET operations?cluster=", "GET operations?cursor=x", "GET operations/x?wait=", "GET clusters/a/outputs?format=",
	} {
		t.Run(request, func(t *testing.T) {
			method, path, _ := strings.Cut(request, " ")
			b.Raw(method, "/v1/"+path, "").Problem(t, 400, status.CodeBadRequest)
		})
	}
	t.Run("headers and bodies", func(t *testing.T) {
		for _, got := range []h.Answer{
			b.Raw("DELETE", "/v1/clusters/a", "", "If-Match", ""),
			b.Raw("DELETE", "/v1/clusters/a", "", "If-Match", `"1"`, "If-Match", `"2"`),
			b.Raw("PATCH", "/v1/clusters/a", "{}", "If-None-Match", `""`),
			b.Raw("POST", "/v1/clusters", "{}", "Idempotency-Key", ""),
			b.Raw("POST", "/v1/clusters/a/repair", "", "If-Match", `"1"`),
			b.Raw("DELETE", "/v1/clusters/a", `{"retain": true}`),
		} {
			got.Problem(t, 400, status.CodeBadRequest)
		}
		b.Raw("POST", "/v1/clusters/a/refresh", "{}").Problem(t, 404, status.CodeNotFound)
	})
	for cloud, cluster := range map[string]func(name, more string) string{"aws": small, "azure": azure} {
		for field, services := range map[string]string{"services": "[]", "services[0].port": "[{name: private-router, port: 0}]"} {
			t.Run("empty "+field+" on "+cloud, func(t *testing.T) {
				got := b.Raw("PUT", "/v1/clusters/a", cluster("a", "endpointAccess: Private, privateLink: {services: "+services+"}"))
				h.Equal(t, "the field at fault", got.Problem(t, 422, status.CodeInvalid).Errors[0].Field, "spec.privateLink."+field)
			})
		}
	}
	t.Run("many faults", func(t *testing.T) {
		var keys strings.Builder
		for i := range 24_000 {
			fmt.Fprintf(&keys, "unknown%d: 1\n", i)
		}
		for _, request := range []string{"PUT clusters/a", "POST clusters", "POST clusters/a/preview", "PUT platform/tags", "POST tokens"} {
			method, path, _ := strings.Cut(request, " ")
			got := b.Raw(method, "/v1/"+path, keys.String())
			if faults := decode[api.Problem](t, got.Body).Errors; got.Status != 422 || len(faults) != 100 || len(got.Body) > 32<<10 {
				t.Errorf("%s: status %d, %d faults, %d bytes", request, got.Status, len(faults), len(got.Body))
			}
		}
	})
	t.Run("berth's own requests", func(t *testing.T) {
		h.Equal(t, "operations and records", len(h.Must(b.Operations(t.Context(), "", 0))(t))+len(h.Must(b.Audit(t.Context(), "", 0))(t)), 0)
		_, err := b.Export(t.Context(), "a", "")
		h.Refused(t, err, status.CodeNotFound)
	})
	t.Run("what is clear all the same", func(t *testing.T) {
		h.Equal(t, "a link to the console", b.Raw("GET", "/?from=&from=chat", "").Status, 200)
	})
	h.Equal(t, "clusters and tokens", len(h.Must(b.List(t.Context()))(t))+len(h.Must(b.Tokens(t.Context()))(t)), 0)
}
