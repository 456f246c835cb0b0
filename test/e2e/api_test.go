package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	h.OK(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestUnchangedSpecStartsNothingAndETagFollowsSpecAndLabels(t *testing.T) {
	b, _ := start(t)
	first := b.Raw("PUT", "/v1/clusters/a", small("a", "tags: {v: 1.10}"), "If-None-Match", "*")
	h.Equal(t, "status", first.Status, 201)
	b.Succeeds(strings.TrimPrefix(first.Header.Get("Operation-Location"), "/v1/operations/"))
	fetched, etag := b.Raw("GET", "/v1/clusters/a", ""), first.Header.Get("ETag")
	h.Equal(t, "the ETag once the status has changed", fetched.Header.Get("ETag"), etag)
	h.Equal(t, "the tag", b.Output("a").Tags["v"], "1.10")

	again := b.Raw("PUT", "/v1/clusters/a", fetched.Body, "If-Match", etag)
	h.Equal(t, "a cluster sent back", []any{again.Status, again.Header.Get("ETag"), again.Header.Get("Operation-Location")}, []any{200, etag, ""})
	labelled := b.Raw("PATCH", "/v1/clusters/a", `{"labels": {"env": "prod"}}`)
	if labelled.Header.Get("ETag") == etag || labelled.Header.Get("Operation-Location") != "" {
		t.Fatalf("a label should change the ETag and start nothing: %v", labelled.Header)
	}
	b.Raw("PUT", "/v1/clusters/a", fetched.Body, "If-Match", etag).Problem(t, 412, status.CodePreconditionFailed)
	b.Raw("PUT", "/v1/clusters/a", fetched.Body, "If-None-Match", "*").Problem(t, 412, status.CodePreconditionFailed)
	b.Raw("DELETE", "/v1/clusters/a", "", "If-Match", etag).Problem(t, 412, status.CodePreconditionFailed)
	b.Raw("PATCH", "/v1/clusters/a", `{"spec": {"aws": {"region": "eu-west-1"}}}`).Problem(t, 422, status.CodeInvalid)
	h.Equal(t, "operations", len(h.Must(b.Operations(t.Context(), "a", 0))(t)), 1)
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
	tail := b.Raw("GET", "/v1/operations/"+id+"/events", "", "Last-Event-ID", fmt.Sprint(last.ID-1))
	h.Equal(t, "events after the last but one", strings.Count(tail.Body, "data: "), 1)
	b.Raw("POST", "/v1/operations/"+id+"/cancel", "").Problem(t, 409, status.CodeOperationEnded)
}

func TestOutputsRouteEqualsTheStacksOutputs(t *testing.T) {
	b, _ := start(t)
	for name, example := range map[string]string{"prod-1": "aws-private", "hosted-1": "aws-hypershift", "spoke": "aws-hub"} {
		b.Apply(h.Example(t, example))
		out, err := pulumi(b, "stack", "output", "--json", "--stack", "organization/berth/"+name).Output()
		h.OK(t, err)
		h.Equal(t, "the outputs of "+name, decode[any](t, b.Raw("GET", "/v1/clusters/"+name+"/outputs", "").Body), decode[any](t, string(out)))
	}
}
