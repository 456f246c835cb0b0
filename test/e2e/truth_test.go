package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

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

func TestAKeyThatARolloutDroppedIsFreeForOthers(t *testing.T) {
	b, cloud := start(t)
	b.Apply(tiny("a", ""))
	rests(b, setTags(b, "{aws: {karpenter.sh/discovery: fleet}}"), status.Succeeded)
	rests(b, setTags(b, "{}"), status.Succeeded)
	cloud.Set(cloud.List().Of(aws.TypeVPC).One(t), "tags.karpenter.sh/discovery", "theirs")
	rests(b, setTags(b, "{tags: {fleet: one}}"), status.Succeeded)
	h.Equal(t, "the tag", tagValues(b, "a", "karpenter.sh/discovery"), []string{"", "theirs"})
}
