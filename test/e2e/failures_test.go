package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	awssim "github.com/berth-infra/berth/stacks/aws/sim"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

func TestThrottledCreatesAllFinishWithinTheirOperations(t *testing.T) {
	b, cloud := start(t)
	const count = 20
	var ids []string
	for i := range count {
		name := fmt.Sprint("c", i)
		cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Match: map[string]string{"tags.Name": name + "-vpc"}, Error: "RequestLimitExceeded", Times: 1})
		ids = append(ids, b.Submit(small(name, "")))
	}
	for _, id := range ids {
		if op := b.Succeeds(id); op.Attempt < 2 {
			t.Fatalf("%s was never throttled", op.Cluster)
		}
	}
	h.Equal(t, "VPCs", len(cloud.List().Of(aws.TypeVPC)), count)
}

func TestNewerSpecSupersedesAQueuedOne(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Delay: 2 * time.Second})
	first := b.Submit(small("a", ""))
	h.Equal(t, "the operation that an unchanged spec joins", b.Submit(small("a", "")), first)
	began(b, first, aws.TypeVPC)
	second, third := b.Submit(small("a", "tags: {v: two}")), b.Submit(small("a", "tags: {v: three}"))
	h.Equal(t, "what superseded the second", b.Ends(second, status.Superseded).SupersededBy, third)
	b.Succeeds(first)
	b.Succeeds(third)
	h.Equal(t, "the tag", cloud.List().Named(t, "network-vpc").Properties.Tags()["v"], "three")
}

func TestVanishedVPCWaitsForRepair(t *testing.T) {
	b, cloud := start(t)
	b.Apply(small("a", "endpointAccess: Private"))
	before := cloud.List()
	cloud.Remove(before.Named(t, "network-vpc"))
	h.Equal(t, "the drift", b.Drift("a"), []status.Drift{{Type: aws.TypeVPC, Name: "network-vpc", ID: before.Named(t, "network-vpc").ID, Kind: status.DriftMissing}})
	b.Expect("a", status.Ready, status.False, status.ReasonResourceMissing)
	b.Fails(b.Submit(small("a", "endpointAccess: Private, tags: {a: b}")), status.ReasonResourceMissing)
	h.Equal(t, "VPCs before the repair", len(cloud.List().Of(aws.TypeVPC)), 0)
	b.Mend("a")
	b.Expect("a", status.Ready, status.True, "")
	h.Equal(t, "resources after the repair", cloud.List().Counts(), before.Counts())
	b.Destroy("a")
}

func TestZonesStayPinnedAndLosingOneNeedsConsent(t *testing.T) {
	b, cloud := start(t)
	var zones h.Resources
	addZone := func(name, kind string) {
		zones = append(zones, cloud.Add(h.Resource{Type: "aws:index/availabilityZone:AvailabilityZone", Properties: h.Properties{"name": name, "zoneId": name + "-id", "zoneType": kind}}))
	}
	addZone("us-east-1-atl-1a", "local-zone")
	b.Apply(h.Example(t, "aws-minimal") + "  endpointAccess: Private\n")
	before := b.Output("minimal").Network.WorkerSubnets
	h.Equal(t, "the first zone", before[0].Zone, "us-east-1a")
	addZone("us-east-1-bos-1a", "availability-zone")
	b.Steady("minimal")

	b.Force("minimal", "{network: {zones: [us-east-1c, us-east-1a]}}")
	h.Equal(t, "the subnets that stay", b.Output("minimal").Network.WorkerSubnets, []spec.SubnetOutputs{before[0], before[2]})
	h.Equal(t, "a reordering's operation", h.Must(b.Propose("minimal", "{network: {zones: [us-east-1a, us-east-1c]}}", false))(t), "")
	op := b.Change("minimal", "{network: {workerSubnets: [{name: w1, zone: us-east-1a}, {name: w2, zone: us-east-1a}]}}")
	h.Equal(t, "replaced and deleted", op.Summary.Replace+op.Summary.Delete, 0)
	b.Force("minimal", "{network: {workerSubnets: [{name: w1, zone: us-east-1a, cidr: 10.0.200.0/24}]}}")
	h.Equal(t, "the moved subnet", b.Output("minimal").Network.WorkerSubnets[0].CIDR, "10.0.200.0/24")
	b.Steady("minimal")
	b.Destroy("minimal", zones...)
}

func TestOthersTagsSurviveOnlyUnderKeptPrefixes(t *testing.T) {
	b, cloud := start(t, "--keep-tag-prefix", "acme.com/")
	b.Apply(small("a", "tags: {acme.com/ours: x}"))
	subnet := cloud.List().Named(t, "network-private-us-east-1a")
	for _, key := range []string{"acme.com/theirs", "kubernetes.io/cluster/other", "stray"} {
		cloud.Set(subnet, "tags."+key, "shared")
	}
	h.Equal(t, "the drift", b.Drift("a")[0].Properties, []status.Property{{Path: "tags.stray", Got: "shared"}})
	h.Equal(t, "the drift at a second look", len(b.Drift("a")), 1)
	b.Mend("a")
	b.Change("a", "{tags: null}")
	tags := cloud.List().Named(t, "network-private-us-east-1a").Properties.Tags()
	h.Equal(t, "tags", []string{tags["acme.com/theirs"], tags["kubernetes.io/cluster/other"], tags["stray"], tags["acme.com/ours"]}, []string{"shared", "shared", "", ""})
}

func TestManyClustersComeAndGoOnBorrowedSubnets(t *testing.T) {
	b, cloud := start(t)
	theirs := scenarios.AddNetwork(b, awssim.AmbientAccount, "10.8", nil, "a")
	// With room for two more tags, three clusters in turn show what sixty would on an empty subnet.
	for i := range 47 {
		cloud.Set(theirs[1], fmt.Sprint("tags.k", i), "v")
	}
	before := cloud.List()
	for _, name := range []string{"a", "b", "c"} {
		b.Apply(fmt.Sprintf("name: %s\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {id: %s, controlPlaneSubnets: [{id: %s}], workerSubnets: [{id: %[3]s}]}}",
			name, theirs[0].ID, theirs[1].ID))
		b.Destroy(name, theirs...)
	}
	h.Equal(t, "the cloud", cloud.List(), before)
}
