package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// preview demands that a preview succeeds, and that it changes neither the cloud, the state nor any cluster.
func preview(b *h.Berth, name, text string) api.Operation {
	b.T.Helper()
	look := func() []any {
		state, _ := os.ReadFile(b.StatePath(name))
		return []any{len(b.Sandbox().Writes("", "")), string(state), h.Must(b.List(b.T.Context()))(b.T)}
	}
	before := look()
	op := b.Do(b.Preview(b.T.Context(), name, []byte(text)))
	h.Equal(b.T, "the cloud, the state and the clusters after a preview", look(), before)
	return op
}

func effects(op api.Operation, kind string) (text string) {
	for _, effect := range op.Effects {
		if effect.Kind == kind {
			text += effect.Message + "\n"
		}
	}
	return text
}

// uidHash ends the names that follow from the cluster's UID, which a preview of a new cluster cannot know.
var uidHash = regexp.MustCompile(`-[0-9a-f]{8}$`)

func outline(op api.Operation) (steps []string) {
	for _, step := range op.Steps {
		steps = append(steps, step.Op+" "+uidHash.ReplaceAllString(step.Name, ""))
	}
	return slices.Sorted(slices.Values(steps))
}

func TestPreviewForetellsACreate(t *testing.T) {
	for example, billed := range map[string]string{"aws-private": "3 more × NAT gateway", "azure-private": "1 more × NAT gateway"} {
		t.Run(example, func(t *testing.T) {
			b, _ := start(t)
			text := h.Example(t, example)
			name := document.Read([]byte(text)).Name
			planned := preview(b, name, text)
			h.Contains(t, effects(planned, status.EffectCost), billed)
			h.Contains(t, effects(planned, status.EffectAccessGained), "service account velero/velero gains access")
			h.Equal(t, "what the preview left", h.Must(filepath.Glob(filepath.Join(b.DataDir, "work", "*")))(t), nil)

			h.Equal(t, "the steps of the up", outline(b.Apply(text)), outline(planned))
			again := preview(b, name, "")
			h.Equal(t, "steps and effects once it is applied", len(again.Steps)+len(again.Effects), 0)
			h.Equal(t, "conditions before and after", []status.Conditions{planned.Conditions, again.Conditions}, []status.Conditions{nil, b.Cluster(name).Status.Conditions})
			h.Equal(t, "unchanged resources", again.Summary.Same, len(planned.Steps))
		})
	}
}

func TestPreviewShowsWhatAPutWouldRefuse(t *testing.T) {
	b, cloud := start(t)
	cluster := func(network, more string) string {
		return "name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {egress: None, " + network + "}, endpointAccess: Private, " + more + "}"
	}
	const two = "zones: [us-east-1a, us-east-1b]"
	b.Apply(cluster(two, "tags: {team: one}"))

	retag := preview(b, "a", cluster(two, "tags: {team: two}"))
	h.Equal(t, "a retag's properties", retag.Steps[0].Properties, []status.Property{{Path: "tags.team", Got: "one", Want: "two"}})
	h.Equal(t, "a retag's effects", retag.Effects, nil)

	shrunk := preview(b, "a", cluster("zones: [us-east-1a]", "tags: {team: one}"))
	h.Contains(t, effects(shrunk, status.EffectSubnetRemoved), "us-east-1b", "would be deleted")
	h.Contains(t, effects(shrunk, status.EffectLinkCut), "the API server's private link (kube-apiserver-private) is cut")
	done := b.Force("a", "{network: {zones: [us-east-1a]}}")
	for _, step := range outline(done) {
		if !slices.Contains(outline(shrunk), step) && !strings.Contains(step, "record") {
			t.Errorf("the up did %q, which is not in %q", step, outline(shrunk))
		}
	}

	_, err := b.Preview(t.Context(), "a", []byte(cluster("cidr: 10.1.0.0/16", "")))
	h.Refused(t, err, status.CodeInvalid)
	_, err = b.Preview(t.Context(), "absent", nil)
	h.Refused(t, err, status.CodeNotFound)
	b.Fails(h.Must(b.Preview(t.Context(), "b", []byte("spec: {aws: {region: us-east-1, account: '210987654321'}}")))(t).ID, status.ReasonWrongAccount)

	cloud.Fault(sandbox.Fault{Op: sandbox.OpAssume, ID: "arn:aws:iam::123456789012:role/slow", Delay: time.Minute})
	slow := h.Must(b.Preview(t.Context(), "c", []byte("spec: {aws: {region: us-east-1, account: '123456789012', roleArn: 'arn:aws:iam::123456789012:role/slow'}}")))(t)
	h.Equal(t, "clusters during a preview", len(h.Must(b.List(t.Context()))(t)), 1)
	h.Must(b.Cancel(t.Context(), slow.ID))(t)
	b.Ends(slow.ID, status.Cancelled)
}

func TestPreviewCommand(t *testing.T) {
	b, _ := start(t)
	h.Contains(t, run(b, 2, small("a", ""), "preview -f - --detailed-exitcode"), "+ create VPC network-vpc", `cidrBlock: "10.0.0.0/16"`, "13 to create")
	b.Apply(small("a", ""))
	h.Contains(t, run(b, 0, "", "preview a --detailed-exitcode"), "comparing the spec", "no changes")
	h.Equal(t, "standard output", string(h.Must(b.Command("preview", "a").Output())(t)), "a (sandbox): no changes\n")
	marked := small("a", "identity: {roles: [{name: r, services: [eks.amazonaws.com], policy: {Statement: [{Effect: Allow, Action: 's3:*', Resource: 'arn:aws:s3:::<b>|```'}]}}]}")
	h.Contains(t, run(b, 0, marked, "preview -f - -o markdown"), "### berth preview of a (sandbox)", "| access-gained | AWS service eks", "statement `{", "`\\|```` ```", "````diff")
	h.Contains(t, run(b, 1, small("a", "tgas: {}"), "preview -f -"), `did you mean "tags"`)
}
