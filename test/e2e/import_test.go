package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

var (
	awsPlace   = api.Place{Account: "123456789012", Region: "us-east-1"}
	azurePlace = api.Place{Subscription: ownSubscription}
	shopGroup  = arm.Group(ownSubscription, "shop")

	shopOnAWS   = api.ImportRequest{Name: "shop", Place: awsPlace, Network: "vpc-01", Roles: []string{"shop-web", "Nodes"}, DNSZones: []string{"Z01"}}
	shopOnAzure = api.ImportRequest{Name: "shop", Place: azurePlace, Network: string(shopGroup.Provided(arm.Networks, "shop-vnet"))}
)

// buildShop adds what another tool made for a request, and returns it.
func buildShop(b *h.Berth, request api.ImportRequest) h.Resources {
	b.T.Helper()
	text := h.Must(os.ReadFile("testdata/terraform-" + request.Spec().Platform() + ".yaml"))(b.T)
	var resources []h.Resource
	h.OK(b.T, yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "GROUP", string(shopGroup))), &resources))
	for _, r := range resources {
		r.Account = request.Account + request.Subscription
		r.Region = request.Region
		b.Cloud.Add(r)
	}
	return b.Cloud.List()
}

func imported(b *h.Berth, request api.ImportRequest) api.Import {
	b.T.Helper()
	return h.Must(b.Import(b.T.Context(), request))(b.T)
}

func textOf(cluster spec.Cluster) string { return string(cloud.Encode(cluster)) }

// unmarked is the cloud as it would be without berth's two tags.
func unmarked(list h.Resources) map[string]h.Properties {
	byID := map[string]h.Properties{}
	for _, r := range list {
		properties := r.Properties.Clone()
		maps.DeleteFunc(properties.Object("tags"), func(key string, _ any) bool { return key == tags.KeyUID || key == tags.KeyResource })
		if len(properties.Object("tags")) == 0 {
			delete(properties, "tags")
		}
		byID[r.Type+" "+r.ID] = properties
	}
	return byID
}

// adoptsAsIs demands that applying a cluster adopts count resources, and changes nothing in the cloud but their marks.
func adoptsAsIs(b *h.Berth, cluster spec.Cluster, count int) {
	b.T.Helper()
	before := b.Cloud.List()
	h.Equal(b.T, "the adoption", b.Apply(textOf(cluster)).Summary, status.Summary{Adopt: count})
	h.Equal(b.T, "the cloud after it", unmarked(b.Cloud.List()), unmarked(before))
	h.Equal(b.T, "drift after it", b.Drift(cluster.Name), nil)
}

func scanned(b *h.Berth, place api.Place) map[string]int {
	b.T.Helper()
	counts := map[string]int{}
	for _, item := range h.Must(b.Scan(b.T.Context(), place))(b.T) {
		counts[item.Cluster+" "+string(item.Why)]++
	}
	return counts
}

func unprotect(b *h.Berth, name string) { b.Change(name, "{deletionProtection: false}") }

const (
	// shopResources counts what the stack takes on AWS: all but the main table and one route. shopMarks take tags.
	shopResources = 32
	shopMarks     = 22
)

func TestAnImportedVPCIsAdoptedAsItIsAndThenLivesLikeAnyOther(t *testing.T) {
	b, sandboxed := start(t)
	before := buildShop(b, shopOnAWS)
	var found api.Import
	var preview api.Operation
	writesNothing(b, "an import and its preview", func() {
		found = imported(b, shopOnAWS)
		preview = b.Do(b.Preview(t.Context(), "shop", []byte(textOf(found.Cluster))))
	})
	network := found.Cluster.Spec.Network
	h.Equal(t, "the workers' subnets", []string{network.WorkerSubnets[0].Name, network.WorkerSubnets[1].Name}, []string{"nodes a", "nodes b"})
	h.Equal(t, "the rest", []any{network.Egress, network.ClusterName, network.PodSubnets.Entries[0].Name, network.Endpoints},
		[]any{topology.Single, "shop-eks", "shop-pods-a", []string{"s3", "sts"}})
	h.Equal(t, "what is left", found.Left, []spec.Left{
		{Type: aws.TypeRoute, ID: "rtb-0a_203.0.113.0/24", Message: "route 203.0.113.0/24 to nat-01 in rtb-0a stays as it is"},
	})
	h.Equal(t, "the preview", preview.Summary, status.Summary{Adopt: shopResources})
	for _, step := range preview.Steps {
		for _, property := range step.Properties {
			h.Equal(t, "whether "+property.Path+" of "+step.Name+" is a mark", strings.HasPrefix(property.Path, "tags.berth-"), true)
		}
	}
	h.Equal(t, "its effects", len(preview.Effects), 1)
	h.Equal(t, "the effect", preview.Effects[0].Kind, status.EffectAdopted)

	adoptsAsIs(b, found.Cluster, shopResources)
	h.Equal(t, "marked resources", len(b.Cloud.List().Marked()), shopMarks)
	h.Equal(t, "the scan of a live cluster", scanned(b, awsPlace), nil)
	_, err := b.Delete(t.Context(), "shop", client.DeleteOptions{})
	h.Refused(t, err, status.CodeDeletionProtected)

	b.Change("shop", "{tags: {cost: one, Team: ours}}")
	h.Equal(t, "a role's tags, in which IAM ignores letter case", b.Cloud.List().Named(t, "trust-role-web").Properties.Tags()["team"], "")
	grown := b.Change("shop", "{network: {zones: [us-east-1a, us-east-1b, us-east-1c]}, tags: {Team: null}}")
	var made []string
	for _, step := range grown.Steps {
		if step.Op != status.OpUpdate {
			made = append(made, step.Op+" "+step.Name)
		}
	}
	h.Equal(t, "what a zone adds", slices.Sorted(slices.Values(made)), []string{
		"create network-association-private-us-east-1c", "create network-private-us-east-1c", "create network-public-us-east-1c",
	})
	now := b.Cloud.List()
	added := now.Named(t, "network-private-us-east-1c")
	h.Equal(t, "its table", now.With("subnetId", added.ID).One(t).Properties.Text("routeTableId"), "rtb-01")
	h.Equal(t, "the endpoint's subnets", now.Named(t, "network-endpoint-sts").Properties.Texts("subnetIds"), []string{added.ID, "subnet-0a2"})
	for _, was := range before {
		is := now.Of(was.Type).Where(func(r h.Resource) bool { return r.ID == was.ID }).One(t)
		h.Equal(t, "the Name of "+was.ID, is.Properties.Tags()["Name"], was.Properties.Tags()["Name"])
		h.Equal(t, "whether "+was.ID+" gives public addresses", is.Properties["mapPublicIpOnLaunch"], was.Properties["mapPublicIpOnLaunch"])
	}
	h.Equal(t, "drift with the zone", b.Drift("shop"), nil)

	// A way out that did not come with the table is drift, and a dropped subnet needs consent.
	route := sandboxed.Add(h.Resource{Type: aws.TypeRoute, Properties: h.Properties{"routeTableId": "rtb-0b", "destinationCidrBlock": "0.0.0.0/0", "gatewayId": "igw-01"}})
	h.Equal(t, "drift with a new route", len(b.Drift("shop")), 1)
	sandboxed.Remove(route)
	h.Equal(t, "what dropping the pods' subnet deletes", b.Force("shop", "{network: {podSubnets: null}}").Summary.Delete, 2)
	unprotect(b, "shop")
	b.Destroy("shop")
}

func TestWhatHappensToAdoptedResourcesIsSeenAndMendedWithCare(t *testing.T) {
	b, sandboxed := start(t)
	before := buildShop(b, shopOnAWS)
	found := imported(b, shopOnAWS).Cluster
	found.Spec.DriftPolicy = spec.DriftRepair
	b.Apply(textOf(found))
	withID := func(id string) h.Resource { return before.Where(func(r h.Resource) bool { return r.ID == id }).One(t) }

	// A role that was dropped and made again can be adopted again.
	without := found
	without.Spec = found.Spec.Clone()
	without.Spec.Identity.Roles = without.Spec.Identity.Roles[:1]
	without.Spec.Adopt.Roles = without.Spec.Adopt.Roles[:1]
	b.Succeeds(h.Must(b.Put(t.Context(), "shop", []byte(textOf(without)), client.WriteOptions{AllowDestructive: true}))(t).OperationID)
	for _, r := range before.Where(func(r h.Resource) bool { return r.ID == "Nodes" || r.Properties.Text("role") == "Nodes" }) {
		sandboxed.Add(r)
	}
	h.Equal(t, "whether the role is adopted again", b.Apply(textOf(found)).Summary.Adopt > 0, true)

	// The zone needs the VPC's DNS, which is therefore berth's. The group would come back with berth's wider rule.
	_, code := b.Run("", "sandbox", "set", "vpc-01", "enableDnsSupport=false")
	h.Equal(t, "the exit code", code, 0)
	sandboxed.Remove(withID("vpce-02"))
	sandboxed.Remove(withID("sg-01"))
	writesNothing(b, "a drift check", func() {
		h.Contains(t, string(cloud.Encode(b.Drift("shop"))), "enableDnsSupport", "network-endpoint-sts")
		h.Contains(t, b.Expect("shop", status.Drifted, status.True, "").Message, "only a person may repair that")
		b.Expect("shop", status.Reconciling, status.False, "")
	})
	sandboxed.Remove(withID("subnet-0b3"))
	b.Drift("shop")
	b.Expect("shop", status.Ready, status.False, status.ReasonResourceMissing)
	b.Mend("shop")
	h.Equal(t, "drift after the repair", b.Drift("shop"), nil)
}

func TestAnImportedVNetIsAdoptedAsItIsAndThenLivesLikeAnyOther(t *testing.T) {
	b, _ := start(t)
	buildShop(b, shopOnAzure)
	found := imported(b, shopOnAzure)
	h.Equal(t, "what is left", found.Left, nil)
	h.Equal(t, "the preview", b.Do(b.Preview(t.Context(), "shop", []byte(textOf(found.Cluster)))).Summary, status.Summary{Adopt: 9})
	adoptsAsIs(b, found.Cluster, 9)
	h.Equal(t, "writes beside the six marks", len(b.Sandbox().Writes("", "")), 6)

	b.Change("shop", "{tags: {cost: one}}")
	h.Equal(t, "what a subnet adds", b.Change("shop", "{network: {workerSubnets: [{name: Nodes, cidr: 10.7.2.0/23}, {name: more}]}}").Summary,
		status.Summary{Create: 1, Same: 9})
	subnets := b.Cloud.List().Of(azure.TypeSubnet)
	for _, path := range []string{"natGateway.id", "networkSecurityGroup.id"} {
		h.Equal(t, "the new subnet's "+path, subnets.With("subnetName", "more").One(t).Properties.Texts(path), subnets.With("subnetName", "Nodes").One(t).Properties.Texts(path))
	}
	h.Equal(t, "the network's own tag", b.Cloud.List().Named(t, "network-vpc").Properties.Tags()["Terraform"], "true")
	h.Equal(t, "drift with the subnet", b.Drift("shop"), nil)

	unprotect(b, "shop")
	b.Do(b.Delete(t.Context(), "shop", client.DeleteOptions{Retain: true}))
	h.Equal(t, "the scan", scanned(b, azurePlace), map[string]int{"shop retained": 6})
	adoptsAsIs(b, imported(b, shopOnAzure).Cluster, 10)
	unprotect(b, "shop")
	b.Destroy("shop")
}

func TestAnAdoptionThatWouldDoHarmIsRefusedBeforeAnyWrite(t *testing.T) {
	b, sandboxed := start(t)
	before := buildShop(b, shopOnAWS)
	cluster := imported(b, shopOnAWS).Cluster
	edited := func(old, changed string) string {
		h.Contains(t, textOf(cluster), old)
		return strings.ReplaceAll(textOf(cluster), old, changed)
	}

	operator := *b.Client
	operator.Token = h.Must(b.CreateToken(t.Context(), api.TokenRequest{Caller: access.Caller{Name: "ops", Grant: access.Grant{Role: access.Operator}}}))(t).Secret
	_, err := operator.Put(t.Context(), "shop", []byte(textOf(cluster)), client.WriteOptions{})
	h.Equal(t, "the field that needs an admin", h.Refused(t, err, status.CodeForbidden).Errors[0].Field, "spec.adopt")
	_, err = operator.Import(t.Context(), shopOnAWS)
	h.Refused(t, err, status.CodeForbidden)
	_, err = b.Put(t.Context(), "shop", []byte(edited(`"egress":"Single"`, `"egress":"None"`)), client.WriteOptions{})
	h.Contains(t, h.Refused(t, err, status.CodeInvalid).Detail, "spec.adopt.natGateways[0].id", "would delete it")

	writesNothing(b, "refused adoptions", func() {
		for _, c := range []struct{ old, changed, want string }{
			{"172.20.8.0/21", "172.20.8.0/22", `subnet-0b2 would be replaced, since its cidrBlock is "172.20.8.0/21"`},
			{`"routeTable":"rtb-0b"`, `"routeTable":"rtb-0a"`, "subnet-0b3 is associated with rtb-0b, and not with rtb-0a"},
			{"pictures/*", "*", "would change, since its policy is"},
			{`"services":["ec2.amazonaws.com"]`, `"services":["ec2.amazonaws.com","eks.amazonaws.com"]`, "would change, since its assumeRolePolicy is"},
			{`"name":"web",`, `"name":"web","policyArns":["arn:aws:iam::aws:policy/AdministratorAccess"],`, "role shop-web lacks a policy"},
			{"igw-01", "igw-02", "spec.adopt.internetGateway: internet gateway igw-02 does not exist"},
		} {
			h.Contains(t, b.Fails(b.Submit(edited(c.old, c.changed)), status.ReasonUnresolvable).Error.Message, c.want)
		}
		table := before.Where(func(r h.Resource) bool { return r.ID == "rtb-01" }).One(t)
		sandboxed.Set(table, "tags."+tags.KeyUID, "someone-elses")
		h.Contains(t, b.Fails(b.Submit(textOf(cluster)), status.ReasonAlreadyExists).Error.Message, "rtb-01 bears the mark of another cluster, someone-elses")
		h.Equal(t, "the scan", scanned(b, awsPlace), map[string]int{"someone-elses unknown": 1})
		sandboxed.Untag(table, tags.KeyUID)
	})

	// The roles cannot be marked, so the adoption stops halfway. Deleting the cluster then deletes nothing.
	sandboxed.DenyWrites(h.Update, aws.TypeRole)
	b.Fails(b.Submit(textOf(cluster)), "AccessDenied")
	h.Equal(t, "marks halfway", len(b.Cloud.List().Marked()), shopMarks-2)
	h.Must(b.Propose("shop", "{deletionProtection: false}", false))(t)
	b.Destroy("shop", before...)
	h.Equal(t, "marks afterwards", b.Cloud.List().Marked(), nil)
	h.Equal(t, "the cloud afterwards", unmarked(b.Cloud.List()), unmarked(before))
}

func TestAKillDuringAnAdoptionIsRecovered(t *testing.T) {
	b, sandboxed := start(t)
	before := buildShop(b, shopOnAWS)
	cluster := imported(b, shopOnAWS).Cluster

	// The server dies with some marks set, and again once the resources are in the state and before they have been read.
	sandboxed.HangWrite(h.Update, aws.TypeSubnet)
	id := b.Submit(textOf(cluster))
	h.Eventually(t, "a mark hangs", sandboxed.Struck)
	b.Kill()
	sandboxed.Heal()
	b.Restart()
	h.Eventually(t, "the resources are in the state", func() bool {
		state, _ := os.ReadFile(b.StatePath("shop"))
		return strings.Contains(string(state), "vpc-01")
	})
	b.Restart()

	h.Equal(t, "the adoption", b.Succeeds(id).Summary, status.Summary{Adopt: shopResources})
	h.Equal(t, "the cloud", unmarked(b.Cloud.List()), unmarked(before))
	h.Equal(t, "writes that are no updates", slices.DeleteFunc(sandboxed.Writes("", ""), func(c sandbox.Call) bool { return c.Op == h.Update }), nil)
	h.Equal(t, "drift", b.Drift("shop"), nil)
	b.Tidy()
}

func TestScanFindsWhatNoLiveClusterHasAndARetainedClusterIsImportedAgain(t *testing.T) {
	b, sandboxed := start(t)
	b.Apply(small("a", "identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: web, serviceAccounts: [web/web]}]}, dns: {baseDomain: example.com}"))
	marks := len(b.Cloud.List().Marked())
	request := api.ImportRequest{Name: "b", Place: awsPlace, Network: b.Output("a").Network.ID}
	_, err := b.Import(t.Context(), request)
	h.Contains(t, h.Refused(t, err, status.CodeConflict).Detail, "belongs to cluster a")

	twin := sandboxed.Add(h.Resource{Type: aws.TypeAddress, Properties: h.Properties{"tags": b.Cloud.List().Of(aws.TypeAddress).One(t).Properties["tags"]}})
	out, code := b.Run("", "scan", "--account", awsPlace.Account, "--region", awsPlace.Region, "-o", "json")
	var listed api.List[api.Unowned]
	h.OK(t, json.Unmarshal([]byte(out), &listed))
	h.Equal(t, "the scan", []any{code, listed.Items}, []any{0, []api.Unowned{
		{Type: aws.TypeAddress, ID: twin.ID, Cluster: "a", UID: b.Cluster("a").UID, Name: "network-eip-us-east-1a", Why: spec.Duplicated},
	}})
	sandboxed.Remove(twin)

	resources := len(b.Cloud.List())
	b.Do(b.Delete(t.Context(), "a", client.DeleteOptions{Retain: true}))
	h.Equal(t, "the scan after retaining", scanned(b, awsPlace), map[string]int{"a retained": marks})
	adoptsAsIs(b, imported(b, request).Cluster, resources)
	h.Equal(t, "the scan after importing", scanned(b, awsPlace), nil)

	// The stack that a has left still lists what is now b's.
	b.Fails(b.Submit(small("a", "infraId: again")), status.ReasonUnknownStack)
	repair := h.Must(b.Repair(t.Context(), "a", client.RepairOptions{Adopt: true}))(t)
	h.Contains(t, b.Fails(repair.ID, status.ReasonUnknownStack).Error.Message, "has adopted since")
	b.Succeeds(b.Remove("a"))

	b.Kill()
	for _, suffix := range []string{"", "-wal", "-shm"} {
		h.OK(t, os.RemoveAll(b.DataDir+"/berth.db"+suffix))
	}
	b.Restart()
	h.Equal(t, "the scan after losing the database", scanned(b, awsPlace), map[string]int{"b lost": marks})
	text, code := b.Run("", "import", "b", "--account", awsPlace.Account, "--region", awsPlace.Region, "--network", request.Network)
	h.Equal(t, "the exit code of the import: "+text, code, 0)
	h.Equal(t, "the adoption under the same name", b.Apply(text).Summary, status.Summary{Adopt: resources})
	unprotect(b, "b")
	b.Destroy("b")
}
