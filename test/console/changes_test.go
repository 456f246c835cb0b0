//go:build browser

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestTheEmptyFleetLeadsToAFirstCluster(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		page := signedIn(t, b.URL, width, operator(b))
		page.sees("There are no clusters yet", "berth apply -f dev.yaml", "region: us-east-1", "location: eastus")
		page.look("empty")
		page.choose("Plan one on IBM Cloud")
		page.sees("New plan")
		starter := eval[string](page, "document.getElementById('document').value")
		page.fill("document", strings.Replace(starter, "region:", "regoin:", 1))
		page.choose("Make the plan")
		page.sees("line 5: spec.ibm.regoin")
		page.look("new-plan")
		page.fill("document", starter)
		page.fill("message", "first & "+markup)
		page.choose("Make the plan")
		page.sees("create network-vpc", "first & "+markup)
		page.confirm("Apply", "create 1")
		page.choose("The operation on dev")
		page.has("h1", "up of dev succeeded")
		page.choose("Fleet")
		page.has("tbody .badge", "Ready")
		page.choose("Plans")
		page.sees("applied by on-call")
		page.look("plans")
	})
}

func withRole(name, statements string) string {
	return small(name, "dev", "identity: {roles: [{name: web, services: [ec2.amazonaws.com], policy: {Statement: ["+statements+"]}}]}")
}

func TestPreviewsPlansAndRollbacksShowOldAndNewValues(t *testing.T) {
	const (
		logs  = "{Effect: Allow, Action: 'logs:PutLogEvents', Resource: '*'}"
		read  = "{Effect: Allow, Action: 's3:GetObject', Resource: 'arn:aws:s3:::data/*'}"
		write = "{Effect: Allow, Action: ['s3:GetObject', 's3:PutObject'], Resource: 'arn:aws:s3:::data/*'}"
	)
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Apply(small("a", "dev", ""))
		b.Apply(withRole("a", logs+", "+read))
		b.Apply(small("gone", "dev", ""))
		wider := withRole("a", write+", "+logs)
		page := signedIn(t, b.URL, width, operator(b))
		page.visit("#/operations/"+b.Do(b.Preview(t.Context(), "a", []byte(wider))).ID, "access-gained")
		page.has(":is(del, ins)", "+ • s3:PutObject")
		page.look("preview")

		request := api.PlanRequest{Files: []api.File{{Name: "a.yaml", Text: wider}}, Prune: true, Selector: "env=dev"}
		first, second := h.Must(b.CreatePlan(t.Context(), request))(t), h.Must(b.CreatePlan(t.Context(), request))(t)
		h.Must(b.AwaitPlan(t.Context(), second.ID))(t)
		page.visit("#/plans/"+first.ID, "Apply")
		page.choose("update a")
		page.sees("+ • s3:PutObject", "update trust-policy-web")
		page.look("plan")
		page.confirm("Apply", "update 1, delete 1", "s3:PutObject", "gone")
		page.sees("on-call applied this plan")
		for _, change := range h.Must(b.AwaitPlan(t.Context(), first.ID))(t).Clusters {
			b.Succeeds(change.Operation)
		}
		page.visit("#/plans/"+second.ID, "Apply")
		page.confirm("Apply")
		page.sees("This plan is stale")
		page.has("[data-action]")
		page.visit("#/clusters/gone/history", "The cluster has been deleted", "Generation 1")

		page.visit("#/clusters/a", "Conditions")
		page.choose("History")
		page.sees("Generation 3 current", "s3:PutObject", "plan "+first.ID[len(first.ID)-8:])
		page.choose("Preview a rollback to 1")
		page.sees("What a rollback to generation 1 would do", "delete trust-role-web")
		page.look("history")
		page.confirm("Roll back", "generation 1")
		page.sees("This rollback deletes or replaces resources")
		h.Contains(t, page.texts("dialog")[0], "trust-role-web")
		h.Equal(t, "the generation before consent", b.Cluster("a").Generation, int64(3))
		page.choose("Delete and roll back")
		page.has("h1", "a Ready")
		page.sees("generation 4")
		h.Equal(t, "the roles", b.Sandbox().List().Of(aws.TypeRole), nil)
	})
}

func TestQuestionsNameAllThatGoesWithAnAction(t *testing.T) {
	const admin = "arn:aws:iam::aws:policy/AdministratorAccess"
	role := func(name string) string {
		return "{name: " + name + ", services: [ec2.amazonaws.com], policyArns: ['" + admin + "']}"
	}
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox, "--retry-base", "1h", "--retry-max", "1h")
		b.Apply(small("a", "dev", "deletionProtection: true, identity: {roles: ["+role("web")+"]}"))
		b.Sandbox().Remove(b.Sandbox().List().Of(aws.TypeRoleAttachment).One(t))
		b.Sandbox().DenyWrites(h.Create, aws.TypeRole)
		next := small("a", "prod", "deletionProtection: false, identity: {roles: ["+role("web")+", "+role("second")+"]}")
		plan := h.Must(b.CreatePlan(t.Context(), api.PlanRequest{Files: []api.File{{Name: "a.yaml", Text: next}}}))(t)

		page := signedIn(t, b.URL, width, operator(b))
		page.visit("#/plans/"+plan.ID, "Apply")
		page.confirm("Apply", "is missing in the cloud, and is made again: a-web permits "+admin, "labels.env", "spec.deletionProtection")
		page.sees("The change did not finish in 1 cluster: a", "The operation on a failed")
		page.visit("#/clusters/a", "Conditions")
		page.confirm("Repair", "It also carries out this change", "spec.identity.roles[second]")
	})
}

func TestRolloutsAreStartedSteeredAndPaged(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox, "--retry-base", "1h", "--retry-max", "1h")
		// With no cluster yet, these cost no run.
		oldest := h.Must(b.SetPlatformTags(t.Context(), []byte("{tags: {fleet: one, backup: daily}, azure: {backup: weekly}}"), client.TagOptions{}))(t)
		for i := range 50 {
			h.Must(b.SetPlatformTags(t.Context(), fmt.Appendf(nil, "{tags: {round: '%d'}}", i), client.TagOptions{}))(t)
		}
		b.Apply(small("a", "dev", ""))
		b.Apply(small("b", "dev", ""))
		page := signedIn(t, b.URL, width, operator(b))
		page.choose("Rollouts")
		page.choose("Next page")
		page.choose(oldest.ID[len(oldest.ID)-8:])
		page.has(".change > div", "AWS, IBM Cloud: backup=dailyfleet=one", "Azure: backup=weeklyfleet=one")

		b.Sandbox().DenyWrites(h.Create, aws.TypeRole)
		page.visit("#/rollouts/new", "New rollout")
		page.fill("document", "selector: env=dev\npatch: {spec: {identity: {roles: [{name: web, services: [ec2.amazonaws.com]}]}}}")
		page.choose("Dry run")
		page.sees("update 2", "access-gained")
		page.look("new-rollout")
		b.Apply(small("late", "dev", ""))
		page.confirm("Start the rollout", "update 2")
		page.sees("Nothing was done, since the fleet has changed", "update 3")
		b.Succeeds(b.Remove("late"))
		page.choose("Dry run")
		page.sees("update 2")
		page.confirm("Start the rollout")
		page.sees("1 failed", "Resume", "name: web")
		page.look("rollout")
		page.choose("1 failed")
		page.has("tbody strong a", "a")
		address := eval[string](page, "location.hash")
		page.choose("Rollouts")
		page.sees("0 of 2 done")
		page.look("rollouts")

		// Only an admin, or whoever started it, may resume it.
		page.choose("Sign out")
		page.signIn(token(b, "another", access.Grant{Role: access.Operator}))
		page.visit("#/rollouts/new", "New rollout")
		h.Equal(t, "whether the last user's draft is kept", strings.Contains(eval[string](page, "document.getElementById('document').value"), "name: web"), false)
		page.visit(address, "paused", "Progress")
		page.has("[data-action]")
		page.choose("Sign out")
		page.signIn(h.Token)
		b.Sandbox().Heal()
		page.confirm("Resume")
		page.sees("2 of 2 done", "No cluster is failed")
	})
}

func TestPoolsShowWhatIsTakenAndReleaseWhatIsForgotten(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		page := signedIn(t, b.URL, width, h.Token)
		page.choose("Pools")
		page.sees("There is no pool")
		h.Equal(t, "the answer", b.Raw("PUT", "/v1/pools/prod", "{ranges: [10.128.0.0/16]}").Status, 201)
		for _, name := range []string{"kept", "retained"} {
			b.Apply(strings.Replace(small(name, "dev", ""), "network: {", "network: {pool: prod, ", 1))
		}
		retention := b.Do(b.Delete(t.Context(), "retained", client.DeleteOptions{Retain: true}))
		h.Equal(t, "the deletion", retention.State, status.Succeeded)
		page.sees("57,344 of 65,536 addresses are free")
		page.look("pools")
		page.choose("prod")
		page.sees("10.128.0.0/20 active", "10.128.16.0/20 retained")
		page.look("pool")
		page.confirm("Release retained", "only if its network is gone")
		page.sees("61,440 of 65,536")
		page.choose("kept")
		page.sees("from the pool prod")
	})
}
