package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

type answer struct {
	status int
	header http.Header
	body   string
}

// raw sends a request with the client's token. header is names and values in turn.
func raw(b *h.Berth, method, path, body string, header ...string) answer {
	b.T.Helper()
	request := h.Must(http.NewRequestWithContext(b.T.Context(), method, b.URL+path, strings.NewReader(body)))(b.T)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	if request.Header.Values("Authorization") == nil {
		request.Header.Set("Authorization", "Bearer "+b.Token)
	}
	response, err := http.DefaultClient.Do(request)
	h.OK(b.T, err)
	defer func() { h.OK(b.T, response.Body.Close()) }()
	return answer{response.StatusCode, response.Header, string(h.Must(io.ReadAll(response.Body))(b.T))}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	h.OK(t, json.Unmarshal([]byte(text), &value))
	return value
}

func (a answer) problem(t *testing.T, wantStatus int, wantCode string) api.Problem {
	t.Helper()
	problem := decode[api.Problem](t, a.body)
	h.Equal(t, "the answer "+a.body, []any{a.status, problem.Status, problem.Code, a.header.Get("Content-Type")},
		[]any{wantStatus, wantStatus, wantCode, "application/problem+json"})
	return problem
}

func TestEveryDocumentedRouteExistsAndNeedsTheToken(t *testing.T) {
	b, _ := start(t)
	type operation struct{ Security []map[string][]string }
	document := decode[struct {
		Paths map[string]map[string]operation
	}](t, raw(b, "GET", "/openapi.json", "", "Authorization", "").body)
	h.Contains(t, strings.Join(slices.Collect(maps.Keys(document.Paths)), " "), "/v1/clusters/{name}/outputs", "/v1/operations/{id}/events", "/v1/orphans")
	for path, methods := range document.Paths {
		for method, op := range methods {
			method, path := strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "absent")
			if got := raw(b, method, path, ""); strings.Contains(got.body, "no such route") || got.status == 405 || got.status == 401 {
				t.Errorf("%s %s is documented but answers %s", method, path, got.body)
			}
			if len(op.Security) == 0 {
				raw(b, method, path, "", "Authorization", "Bearer wrong").problem(t, 401, status.CodeUnauthorized)
				raw(b, method, path, "", "Authorization", "").problem(t, 401, status.CodeUnauthorized)
			}
		}
	}
	raw(b, "GET", "/metrics", "", "Authorization", "").problem(t, 401, status.CodeUnauthorized)
	h.Eventually(t, "the server is ready", func() bool { return raw(b, "GET", "/readyz", "", "Authorization", "").status == 200 })
}

func TestEveryErrorIsAProblemAndStoresNothing(t *testing.T) {
	b, _ := start(t)
	raw(b, "GET", "/v1/nothing", "").problem(t, 404, status.CodeNotFound)
	for escaped, name := range map[string]string{"a%2Db": "a-b", "a%252D": "a%2D", "a%2Fb": "a%2Fb"} {
		h.Contains(t, raw(b, "GET", "/v1/clusters/"+escaped, "").problem(t, 404, status.CodeNotFound).Detail, `"`+name+`"`)
	}
	raw(b, "POST", "/v1/orphans", "").problem(t, 405, status.CodeMethodNotAllowed)
	raw(b, "GET", "/v1/clusters?limit=many", "").problem(t, 400, status.CodeBadRequest)
	raw(b, "DELETE", "/v1/clusters/a?retian=true", "").problem(t, 400, status.CodeBadRequest)
	raw(b, "PUT", "/v1/clusters/a", small("a", "")+"\n#"+strings.Repeat("x", 1<<20)).problem(t, 413, status.CodeTooLarge)
	raw(b, "PUT", "/v1/clusters/b", small("a", "")).problem(t, 422, status.CodeInvalid)
	raw(b, "PATCH", "/v1/clusters/a", "{}").problem(t, 404, status.CodeNotFound)

	problem := raw(b, "PUT", "/v1/clusters/a", `
spec:
  aws: {region: us-east-1, account: 12}
  network:
    workerSubnets: [{name: a, zone: us-east-1a}, {name: b, zone: us-east-1a, cidr: 10.9.0.0/24}]
  tgas: {}`).problem(t, 422, status.CodeInvalid)
	var places []string
	for _, fault := range problem.Errors {
		places = append(places, fmt.Sprint(fault.Line, " ", fault.Field))
	}
	h.Equal(t, "faults", places, []string{"3 spec.aws.account", "5 spec.network.workerSubnets[1].cidr", "6 spec.tgas"})
	h.Equal(t, "clusters", raw(b, "GET", "/v1/clusters", "").body, "{\"items\":[],\"nextCursor\":null}\n")
}

func TestUnchangedSpecStartsNothingAndETagFollowsSpecAndLabels(t *testing.T) {
	b, _ := start(t)
	first := raw(b, "PUT", "/v1/clusters/a", small("a", "tags: {v: 1.10}"), "If-None-Match", "*")
	h.Equal(t, "status", first.status, 201)
	b.Succeeds(strings.TrimPrefix(first.header.Get("Operation-Location"), "/v1/operations/"))
	fetched, etag := raw(b, "GET", "/v1/clusters/a", ""), first.header.Get("ETag")
	h.Equal(t, "the ETag once the status has changed", fetched.header.Get("ETag"), etag)
	h.Equal(t, "the tag", b.Output("a").Tags["v"], "1.10")

	again := raw(b, "PUT", "/v1/clusters/a", fetched.body, "If-Match", etag)
	h.Equal(t, "a cluster sent back", []any{again.status, again.header.Get("ETag"), again.header.Get("Operation-Location")}, []any{200, etag, ""})
	labelled := raw(b, "PATCH", "/v1/clusters/a", `{"labels": {"env": "prod"}}`)
	if labelled.header.Get("ETag") == etag || labelled.header.Get("Operation-Location") != "" {
		t.Fatalf("a label should change the ETag and start nothing: %v", labelled.header)
	}
	raw(b, "PUT", "/v1/clusters/a", fetched.body, "If-Match", etag).problem(t, 412, status.CodePreconditionFailed)
	raw(b, "PUT", "/v1/clusters/a", fetched.body, "If-None-Match", "*").problem(t, 412, status.CodePreconditionFailed)
	raw(b, "DELETE", "/v1/clusters/a", "", "If-Match", etag).problem(t, 412, status.CodePreconditionFailed)
	raw(b, "PATCH", "/v1/clusters/a", `{"spec": {"aws": {"region": "eu-west-1"}}}`).problem(t, 422, status.CodeInvalid)
	h.Equal(t, "operations", len(h.Must(b.Operations(t.Context(), "a", 0))(t)), 1)
}

func TestCreateIsIdempotentAndListsArePaged(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Error: "VpcLimitExceeded"})
	once := client.WriteOptions{IdempotencyKey: "key"}
	first := h.Must(b.Create(t.Context(), []byte(small("a", "")), once))(t)
	second := h.Must(b.Create(t.Context(), []byte(small("a", "")), once))(t)
	h.Equal(t, "the repeat", []any{second.Created, second.OperationID, second.Cluster.UID}, []any{true, first.OperationID, first.Cluster.UID})
	raw(b, "POST", "/v1/clusters", small("a", "")).problem(t, 409, status.CodeExists)
	raw(b, "POST", "/v1/clusters", small("b", ""), "Idempotency-Key", "key").problem(t, 422, status.CodeKeyReused)
	raw(b, "GET", "/v1/clusters/a/outputs", "").problem(t, 409, status.CodeNoOutputsYet)

	for _, name := range []string{"d", "c", "b"} {
		b.Submit("labels: {env: prod}\n" + small(name, "paused: true"))
	}
	page := decode[api.List[api.Cluster]](t, raw(b, "GET", "/v1/clusters?label=env=prod&limit=2", "").body)
	last := decode[api.List[api.Cluster]](t, raw(b, "GET", "/v1/clusters?label=env=prod&limit=2&cursor="+page.NextCursor, "").body)
	h.Equal(t, "pages", []any{page.Items[0].Name, page.Items[1].Name, last.Items[0].Name, len(last.Items), last.NextCursor}, []any{"b", "c", "d", 1, ""})
	h.Contains(t, run(b, 0, "", "get -l env=prod --limit 2"), "go on with --cursor "+page.NextCursor)
	rest := decode[api.List[api.Cluster]](t, run(b, 0, "", "get -o json --limit 1 --cursor b"))
	h.Equal(t, "the command's page", []any{len(rest.Items), rest.Items[0].Name, rest.NextCursor}, []any{1, "c", "c"})
	other := decode[api.List[api.Cluster]](t, run(b, 0, "", "get -o json -l env!=prod"))
	h.Equal(t, "the clusters without the label", []any{len(other.Items), other.Items[0].Name}, []any{1, "a"})
	h.Contains(t, run(b, 1, "", "get --limit -1"), "--limit is negative")
}

func TestEventsResumeAndEndWithAFinalOne(t *testing.T) {
	b, _ := start(t)
	id := b.Submit(small("a", ""))
	var events []api.Event
	op := h.Must(b.Follow(t.Context(), id, func(e api.Event) { events = append(events, e) }))(t)
	for i, event := range events {
		h.Equal(t, "an event's ID", event.ID, int64(i+1))
	}
	last := events[len(events)-1]
	h.Equal(t, "the final event", []any{last.Type, last.State}, []any{status.EventFinished, status.Succeeded})
	h.Equal(t, "creates", []int{op.Summary.Create, len(op.Steps)}, []int{len(b.Cloud.List()), len(b.Cloud.List())})
	tail := raw(b, "GET", "/v1/operations/"+id+"/events", "", "Last-Event-ID", fmt.Sprint(last.ID-1))
	h.Equal(t, "events after the last but one", strings.Count(tail.body, "data: "), 1)
	raw(b, "POST", "/v1/operations/"+id+"/cancel", "").problem(t, 409, status.CodeOperationEnded)
}

func TestOutputsRouteEqualsTheStacksOutputs(t *testing.T) {
	b, _ := start(t)
	for name, example := range map[string]string{"prod-1": "aws-private", "hosted-1": "aws-hypershift", "spoke": "aws-hub"} {
		b.Apply(h.Example(t, example))
		out, err := pulumi(b, "stack", "output", "--json", "--stack", "organization/berth/"+name).Output()
		h.OK(t, err)
		h.Equal(t, "the outputs of "+name, decode[any](t, raw(b, "GET", "/v1/clusters/"+name+"/outputs", "").body), decode[any](t, string(out)))
	}
}
