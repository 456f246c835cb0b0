package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestEveryErrorIsAProblemAndStoresNothing(t *testing.T) {
	b := start(t, server.Config{})
	b.Raw("GET", "/v1/nothing", "").Problem(t, 404, status.CodeNotFound)
	for escaped, name := range map[string]string{"a%2Db": "a-b", "a%252D": "a%2D", "a%2Fb": "a%2Fb"} {
		h.Contains(t, b.Raw("GET", "/v1/clusters/"+escaped, "").Problem(t, 404, status.CodeNotFound).Detail, `"`+name+`"`)
	}
	b.Raw("POST", "/v1/orphans", "").Problem(t, 405, status.CodeMethodNotAllowed)
	b.Raw("GET", "/v1/clusters?limit=many", "").Problem(t, 400, status.CodeBadRequest)
	b.Raw("DELETE", "/v1/clusters/a?retian=true", "").Problem(t, 400, status.CodeBadRequest)
	b.Raw("PUT", "/v1/clusters/a", small("a", "")+"\n#"+strings.Repeat("x", 1<<20)).Problem(t, 413, status.CodeTooLarge)
	b.Raw("PUT", "/v1/clusters/b", small("a", "")).Problem(t, 422, status.CodeInvalid)
	b.Raw("PATCH", "/v1/clusters/a", "{}").Problem(t, 404, status.CodeNotFound)

	problem := b.Raw("PUT", "/v1/clusters/a", `
spec:
  aws: {region: us-east-1, account: 12}
  network:
    workerSubnets: [{name: a, zone: us-east-1a}, {name: b, zone: us-east-1a, cidr: 10.9.0.0/24}]
  tgas: {}`).Problem(t, 422, status.CodeInvalid)
	var places []string
	for _, fault := range problem.Errors {
		places = append(places, fmt.Sprint(fault.Line, " ", fault.Field))
	}
	h.Equal(t, "faults", places, []string{"3 spec.aws.account", "5 spec.network.workerSubnets[1].cidr", "6 spec.tgas"})
	h.Equal(t, "clusters", b.Raw("GET", "/v1/clusters", "").Body, "{\"items\":[],\"nextCursor\":null}\n")
}

func TestCreateIsIdempotentAndListsArePaged(t *testing.T) {
	b := start(t, server.Config{})
	once := client.WriteOptions{IdempotencyKey: "key"}
	first := h.Must(b.Create(t.Context(), []byte(small("a", "")), once))(t)
	second := h.Must(b.Create(t.Context(), []byte(small("a", "")), once))(t)
	h.Equal(t, "the repeat", []any{second.Created, second.OperationID, second.Cluster.UID}, []any{true, first.OperationID, first.Cluster.UID})
	b.Raw("POST", "/v1/clusters", small("a", "")).Problem(t, 409, status.CodeExists)
	b.Raw("POST", "/v1/clusters", small("b", ""), "Idempotency-Key", "key").Problem(t, 422, status.CodeKeyReused)
	b.Raw("GET", "/v1/clusters/a/outputs", "").Problem(t, 409, status.CodeNoOutputsYet)

	for _, name := range []string{"d", "c", "b"} {
		b.Submit("labels: {env: prod}\n" + small(name, "paused: true"))
	}
	page := decode[api.List[api.Cluster]](t, b.Raw("GET", "/v1/clusters?label=env=prod&limit=2", "").Body)
	last := decode[api.List[api.Cluster]](t, b.Raw("GET", "/v1/clusters?label=env=prod&limit=2&cursor="+page.NextCursor, "").Body)
	h.Equal(t, "pages", []any{page.Items[0].Name, page.Items[1].Name, last.Items[0].Name, len(last.Items), last.NextCursor}, []any{"b", "c", "d", 1, ""})
}

func TestAProtectedClusterRefusesEveryKindOfDeletion(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(small("a", "deletionProtection: true"))
	for _, query := range []string{"", "?retain=true", "?force=true"} {
		b.Raw("DELETE", "/v1/clusters/a"+query, "").Problem(t, 409, status.CodeDeletionProtected)
	}
}
