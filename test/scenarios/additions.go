package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// MarkOf is the tags that the resource with a logical name has in the cluster "a".
func MarkOf(b *h.Berth, name string) map[string]any {
	return map[string]any{tags.KeyUID: b.Cluster("a").UID, tags.KeyResource: name}
}

// Drifted is the sorted list of the drift of the cluster "a", each entry as its kind and its ID.
func Drifted(b *h.Berth) []string {
	var lines []string
	for _, d := range b.Cluster("a").Status.Drift {
		lines = append(lines, d.Kind+" "+d.ID)
	}
	return sorted(lines)
}

// Added is what Drifted gives for additions with some IDs.
func Added(ids ...string) []string {
	var lines []string
	for _, id := range ids {
		lines = append(lines, status.DriftAdded+" "+id)
	}
	return sorted(lines)
}

// Deleted is the sorted list of the IDs that an operation deleted, or that a preview would.
func Deleted(op api.Operation) []string {
	var ids []string
	for _, step := range op.Steps {
		if step.Op == status.OpDelete {
			ids = append(ids, step.ID)
		}
	}
	return sorted(ids)
}

// AutomaticRepair changes the tag "team" by hand, and waits until the cluster "a" has put it back by itself.
func AutomaticRepair(b *h.Berth, r h.Resource) {
	b.T.Helper()
	b.Cloud.Set(r, "tags.team", "by-hand")
	b.Drift("a")
	h.Eventually(b.T, "the tag is repaired", func() bool {
		return !slices.Contains(Drifted(b), status.DriftChanged+" "+r.ID) && len(b.Cloud.List().With("tags.team", "by-hand")) == 0
	})
}

// CutOff demands that a preview of the cluster "a" with a new spec names an endpoint as cut off, and that the up rejects it.
func CutOff(b *h.Berth, cluster string, endpoint h.Resource) {
	b.T.Helper()
	rejected := func() []string {
		return b.Cloud.List().Where(func(r h.Resource) bool { return strings.EqualFold(r.Properties.Text("state"), "rejected") }).IDs()
	}
	planned := b.Do(b.Preview(b.T.Context(), "a", []byte(cluster)))
	h.Equal(b.T, "what the preview ends", Deleted(planned), []string{endpoint.ID})
	h.Equal(b.T, "an effect names the endpoint", slices.ContainsFunc(planned.Effects, func(e status.Effect) bool {
		return e.Kind == status.EffectAccessLost && strings.Contains(e.Message, endpoint.ID)
	}), true)
	h.Equal(b.T, "rejected endpoints before the up", rejected(), nil)
	h.Equal(b.T, "what the up ends", Deleted(b.Apply(cluster)), []string{endpoint.ID})
	h.Equal(b.T, "rejected endpoints", rejected(), []string{endpoint.ID})
}

func additions(t *testing.T, b *h.Berth) {
	const admin, guest = "arn:aws:iam::aws:policy/AdministratorAccess", "444444444444"
	const readOnly = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	cluster := func(principal string) string {
		return `
name: a
spec:
  aws: {region: us-east-1, account: "123456789012"}
  network: {zones: [us-east-1a], egress: None}
  endpointAccess: Private
  privateLink:
    allowedPrincipals: ["arn:aws:iam::` + principal + `:root"]
    services: [{name: s, port: 1, records: [api]}]
  identity:
    roles: [{name: r, services: [ec2.amazonaws.com], policyArns: ["` + readOnly + `"]}]
  driftPolicy: Repair
  tags: {team: a}`
	}
	add := func(typ string, properties h.Properties) h.Resource {
		return b.Cloud.Add(h.Resource{Type: typ, Properties: properties})
	}
	b.Apply(cluster(guest))
	cloud := b.Cloud.List()
	vpc, table, zone := cloud.Of(aws.TypeVPC).One(t), cloud.Named(t, "network-routes-private-us-east-1a"), cloud.Of(aws.TypeZone).One(t)

	// None of these is drift.
	peer := AddNetwork(b, "123456789012", "10.8", nil)[0]
	peering := add(aws.TypePeering, h.Properties{"vpcId": vpc.ID, "peerVpcId": peer.ID})
	route := func(block string) h.Resource {
		return add(aws.TypeRoute, h.Properties{"routeTableId": table.ID, "destinationCidrBlock": block, "vpcPeeringConnectionId": peering.ID})
	}
	privateRoute := route("10.8.0.0/16")
	association := add(aws.TypeZoneAssociation, h.Properties{"zoneId": zone.ID, "vpcId": peer.ID})
	copycat := add(aws.TypeAddress, h.Properties{"tags": MarkOf(b, "network-vpc")})
	guests := AddNetwork(b, guest, "10.9", nil, "a")
	visitor := b.Cloud.Add(h.Resource{Type: aws.TypeEndpoint, Account: guest, Properties: h.Properties{
		"vpcId": guests[0].ID, "subnetIds": []any{guests[1].ID}, "serviceName": b.Output("a").PrivateLink.Services["s"].ServiceName,
	}})
	harmless := b.Cloud.List().IDs()

	attachAdmin := func() h.Resource {
		return add(aws.TypeRoleAttachment, h.Properties{"role": "a-r", "policyArn": admin})
	}
	route("0.0.0.0/0")
	stray := add(aws.TypeRouteTable, h.Properties{"vpcId": vpc.ID, "tags": MarkOf(b, "network-routes-private-us-east-1a")})
	added := []string{attachAdmin().ID, table.ID + "_0.0.0.0/0", stray.ID}
	widened := b.Cloud.List().IDs()
	AutomaticRepair(b, zone)
	h.Equal(t, "drift after an automatic repair", Drifted(b), Added(added...))
	trust := h.Must(b.Trust(t.Context(), "a"))(t)
	h.Equal(t, "what the role permits", trust.Roles[0].Permits, []string{readOnly, admin})
	h.Equal(t, "the drift that bears on access", len(trust.Drift), 2)

	CutOff(b, cluster("555555555555"), visitor)
	h.Equal(t, "the cloud before a person's repair", b.Cloud.List().IDs(), widened)
	h.Equal(t, "what a person's repair removes", Deleted(b.Mend("a")), sorted(added))
	cloud = b.Cloud.List()
	h.Equal(t, "the cloud after it", cloud.IDs(), harmless)
	h.Equal(t, "the zone's VPCs", sorted(cloud.Of(aws.TypeZone).One(t).Properties.Texts("vpcs.vpcId")), sorted([]string{vpc.ID, peer.ID}))
	h.Equal(t, "drift after it", Drifted(b), nil)

	// IAM's console gives a profile the name of its role.
	profile := add(aws.TypeInstanceProfile, h.Properties{"name": "a-r", "role": "a-r"})
	h.Contains(t, b.Fails(b.Remove("a"), status.ReasonInUse).Error.Message, "association with VPC "+peer.ID, peering.ID, "instance profile a-r")
	h.Equal(t, "the cloud after a refused deletion", b.Cloud.List().IDs(), sorted(append(harmless, profile.ID)))
	profile.ID = "arn:aws:iam::123456789012:instance-profile/a-r" // The name alone is also the role's ID.
	for _, r := range []h.Resource{profile, association, privateRoute, peering} {
		b.Cloud.Remove(r)
	}

	// No drift check has seen these.
	attachAdmin()
	add(aws.TypeSubnet, h.Properties{
		"vpcId": vpc.ID, "availabilityZone": "us-east-1a", "cidrBlock": "10.0.250.0/24", "tags": MarkOf(b, "network-private-us-east-1a"),
	})
	b.Destroy("a", append(guests, visitor, peer, copycat)...)
}
