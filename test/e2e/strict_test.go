package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// Nothing here makes a cluster. A request that got past the checks would be answered with 404 or 200.
func TestUnclearRequestsAreRefused(t *testing.T) {
	b, _ := start(t)
	for _, request := range []string{
		"DELETE clusters/a?retain", "DELETE clusters/a?retain=", "DELETE clusters/a?retain=false&retain=true", "DELETE clusters/a?retain=true&retain=true",
		"DELETE clusters/a?retain=true;force=true", "DELETE clusters/a?retain=%zz", "DELETE clusters/a?retain=maybe", "DELETE clusters/a?=true",
		"PUT platform/tags?dryRun", "POST clusters/a/repair?adopt=", "PATCH clusters/a?allowDestructive=true&allowDestructive=false",
		"GET clusters?label=", "GET clusters?label=a=b&label=", "GET clusters?label=a+b", "GET clusters?label=a>1", "GET clusters?limit=1&limit=2",
		"GET operations?cluster=", "GET operations?cursor=x", "GET operations/x?wait=", "GET clusters/a/outputs?format=",
	} {
		t.Run(request, func(t *testing.T) {
			method, path, _ := strings.Cut(request, " ")
			raw(b, method, "/v1/"+path, "").problem(t, 400, status.CodeBadRequest)
		})
	}
	t.Run("headers and bodies", func(t *testing.T) {
		for _, got := range []answer{
			raw(b, "DELETE", "/v1/clusters/a", "", "If-Match", ""),
			raw(b, "DELETE", "/v1/clusters/a", "", "If-Match", `"1"`, "If-Match", `"2"`),
			raw(b, "PATCH", "/v1/clusters/a", "{}", "If-None-Match", `""`),
			raw(b, "POST", "/v1/clusters", "{}", "Idempotency-Key", ""),
			raw(b, "POST", "/v1/clusters/a/repair", "", "If-Match", `"1"`),
			raw(b, "DELETE", "/v1/clusters/a", `{"retain": true}`),
		} {
			got.problem(t, 400, status.CodeBadRequest)
		}
		raw(b, "POST", "/v1/clusters/a/refresh", "{}").problem(t, 404, status.CodeNotFound)
	})
	for cloud, cluster := range map[string]func(name, more string) string{"aws": tiny, "azure": onAzure} {
		for field, services := range map[string]string{"services": "[]", "services[0].port": "[{name: private-router, port: 0}]"} {
			t.Run("empty "+field+" on "+cloud, func(t *testing.T) {
				got := raw(b, "PUT", "/v1/clusters/a", cluster("a", private+", privateLink: {services: "+services+"}"))
				h.Equal(t, "the field at fault", got.problem(t, 422, status.CodeInvalid).Errors[0].Field, "spec.privateLink."+field)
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
			got := raw(b, method, "/v1/"+path, keys.String())
			if faults := decode[api.Problem](t, got.body).Errors; got.status != 422 || len(faults) != 100 || len(got.body) > 32<<10 {
				t.Errorf("%s: status %d, %d faults, %d bytes", request, got.status, len(faults), len(got.body))
			}
		}
	})
	t.Run("berth's own requests", func(t *testing.T) {
		h.Equal(t, "operations and records", len(h.Must(b.Operations(t.Context(), "", 0))(t))+len(h.Must(b.Audit(t.Context(), "", 0))(t)), 0)
		_, err := b.Export(t.Context(), "a", "")
		h.Refused(t, err, status.CodeNotFound)
	})
	t.Run("what is clear all the same", func(t *testing.T) {
		h.Equal(t, "a link to the console", raw(b, "GET", "/?from=&from=chat", "").status, 200)
		h.Contains(t, run(b, 0, "", "get -o yaml -o json --server http://127.0.0.1:1 --server "+b.URL), `"items": []`)
	})
	valid := file(t, tiny("a", ""))
	for want, args := range map[string][]string{
		"--if-match is empty":           {"delete", "a", "--if-match", ""},
		"--token is empty":              {"get", "--token", ""},
		"--label is empty":              {"tokens", "create", "t", "-l", ""},
		"--label gives team twice":      {"tokens", "create", "t", "-l", "team=a", "-l", "team=b"},
		"--retain is given 2 times":     {"delete", "a", "--retain", "--retain=false"},
		"berth patch takes one":         {"patch", "a", "-f", valid, "-f", valid},
		"berth permissions takes one":   {"permissions", "-f", valid, "-f", valid},
		"an argument is empty":          {"operations", ""},
		"--label has no effect":         {"get", "a", "-l", "env=prod"},
		`unknown command "remove"`:      {"sandbox", "remove"},
		"the file has a second":         {"sandbox", "add", "-f", file(t, "type: a\n---\ntype: b\n")},
		"a second document begins here": {"apply", "-f", file(t, tiny("a", "")+"\n---\n"+tiny("b", ""))},
	} {
		t.Run(want, func(t *testing.T) {
			out, code := b.Run("", args...)
			h.Contains(t, out, want)
			h.Equal(t, "the exit code", code, 1)
		})
	}
	h.Equal(t, "clusters and tokens", len(h.Must(b.List(t.Context()))(t))+len(h.Must(b.Tokens(t.Context()))(t)), 0)
}
