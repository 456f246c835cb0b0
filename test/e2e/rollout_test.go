package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// tiny is the cheapest cluster. Its tag "cluster" lets a fault single it out.
func tiny(name, more string) string {
	return fmt.Sprintf("name: %s\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], egress: None}, tags: {cluster: %[1]s}, %s}", name, more)
}

// fleet creates the clusters c00, c01 and so on.
func fleet(b *h.Berth, count int) (names []string) {
	b.T.Helper()
	var ids []string
	for i := range count {
		names = append(names, fmt.Sprintf("c%02d", i))
		ids = append(ids, b.Submit(tiny(names[i], "")))
	}
	for _, id := range ids {
		b.Succeeds(id)
	}
	return names
}

func setTags(b *h.Berth, body string) string {
	b.T.Helper()
	return h.Must(b.SetPlatformTags(b.T.Context(), []byte(body), client.TagOptions{}))(b.T).ID
}

// rests demands that a rollout stops running in a state, and returns it once its last cluster is done.
func rests(b *h.Berth, id string, state status.State) (r api.Rollout) {
	b.T.Helper()
	h.Eventually(b.T, "the rollout rests", func() bool {
		r = h.Must(b.Rollout(b.T.Context(), id))(b.T)
		return r.State != status.Running && r.Running == 0
	})
	h.Equal(b.T, fmt.Sprintf("the state of %+v", r), r.State, state)
	return r
}

// tagValues are the values, "" for none, that a tag has over all of a cluster's resources.
func tagValues(b *h.Berth, name, key string) (values []string) {
	for _, r := range b.Cloud.List().With("tags."+tags.KeyUID, b.Cluster(name).UID) {
		values = append(values, r.Properties.Tags()[key])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func denyRetag(cloud *h.Sandbox, name string) {
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeVPC, Match: map[string]string{"tags.cluster": name}, Error: "UnauthorizedOperation"})
}

func TestRolloutOverTwentyClustersSurvivesFailuresAndARestart(t *testing.T) {
	b, cloud := start(t, "--retry-base", "2s", "--retry-max", "20s")
	names := fleet(b, 20)
	before := cloud.List().IDs()
	denyRetag(cloud, "c02")
	denyRetag(cloud, "c04")

	id := setTags(b, "{tags: {fleet: one}, strategy: {maxFailures: 1}}")
	paused := rests(b, id, status.Paused)
	h.Equal(t, "counts after waves of 1, 2 and 4", paused.Counts, status.Counts{Total: 20, Pending: 13, Succeeded: 5, Failed: 2})
	b.Expect("c02", status.TagsPropagated, status.False, status.ReasonAccessDenied)
	b.Expect("c02", status.Ready, status.True, "")

	b.Change("c19", "{tags: {own: x}}")
	h.Equal(t, "a cluster that the rollout has not reached", tagValues(b, "c19", "fleet"), []string{""})
	b.Apply(tiny("new", ""))
	h.Equal(t, "a new cluster", tagValues(b, "new", "fleet"), []string{"one"})
	b.Succeeds(b.Remove("new"))
	creates := len(cloud.Writes(sandbox.OpCreate, ""))

	cloud.Heal()
	h.Must(b.ResumeRollout(t.Context(), id))(t)
	h.Eventually(t, "the next wave has begun to write", func() bool { return slices.Contains(tagValues(b, "c07", "fleet"), "one") })
	b.Restart()
	h.Equal(t, "counts at the end", rests(b, id, status.Succeeded).Counts, status.Counts{Total: 20, Succeeded: 20})
	waves := map[int]int{}
	for _, member := range h.Must(b.Members(t.Context(), id))(t) {
		waves[member.Wave]++
	}
	h.Equal(t, "the sizes of the waves", waves, map[int]int{1: 1, 2: 2, 3: 4, 4: 8, 5: 5})
	for _, name := range names {
		h.Equal(t, "the tag on "+name, tagValues(b, name, "fleet"), []string{"one"})
		h.Equal(t, "the outputs of "+name, b.Output(name).Tags["fleet"], "one")
		b.Expect(name, status.TagsPropagated, status.True, "")
	}
	h.Equal(t, "resources", cloud.List().IDs(), before)
	h.Equal(t, "creates", len(cloud.Writes(sandbox.OpCreate, "")), creates)
	b.Steady("c07")
}

func TestRolloutChangesTagsAndNothingElse(t *testing.T) {
	b, cloud := start(t)
	b.Apply(tiny("a", ""))
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeSubnet, Error: "UnauthorizedOperation"})
	b.Fails(h.Must(b.Propose("a", "{paused: true, tags: {late: x}, network: {zones: [us-east-1a, us-east-1b]}}", false))(t), "UnauthorizedOperation")
	cloud.Heal()
	cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: aws.TypeVPC, Delay: time.Minute})
	id := h.Must(b.Propose("a", "{paused: false}", false))(t)
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	cloud.Heal()
	before := cloud.List().IDs()

	rests(b, setTags(b, "{tags: {fleet: one}}"), status.Succeeded)
	h.Equal(t, "resources", cloud.List().IDs(), before)
	h.Equal(t, "what has the platform's tag", cloud.List().With("tags.fleet", "one").IDs(), cloud.List().Marked().IDs())
	h.Equal(t, "what of that has the tag of the unfinished change", cloud.List().With("tags.fleet", "one").With("tags.late", "x").IDs(), nil)
	b.Expect("a", status.Ready, status.False, status.ReasonCancelled)
}

func TestRefusedClusterKeepsItsTagsAndHoldsUpNoOther(t *testing.T) {
	b, _ := start(t)
	b.Apply(tiny("controller", "loadBalancerController: true"))
	b.Apply(tiny("plain", ""))
	b.Apply(small("wins", "tags: {note: mine}"))
	const body = "{tags: {note: two words}}"

	forecast := h.Must(b.DryRunPlatformTags(t.Context(), []byte(body)))(t)
	h.Equal(t, "clusters that would change, and be refused", [][]string{forecast.Changed, {forecast.Refused[0].Cluster}}, [][]string{{"plain"}, {"controller"}})
	h.Equal(t, "tags after a dry run", h.Must(b.PlatformTags(t.Context()))(t).Tags, nil)

	out, code := b.Run(body, "tags", "-f", "-")
	h.Equal(t, "the exit code after "+out, code, 0)
	h.Contains(t, out, "1 of 1 succeeded", "1 refused")
	h.Equal(t, "the tag", slices.Concat(tagValues(b, "controller", "note"), tagValues(b, "plain", "note"), tagValues(b, "wins", "note")), []string{"", "two words", "mine"})
	h.Contains(t, b.Expect("controller", status.TagsPropagated, status.False, status.ReasonTagsInvalid).Message, "note")
	h.Equal(t, "a rollout of the same tags", h.Must(b.SetPlatformTags(t.Context(), []byte(body), client.TagOptions{}))(t), nil)

	b.Change("controller", "{loadBalancerController: false}")
	h.Equal(t, "the tag once the spec allows it", tagValues(b, "controller", "note"), []string{"two words"})
	b.Expect("controller", status.TagsPropagated, status.True, "")
}

func TestRolloutIsSupersededAndAborted(t *testing.T) {
	b, cloud := start(t, "--retry-base", "1m", "--retry-max", "1m")
	fleet(b, 2)
	denyRetag(cloud, "c00")
	first := setTags(b, "{tags: {fleet: one}}")
	rests(b, first, status.Paused)
	second := setTags(b, "{tags: {fleet: two}}")
	h.Equal(t, "the successor", rests(b, first, status.Superseded).SupersededBy, second)
	rests(b, second, status.Paused)

	out, _ := b.Run("", "rollouts", "abort", second)
	h.Contains(t, out, "aborted")
	_, err := b.ResumeRollout(t.Context(), second)
	h.Refused(t, err, status.CodeRolloutEnded)
	h.Equal(t, "a cluster that neither reached", tagValues(b, "c01", "fleet"), []string{""})

	cloud.Heal()
	rests(b, h.Must(b.SetPlatformTags(t.Context(), []byte("{tags: {fleet: two}}"), client.TagOptions{Restart: true}))(t).ID, status.Succeeded)
	h.Equal(t, "both after a restarted rollout", slices.Concat(tagValues(b, "c00", "fleet"), tagValues(b, "c01", "fleet")), []string{"two", "two"})
	out, _ = b.Run("", "rollouts")
	h.Contains(t, out, first, "superseded", second, "succeeded")
}

func TestRolloutTellsWhatItTaggedAndTheDriftIntervalCanChange(t *testing.T) {
	b, cloud := start(t, "--retry-base", "1h", "--retry-max", "1h", "--drift-interval", "0")
	b.Apply(tiny("a", ""))
	cloud.Add(h.Resource{Type: aws.TypeRole, Properties: h.Properties{"name": "stalled-r"}})
	b.Fails(b.Submit(tiny("stalled", "identity: {roles: [{name: r, services: [eks.amazonaws.com]}]}")), status.ReasonAlreadyExists)
	denyRetag(cloud, "a")
	id := setTags(b, "{tags: {fleet: one}}")
	rests(b, id, status.Paused)

	// The cluster's own retry is an hour away.
	cloud.Heal()
	h.Must(b.ResumeRollout(t.Context(), id))(t)
	h.Equal(t, "counts", rests(b, id, status.Succeeded).Counts, status.Counts{Total: 2, Succeeded: 1, Skipped: 1})
	h.Equal(t, "the tag", tagValues(b, "a", "fleet"), []string{"one"})
	h.Contains(t, h.Must(b.Members(t.Context(), id))(t)[1].Message, "stalled with AlreadyExists")

	cloud.Set(cloud.List().Of(aws.TypeVPC).With("tags.cluster", "a").One(t), "tags.fleet", "other")
	b.Flags = []string{"--drift-interval", "1s"}
	b.Restart()
	b.Becomes("a", status.Drifted)
}

func TestLastTagIsRemovedEverywhere(t *testing.T) {
	b, _ := start(t)
	rests(b, setTags(b, "{aws: {fleet: one}}"), status.Succeeded)
	b.Apply(small("a", "endpointAccess: Private, tags: {own: x}"))
	b.Change("a", "{tags: null}")
	rests(b, setTags(b, "{}"), status.Succeeded)
	h.Equal(t, "what is left of both tags", slices.Concat(tagValues(b, "a", "own"), tagValues(b, "a", "fleet")), []string{"", ""})
	h.Equal(t, "defaultTags", b.Output("a").DefaultTags, "")
	b.Steady("a")
}

func TestUnknownKubernetesContextBlocksNeitherProvisioningNorTeardown(t *testing.T) {
	b, _ := start(t)
	b.Apply(tiny("a", "kubernetes: {management: {context: later, namespace: clusters}}"))
	b.Expect("a", status.Ready, status.True, "")
	b.Expect("a", status.KubernetesSynced, status.False, status.ReasonContextUnknown)
	b.Destroy("a")
}
