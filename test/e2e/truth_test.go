package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// editState changes the resources in a stack's file, and then its text.
func editState(b *h.Berth, name string, text *strings.Replacer, edit func(*apitype.ResourceV3)) {
	b.T.Helper()
	var file struct {
		Version    int                  `json:"version"`
		Features   []string             `json:"features,omitempty"`
		Checkpoint apitype.CheckpointV3 `json:"checkpoint"`
	}
	h.OK(b.T, json.Unmarshal(h.Must(os.ReadFile(b.StatePath(name)))(b.T), &file))
	for i := range file.Checkpoint.Latest.Resources {
		edit(&file.Checkpoint.Latest.Resources[i])
	}
	h.OK(b.T, os.WriteFile(b.StatePath(name), []byte(text.Replace(string(h.Must(json.Marshal(file))(b.T)))), 0o600))
	h.OK(b.T, os.RemoveAll(b.StatePath(name)+".attrs"))
}

// The first release left subnets under another token, and its refreshes put lists in the inputs.
func TestAzureStateOfTheFirstReleaseIsHealedAndNothingIsReplaced(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", ""))
	list := cloud.List()
	group := list.Of(azure.TypeSecurityGroup).One(t)
	write(b, list.Of(azure.TypeSubnet).One(t), "defaultOutboundAccess: null")
	write(b, group, "securityRules: [{name: theirs, access: Allow, direction: Inbound, priority: 500, protocol: Tcp}]")
	editState(b, "a", strings.NewReplacer("network/v20230901:Subnet", "network:Subnet"), func(r *apitype.ResourceV3) {
		r.Aliases = nil
		delete(r.Inputs, "defaultOutboundAccess")
		delete(r.Outputs, "defaultOutboundAccess")
		switch r.Type {
		case azure.TypeNetwork:
			r.Inputs["subnets"], r.Inputs["virtualNetworkPeerings"] = []any{}, []any{}
			r.IgnoreChanges = []string{"subnets", "virtualNetworkPeerings"}
		case azure.TypeSecurityGroup:
			r.Inputs["securityRules"] = []any{}
			r.IgnoreChanges, r.InitErrors = []string{"securityRules"}, []string{"context canceled"}
		}
	})
	before := cloud.List()
	h.Equal(t, "drift", b.Drift("a"), nil)
	b.Steady("a")
	h.Equal(t, "the cloud", cloud.List(), before)

	write(b, group, "provisioningState: Failed, securityRules: [{name: newer, access: Deny, direction: Inbound, priority: 400, protocol: Tcp}]")
	b.Force("a", "{tags: {k: v}, network: {egress: None}}")
	list = cloud.List()
	h.Equal(t, "others' rules after a whole update", values(list, "securityRules.name"), []string{"newer"})
	h.Equal(t, "the old subnet's implicit way out", list.Of(azure.TypeSubnet).One(t).Properties["defaultOutboundAccess"], nil)
	h.Equal(t, "deleted subnets", cloud.Writes(sandbox.OpDelete, azure.TypeSubnet), nil)
}

func TestAFailedUpdateIsNotTakenForDone(t *testing.T) {
	b, cloud := start(t, "--retry-base", "1h", "--retry-max", "1h")
	cluster := func(accounts string) string {
		return tiny("a", "identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: r, serviceAccounts: ["+accounts+"]}]}")
	}
	trusted := func() bool {
		return strings.Contains(cloud.List().Of(aws.TypeRole).One(t).Properties.Text("assumeRolePolicy"), "team:gone")
	}
	b.Apply(cluster("team/stays, team/gone"))
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeRole, Error: "AccessDenied"})
	b.Fails(b.Submit(cluster("team/stays")), "AccessDenied")
	h.Contains(t, string(h.Must(os.ReadFile(b.StatePath("a")))(t)), "initErrors")
	b.Expect("a", status.Drifted, status.Unknown, status.ReasonNotChecked)

	out, code := b.Run("", "pulumi", "a", "--unsafe", "--", "up", "--yes", "--skip-preview")
	h.Equal(t, "the plain CLI fails", code != 0, true)
	h.Contains(t, out, "trust-role-r", "pulumi refresh")

	b.Fails(b.Submit(cluster("team/stays")), "AccessDenied")
	h.Equal(t, "still trusted", trusted(), true)
	cloud.Heal()
	b.Apply(cluster("team/stays"))
	h.Equal(t, "still trusted", trusted(), false)
}

func TestAFailedNATGatewayIsDriftAndIsReplaced(t *testing.T) {
	b, cloud := start(t)
	b.Apply(small("a", ""))
	before := cloud.List()
	failed := before.Of(aws.TypeNAT).One(t)
	cloud.Set(failed, "state", "failed")
	h.Equal(t, "drift", b.Drift("a"), []status.Drift{{
		Type: failed.Type, Name: "network-nat-us-east-1a", ID: failed.ID, Kind: status.DriftChanged,
		Properties: []status.Property{{Path: "state", Want: "available", Got: "failed"}},
	}})
	b.Mend("a")
	list := cloud.List()
	nat := list.Of(aws.TypeNAT).One(t)
	h.Equal(t, "the gateway is new", nat.ID != failed.ID, true)
	h.Equal(t, "the routes' gateways", values(list, "natGatewayId"), []string{nat.ID})
	h.Equal(t, "addresses", list.Of(aws.TypeAddress).IDs(), before.Of(aws.TypeAddress).IDs())

	// One that the cloud is still making may yet fail.
	cloud.Set(nat, "state", "pending")
	id := h.Must(b.Propose("a", "{dns: {baseDomain: clusters.internal}}", false))(t)
	h.Eventually(t, "berth waits", func() bool { return strings.Contains(b.Log(), "still at work on NAT gateway") })
	b.Expect("a", status.Ready, status.False, "")
	cloud.Set(nat, "state", "available")
	b.Succeeds(id)
}

func TestPausingUndoesNoChangeMadeByHand(t *testing.T) {
	b, cloud := start(t)
	b.Apply(tiny("a", ""))
	cloud.Set(cloud.List().Of(aws.TypeVPC).One(t), "tags.cluster", "by-hand")
	drift, writes := b.Drift("a"), cloud.Writes("", "")
	h.Must(b.Propose("a", "{paused: true}", false))(t)
	b.Change("a", "{deletionProtection: true}")
	b.Expect("a", status.Ready, status.True, "")
	h.Equal(t, "writes", cloud.Writes("", ""), writes)
	h.Equal(t, "drift", b.Cluster("a").Status.Drift, drift)
	h.Equal(t, "what a repair updates", b.Mend("a").Summary.Update, 1)
}

func TestAKeyThatARolloutDroppedIsFreeForOthers(t *testing.T) {
	b, cloud := start(t)
	b.Apply(tiny("a", ""))
	rests(b, setTags(b, "{aws: {karpenter.sh/discovery: fleet}}"), status.Succeeded)
	rests(b, setTags(b, "{}"), status.Succeeded)
	cloud.Set(cloud.List().Of(aws.TypeVPC).One(t), "tags.karpenter.sh/discovery", "theirs")
	rests(b, setTags(b, "{tags: {fleet: one}}"), status.Succeeded)
	h.Equal(t, "the tag", tagValues(b, "a", "karpenter.sh/discovery"), []string{"", "theirs"})
}

func TestAResourceThatGoesJustAfterTheRefreshIsMadeAgain(t *testing.T) {
	b, cloud := start(t)
	b.Apply(small("a", ""))
	nat := cloud.List().Of(aws.TypeNAT).One(t)
	// The provider's read spends the first fault, and berth's own read the second.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: nat.Type, Delay: time.Millisecond, Times: 1})
	cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: nat.Type, Delay: 3 * time.Second, Times: 1})
	op := h.Must(b.Repair(t.Context(), "a", client.RepairOptions{}))(t)
	h.Eventually(t, "both reads have begun", func() bool { return len(h.Must(cloud.Faults(t.Context()))(t)) == 0 })
	cloud.Remove(nat)
	b.Succeeds(op.ID)
	list := cloud.List()
	h.Equal(t, "the routes' gateways", values(list, "natGatewayId"), []string{list.Of(aws.TypeNAT).One(t).ID})
}
