package scenarios

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/walk"
)

// life takes a private cluster with an issuer through all that lies between its creation and its deletion. After each step
// the walker holds berth's claims to the cloud, and checks that all that others wrote is as they left it.
// trust is the write that takes a service account's access away.
func life(t *testing.T, b *h.Berth, w *walk.Walker, platform walk.Platform, trust walk.Write) {
	// The first writes are made before a refresh has seen them, the next ones after.
	w.Take(walk.Step{Before: w.Everywhere(1), Action: walk.Refresh})
	w.Take(walk.Step{Action: walk.Rollout, PlatformTags: map[string]string{"fleet": "one", "cost-center": "0042"}})
	w.Take(walk.Step{Action: walk.Refresh})
	w.Take(walk.Step{Before: w.Everywhere(2), Action: walk.Rollout, PlatformTags: map[string]string{"fleet": "two"}})

	// The other changes make the provider write to resources that hold others' writes.
	changed := walk.Smallest(platform)
	changed.ServiceAccounts = changed.ServiceAccounts[:1]
	changed.Tags = map[string]string{"team": "billing"}
	changed.Port = 8443
	changed.Egress = false
	operations := w.Take(walk.Step{Before: w.Everywhere(3), Action: walk.Apply, Cluster: changed, Trouble: walk.DeniedAgain, Write: trust, WhileDenied: func() {
		trusting := b.Cloud.List().Where(func(r h.Resource) bool {
			return strings.Contains(r.Properties.Text("assumeRolePolicy")+r.Properties.Text("subject"), "system:serviceaccount:velero:agent")
		})
		h.Equal(t, "what still trusts the service account", len(trusting), 1)
		b.Expect(walk.Name, status.Ready, status.False, "")
	}})
	if len(operations) < 3 {
		t.Fatalf("want a denied change, a denied retry and a retry that succeeds, have %+v", operations)
	}
	for _, denied := range operations[:2] {
		h.Equal(t, "the error of a denied change", denied.Error.Code, h.DenialCode(trust.Type))
		h.Equal(t, "why the cluster is not ready", denied.Conditions.Get(status.Ready).Reason, status.ReasonAccessDenied)
	}
	w.Take(walk.Step{Action: walk.Refresh})
}

func awsLife(t *testing.T, b *h.Berth) {
	w := walk.New(b)
	w.Take(walk.Step{Action: walk.Apply, Cluster: walk.Smallest(walk.AWS)})
	life(t, b, w, walk.AWS, walk.Write{Op: h.Update, Type: aws.TypeRole})
	w.Take(walk.Step{Action: walk.Delete})
}

// AzureLife is the whole life of a cluster on Azure, which only the sandbox has.
func AzureLife(t *testing.T, b *h.Berth) {
	w := walk.New(b)
	w.Take(walk.Step{Action: walk.Apply, Cluster: walk.Smallest(walk.Azure)})
	network := arm.ID(b.Cloud.List().Of(azure.TypeNetwork).One(t).ID)
	subnet := b.Cloud.Add(h.Resource{Type: azure.TypeSubnet, Properties: h.Properties{
		"resourceGroupName": network.GroupName(), "virtualNetworkName": network.Name(), "subnetName": "theirs", "addressPrefix": "10.0.200.0/24",
	}})
	life(t, b, w, walk.Azure, walk.Write{Op: h.Delete, Type: azure.TypeCredential})
	h.Equal(t, "others' subnet", b.Cloud.List().With("addressPrefix", "10.0.200.0/24").IDs(), []string{subnet.ID})
	b.Cloud.Remove(subnet)
	w.Take(walk.Step{Action: walk.Delete})
}
