package upgrade

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

var oldBinary = flag.String("record", "", "make the fixtures anew with this binary of commit e9a704d")

// idempotencyKey is the key with which the cluster accepted was created.
const idempotencyKey = "first-request"

// tiny is the cheapest cluster on AWS. Its tag "cluster" lets a fault single it out. more is added to its spec.
func tiny(name, more string) string {
	return fmt.Sprintf(`
name: %s
labels: {team: payments}
spec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], egress: None}, tags: {cluster: %[1]s}, %s}`, name, more)
}

const azureSpec = `
name: azure
labels: {team: search, env: prod}
spec:
  azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}
  network: {egress: None}
  deletionProtection: true
  tags: {cost-center: "0042"}`

const hubFields = `identity: {issuerUrl: 'https://oidc.example.com/accepted'}, hub: {driver: awsirsa,
  clusterArn: 'arn:aws:eks:us-east-1:123456789012:cluster/hub', managedClusterArn: 'arn:aws:eks:us-east-1:123456789012:cluster/accepted'}`

// record takes the old binary to the moment of its death, and saves what it leaves as the database's fixture.
func record(t *testing.T, db database) {
	if *oldBinary == "" {
		t.Skip("give -record to make the fixtures anew")
	}
	t.Parallel()
	// Two hanging runs take both workers in the end, so nothing changes between the answers and the kill.
	b := newServer(t, db, "--workers", "2", "--lease", "20s", "--retry-base", "1m", "--retry-max", "1m", "--delete-timeout", "40s")
	b.Binary = h.Must(filepath.Abs(*oldBinary))(t)
	b.Restart()

	tokens := makeTokens(b)
	makeReadyClusters(b, tokens)
	makeFailures(b)
	hangRollout(b)
	hangCreate(b)
	h.Must(b.Preview(t.Context(), hosted, nil))(t)

	answers := askEverything(b)
	b.Kill()
	h.Eventually(t, "the server's runs are gone", func() bool { return len(b.Processes("")) == 0 })
	fixtureOf(t, db).save(b, db, answers, tokens)
}

func makeTokens(b *h.Berth) secrets {
	create := func(request string) string {
		return h.Must(b.CreateToken(b.T.Context(), decode[api.TokenRequest](b.T, request)))(b.T).Secret
	}
	tokens := secrets{
		Confined: create(`{"name": "payments-ci", "role": "operator", "labels": {"team": "payments"}, "accounts": ["123456789012"], "expiresIn": "` + century + `"}`),
		Revoked:  create(`{"name": "former", "role": "admin"}`),
	}
	h.OK(b.T, b.RevokeToken(b.T.Context(), "former"))
	return tokens
}

func makeReadyClusters(b *h.Berth, tokens secrets) {
	t := b.T
	confined := &client.Client{URL: b.URL, Token: tokens.Confined}
	ups := []string{
		h.Must(b.Create(t.Context(), []byte(tiny(accepted, hubFields)), client.WriteOptions{IdempotencyKey: idempotencyKey}))(t).OperationID,
		h.Must(confined.Put(t.Context(), busy, []byte(tiny(busy, "")), client.WriteOptions{}))(t).OperationID,
		b.Submit(tiny(hosted, "identity: {preset: hypershift, issuerUrl: 'https://oidc.example.com/hosted'}")),
		b.Submit(azureSpec),
		b.Submit(tiny(orphaned, "")),
	}
	for _, id := range ups {
		b.Succeeds(id)
	}
	b.Do(b.Accept(t.Context(), accepted))
	b.Do(b.Refresh(t.Context(), azure))
}

// addFault makes one sort of call go wrong for one cluster.
func addFault(b *h.Berth, cluster, op, typ string, effect ...string) {
	sandbox(b, append([]string{"fault", "add", "--op", op, "--type", typ, "--match", "tags.cluster=" + cluster}, effect...)...)
}

// makeFailures leaves its faults armed, so the failures outlast the upgrade.
func makeFailures(b *h.Berth) {
	addFault(b, orphaned, "delete", typeVPC, "--error", "DependencyViolation")
	addFault(b, failed, "create", typeSubnet, "--error", "UnauthorizedOperation")
	destroy := b.Remove(orphaned)
	b.Fails(b.Submit("name: "+stalled+"\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1z]}}"), status.ReasonUnresolvable)
	b.Fails(b.Submit(tiny(failed, "")), "UnauthorizedOperation")
	b.Fails(destroy, status.ReasonDeleteTimedOut)
}

// hangRollout pauses a rollout in its second wave. A wave in progress finishes all the same, so the upgraded server
// has that wave to finish, and leaves the other clusters as they are until the test has looked at them.
func hangRollout(b *h.Berth) {
	t := b.T
	addFault(b, busy, "update", typeVPC, "--hang", "--times", "1")
	rollout := h.Must(b.SetPlatformTags(t.Context(), []byte("{aws: {fleet: one}, strategy: {maxWave: 1}}"), client.TagOptions{}))(t)
	awaitFleetTag(b, busy, typeVPC)
	paused := h.Must(b.PauseRollout(t.Context(), rollout.ID))(t)
	h.Equal(t, "clusters that have succeeded, and are running", []int{paused.Succeeded, paused.Running}, []int{1, 1})
}

func hangCreate(b *h.Berth) {
	addFault(b, killed, "create", typeSubnet, "--hang", "--times", "1")
	b.Submit(tiny(killed, ""))
	awaitFleetTag(b, killed, typeSubnet)
}

// awaitFleetTag waits until a cluster has a resource of a type that bears the rollout's tag.
func awaitFleetTag(b *h.Berth, cluster, typ string) {
	h.Eventually(b.T, "the hanging write has taken effect", func() bool {
		time.Sleep(time.Second) // Each check starts a process.
		return len(resources(b).Of(typ).With("tags.cluster", cluster).With("tags.fleet", "one")) > 0
	})
}

// askEverything reads every route that shows stored data.
func askEverything(b *h.Berth) (answers []answer) {
	t := b.T
	for _, op := range h.Must(b.Operations(t.Context(), "", 100))(t) {
		// The stream of an operation that hangs has no end.
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		answers = append(answers, ask(ctx, b, "/v1/operations/"+op.ID+"/events"))
		cancel()
	}
	rollout := "/v1/rollouts/" + h.Must(b.Rollouts(t.Context()))(t)[0].ID
	routes := []string{
		"/v1/clusters", "/v1/operations", "/v1/orphans", "/v1/platform/tags", "/v1/rollouts", rollout + "/clusters", "/v1/tokens", "/v1/audit",
		"/v1/clusters/" + accepted + "/trust", "/v1/clusters/" + failed + "/resources",
	}
	for _, name := range []string{accepted, busy, hosted, azure} {
		routes = append(routes, "/v1/clusters/"+name+"/outputs", "/v1/clusters/"+name+"/resources")
	}
	for _, route := range routes {
		answers = append(answers, ask(t.Context(), b, route))
	}
	return answers
}
