package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// as is the same server, seen through a new token.
func as(b *h.Berth, name, flags string) *h.Berth {
	other := *b
	other.Client = &client.Client{URL: b.URL, Token: strings.TrimSpace(run(b, 0, "", "tokens create "+name+" "+flags))}
	return &other
}

func TestConfinedTokenSeesNothingOfOtherClusters(t *testing.T) {
	b, cloud := start(t, "--delete-timeout", "1s")
	const issuer = "identity: {issuerUrl: 'https://oidc.example.com/shared'}"
	theirs := b.Apply("labels: {team: b}\n" + tiny("secret", issuer))
	team := as(b, "team-a", "--role operator -l team=a")
	mine := team.Apply("labels: {team: a}\n" + tiny("mine", ""))
	h.Equal(t, "who asked", mine.RequestedBy, "team-a")

	_, err := team.Propose("mine", "{"+issuer+"}", false)
	seen := fmt.Sprint(h.Refused(t, err, status.CodeConflict))
	h.Contains(t, seen, "belongs to another cluster")
	_, err = b.Propose("mine", "{"+issuer+"}", false)
	h.Contains(t, err.Error(), "belongs to cluster secret")

	for _, request := range []string{
		"GET clusters/secret", "GET clusters/secret/outputs", "GET clusters/secret/resources", "GET clusters/secret/trust", "PATCH clusters/secret",
		"DELETE clusters/secret", "POST clusters/secret/refresh", "POST clusters/secret/repair", "POST clusters/secret/preview",
		"GET clusters/secret/revisions", "POST clusters/secret/rollback?to=1", "POST clusters/secret/preview?of=delete",
		"GET operations/" + theirs.ID, "GET operations/" + theirs.ID + "/events", "POST operations/" + theirs.ID + "/cancel",
	} {
		method, path, _ := strings.Cut(request, " ")
		team.Raw(method, "/v1/"+path, "").Problem(t, 404, status.CodeNotFound)
	}
	for _, path := range []string{"/metrics", "/v1/audit"} {
		team.Raw("GET", path, "").Problem(t, 403, status.CodeForbidden)
	}
	refused := run(b, 0, "", "audit secret --by team-a")
	h.Contains(t, refused, "REFUSED DELETE /v1/clusters/secret", "REFUSED PATCH /v1/clusters/secret", "REFUSED POST /v1/clusters/secret/repair",
		"REFUSED POST /v1/clusters/secret/preview?of=delete")
	takeover := "labels: {team: a}\n" + tiny("secret", "")
	team.Raw("PUT", "/v1/clusters/secret", takeover).Problem(t, 403, status.CodeForbidden)
	team.Raw("POST", "/v1/clusters/secret/preview", takeover).Problem(t, 403, status.CodeForbidden)
	team.Raw("PATCH", "/v1/clusters/mine", "labels: {team: b}").Problem(t, 403, status.CodeForbidden)
	team.Raw("PUT", "/v1/clusters/unlabelled", tiny("unlabelled", "")).Problem(t, 403, status.CodeForbidden)

	lists := func() {
		for _, path := range []string{"clusters", "clusters?label=team=b", "operations", "operations?cluster=secret", "operations?limit=1", "orphans",
			"rollouts", "trust", "events?follow=false"} {
			seen += team.Raw("GET", "/v1/"+path, "").Body
		}
	}
	lists()
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeVPC, Error: "DependencyViolation"})
	b.Ends(b.Remove("secret"), status.Failed)
	h.Equal(t, "the admin's orphans", len(h.Must(b.Orphans(t.Context()))(t)), 1)
	team.Raw("POST", "/v1/orphans/secret/retry", "").Problem(t, 404, status.CodeNotFound)
	lists()
	if h.Contains(t, seen, mine.ID); strings.Contains(seen, "secret") {
		t.Fatalf("the token saw: %s", seen)
	}
}

func TestConfinedTokenCannotUseTheServersReach(t *testing.T) {
	b, cloud := start(t)
	const fence = "arn:aws:iam::123456789012:policy/fence"
	team := as(b, "team", "--role operator --accounts 123456789012 --contexts= --policies inline --issuers https://oidc.example.com/* --permissions-boundary "+fence)
	greedy := tiny("a", `privateLink: {roleArn: 'arn:aws:iam::210987654321:role/x'}, kubernetes: {workload: {context: prod}},
  identity: {issuerUrl: 'https://example.org', roles: [{name: r, serviceAccounts: [a/b], policyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']}]}`)
	for _, request := range [][2]string{{"PUT", "/v1/clusters/a"}, {"POST", "/v1/clusters"}, {"POST", "/v1/clusters/a/preview"}} {
		var fields []string
		for _, fault := range team.Raw(request[0], request[1], greedy).Problem(t, 403, status.CodeForbidden).Errors {
			fields = append(fields, fault.Field)
		}
		h.Equal(t, "the fields", slices.Sorted(slices.Values(fields)), []string{
			"spec.identity.issuerUrl", "spec.identity.permissionsBoundary", "spec.identity.roles[0].policyArns[0]", "spec.kubernetes.workload.context", "spec.privateLink.roleArn",
		})
	}
	h.Equal(t, "writes", cloud.Writes("", ""), nil)
	team.Apply(tiny("a", "identity: {permissionsBoundary: '"+fence+"', roles: [{name: r, services: [eks.amazonaws.com]}]}"))
	team.Raw("PATCH", "/v1/clusters/a", "spec: {identity: {permissionsBoundary: null}}").Problem(t, 403, status.CodeForbidden)

	b.Submit(h.Example(t, "aws-hub"))
	team.Raw("DELETE", "/v1/clusters/spoke", "").Problem(t, 403, status.CodeForbidden)
}

func TestRevokedOrExpiredTokenLosesItsStreamsToo(t *testing.T) {
	e := embed(t, nil)
	e.cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Error: "Throttling"})
	id := e.Submit(tiny("a", ""))
	brief, revoked := as(e.Berth, "brief", "--expires-in 1ms"), as(e.Berth, "revoked", "")
	h.Contains(t, run(e.Berth, 1, "", "tokens create brief"), "AlreadyExists")
	h.Contains(t, run(e.Berth, 1, "", "tokens create admin --role root"), "name: ", "role: ")
	if listed := run(e.Berth, 0, "", "tokens -o json"); strings.Contains(listed, revoked.Token) || !strings.Contains(listed, "revoked") {
		t.Fatalf("the list is %s", listed)
	}
	h.Equal(t, "the name", h.Must(brief.Whoami(t.Context()))(t).Name, "brief")
	e.clock.Advance(time.Millisecond)
	brief.Raw("GET", "/v1/whoami", "").Problem(t, 401, status.CodeUnauthorized)

	_, err := revoked.Follow(t.Context(), id, func(event api.Event) {
		if event.ID == 1 {
			run(e.Berth, 0, "", "tokens revoke revoked")
		}
	})
	h.Refused(t, err, status.CodeUnauthorized)
}

func TestEveryChangeIsRecordedWithWhoAskedForIt(t *testing.T) {
	b, _ := start(t)
	ci := as(b, "ci", "--role operator")
	ci.Apply(tiny("a", ""))
	ci.Submit(tiny("a", ""))
	ci.Raw("PATCH", "/v1/clusters/a", "spec: {tgas: {}}").Problem(t, 422, status.CodeInvalid)
	labelled := ci.Raw("PATCH", "/v1/clusters/a", "labels: {env: prod}")
	deletion := ci.Succeeds(ci.Remove("a"))
	h.Must(b.SetPlatformTags(t.Context(), []byte("tags: {a: b}"), client.TagOptions{}))(t)
	run(b, 0, "", "tokens revoke ci")

	var lines []string
	for _, record := range slices.Backward(h.Must(b.Audit(t.Context(), "", 0))(t)) {
		lines = append(lines, record.By+" "+record.Request)
	}
	h.Equal(t, "the records", lines, []string{
		"admin POST /v1/tokens", "ci PUT /v1/clusters/a", "ci PATCH /v1/clusters/a", "ci DELETE /v1/clusters/a", "admin PUT /v1/platform/tags", "admin DELETE /v1/tokens/ci",
	})
	h.Equal(t, "a record's ID", h.Must(b.Audit(t.Context(), "a", 0))(t)[1].ID, labelled.Header.Get("X-Request-Id"))
	h.Contains(t, b.Log(), "request="+labelled.Header.Get("X-Request-Id"), "by=ci cluster=a operation="+deletion.ID)
}
