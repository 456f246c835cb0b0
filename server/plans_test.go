package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/apitest"
	h "github.com/berth-infra/berth/test/harness"
)

// holder is a client with a new token.
func holder(b *apitest.Server, name string, grant access.Grant) *client.Client {
	c := *b.Client
	c.Token = h.Must(b.CreateToken(b.T.Context(), api.TokenRequest{Caller: access.Caller{Name: name, Grant: grant}}))(b.T).Secret
	return &c
}

func ofTeam(role access.Role, team string) access.Grant {
	return access.Grant{Role: role, Labels: map[string]string{"team": team}}
}

func teamed(name, team, more string) string {
	return "labels: {team: " + team + "}\n" + small(name, more)
}

func files(texts ...string) (list []api.File) {
	for i, text := range texts {
		list = append(list, api.File{Name: fmt.Sprint(i, ".yaml"), Text: text})
	}
	return list
}

func TestAPlanWithAFaultListsEveryFaultWithItsFileAndLine(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(teamed("stored", "a", ""))
	b.Submit(teamed("guarded", "a", "deletionProtection: true"))
	_, err := b.CreatePlan(t.Context(), api.PlanRequest{Prune: true, Selector: "team=a", Files: files(
		small("fine", "")+"\n---\n"+small("typo", "tgas: {}"),
		"# moved\n"+strings.Replace(teamed("stored", "a", ""), "us-east-1,", "us-east-1, roleArn: nonsense,", 1),
		small("fine", ""),
		small("twin", "infraId: fine"),
	)})
	var where []string
	for _, fault := range h.Refused(t, err, status.CodeInvalid).Errors {
		where = append(where, fmt.Sprintf("%s:%d %s", fault.File, fault.Line, fault.Field))
	}
	h.Equal(t, "the faults", where, []string{":0 prune", "0.yaml:5 spec.tgas", "1.yaml:4 spec.aws.roleArn", "2.yaml:1 name", "3.yaml:2 spec.infraId"})
	h.Equal(t, "operations", len(h.Must(b.Operations(t.Context(), "", 0))(t)), 2)

	for _, request := range []api.PlanRequest{
		{Prune: true, Files: files(small("a", ""))}, {Selector: "a=b", Files: files(small("a", ""))}, {Prune: true, Selector: "team=a", Files: files("# none")},
	} {
		_, err := b.CreatePlan(t.Context(), request)
		h.Refused(t, err, status.CodeInvalid)
	}
}

func TestAConfinedTokenPlansAndAppliesOnlyItsOwn(t *testing.T) {
	b := start(t, server.Config{})
	for _, cluster := range []string{teamed("mine", "a", ""), teamed("old", "a", ""), teamed("theirs", "b", "")} {
		b.Submit(cluster)
	}
	planner := holder(b, "planner", ofTeam(access.Planner, "a"))
	plan := h.Must(planner.CreatePlan(t.Context(), api.PlanRequest{Prune: true, Selector: "team", Files: files(teamed("mine", "a", ""))}))(t)
	h.Equal(t, "what it prunes", plan.Groups, []status.Group{{Action: status.ActionDelete, Clusters: []string{"old"}}})
	for _, text := range []string{teamed("theirs", "a", ""), teamed("new", "b", "")} {
		_, err := planner.CreatePlan(t.Context(), api.PlanRequest{Files: files(text)})
		h.Refused(t, err, status.CodeForbidden)
	}

	wide := h.Must(b.CreatePlan(t.Context(), api.PlanRequest{Files: files(teamed("mine", "a", ""), teamed("theirs", "b", ""))}))(t)
	h.Equal(t, "a plan without changes", []any{wide.State, wide.Unchanged, wide.Unhealthy}, []any{status.Planned, 2, []string{"mine", "theirs"}})
	_, err := planner.Plan(t.Context(), wide.ID, 0)
	h.Refused(t, err, status.CodeNotFound)
	_, err = holder(b, "operator", ofTeam(access.Operator, "a")).ApplyPlan(t.Context(), wide.ID)
	h.Refused(t, err, status.CodeNotFound)
}

func TestWhoeverAppliesAPlanMustBeAllowedEachOfItsChanges(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(teamed("a", "a", ""))
	ended := make(chan error, 1)
	go func() { ended <- b.Service.Run(t.Context()) }()
	t.Cleanup(func() { h.OK(t, <-ended) })
	// A change of the labels alone needs no process.
	plan := h.Must(b.CreatePlan(t.Context(), api.PlanRequest{Files: files("labels: {team: a, env: x}\n" + small("a", ""))}))(t)
	h.Equal(t, "the plan", h.Must(b.AwaitPlan(t.Context(), plan.ID))(t).State, status.Planned)
	_, err := holder(b, "elsewhere", access.Grant{Role: access.Operator, Accounts: []string{"111111111111"}}).ApplyPlan(t.Context(), plan.ID)
	h.Contains(t, h.Refused(t, err, status.CodeForbidden).Detail, "a: spec.aws.account")
	h.Must(holder(b, "own", ofTeam(access.Operator, "a")).ApplyPlan(t.Context(), plan.ID))(t)
	h.Equal(t, "the labels", b.Cluster("a").Labels["env"], "x")
	h.Equal(t, "who changed them", h.Must(b.Audit(t.Context(), "a", 0))(t)[0].By, "own")
}

func TestARolloutEnlistsAndStartsInBatches(t *testing.T) {
	b := start(t, server.Config{})
	const count = 120
	for i := range count {
		b.Submit(teamed(fmt.Sprint("c", i), "a", ""))
	}
	b.Submit(teamed("theirs", "b", ""))
	operator := holder(b, "operator", ofTeam(access.Operator, "a"))
	operator.Message = "why"
	request := api.RolloutRequest{Selector: "team", Patch: status.Patch{"labels": map[string]string{"tier": "1"}}}
	request.Strategy.FirstWave = 70
	dry := h.Must(operator.DryRunRollout(t.Context(), request))(t)
	h.Equal(t, "the dry run", []any{len(dry.Groups), len(dry.Groups[0].Clusters), dry.Groups[0].Differences},
		[]any{1, count, []status.Difference{{Path: "labels.tier", To: "1"}}})
	h.Equal(t, "clusters after it", len(h.Must(b.List(t.Context(), "tier"))(t)), 0)

	rollout := h.Must(operator.StartRollout(t.Context(), request))(t)
	h.Equal(t, "the rollout", []any{rollout.State, rollout.Wave, rollout.Counts}, []any{status.Succeeded, 2, status.Counts{Total: count, Succeeded: count}})
	h.Equal(t, "clusters with the label", len(h.Must(b.List(t.Context(), "tier"))(t)), count)
	revision := h.Must(b.Revisions(t.Context(), "c7"))(t)[0]
	h.Equal(t, "a revision", []string{revision.RequestedBy, revision.Message, revision.Rollout}, []string{"operator", "why", rollout.ID})

	other := holder(b, "other", ofTeam(access.Operator, "b"))
	h.Equal(t, "the rollouts of the team, and of another", []int{len(h.Must(operator.Rollouts(t.Context()))(t)), len(h.Must(other.Rollouts(t.Context()))(t))}, []int{1, 0})
	_, err := other.Members(t.Context(), rollout.ID)
	h.Refused(t, err, status.CodeForbidden)
}

func TestARolloutIsHeldToItsRequestersLimits(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(teamed("a", "a", ""))
	grant := ofTeam(access.Operator, "a")
	grant.Policies = []string{}
	operator := holder(b, "operator", grant)
	for patch, want := range map[string]string{
		"{labels: {team: b}}": "labels",
		"{spec: {identity: {roles: [{name: r, services: [ec2.amazonaws.com], policyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']}]}}}": "policyArns",
	} {
		answer := b.Raw("POST", "/v1/rollouts", "{selector: team=a, patch: "+patch+"}", "Authorization", "Bearer "+operator.Token)
		member := h.Must(operator.Members(t.Context(), decode[api.Rollout](t, answer.Body).ID))(t)[0]
		h.Equal(t, "the cluster's state", member.State, status.Refused)
		h.Contains(t, member.Message, want)
	}
	h.Equal(t, "revisions", len(h.Must(b.Revisions(t.Context(), "a"))(t)), 1)

	for body, field := range map[string]string{
		"{patch: {labels: {a: b}}}": "selector", "{selector: a}": "patch", "{selector: a, patch: {}}": "patch", "{selector: a, patch: {name: x}}": "patch",
		"{selector: a, patch: {spec: {tgas: {}}}}": "patch.spec.tgas", "{selector: a, patch: {spec: {adopt: {network: vpc-1}}}}": "patch",
		"{selector: 'a in', patch: {labels: {a: b}}}": "selector", "{selector: a, patch: {labels: {a: b}}, strategy: {maxWave: -1}}": "strategy",
	} {
		h.Equal(t, "the field at fault in "+body, b.Raw("POST", "/v1/rollouts", body).Problem(t, 422, status.CodeInvalid).Errors[0].Field, field)
	}
	h.Contains(t, string(cloud.Encode(h.Must(b.Rollouts(t.Context()))(t))), `"selector":"team=a"`)
}
