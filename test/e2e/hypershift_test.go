package e2e

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const hyperShiftPreset = "identity: {preset: hypershift}"

func TestAzurePresetMakesTheNodesLoadBalancerAndKeepsWhatIsAdded(t *testing.T) {
	b, cloud := start(t)
	b.Apply(onAzure("a", private+", "+hyperShiftPreset))
	list := cloud.List()
	balancer := list.Of(azure.TypeLoadBalancer).One(t)
	id := list.Named(t, "network-group").ID + "/providers/Microsoft.Network/loadBalancers/a"
	h.Equal(t, "the load balancer", balancer.ID, id)
	h.Equal(t, "its pools", balancer.Properties.Texts("backendAddressPools.name"), []string{"a"})
	h.Equal(t, "its address", balancer.Properties.Texts("frontendIPConfigurations.publicIPAddress.id"), []string{list.Named(t, "network-lb-ip").ID})
	h.Equal(t, "the pools with a way out", balancer.Properties.Texts("outboundRules.backendAddressPool.id"), []string{id + "/backendAddressPools/a"})
	h.Equal(t, "zones", list.Of(azure.TypeZone).IDs(), nil)
	h.Contains(t, run(b, 0, "", "outputs a --format hypershift-infra"), b.Output("a").Identity.Roles["disk"].ClientID)

	// The cloud provider adds a probe for a Service.
	probes, _ := balancer.Properties["probes"].([]any)
	probes = append(probes, map[string]any{"name": "router", "protocol": "Tcp", "port": 30443})
	h.OK(t, cloud.Cloud.Set(t.Context(), id, map[string]any{"probes": probes}))
	b.Force("a", "{network: {egress: None}}")
	balancer = cloud.List().Of(azure.TypeLoadBalancer).One(t)
	h.Equal(t, "the probes", balancer.Properties.Texts("probes.name"), []string{"a", "router"})
	h.Equal(t, "outbound rules without egress", balancer.Properties.Texts("outboundRules.name"), nil)
	h.Equal(t, "drift", b.Drift("a"), nil)
	b.Destroy("a")
}

func TestAzurePresetBorrowsALoadBalancerAndKeepsItsZoneUntilAsked(t *testing.T) {
	b, cloud := start(t)
	others(b, azure.TypeGroup, ownSubscription, "")
	byHand := others(b, azure.TypeLoadBalancer, ownSubscription, "loadBalancerName: a, sku: {name: Standard}, backendAddressPools: [{name: a}]")
	theirs := cloud.List()
	b.Apply(strings.Replace(onAzure("a", private+", privateLink: {managedBy: External}"), "location:", "resourceGroup: theirs, location:", 1))
	zone := cloud.List().Of(azure.TypeZone).One(t)

	b.Change("a", "{"+hyperShiftPreset+"}")
	h.Equal(t, "deletes", cloud.Writes(sandbox.OpDelete, ""), nil)
	var balancers []status.Resource
	for _, r := range h.Must(b.Resources(t.Context(), "a"))(t) {
		if r.Type == azure.TypeLoadBalancer {
			balancers = append(balancers, r)
		}
	}
	h.Equal(t, "load balancers", balancers, []status.Resource{{Type: azure.TypeLoadBalancer, Name: "network-lb", ID: byHand.ID, Borrowed: true}})

	const withoutZone = "{dns: {localZone: none}}"
	_, err := b.Propose("a", withoutZone, false)
	h.Contains(t, h.Refused(t, err, status.ReasonDestructiveChange).Detail, arm.ID(zone.ID).Name())
	b.Force("a", withoutZone)
	h.Equal(t, "zones", cloud.List().Of(azure.TypeZone).IDs(), nil)
	b.Destroy("a", theirs...)
	h.Equal(t, "what was borrowed", cloud.List(), theirs)
}

func TestThumbprintsThatLeaveTheSpecAreNoLongerTrusted(t *testing.T) {
	b, cloud := start(t)
	thumbprints := func() []string { return values(cloud.List(), "thumbprintLists") }
	authority := strings.Repeat("a", 40)
	b.Apply(small("a", "identity: {issuerUrl: 'https://oidc.example.com/a', thumbprints: ["+authority+"]}"))
	h.Equal(t, "thumbprints", thumbprints(), []string{authority})
	h.Equal(t, "thumbprints in trust", h.Must(b.Trust(t.Context(), "a"))(t).Thumbprints, []string{authority})
	b.Change("a", "{identity: {thumbprints: null}}")
	h.Equal(t, "thumbprints", thumbprints(), []string{strings.Repeat("f", 40)})
}

func TestAPresetThatAReleaseHasChangedIsDriftAndApplyingUpdatesIt(t *testing.T) {
	b, cloud := start(t)
	cluster := tiny("a", hyperShiftPreset)
	b.Apply(cluster)
	workers := func() h.Resource { return cloud.List().Of(aws.TypeRolePolicy).One(t) }
	current := workers().Properties.Text("policy")

	// The record and the cloud are made as a release with another action would have left them.
	const now, earlier = "ec2:DescribeRegions", "ec2:DescribeEarlier"
	h.Contains(t, current, now)
	b.Kill()
	cloud.Set(workers(), "policy", strings.ReplaceAll(current, now, earlier))
	db := h.Must(sql.Open("sqlite", filepath.Join(b.DataDir, "berth.db")))(t)
	h.Must(db.ExecContext(t.Context(), "UPDATE clusters SET doc = replace(doc, ?, ?)", now, earlier))(t)
	h.OK(t, db.Close())
	b.Restart()

	h.Equal(t, "what has drifted", firstDrift(b).ID, workers().ID)
	b.Apply(cluster)
	h.Equal(t, "the policy", workers().Properties.Text("policy"), current)
}
