package picture_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/picture"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func resolve(t *testing.T, text string) (spec.Cluster, *spec.Resolved) {
	t.Helper()
	doc := document.Read([]byte(text))
	if faults := doc.Check(); len(faults) > 0 {
		t.Fatal(faults)
	}
	r, err := cloud.Forecast(cloud.Input{Name: doc.Name, UID: "uid", Spec: doc.Spec})
	if err != nil {
		t.Fatal(err)
	}
	return doc.Cluster, r
}

// applied is a cluster that has every resource of its spec.
func applied(t *testing.T, text string) *lifecycle.Cluster {
	t.Helper()
	c := &lifecycle.Cluster{Converged: true, Drift: lifecycle.DriftCheck{Checked: true, At: time.Unix(1, 0), Next: time.Unix(2, 0)}}
	c.Cluster, c.Resolved = resolve(t, text)
	c.UID = "uid"
	c.Existing = cloud.Finished(c.Resolved, nil)
	for _, fitting := range cloud.Fittings(c.Resolved) {
		c.Existing = append(c.Existing, cloud.Resource{Name: fitting.Name, ID: fitting.Name})
	}
	c.Applied = &lifecycle.Applied{Spec: c.Spec, Resolved: c.Resolved, Existing: slices.Clone(c.Existing)}
	return c
}

func flatten(boxes []status.Box) (all []status.Box) {
	for _, box := range boxes {
		all = slices.Concat(all, []status.Box{box}, flatten(box.Parts), flatten(box.Boxes))
	}
	return all
}

// marks lists "NAME MARK" for the marked resources, and "TEXT: MARK" for the marked facts.
func marks(c *lifecycle.Cluster) (resources, facts []string) {
	drawn := picture.Of(c)
	for _, box := range flatten(slices.Concat(drawn.Ground, drawn.Access)) {
		if box.Mark != "" && box.Name != "" {
			resources = append(resources, box.Name+" "+string(box.Mark))
		}
		for _, fact := range box.Facts {
			if fact.Mark != "" {
				facts = append(facts, fact.Text+": "+string(fact.Mark))
			}
		}
	}
	return resources, facts
}

func equal(t *testing.T, what string, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEveryResourceOfEveryExampleShowsEveryKindOfDriftOnce(t *testing.T) {
	files, _ := filepath.Glob("../../../examples/*.yaml")
	if len(files) < 3 {
		t.Fatal("the examples are missing")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		c := applied(t, string(text))
		intact, _ := marks(c)
		equal(t, "what is marked in "+file, intact, nil)
		for _, resource := range c.Existing {
			for _, kind := range []string{status.DriftMissing, status.DriftChanged, status.DriftAdded} {
				c.Status.Drift = []status.Drift{{Type: resource.Type, Name: resource.Name, ID: resource.ID, Kind: kind, Properties: []status.Property{{Path: "x"}}}}
				got, _ := marks(c)
				equal(t, file, got, []string{resource.Name + " " + kind})
			}
		}
	}
}

const (
	readOnly = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	onAWS    = `{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}, endpointAccess: Private, privateLink: {services: [{name: api, port: 443}]},
		identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: r, serviceAccounts: [ns/one], policyArns: ['` + readOnly + `']}]}}}`
	onAzure = `{name: a, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001},
		identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: r, serviceAccounts: [ns/one, ns/two]}]}}}`
)

func TestAGrantIsMarkedWithWhatCarriesIt(t *testing.T) {
	changed := func(name, path string) status.Drift {
		return status.Drift{Name: name, Kind: status.DriftChanged, Properties: []status.Property{{Path: path}}}
	}
	for name, c := range map[string]struct {
		spec  string
		drift status.Drift
		want  []string
	}{
		"a trust policy": {onAWS, changed("trust-role-r", "assumeRolePolicy"), []string{"ns/one: changed"}},
		"only a tag":     {onAWS, changed("trust-role-r", "tags.team"), nil},
		"a service":      {onAWS, changed("link-api-service", "allowedPrincipals"), []string{"arn:aws:iam::123456789012:root: changed"}},
		"a group":        {onAWS, changed("link-api-group", "ingress"), []string{"10.0.0.0/16: changed"}},
		"an attachment":  {onAWS, status.Drift{Name: cloud.TrustName.Attachment("r", readOnly), Kind: status.DriftMissing}, []string{readOnly + ": missing"}},
		"one credential": {onAzure, status.Drift{Name: cloud.TrustName.Credential("r", "ns/two", ""), Kind: status.DriftMissing}, []string{"ns/two: missing"}},
		"its issuer":     {onAzure, changed(cloud.TrustName.Credential("r", "ns/two", ""), "issuer"), []string{"ns/two: changed", "https://oidc.example.com/a: changed"}},
		"a provider":     {onAWS, status.Drift{Name: cloud.TrustName.Provider("https://oidc.example.com/a"), Kind: status.DriftMissing}, []string{"ns/one: missing", "https://oidc.example.com/a: missing"}},
		"others' policy": {onAWS, status.Drift{Name: "trust-role-r", Kind: status.DriftAdded, Properties: []status.Property{{Path: status.PathPermits, Got: "admin"}}}, []string{"admin: added"}},
	} {
		cluster := applied(t, c.spec)
		cluster.Status.Drift = []status.Drift{c.drift}
		_, facts := marks(cluster)
		equal(t, name, facts, c.want)
	}
}

func TestWhatAnUnfinishedChangeWantsIsNotDrawnAsMade(t *testing.T) {
	c := applied(t, onAWS)
	c.Cluster, c.Resolved = resolve(t, strings.Replace(onAWS, "roles: [{name: r, serviceAccounts: [ns/one]", "roles: [{name: new, services: [ec2.amazonaws.com]}, {name: r, serviceAccounts: [ns/two]", 1))
	c.Existing = slices.DeleteFunc(c.Existing, func(r cloud.Resource) bool { return r.Name == "link-api-endpoint" })
	resources, facts := marks(c)
	equal(t, "the resources", resources, []string{"link-api-endpoint missing", "trust-role-new pending"})
	equal(t, "the facts", facts, []string{"ec2.amazonaws.com: pending", "ns/two: pending", "10.0.0.0/16: missing"})
}

func TestAStrayDoesNotMarkItsTwinAndBorrowedDriftFindsItsResource(t *testing.T) {
	c := applied(t, onAWS)
	c.Resolved.PublicZoneID = "Z123"
	c.Status.Drift = []status.Drift{
		{Type: aws.TypeVPC, Name: "network-vpc", ID: "vpc-stray", Kind: status.DriftAdded},
		{Name: "spec.dns.publicZoneId", Kind: status.DriftMissing, Message: "the zone Z123 no longer exists"},
		{Name: "spec.network.other", Kind: status.DriftChanged, Message: "something else is unfit"},
	}
	resources, _ := marks(c)
	equal(t, "the resources", resources, []string{"dns-public missing", "network-vpc added", "spec.network.other changed"})
	ground := picture.Of(c).Ground
	equal(t, "the network, and the stray", []string{string(ground[0].Boxes[0].Mark), ground[len(ground)-1].Boxes[0].ID}, []string{"", "vpc-stray"})
}

func TestThePictureSaysWhyItMayBeOutOfDate(t *testing.T) {
	c := applied(t, onAWS)
	c.Conclude(time.Unix(3, 0))
	equal(t, "when all is well", picture.Of(c).Caveats, nil)
	c.Spec.Paused = true
	c.Drift.Failure = &cloud.Failure{Code: "AccessDenied", Message: "could not read the VPC"}
	c.Conclude(time.Unix(3, 0))
	equal(t, "the caveats", picture.Of(c).Caveats, []string{"the last drift check failed: could not read the VPC", "the cluster is paused, so berth does not check it"})
}

func TestAnInlinePolicyIsWorded(t *testing.T) {
	c := applied(t, strings.Replace(onAWS, "policyArns: ['"+readOnly+"']", `policy: {Statement: [
		{Effect: Allow, Action: ['s3:Get*', 's3:List*'], Resource: '*', Condition: {Bool: {'aws:SecureTransport': 'true'}}},
		{Effect: Deny, NotAction: 's3:List*', NotResource: 'arn:aws:s3:::data/*'}]}`, 1))
	var facts []string
	for _, fact := range picture.Of(c).Access[0].Boxes[0].Facts {
		facts = append(facts, fact.Label+" "+fact.Text)
	}
	equal(t, "the role", facts, []string{
		"trusts ns/one", "permits s3:Get*, s3:List* on * if aws:SecureTransport Bool true", "denies all but s3:List* on all but arn:aws:s3:::data/*",
	})
}

func TestWhatIsBorrowedIsUncheckedOnceOneSuchThingHasFailed(t *testing.T) {
	c := applied(t, strings.Replace(onAWS, "issuerUrl: 'https://oidc.example.com/a'", "providerArn: 'arn:aws:iam::123456789012:oidc-provider/oidc.example.com/a'", 1))
	c.Resolved.PublicZoneID = "Z123"
	c.Status.Drift = []status.Drift{{Name: "spec.dns.publicZoneId", Kind: status.DriftMissing, Message: "the zone Z123 no longer exists"}}
	resources, facts := marks(c)
	equal(t, "the resources", resources, []string{"dns-public missing", cloud.TrustName.Provider("https://oidc.example.com/a") + " unchecked"})
	equal(t, "the facts", facts, []string{"ns/one: unchecked", "https://oidc.example.com/a: unchecked"})
}

func TestDriftOfTheWayOutMarksTheSubnetsThatUseIt(t *testing.T) {
	const zone = "us-east-1a"
	network := cloud.NetworkName
	oneZone := "{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [" + zone + "]}}}"
	var private topology.Table
	for _, table := range applied(t, oneZone).Resolved.Network.RouteTables() {
		if !table.Public {
			private = table
		}
	}
	route := network.Route(private.Key, names.DefaultRoute)
	changed := func(name, path string) status.Drift {
		return status.Drift{Name: name, Kind: status.DriftChanged, Properties: []status.Property{{Path: path}}}
	}
	added := status.Drift{Name: network.RouteTable(private.Key), Kind: status.DriftAdded, Properties: []status.Property{{Path: "routes", Got: "::/0"}}}
	for name, c := range map[string]struct {
		spec  string
		drift status.Drift
		want  []string
	}{
		"another target":      {oneZone, changed(route, "gatewayId"), []string{"192.0.2.1: changed", route + ": changed"}},
		"an added route":      {oneZone, added, []string{"::/0: added"}},
		"no internet gateway": {oneZone, status.Drift{Name: network.InternetGateway(), Kind: status.DriftMissing}, []string{"192.0.2.1: changed"}},
		"a subnet's gateway":  {onAzure, changed(network.Subnet(applied(t, onAzure).Resolved.Network.Subnets[0].Key), "natGateway.id"), []string{"192.0.2.1: changed"}},
		"a lost range": {onAzure, status.Drift{Name: network.VPC(), Kind: status.DriftChanged, Properties: []status.Property{
			{Path: "addressSpace.addressPrefixes", Want: []any{"10.0.0.0/16", "10.99.0.0/16"}, Got: []any{"10.99.0.0/16"}},
		}}, []string{"10.0.0.0/16: missing"}},
	} {
		cluster := applied(t, c.spec)
		cluster.Outputs = &spec.Outputs{}
		cluster.Outputs.Network.EgressIPs = []string{"192.0.2.1"}
		cluster.Status.Drift = []status.Drift{c.drift}
		_, facts := marks(cluster)
		equal(t, name, facts, c.want)
	}

	c := applied(t, oneZone)
	c.Status.Drift = []status.Drift{changed(route, "gatewayId")}
	access := picture.Of(c).Access
	if len(access) != 1 || access[0].Boxes[0].Title != route {
		t.Errorf("the route is no other way in: %+v", access)
	}
}
