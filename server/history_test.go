package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestEveryRevisionIsKeptAndCanBeGoneBackTo(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(teamed("a", "a", "deletionProtection: false, tags: {k: one}"))
	b.Message = "two lines\n& more"
	h.Must(b.Propose("a", "{tags: {k: two}, deletionProtection: true}", false))(t)
	h.Must(b.Propose("a", "{tags: {k: two}}", false))(t) // It changes nothing.
	b.Message = ""
	h.Must(b.Patch(t.Context(), "a", []byte("labels: {team: b}"), client.WriteOptions{}))(t)

	told := func(c *client.Client) (lines []string) {
		for _, r := range h.Must(c.Revisions(t.Context(), "a"))(t) {
			lines = append(lines, fmt.Sprintf("%d %q %v", r.Generation, r.Message, r.Differences))
		}
		return lines
	}
	want := []string{`2 "" [{labels.team a b}]`, `2 "two lines\n& more" [{spec.deletionProtection false true} {spec.tags.k one two}]`, `1 "" []`}
	h.Equal(t, "the history", told(b.Client), want)
	page := &client.Page{Limit: 1}
	h.Equal(t, "its first page", told(b.Paged(page)), want[:1])
	h.Equal(t, "the rest", told(b.Paged(&client.Page{Cursor: page.Next})), want[1:])

	newOwner := holder(b, "new", ofTeam(access.Operator, "b"))
	h.Equal(t, "what its new team sees", told(newOwner), []string{`2 "" []`})
	_, err := newOwner.Rollback(t.Context(), "a", 1, client.WriteOptions{})
	h.Refused(t, err, status.CodeNotFound)
	_, err = holder(b, "old", ofTeam(access.Viewer, "a")).Revisions(t.Context(), "a")
	h.Refused(t, err, status.CodeNotFound)

	back := h.Must(b.Rollback(t.Context(), "a", 1, client.WriteOptions{}))(t).Cluster
	h.Equal(t, "the cluster", []any{back.Generation, back.Spec.Tags["k"], back.Labels["team"], back.Spec.Protected()}, []any{int64(3), "one", "a", true})
	h.Contains(t, told(b.Client)[0], "rollback to generation 1")
	b.Raw("POST", "/v1/clusters/a/rollback?to=9", "").Problem(t, 404, status.CodeNotFound)
	b.Raw("PATCH", "/v1/clusters/a?message="+strings.Repeat("x", 5000), "{}").Problem(t, 400, status.CodeBadRequest)
}

func TestTheAuditRecordHasRefusalsAndCanBeNarrowed(t *testing.T) {
	b := start(t, server.Config{})
	b.Message = "first"
	b.Submit(small("a", ""))
	b.Message = ""
	between := time.Now()
	viewer, auditor := holder(b, "viewer", access.Grant{Role: access.Viewer}), holder(b, "auditor", access.Grant{Role: access.Auditor})
	for range 3 {
		_, err := viewer.Delete(t.Context(), "a", client.DeleteOptions{})
		h.Refused(t, err, status.CodeForbidden)
	}
	_, err := holder(b, "operator", access.Grant{Role: access.Operator}).Delete(t.Context(), "a", client.DeleteOptions{Retain: true})
	h.Refused(t, err, status.CodeForbidden)

	search := func(query client.AuditQuery) (lines []string) {
		for _, r := range h.Must(auditor.SearchAudit(t.Context(), query))(t) {
			lines = append(lines, fmt.Sprintf("%s %s %q %t", r.By, r.Request, r.Message, r.Refused != ""))
		}
		return lines
	}
	all := []string{`operator DELETE /v1/clusters/a?retain=true "" true`, `viewer DELETE /v1/clusters/a "" true`, `admin PUT /v1/clusters/a "first" false`}
	h.Equal(t, "the cluster's records", search(client.AuditQuery{Cluster: "a"}), all)
	h.Equal(t, "the later ones", search(client.AuditQuery{Cluster: "a", Since: between}), all[:2])
	h.Equal(t, "one caller's", search(client.AuditQuery{By: "viewer"}), all[1:2])
	_, err = holder(b, "confined", ofTeam(access.Auditor, "a")).Audit(t.Context(), "", 0)
	h.Refused(t, err, status.CodeForbidden)
}

func TestTheFleetsEventsResumeAndKeepToAConfinement(t *testing.T) {
	b := start(t, server.Config{})
	for _, cluster := range []string{teamed("one", "a", ""), teamed("theirs", "b", ""), teamed("two", "a", "")} {
		b.Submit(cluster)
	}
	h.Must(b.SetPlatformTags(t.Context(), []byte("tags: {k: v}"), client.TagOptions{}))(t)
	read := func(c *client.Client, query client.EventQuery) (lines []string) {
		h.OK(t, c.Events(t.Context(), query, func(e api.FleetEvent) { lines = append(lines, fmt.Sprint(e.ID, " ", e.Cluster, " ", e.Type)) }))
		return lines
	}
	h.Equal(t, "the rest after an event", read(b.Client, client.EventQuery{After: 2}), []string{"3 two changed", "4  rollout-started"})
	h.Equal(t, "a team's", read(holder(b, "viewer", ofTeam(access.Viewer, "a")), client.EventQuery{}), []string{"1 one changed", "3 two changed"})
	h.Equal(t, "a selection", read(b.Client, client.EventQuery{Selectors: []string{"team=b"}}), []string{"2 theirs changed"})
	h.Equal(t, "those of the future", read(b.Client, client.EventQuery{Since: time.Now().Add(time.Hour)}), nil)
	b.Raw("GET", "/v1/events", "", "Last-Event-ID", "5").Problem(t, 410, status.CodeEventsExpired)
}
