package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func planOf(b *h.Berth, selector string, clusters ...string) api.Plan {
	b.T.Helper()
	request := api.PlanRequest{Prune: selector != "", Selector: selector}
	for i, text := range clusters {
		request.Files = append(request.Files, api.File{Name: fmt.Sprint(i, ".yaml"), Text: text})
	}
	created := h.Must(b.CreatePlan(b.T.Context(), request))(b.T)
	return h.Must(b.AwaitPlan(b.T.Context(), created.ID))(b.T)
}

// applyPlan returns the steps that were taken on each cluster.
func applyPlan(b *h.Berth, plan api.Plan) map[string][]string {
	b.T.Helper()
	taken := map[string][]string{}
	for _, change := range h.Must(b.ApplyPlan(b.T.Context(), plan.ID))(b.T).Clusters {
		taken[change.Cluster] = stepsIn(b.Succeeds(change.Operation).Steps)
	}
	return taken
}

func stepsIn(steps []status.Step) (list []string) {
	for _, step := range steps {
		list = append(list, step.Op+" "+step.Name)
	}
	return slices.Sorted(slices.Values(list))
}

func withRoles(name, roles string) string {
	return "labels: {team: a}\n" + small(name, "identity: {issuerUrl: 'https://oidc.example.com/"+name+"', roles: ["+roles+"]}")
}

const webRole = "{name: web, serviceAccounts: [web/web]}"

func TestAPlanIsAppliedAsItWasReviewed(t *testing.T) {
	b, sandboxed := start(t)
	h.Must(b.SetPool(t.Context(), "p", "10.64.0.0/12"))(t)
	for _, name := range []string{"kept", "loses", "pruned"} {
		b.Apply(withRoles(name, webRole))
	}
	pooled := func(name string) string {
		return "{name: " + name + ", spec: {aws: {region: us-east-1, account: '123456789012'}, network: {pool: p, zones: [us-east-1a]}, endpointAccess: Private}}"
	}
	var plan api.Plan
	writesNothing(b, "a plan", func() {
		plan = planOf(b, "team=a", withRoles("kept", webRole), withRoles("loses", ""), pooled("one")+"\n---\n"+pooled("two"), azureCluster)
	})
	h.Equal(t, "the plan", []any{plan.State, plan.Unchanged, plan.Effects[0].Kind}, []any{status.Planned, 1, status.EffectSubnetRemoved})
	var groups []string
	for _, group := range plan.Groups {
		groups = append(groups, fmt.Sprint(group.Action, group.Clusters))
	}
	h.Equal(t, "its groups", groups, []string{"delete[pruned]", "update[loses]", "create[az]", "create[one two]"})
	h.Equal(t, "operations on the unchanged cluster", len(h.Must(b.Operations(t.Context(), "kept", 0))(t)), 1)

	// The server dies while it checks the plan, and applies it unasked once it is back.
	h.Equal(t, "the status", b.Raw("POST", "/v1/plans/"+plan.ID+"/apply?wait=0s&message=go", "").Status, http.StatusAccepted)
	b.Restart()
	applied := h.Must(b.AwaitPlan(t.Context(), plan.ID))(t)
	h.Equal(t, "the state after "+applied.Reason, applied.State, status.Applied)
	for i, change := range applied.Clusters {
		h.Equal(t, "the steps of "+change.Cluster, stepsIn(b.Succeeds(change.Operation).Steps), stepsIn(plan.Clusters[i].Steps))
	}
	reviewed := string(cloud.Encode(plan))
	for _, r := range sandboxed.List().Of(aws.TypeLoadBalancer) {
		h.Contains(t, reviewed, `"`+r.Properties.Text("name")+`"`) // It holds a digest of the cluster's UID.
	}
	h.Equal(t, "the ranges", []string{b.Cluster("one").Spec.Network.CIDR, b.Cluster("two").Spec.Network.CIDR}, []string{"10.64.0.0/20", "10.64.16.0/20"})
	h.Equal(t, "the history", h.Must(b.Revisions(t.Context(), "loses"))(t)[0].Message, "go")
	b.Raw("POST", "/v1/plans/"+plan.ID+"/apply", "").Problem(t, http.StatusConflict, status.CodePlanStale)
}

const azureCluster = "{name: az, spec: {azure: {location: eastus, subscription: " + ownSubscription + "}}}"

func TestAPlanIsStaleOnceAnythingThatItRestedOnHasChanged(t *testing.T) {
	b, sandboxed := start(t)
	b.Apply(withRoles("a", webRole))
	b.Apply(withRoles("b", webRole))
	grown := withRoles("a", webRole+", {name: more, serviceAccounts: [web/more]}")
	role := sandboxed.List().With("name", "a-web").One(t)
	for _, c := range []struct {
		want   string
		change func()
	}{
		{"the cloud under a has changed, at role trust-role-web", func() { sandboxed.Set(role, "tags.by", "hand") }},
		{"the spec or the labels of b have changed", func() { b.Change("b", "{paused: true}"); b.Change("b", "{paused: null}") }},
		{"the platform tags have changed", func() { h.Must(b.SetPlatformTags(t.Context(), []byte("{azure: {a: b}}"), client.TagOptions{}))(t) }},
		{"new has been created", func() { b.Apply(small("new", "")) }},
		{"another cluster has come to match the selector", func() { b.Apply(withRoles("late", "")) }},
	} {
		plan := planOf(b, "team=a", grown, withRoles("b", webRole), small("new", ""))
		c.change()
		writesNothing(b, "a stale plan", func() {
			h.Contains(t, b.Raw("POST", "/v1/plans/"+plan.ID+"/apply", "").Problem(t, http.StatusConflict, status.CodePlanStale).Detail, c.want)
		})
		h.Equal(t, "the generation of a", b.Cluster("a").Generation, 1)
	}
	h.Equal(t, "a fresh plan", applyPlan(b, planOf(b, "", grown))["a"], []string{"create trust-role-more", "update trust-role-web"})
}

func TestADeletionIsPreviewedWithWhatIsInItsWay(t *testing.T) {
	b, sandboxed := start(t)
	b.Apply(withRoles("a", webRole))
	b.Apply(withRoles("b", webRole))
	subnet := sandboxed.List().With("tags.berth-uid", b.Cluster("a").UID).Named(t, "network-private-us-east-1a")
	nic := sandboxed.Add(h.Resource{Type: aws.TypeInterface, Properties: h.Properties{"subnetId": subnet.ID}})
	var forced api.Operation
	writesNothing(b, "previews of a deletion", func() {
		h.Contains(t, b.Fails(h.Must(b.PreviewDelete(t.Context(), "a", client.DeleteOptions{}))(t).ID, status.ReasonInUse).Error.Message, nic.ID)
		forced = b.Do(b.PreviewDelete(t.Context(), "a", client.DeleteOptions{Force: true}))
		plan := planOf(b, "team=a", withRoles("b", webRole))
		h.Equal(t, "the plan that prunes it", []any{plan.State, plan.Reason}, []any{status.Failed, "the preview failed for a"})
		_, err := b.ApplyPlan(t.Context(), plan.ID)
		h.Refused(t, err, status.CodePlanNotReady)
	})
	h.Contains(t, string(cloud.Encode(forced.Effects)), "service account web/web loses access to role a-web")
	sandboxed.Remove(nic)
	h.Equal(t, "the steps", stepsIn(b.Succeeds(b.Remove("a")).Steps), stepsIn(forced.Steps))
}

func TestARolloutOfAPatchGoesInWavesAndPassesOverWhatItWouldHarm(t *testing.T) {
	b, sandboxed := start(t, "--retry-base", "1h", "--retry-max", "1h")
	for name, roles := range map[string]string{"a": webRole, "b": webRole, "loses": "{name: old, serviceAccounts: [a/b]}", "paused": webRole} {
		b.Apply(withRoles(name, roles))
	}
	b.Change("paused", "{paused: true}")
	request := api.RolloutRequest{Selector: "team=a", Patch: status.Patch{"spec": map[string]any{"identity": map[string]any{"roles": []any{
		map[string]any{"name": "new", "serviceAccounts": []string{"n/n"}}, map[string]any{"name": "old", "$patch": "delete"},
	}}}}}
	await := func(id string, state status.State) map[string]status.State {
		h.Eventually(t, "the rollout is "+string(state), func() bool { return h.Must(b.Rollout(t.Context(), id))(t).State == state })
		states := map[string]status.State{}
		for _, member := range h.Must(b.Members(t.Context(), id))(t) {
			states[member.Cluster] = member.State
		}
		return states
	}

	sandboxed.DenyWrites(h.Create, aws.TypeRole)
	id := h.Must(b.StartRollout(t.Context(), request))(t).ID
	h.Equal(t, "the clusters after the canary", await(id, status.Paused),
		map[string]status.State{"a": status.Failed, "b": status.Pending, "loses": status.Refused, "paused": status.Pending})
	h.Equal(t, "the generation of one that it has not reached", b.Cluster("b").Generation, 1)

	sandboxed.Heal()
	b.Restart()
	h.Must(b.ResumeRollout(t.Context(), id))(t)
	h.Equal(t, "the clusters at the end", await(id, status.Succeeded),
		map[string]status.State{"a": status.Succeeded, "b": status.Succeeded, "loses": status.Refused, "paused": status.Skipped})
	h.Equal(t, "the roles", sandboxed.List().Of(aws.TypeRole).IDs(), []string{"a-new", "a-web", "b-new", "b-web", "loses-old", "paused-web"})
}

func TestAPlanThatPrunesShowsWhatOthersHaveAttached(t *testing.T) {
	b, sandboxed := start(t)
	b.Apply(withRoles("a", webRole))
	b.Apply(withRoles("b", ""))
	plan := planOf(b, "team=a", withRoles("b", ""))
	sandboxed.Add(h.Resource{Type: aws.TypeRoleAttachment, Properties: h.Properties{"role": "a-web", "policyArn": "arn:aws:iam::aws:policy/AdministratorAccess"}})
	writesNothing(b, "a stale plan", func() {
		h.Contains(t, b.Raw("POST", "/v1/plans/"+plan.ID+"/apply", "").Problem(t, http.StatusConflict, status.CodePlanStale).Detail, "AdministratorAccess")
	})
	plan = planOf(b, "team=a", withRoles("b", ""))
	h.Contains(t, string(cloud.Encode(plan.Effects)), "AdministratorAccess")
	h.Equal(t, "the steps", applyPlan(b, plan)["a"], stepsIn(plan.Clusters[0].Steps))
}

func TestALossThatShowsOnlyInTheCloudPausesARolloutAndAPlanCanConsentToIt(t *testing.T) {
	b, sandboxed := start(t)
	for _, name := range []string{"a", "b"} {
		b.Apply(withRoles(name, webRole))
		sandboxed.Set(sandboxed.List().With("name", name+"-web").One(t), "permissionsBoundary", "arn:aws:iam::aws:policy/PowerUserAccess")
	}
	const more = "{name: more, serviceAccounts: [web/more]}"
	h.Contains(t, run(b, 1, "spec: {identity: {roles: ["+more+"]}}", "rollouts start -l team=a -f -"), "is paused in wave 1: 0 of 2 succeeded, 1 failed")
	b.Expect("b", status.Ready, status.True, "")

	plan := planOf(b, "", withRoles("a", webRole+", "+more), withRoles("b", webRole))
	h.Equal(t, "the unchanged clusters", plan.Unchanged, 1)
	h.Contains(t, plan.Effects[0].Message, "boundary")
	applyPlan(b, plan)
	b.Expect("a", status.Ready, status.True, "")

	h.Contains(t, run(b, 1, "spec: {identity: {roles: []}}", "rollouts start -l team=a -f -"), "2 refused", "$patch: delete")
}

func TestAPlanOfMoreThanOneBatchIsAppliedWhole(t *testing.T) {
	b, _ := start(t)
	// In an account that the server cannot reach, a cluster stalls before Pulumi runs, and new labels need no cloud.
	const clusters = 55
	var files []string
	for i := range clusters {
		text := fmt.Sprintf("name: c%02d\nspec: {aws: {region: us-east-1, account: '210987654321'}}", i)
		b.Fails(b.Submit(text), status.ReasonWrongAccount)
		files = append(files, "labels: {team: a}\n"+text)
	}
	plan := planOf(b, "", files...)
	h.Equal(t, "the state after "+plan.Reason, h.Must(b.ApplyPlan(t.Context(), plan.ID))(t).State, status.Applied)
	h.Equal(t, "the clusters with the label", len(h.Must(b.List(t.Context(), "team=a"))(t)), clusters)
}
