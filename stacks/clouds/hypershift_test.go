package clouds_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	preset     = "identity: {preset: hypershift}"
	reader     = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
	readOnly   = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	readQueues = "policy: {Statement: [{Effect: Allow, Action: 'sqs:GetQueueUrl', Resource: '*'}]}"
	inChina    = "aws: {region: cn-northwest-1, account: 111111111111}, "
)

var hubInChina = strings.NewReplacer("arn:aws:", "arn:aws-cn:", "us-east-1", "cn-northwest-1").Replace(hub)

func extended(roles string) string {
	return "identity: {preset: hypershift, issuerUrl: 'https://a.example', roles: [" + roles + "]}"
}

func sharedVPC(roles, dns string) string {
	return spectest.OnAWS("sharedVpc: {endpointRoleArn: '"+otherIAM+"role/e', "+roles+"}") + ", dns: {" + dns + "}, " + preset +
		", network: {id: vpc-1, controlPlaneSubnets: [{id: subnet-1}], workerSubnets: [{id: subnet-1}]}"
}

func roleOf(t *testing.T, doc document.Document, key string) spec.ResolvedRole {
	t.Helper()
	roles := slices.DeleteFunc(forecast(t, doc, cloud.Input{}).Identity.Roles, func(r spec.ResolvedRole) bool { return r.Key != key })
	if len(roles) != 1 {
		t.Fatalf("got %d roles %s, want 1", len(roles), key)
	}
	return roles[0]
}

// forecast resolves a document, which need not be valid for a new cluster, with the rest of in.
func forecast(t *testing.T, doc document.Document, in cloud.Input) *spec.Resolved {
	t.Helper()
	in.Name, in.UID, in.Spec = "x", "uid", doc.Spec
	r, err := cloud.Forecast(in)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAnEntryAddsPermissionsToAPresetsRole(t *testing.T) {
	t.Parallel()
	queues := policy.Allow([]string{"sqs:GetQueueUrl"}, "*")
	for _, key := range []string{"node-pool", "worker-role"} {
		doc := spectest.Read(extended("{name: " + key + ", policyArns: ['" + readOnly + "'], " + readQueues + "}"))
		spectest.WantFields(t, doc.Check(), "")
		want := roleOf(t, spectest.Read(extended("")), key)
		want.PolicyARNs, want.Policy = []string{readOnly}, policy.New(append(want.Policy.Statement, queues)...)
		if diff := cmp.Diff(want, roleOf(t, doc, key)); diff != "" {
			t.Error(diff)
		}
	}

	want := roleOf(t, onAzure(extended("")), "disk")
	own := want.Assignments[0]
	doc := onAzure(extended("{name: disk, assignments: [{roleDefinitionId: " + reader + "}, {roleDefinitionId: " + own.RoleDefinitionID + "}]}"))
	spectest.WantFields(t, doc.Check(), "")
	want.Assignments = append(want.Assignments, spec.Assignment{RoleDefinitionID: string(arm.RoleDefinition(arm.ID(own.Scope), reader)), Scope: own.Scope})
	if diff := cmp.Diff(want, roleOf(t, doc, "disk")); diff != "" {
		t.Error(diff)
	}
}

func TestAnEntryNeverAddsTrustToAPresetsRole(t *testing.T) {
	t.Parallel()
	large := "policy: {Statement: [{Effect: Allow, Action: 's3:*', Resource: 'arn:aws:s3:::" + strings.Repeat("b", 9000) + "'}]}"
	for roles, fields := range map[string]string{
		"{name: node-pool, serviceAccounts: [a/b], " + readQueues + "}":          "identity.roles[0].serviceAccounts",
		"{name: worker-role, services: [eks.amazonaws.com], " + readQueues + "}": "identity.roles[0].services",
		"{name: node-pool}":                     "identity.roles[0]",
		"{name: Node-Pool, " + readQueues + "}": "identity.roles[0].name",
		"{name: node-pool, " + readQueues + "}, {name: node-pool, " + readQueues + "}":             "identity.roles[1].name",
		"{name: node-pool, policyArns: ['" + otherIAM + "policy/p']}":                              "identity.roles[0].policyArns[0]",
		"{name: node-pool, " + strings.Replace(readQueues, "{", "{Version: 2008-10-17, ", 1) + "}": "identity.roles[0].policy.Version",
		"{name: node-pool, " + large + "}":                                                         "identity.roles[0].policy",
		"{name: worker-role, " + large + "}":                                                       "",
	} {
		spectest.WantFields(t, spectest.Read(extended(roles)).Check(), fields)
	}
	spectest.WantFields(t, spectest.Read("identity: {roles: [{name: node-pool, "+readQueues+"}]}").Check(), "identity.roles[0]")
	spectest.WantFields(t, onAzure(extended("{name: disk, serviceAccounts: [a/b], assignments: [{roleDefinitionId: "+reader+"}]}")).Check(), "identity.roles[0].serviceAccounts")
	spectest.WantFields(t, onAzure(extended("{name: disk, assignments: [{roleDefinitionId: Reader}]}")).Check(), "identity.roles[0].assignments[0].roleDefinitionId")
}

func TestWhatCannotWorkIsRefusedUnlessTheClusterHasItAlready(t *testing.T) {
	t.Parallel()
	const route53, berthLinks = "route53RoleArn: '" + otherIAM + "role/d'", ", endpointAccess: Private, privateLink: {managedBy: Berth}"
	oddGroup := document.Read([]byte("{name: x, spec: {azure: {location: eastus, resourceGroup: grüppe, subscription: " + subscription + "}, " + preset + "}}"))
	for _, c := range []struct {
		doc   document.Document
		field string
	}{
		{spectest.Read(preset + ", dns: {localZone: x.internal}"), "dns.localZone"},
		{spectest.Read(preset + ", dns: {localZone: hypershift.local}"), "dns.localZone"},
		{spectest.Read(preset + ", dns: {localZone: X.hypershift.local.}"), ""},
		{spectest.Read(preset + ", dns: {localZone: x.internal}" + berthLinks), ""},
		{spectest.Read("endpointAccess: Private, privateLink: {managedBy: External}, dns: {localZone: x.internal}"), ""},
		{spectest.Read(sharedVPC("", "localZoneId: Z1")), "aws.sharedVpc.route53RoleArn"},
		{spectest.Read(sharedVPC(route53, "localZone: x.internal")), "dns.localZone"},
		{spectest.Read(sharedVPC(route53, "localZone: hypershift.local")), ""},
		{spectest.Read(inChina + hubInChina), "hub.driver"},
		{spectest.Read(inChina + "hub: {driver: csr}"), ""},
		{onAzure(preset + ", dns: {localZone: x.internal}"), "dns.localZone"},
		{onAzure(preset + ", dns: {localZoneId: " + inAzure + "privateDnsZones/x.hypershift.local}"), "dns.localZoneId"},
		{onAzure(preset + ", dns: {localZone: none}"), ""},
		{onAzure(preset + ", dns: {localZone: x.internal}" + berthLinks), ""},
		{oddGroup, "azure.resourceGroup"},
	} {
		spectest.WantFields(t, c.doc.Check(), c.field)
		spectest.WantFields(t, cloud.Validate(c.doc.Cluster), c.field)
		spectest.WantFields(t, document.Patch(c.doc.Cluster, []byte("spec: {deletionProtection: false, tags: {k: v}}")).Check(), "")
	}
	stored := spectest.Read(preset + ", dns: {localZone: x.internal}").Cluster
	spectest.WantFields(t, document.Patch(stored, []byte("spec: {dns: {localZone: y.internal}}")).Check(), "dns.localZone")
	spectest.WantFields(t, document.Patch(spectest.Valid(t, "dns: {localZone: x.internal}"), []byte("spec: {"+preset+"}")).Check(), "dns.localZone")
	spectest.WantFields(t, onAzure("endpointAccess: Private, dns: {localZone: none}").Check(), "dns.localZone")
}

func TestABorrowedLocalZoneMustHaveHyperShiftsName(t *testing.T) {
	t.Parallel()
	named := func(name string) cloud.Facts {
		return cloud.Facts{Zones: zones, HostedZones: map[string]cloud.HostedZone{"Z1": {Name: name, Private: true}}}
	}
	in := input(t, preset+", dns: {localZoneId: Z1}")
	_, err := cloud.Resolve(in, named("x.internal"))
	wantFailure(t, err, status.ReasonUnresolvable, "spec.dns.localZoneId")

	in.Previous = resolve(t, in, named("x.hypershift.local"))
	in.Previous.Zones[0].Name = "x.internal"
	if got := resolve(t, in, named("x.internal")).Zones; !slices.Equal(got, in.Previous.Zones) {
		t.Errorf("a cluster that has the zone already gets %v", got)
	}
}

func TestAzurePresetMakesNoLocalZoneAndDropsOneOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const private = preset + ", endpointAccess: Private"
	zone := spec.ResolvedZone{Key: cloud.LocalZone, Name: "x.hypershift.local"}
	existing := []cloud.Resource{{Type: azure.TypeZone, Name: "dns-local", Part: spec.PartDNS, Fixed: map[string][]string{"privateZoneName": {zone.Name}}}}
	for body, c := range map[string]struct{ makes, keeps bool }{
		preset:                               {keeps: true},
		private:                              {keeps: true},
		private + ", dns: {localZone: none}": {},
		private + ", privateLink: {managedBy: Berth}":                 {makes: true, keeps: true},
		"endpointAccess: Private, privateLink: {managedBy: External}": {makes: true, keeps: true},
		"": {},
	} {
		makes := slices.Contains(forecast(t, onAzure(body), cloud.Input{}).Zones, zone)
		next := forecast(t, onAzure(body), cloud.Input{Resources: existing})
		if losses := cloud.Losses(existing, next); makes != c.makes || (len(losses) == 0) != c.keeps || (len(next.Zones) == 1) != c.keeps {
			t.Errorf("%q: makes the zone %t; with one, has %v and loses %v; want %+v", body, makes, next.Zones, losses, c)
		}
	}
}

func TestAzurePresetMakesTheNodesLoadBalancerOrBorrowsIt(t *testing.T) {
	t.Parallel()
	first := forecast(t, onAzure(preset), cloud.Input{})
	id := first.Azure.Group.Provided(arm.LoadBalancers, "x")
	ours := []cloud.Resource{{Type: azure.TypeLoadBalancer, Name: "network-lb", ID: string(id), Part: spec.PartNetwork}}
	for name, c := range map[string]struct {
		body     string
		exists   bool
		existing []cloud.Resource
		want     *spec.NodeBalancer
	}{
		"no preset":        {},
		"a new cluster":    {body: preset, want: &spec.NodeBalancer{ID: id, Outbound: true}},
		"no egress":        {body: preset + ", network: {egress: None}", want: &spec.NodeBalancer{ID: id}},
		"berth's own":      {body: preset, exists: true, existing: ours, want: &spec.NodeBalancer{ID: id, Outbound: true}},
		"one made by hand": {body: preset, exists: true, want: &spec.NodeBalancer{ID: id, Borrowed: true}},
		"a removed preset": {exists: true, existing: ours},
	} {
		in := cloud.Input{Name: "x", UID: "uid", Spec: onAzure(c.body).Spec, Resources: c.existing}
		var facts cloud.Facts
		if c.exists {
			facts.Extra = azure.Facts{Present: []string{strings.ToLower(string(id))}}
		}
		r, err := cloud.Resolve(in, facts)
		if err != nil {
			t.Fatal(err)
		}
		in.Previous = r
		for _, got := range []*spec.Resolved{r, forecast(t, onAzure(c.body), in)} {
			if diff := cmp.Diff(c.want, got.Azure.NodeBalancer); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
		planned := slices.ContainsFunc(cloud.Inventory(r), func(p cloud.Planned) bool { return p.Name == "network-lb-ip" })
		borrowed := slices.ContainsFunc(cloud.Borrowed(r), func(b status.Resource) bool { return b.ID == string(id) })
		lost := len(cloud.Losses(c.existing, r)) > 0
		if planned != (c.want != nil && !c.want.Borrowed) || borrowed != (c.want != nil && c.want.Borrowed) || lost != (name == "a removed preset") {
			t.Errorf("%s: planned %t, borrowed %t, lost %t", name, planned, borrowed, lost)
		}
	}
}
