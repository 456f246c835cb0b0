package aws_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/aws/sim"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/test/property"
)

var home = spec.Place{Account: "123456789012", Region: "us-east-1"}

// theirs is an account in which someone else builds.
type theirs struct {
	t       *testing.T
	box     *sandbox.Cloud
	account inspect.Account
	fatal   func(...any)
	serial  int
}

func newTheirs(t *testing.T) *theirs {
	o := &theirs{t: t, fatal: t.Fatal}
	var err error
	o.box, err = sandbox.Open(t.Context(), t.TempDir(), []sandbox.Simulation{sim.Simulation{}})
	o.ok(err)
	t.Cleanup(func() { o.ok(o.box.Close()) })
	o.account, err = o.box.Open(t.Context(), cloud.Defaulted("x", home.Spec()).Accesses().For(spec.ForCluster))
	o.ok(err)
	return o
}

func (o *theirs) ok(err error) {
	if err != nil {
		o.fatal(err)
	}
}

func (o *theirs) add(typ, id string, properties sandbox.Properties) string {
	added, err := o.box.Add(o.t.Context(), sandbox.Resource{Type: typ, ID: id, Account: home.Account, Region: home.Region, Properties: properties})
	o.ok(err)
	return added.ID
}

func (o *theirs) survey(request spec.ImportRequest) spec.Import {
	request.Place = home
	survey := &inspect.Survey{Request: request, Account: o.account, HeldBy: func(string, string) string { return "" }}
	survey.Cluster = spec.Cluster{Name: "x", Spec: home.Spec()}
	survey.Cluster.Spec.Adopt = &spec.Adopt{Network: request.Network}
	o.ok(aws.Cloud{}.Import(o.t.Context(), survey))
	return survey.Import
}

// drawVPC builds a VPC of any shape. It returns where each subnet's default route leads, by the subnet's range: to "igw",
// to the range of the subnet that holds a NAT gateway, or nowhere.
func (o *theirs) drawVPC(t *rapid.T) (vpc string, ways map[string]string) {
	o.serial++
	tables := []string{fmt.Sprintf("rtb-%08x", o.serial)}
	vpc = o.add(aws.TypeVPC, "", sandbox.Properties{"cidrBlock": "10.0.0.0/16", "mainRouteTableId": tables[0]})
	o.add(aws.TypeRouteTable, tables[0], sandbox.Properties{"vpcId": vpc})
	for range rapid.IntRange(0, 4).Draw(t, "tables") {
		tables = append(tables, o.add(aws.TypeRouteTable, "", sandbox.Properties{"vpcId": vpc}))
	}
	leads := map[string]string{}
	if rapid.IntRange(0, 4).Draw(t, "gateway") > 0 {
		gateway := o.add(aws.TypeGateway, "", sandbox.Properties{"vpcId": vpc})
		for _, table := range rapid.SliceOfNDistinct(rapid.SampledFrom(tables), 0, min(2, len(tables)), rapid.ID).Draw(t, "public tables") {
			leads[table] = "igw"
			o.add(aws.TypeRoute, "", sandbox.Properties{"routeTableId": table, "destinationCidrBlock": "0.0.0.0/0", "gatewayId": gateway})
		}
	}
	uses, nats, natZones := map[string]string{}, map[string]string{}, map[string]bool{}
	for i := range rapid.IntRange(1, 7).Draw(t, "subnets") {
		zone := "us-east-1" + rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone")
		cidr := fmt.Sprintf("10.0.%d.0/%d", 8*i, rapid.IntRange(21, 28).Draw(t, "bits"))
		name := rapid.SampledFrom([]string{"", "twin", fmt.Sprint("db-", i), fmt.Sprint("pods-", i), fmt.Sprint("intra-", i), fmt.Sprint("n", i),
			"x-private-" + zone, "x-public-" + zone, "x-pods-" + zone, "x-private-us-east-1d"}).Draw(t, "name")
		subnet := o.add(aws.TypeSubnet, "", sandbox.Properties{"vpcId": vpc, "availabilityZone": zone, "cidrBlock": cidr, "tags": map[string]any{"Name": name}})
		uses[cidr] = rapid.SampledFrom(tables).Draw(t, "table")
		if uses[cidr] != tables[0] || rapid.Bool().Draw(t, "associated") {
			o.add(aws.TypeRouteAssociation, "", sandbox.Properties{"routeTableId": uses[cidr], "subnetId": subnet})
		}
		if leads[uses[cidr]] == "igw" && !natZones[zone] && rapid.Bool().Draw(t, "NAT") {
			natZones[zone] = true
			address := o.add(aws.TypeAddress, "", sandbox.Properties{"domain": "vpc"})
			nats[cidr] = o.add(aws.TypeNAT, "", sandbox.Properties{"subnetId": subnet, "allocationId": address})
		}
	}
	for _, table := range tables {
		if holder := rapid.SampledFrom(append(slices.Sorted(maps.Keys(nats)), "")).Draw(t, "way out"); leads[table] == "" && holder != "" {
			leads[table] = holder
			o.add(aws.TypeRoute, "", sandbox.Properties{"routeTableId": table, "destinationCidrBlock": "0.0.0.0/0", "natGatewayId": nats[holder]})
		}
	}
	ways = map[string]string{}
	for cidr, table := range uses {
		ways[cidr] = leads[table]
	}
	return vpc, ways
}

// waysIn is what drawVPC returns, for a layout.
func waysIn(layout *topology.Layout) map[string]string {
	ways := map[string]string{}
	for _, table := range layout.RouteTables() {
		holder, _ := layout.Subnet(layout.NATSubnet(table.NAT))
		if table.Public {
			holder.CIDR = "igw"
		}
		for _, key := range table.Users() {
			subnet, _ := layout.Subnet(key)
			ways[subnet.CIDR] = holder.CIDR
		}
	}
	return ways
}

func TestAnyVPCIsDescribedAsItIsAndCanGainAZone(t *testing.T) {
	t.Parallel()
	o := newTheirs(t)
	property.Check(t, func(t *rapid.T) {
		o.fatal = t.Fatal
		same := func(what string, got, want any) {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s (-want +got):\n%s", what, diff)
			}
		}
		vpc, ways := o.drawVPC(t)
		found := o.survey(spec.ImportRequest{Network: vpc})
		t.Logf("%s", cloud.Encode(found))
		same("what is left", len(found.Left), 0)
		in := cloud.Input{Name: "x", UID: "u", Spec: found.Cluster.Spec}
		r, err := cloud.Forecast(in)
		o.ok(err)
		same("the ways out", waysIn(&r.Network), ways)

		adoptions, err := aws.Cloud{}.CompleteAdoption(o.t.Context(), o.account, cloud.Defaulted("x", in.Spec), r, cloud.PendingAdoptions(in, r))
		o.ok(err)
		var adopted, declared []string
		for _, adoption := range adoptions {
			adopted = append(adopted, adoption.Name)
		}
		built := cloud.Finished(r, nil)
		for _, resource := range built {
			declared = append(declared, resource.Name)
		}
		for _, fitting := range cloud.Fittings(r) {
			declared = append(declared, fitting.Name)
		}
		same("what the program declares", cloud.Set(declared), cloud.Set(adopted))

		in.Previous = r
		in.Spec.Network.Zones = append(in.Spec.Network.Zones, "us-east-1d")
		grown, err := cloud.Forecast(in)
		o.ok(err)
		same("what a zone costs", len(cloud.Losses(built, grown)), 0)
		now := waysIn(&grown.Network)
		same("whether the zone has a subnet", len(now) > len(ways), true)
		maps.DeleteFunc(now, func(cidr, _ string) bool { return !slices.Contains(slices.Collect(maps.Keys(ways)), cidr) })
		same("the ways out of the old subnets", now, ways)
	})
}

func TestAnAdoptBlockThatContradictsItselfIsRefused(t *testing.T) {
	t.Parallel()
	const (
		subnet  = "subnets: [{id: subnet-1, name: a, zone: us-east-1a, cidr: 10.0.0.0/24}]"
		main    = "routeTables: [{id: rtb-1, main: true}]"
		network = "network: {zones: [us-east-1a], egress: None}, adopt: {network: vpc-1, "
	)
	for body, fields := range map[string]string{
		network + subnet + ", " + main + "}":                                                  "",
		"adopt: {internetGateway: igw-1}":                                                     "adopt.network",
		"network: {id: vpc-2}, adopt: {network: vpc-1}":                                       "network.id",
		network + main + ", " + strings.Replace(subnet, "}", ", routeTable: rtb-2}", 1) + "}": "adopt.subnets[0].routeTable",
		network + subnet + ", routeTables: [{id: rtb-1, main: true, via: nat-1}]}":            "adopt.routeTables[0].via",
		network + subnet + ", " + main + ", resourceGroup: g}":                                "adopt.resourceGroup",
		"adopt: {provider: 'arn:aws:iam::123456789012:oidc-provider/a.example'}":              "adopt.provider",
	} {
		t.Run(body, func(t *testing.T) { spectest.WantFields(t, cloud.Validate(spectest.Read(body).Cluster), fields) })
	}
}

func TestHyperShiftsFilesCompleteARequest(t *testing.T) {
	t.Parallel()
	const (
		infra = `{"region": "us-east-1", "infraID": "x-1", "vpcID": "vpc-1", "publicZoneID": "Z1", "privateZoneID": "Z2", "localZoneID": "Z3", "proxyPrivateSSHKey": "k"}`
		iam   = `{"infraID": "x-1", "profileName": "x-1-worker", "karpenterRoleARN": "k", "roles": {"ingressARN": "b", "controlPlaneOperatorARN": "a", "storageARN": ""}}`
	)
	complete := func(first, second string) (request spec.ImportRequest, err error) {
		if err := aws.AddHyperShiftInfra(&request, []byte(first)); err != nil {
			return request, err
		}
		return request, aws.AddHyperShiftIAM(&request, []byte(second))
	}
	got, err := complete(infra, iam)
	want := spec.ImportRequest{Network: "vpc-1", InfraID: "x-1", DNSZones: []string{"Z3", "Z2", "Z1"}, Roles: []string{"a", "b", "k", "instance-profile/x-1-worker"}}
	want.Region = "us-east-1"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
	for _, c := range [][3]string{
		{iam, infra, "lacks vpcID"}, {infra, infra, "lacks roles"}, {"region: us-east-1", iam, "is not the JSON"},
		{infra, strings.Replace(iam, "x-1", "y-1", 1), "the two files of one cluster"},
	} {
		if _, err := complete(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("error %v; want %q", err, c[2])
		}
	}
}
