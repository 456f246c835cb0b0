package upgrade

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// upgrade is today's server on a fixture.
type upgrade struct {
	*h.Berth
	answers []answer
	secrets secrets
	// operations, cloud and oldWrites are what the old release left: its operations, its resources, and how many
	// writes it had made.
	operations []api.Operation
	cloud      h.Resources
	oldWrites  int
}

// checkUpgrade starts today's server on a fixture. Its stages build on each other, so they share one test.
func checkUpgrade(t *testing.T, db database) {
	t.Parallel()
	dependOnSources(t)
	// Drift checks and repeated retries would change the records while the test compares them.
	b := newServer(t, db, "--retention", century, "--drift-interval", "0", "--retry-base", "1h", "--retry-max", "1h", "--lease", "1m")
	f := fixtureOf(t, db)
	f.restore(b, db)
	u := &upgrade{Berth: b, answers: f.answers(), secrets: f.secrets(), cloud: resources(b), oldWrites: len(writes(b))}
	u.operations = decode[api.List[api.Operation]](t, u.oldBody("/v1/operations")).Items
	b.Restart()

	u.interruptedWorkFinishes()
	u.retriesGoOn()
	u.recordsAreWhole()
	u.historyBegins()
	u.rangesAreKnown()
	u.credentialsAndKeysHold()
	u.onlyCorrectionsArePlanned()
	u.rolloutFinishes()
	u.nothingWasDeletedOrMadeTwice()
	u.failuresMend()
	u.correctionsApply()
	b.Tidy()
}

func (u *upgrade) oldBody(route string) string {
	i := slices.IndexFunc(u.answers, func(a answer) bool { return a.Route == route })
	return string(u.answers[i].Body)
}

// interrupted returns the ID of the operation that a cluster had queued or running at the kill.
func (u *upgrade) interrupted(cluster string) string {
	i := slices.IndexFunc(u.operations, func(op api.Operation) bool { return op.Cluster == cluster && op.State.Live() })
	return u.operations[i].ID
}

// interruptedWorkFinishes demands that the very operations that were accepted before the kill succeed, unasked.
func (u *upgrade) interruptedWorkFinishes() {
	for _, name := range []string{killed, busy} {
		h.Equal(u.T, "attempts of the up of "+name, u.Succeeds(u.interrupted(name)).Attempt, 2)
		u.Expect(name, status.Ready, status.True, "")
	}
	h.Equal(u.T, "the steps of the queued preview", outline(u.Succeeds(u.interrupted(hosted))), corrections[hosted])
	h.Eventually(u.T, "the rollout's wave has ended", func() bool { return u.rollout().Running == 0 })
}

// retriesGoOn waits for the retries that the old release had scheduled. The sandbox's faults make them fail again.
func (u *upgrade) retriesGoOn() {
	for name, code := range map[string]string{failed: "UnauthorizedOperation", orphaned: status.ReasonDeleteTimedOut} {
		var latest api.Operation
		h.Eventually(u.T, "berth has tried "+name+" again", func() bool {
			latest = h.Must(u.Operations(u.T.Context(), name, 1))(u.T)[0]
			return !slices.ContainsFunc(u.operations, func(op api.Operation) bool { return op.ID == latest.ID })
		})
		u.Fails(latest.ID, code)
	}
	h.Equal(u.T, "operations, with the two retries", len(h.Must(u.Operations(u.T.Context(), "", 100))(u.T)), len(u.operations)+2)
}

// recordsAreWhole compares each of the old release's answers with today's, value by value. Today's may have more
// fields, except in what a user wrote.
func (u *upgrade) recordsAreWhole() {
	before := map[string]any{}
	after := map[string]any{}
	for _, old := range u.answers {
		leaves(old.Route, decode[any](u.T, string(old.Body)), before)
		leaves(old.Route, decode[any](u.T, string(ask(u.T.Context(), u.Berth, old.Route).Body)), after)
	}
	paths := slices.Collect(maps.Keys(before))
	for path := range after {
		if _, known := before[path]; !known && usersFields.MatchString(path) && !strings.Contains(path, ".tagsByCloud[") { // berth works those out.
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	moved := u.movedOn()
	for _, path := range paths {
		reworded := wording.MatchString(path) && !storedFailures.MatchString(path)
		if before[path] != after[path] && !reworded && !moved.MatchString(path) {
			u.T.Errorf("%s was %v, and is %v", path, before[path], after[path])
		}
	}
}

var (
	usersFields = regexp.MustCompile(`\.(spec|labels|tags)\.`)
	// A condition's message is today's wording, unless it quotes a stored failure that no retry has replaced.
	wording        = regexp.MustCompile(`^/v1/clusters\..*\.conditions\[\w+\]\.message$`)
	storedFailures = regexp.MustCompile(`\[` + stalled + `\].*\[Stalled\]`)
)

// movedOn matches the values that the work since the start has changed. The other stages check that work.
func (u *upgrade) movedOn() *regexp.Regexp {
	live := "(" + u.interrupted(killed) + "|" + u.interrupted(busy) + "|" + u.interrupted(hosted) + ")"
	patterns := []string{
		// The interrupted operations have ended. They keep the steps and events that they had.
		`/v1/operations\.items\[` + live + `\]\.(attempt|state|steps\.length|summary\.\w+)`,
		`/v1/operations/` + live + `/events\.items\.length`,
		`/v1/clusters\.items\[` + killed + `\]\.status\..*`,
		// The rollout's second wave has ended.
		`/v1/clusters\.items\[` + busy + `\]\.status\.conditions\[TagsPropagated\]\..*`,
		`/v1/clusters/` + busy + `/outputs\.(defaultTags|tags\.fleet)`,
		`/v1/rollouts\.items\[.*\]\.(running|succeeded)`,
		`/v1/rollouts/.*/clusters\.items\[` + busy + `\]\.state`,
		// The retries are new operations, and an up may make more resources before it meets the fault again.
		`/v1/clusters/` + failed + `/resources\.items\.length`,
		`/v1/operations\.items\.length`,
		`/v1/orphans\.items\[` + orphaned + `\]\.nextAttempt`,
	}
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

// historyBegins demands a revision of each cluster as it was at the upgrade, so that its first change can be rolled back.
func (u *upgrade) historyBegins() {
	for _, c := range h.Must(u.List(u.T.Context()))(u.T) {
		revisions := h.Must(u.Revisions(u.T.Context(), c.Name))(u.T)
		h.Equal(u.T, "how many revisions "+c.Name+" has", len(revisions), 1)
		h.Equal(u.T, "the revision of "+c.Name, []any{revisions[0].Generation, revisions[0].Spec}, []any{c.Generation, c.Spec})
	}
}

func (u *upgrade) credentialsAndKeysHold() {
	t := u.T
	confined := &client.Client{URL: u.URL, Token: u.secrets.Confined}
	var seen []string
	for _, cluster := range h.Must(confined.List(t.Context()))(t) {
		seen = append(seen, cluster.Name)
	}
	h.Equal(t, "the clusters that the confined token sees", seen, []string{accepted, busy, failed, hosted, killed})
	_, err := (&client.Client{URL: u.URL, Token: u.secrets.Revoked}).Whoami(t.Context())
	h.Refused(t, err, status.CodeUnauthorized)

	repeated := h.Must(u.Create(t.Context(), []byte(tiny(accepted, hubFields)), client.WriteOptions{IdempotencyKey: idempotencyKey}))(t)
	h.Equal(t, "the operation of a repeated request", repeated.OperationID, u.operations[len(u.operations)-1].ID)

	// The claims that the old release stored still keep a second owner from an OIDC provider.
	_, err = u.Put(t.Context(), "twin", []byte(tiny("twin", "identity: {issuerUrl: 'https://oidc.example.com/hosted'}")), client.WriteOptions{})
	h.Contains(t, h.Refused(t, err, status.CodeConflict).Detail, "cluster "+hosted)
}

// corrections are the steps that docs/changelog.md lists under "What changes in your cloud".
var corrections = map[string][]string{
	hosted: {"update trust-policy-aws-ebs-csi-driver-controller", "update trust-policy-cloud-controller", "update trust-policy-node-pool"},
}

func outline(op api.Operation) (steps []string) {
	for _, step := range op.Steps {
		steps = append(steps, step.Op+" "+step.Name)
	}
	slices.Sort(steps)
	return steps
}

func (u *upgrade) onlyCorrectionsArePlanned() {
	// The queued preview has shown the steps of hosted.
	for _, name := range []string{accepted, azure, busy, killed} {
		h.Equal(u.T, "the steps planned for "+name, outline(u.Do(u.Preview(u.T.Context(), name, nil))), corrections[name])
	}
}

func (u *upgrade) rollout() api.Rollout { return h.Must(u.Rollouts(u.T.Context()))(u.T)[0] }

func (u *upgrade) rolloutFinishes() {
	t := u.T
	id := u.rollout().ID
	h.Must(u.ResumeRollout(t.Context(), id))(t)
	h.Eventually(t, "the rollout rests", func() bool { return u.rollout().State != status.Running })
	states := map[string]status.State{}
	for _, member := range h.Must(u.Members(t.Context(), id))(t) {
		states[member.Cluster] = member.State
	}
	h.Equal(t, "the rollout's clusters", states, map[string]status.State{
		accepted: status.Succeeded, busy: status.Succeeded, hosted: status.Succeeded, failed: status.Skipped, stalled: status.Skipped,
	})
	h.Equal(t, "the rollout's state", u.rollout().State, status.Succeeded)
	cloud := resources(u.Berth)
	for _, name := range []string{accepted, busy, hosted} {
		own := cloud.With("tags.cluster", name)
		h.Equal(t, "what of "+name+" has the rollout's tag", own.With("tags.fleet", "one").IDs(), own.IDs())
		h.Equal(t, "the tag in the outputs of "+name, u.Output(name).Tags["fleet"], "one")
	}
}

// nothingWasDeletedOrMadeTwice judges the upgrade, the recovery and the rollout by the sandbox's own record.
func (u *upgrade) nothingWasDeletedOrMadeTwice() {
	t := u.T
	cloud := resources(u.Berth)
	var made []string
	for _, w := range writes(u.Berth)[u.oldWrites:] {
		switch w.Op {
		case "delete":
			t.Errorf("the upgrade deleted the %s %s", w.Type, w.ID)
		case "create":
			made = append(made, w.ID)
		}
	}
	// killed and busy have the same spec, so they must have as many resources of each type.
	h.Equal(t, "the resources of "+killed, cloud.With("tags.cluster", killed).Counts(), cloud.With("tags.cluster", busy).Counts())
	// Only the two unfinished clusters make anything, and killed has adopted what it made before the kill.
	unowned := slices.Concat(made, u.cloud.With("tags.cluster", killed).IDs())
	for _, name := range []string{killed, failed} {
		for _, r := range h.Must(u.Resources(t.Context(), name))(t) {
			unowned = slices.DeleteFunc(unowned, func(id string) bool { return id == r.ID })
		}
	}
	h.Equal(t, "the resources that neither unfinished cluster has", unowned, nil)
	h.Equal(t, "the resources in the sandbox", cloud.IDs(), slices.Sorted(slices.Values(slices.Concat(u.cloud.IDs(), made))))
}

func (u *upgrade) failuresMend() {
	t := u.T
	sandbox(u.Berth, "fault", "clear")
	retry := h.Must(u.RetryOrphans(t.Context(), orphaned, nil))(t)
	u.Mend(failed)
	u.Expect(failed, status.Ready, status.True, "")
	h.Equal(t, "the steps of the orphans' retry", outline(u.Succeeds(retry.ID)), []string{"delete network-vpc"})
	h.Equal(t, "orphans", h.Must(u.Orphans(t.Context()))(t), nil)

	cloud := resources(u.Berth)
	h.Equal(t, "what is left of "+orphaned, cloud.With("tags.cluster", orphaned).IDs(), nil)
	h.Equal(t, "the VPC of "+failed, cloud.Of(typeVPC).With("tags.cluster", failed).IDs(), u.cloud.Of(typeVPC).With("tags.cluster", failed).IDs())
}

// correctionsApply repairs the clusters whose state today's program declares differently.
func (u *upgrade) correctionsApply() {
	before := resources(u.Berth).IDs()
	var drifted []string
	for _, drift := range u.Drift(hosted) {
		drifted = append(drifted, "update "+drift.Name)
	}
	slices.Sort(drifted)
	h.Equal(u.T, "the drift of "+hosted, drifted, corrections[hosted])
	for _, name := range []string{hosted, azure} {
		h.Equal(u.T, "the steps of repairing "+name, outline(u.Mend(name)), corrections[name])
		u.Expect(name, status.Drifted, status.False, status.ReasonInSync)
	}
	h.Equal(u.T, "the resources after the repairs", resources(u.Berth).IDs(), before)
}
