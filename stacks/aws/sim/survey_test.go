package sim

import (
	"errors"
	"slices"
	"testing"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// test/emulated holds the survey's answers to those of the SDK. These tests are of what only the sandbox has.

// added makes a resource as berth sandbox add does.
func (w *world) added(name, typ, properties string) {
	w.t.Helper()
	r, err := w.Add(w.t.Context(), sandbox.Resource{Type: typ, Properties: w.properties(properties)})
	wantCode(w.t, err, "")
	w.ids[name] = r.ID
}

func (w *world) direct() *account { return &account{cloud: w.backend, caller: us} }

func TestOthersRoutesTakeAnyTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.make("table", typeRouteTable, `"vpcId":"$vpc"`)
	const in = `"routeTableId":"$table",`
	w.added("default", typeRoute, in+`"destinationCidrBlock":"0.0.0.0/0","transitGatewayId":"tgw-1"`)
	w.added("peered", typeRoute, in+`"destinationCidrBlock":"10.9.0.0/16","vpcPeeringConnectionId":"pcx-1"`)
	w.added("propagated", typeRoute, in+`"destinationIpv6CidrBlock":"::/0","gatewayId":"vgw-1","origin":"EnableVgwRoutePropagation"`)
	for properties, code := range map[string]string{
		`"destinationIpv6CidrBlock":"::/0","transitGatewayId":"tgw-1"`:                      "RouteAlreadyExists",
		`"destinationCidrBlock":"1.0.0.0/8","transitGatewayId":"tgw-1","gatewayId":"vgw-1"`: "InvalidParameterCombination",
		`"destinationCidrBlock":"1.0.0.0/8","gatewayId":"igw-1"`:                            "InvalidInternetGatewayID.NotFound",
	} {
		_, err := w.Add(t.Context(), sandbox.Resource{Type: typeRoute, Properties: w.properties(in + properties)})
		wantCode(t, err, code)
	}
	table := w.ids["table"]
	grants, err := w.direct().Grants(t.Context(), cloud.Resource{Type: typeRouteTable, ID: table})
	wantCode(t, err, "")
	wantEqual(t, grants, []inspect.Attachment{{Type: typeRoute, ID: table + "_0.0.0.0/0", Noun: "route", Label: "0.0.0.0/0 to tgw-1 in " + table, Rule: true}})

	read, err := w.aws().Read(t.Context(), &rpc.ReadRequest{Urn: urnOf(typeRoute), Id: grants[0].ID})
	wantCode(t, err, "")
	wantEqual(t, read.GetId(), w.ids["default"])
}

func TestOthersAttachmentsRefuseADelete(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.make("spare", typeVPC, `"cidrBlock":"10.1.0.0/16"`)
	w.make("group", typeGroup, `"vpcId":"$vpc","name":"g"`)
	for _, tc := range []struct{ hostType, host, typ, properties, code string }{
		{typeRole, "role", typeRolePolicy, `"role":"r","name":"extra"`, "DeleteConflict"},
		{typeGroup, "group", typeInstance, `"subnetId":"$a1","vpcSecurityGroupIds":["$group"]`, dependencyViolation},
		{typeGroup, "group", typeGroup, `"vpcId":"$vpc","name":"h","ingress":[{"securityGroups":["$group"]}]`, dependencyViolation},
		{typeVPC, "spare", aws.TypeNetworkACL, `"vpcId":"$spare"`, dependencyViolation},
		{typeVPC, "spare", aws.TypeVPNGateway, `"vpcId":"$spare"`, dependencyViolation},
	} {
		w.added("theirs", tc.typ, tc.properties)
		wantCode(t, w.delete(t.Context(), us, tc.hostType, w.ids[tc.host]), tc.code)
		wantCode(t, w.Remove(t.Context(), w.ids["theirs"]), "")
	}
}

func TestAVPCGainsOnlyRangesThatAWSAllows(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.added("range", typeVPCRange, `"vpcId":"$vpc","cidrBlock":"100.64.0.0/16"`)
	w.make("pods", typeSubnet, `"vpcId":"$vpc","cidrBlock":"100.64.0.0/20","availabilityZone":"us-east-1a"`)
	for block, code := range map[string]string{
		"100.64.1.0/24": "CidrConflict", "10.0.1.0/24": "CidrConflict", "192.168.0.0/16": "InvalidVpc.Range", "10.2.0.0/15": "InvalidVpc.Range",
	} {
		_, err := w.Add(t.Context(), sandbox.Resource{Type: typeVPCRange, Properties: w.properties(`"vpcId":"$vpc","cidrBlock":"` + block + `"`)})
		wantCode(t, err, code)
	}
	network, err := w.direct().Network(t.Context(), w.ids["vpc"])
	wantCode(t, err, "")
	wantEqual(t, network.Ranges, []string{"10.0.0.0/16", "100.64.0.0/16"})
}

func TestAnAttachmentIsAddedWhereItsHostIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, err := w.Add(t.Context(), sandbox.Resource{Type: typeRole, Account: stranger.account, Properties: sandbox.Properties{"name": "far"}})
	wantCode(t, err, "")
	w.added("attachment", typeRoleAttachment, `"role":"far","policyArn":"p"`)
	wantCode(t, w.delete(t.Context(), stranger, typeRole, "far"), "DeleteConflict")
}

func TestAStrayIsFoundAndGoesByItsIDAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.added("stray", typeVPC, `"cidrBlock":"10.1.0.0/16","tags":{"`+tags.KeyUID+`":"uid","`+tags.KeyResource+`":"network-vpc"}`)
	mark := inspect.Mark{UID: "uid", InfraID: "x"}
	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpRead, Type: typeVPC, Error: "RequestLimitExceeded", Times: 3}), "")
	found, err := w.direct().Marked(t.Context(), mark)
	wantCode(t, err, "")
	wantEqual(t, found, []inspect.Marked{{Type: typeVPC, Name: "network-vpc", ID: w.ids["stray"], UID: "uid"}})

	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpRead, Type: typeRole, Error: "AccessDenied", Times: 1}), "")
	_, err = w.direct().Marked(t.Context(), mark)
	wantCode(t, err, "AccessDenied")

	read, err := w.aws().Read(t.Context(), &rpc.ReadRequest{Urn: urnOf(typeVPC), Id: found[0].ID})
	wantCode(t, err, "")
	wantEqual(t, sandbox.PropertiesOf(read.GetInputs()).Text("cidrBlock"), "10.1.0.0/16")
	_, err = w.aws().Delete(t.Context(), &rpc.DeleteRequest{Urn: urnOf(typeVPC), Id: found[0].ID})
	wantCode(t, err, "")
	wantEqual(t, slices.ContainsFunc(w.all(), func(r sandbox.Resource) bool { return r.ID == found[0].ID }), false)
}

func TestAnAssociationShowsInItsZone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.make("spare", typeVPC, `"cidrBlock":"10.1.0.0/16"`)
	vpcs := func() []string { return w.stored(typeHostedZone, w.ids["zone"]).Texts("vpcs.vpcId") }
	w.added("association", aws.TypeZoneAssociation, `"zoneId":"$zone","vpcId":"$spare"`)
	wantEqual(t, vpcs(), []string{w.ids["vpc"], w.ids["spare"]})
	wantCode(t, w.Remove(t.Context(), w.ids["association"]), "")
	wantEqual(t, vpcs(), []string{w.ids["vpc"]})
}

func TestBorrowedThingsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	const service = "com.amazonaws.vpce.us-east-1.vpce-svc-0123456789abcdef0"
	const ownBalancer, theirService = "loadBalancer: nlb", "serviceName: " + service
	for name, tc := range map[string]struct {
		source, id string
		set        map[string]any
		// own makes the service over the load balancer the cluster's.
		own   bool
		field string
	}{
		"all is fit":             {source: ownBalancer, own: true},
		"the service is fit":     {source: theirService, id: "service", set: map[string]any{"serviceType": "Interface", "supportedIpAddressTypes": []any{"ipv6", "ipv4"}}},
		"no DNS support":         {source: theirService, id: "vpc", set: map[string]any{"enableDnsSupport": false}, field: "spec.network.id"},
		"no DNS hostnames":       {source: theirService, id: "vpc", set: map[string]any{"enableDnsHostnames": false}, field: "spec.network.id"},
		"a failed load balancer": {source: ownBalancer, own: true, id: "nlb", set: map[string]any{"state": "failed"}, field: "spec.privateLink.services[private-router].loadBalancer"},
		"a taken load balancer":  {source: ownBalancer, field: "spec.privateLink.services[private-router].loadBalancer"},
		"an appliance's service": {source: theirService, id: "service", set: map[string]any{"serviceType": "GatewayLoadBalancer"}, field: "spec.privateLink.services[private-router].serviceName"},
		"a service without IPv4": {source: theirService, id: "service", set: map[string]any{"supportedIpAddressTypes": []any{"ipv6"}}, field: "spec.privateLink.services[private-router].serviceName"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			wantCode(t, w.Set(t.Context(), w.ids["service"], map[string]any{"serviceName": service}), "")
			if tc.id != "" {
				wantCode(t, w.Set(t.Context(), w.ids[tc.id], tc.set), "")
			}
			doc := document.Read([]byte(`{name: x, spec: {aws: {region: us-east-1, account: "123456789012"}, network: {id: ` + w.ids["vpc"] + `, zones: [us-east-1a]},
				endpointAccess: Private, privateLink: {services: [{name: private-router, ` + tc.source + `}]}}}`))
			wantEqual(t, len(doc.Check()), 0)
			in := cloud.Input{Name: "x", UID: "uid", Spec: doc.Spec}
			if tc.own {
				in.Resources = []cloud.Resource{{Type: typeService, ID: w.ids["service"]}}
			}
			facts, err := inspect.Gather(t.Context(), inspect.NewAccounts(w.Cloud), in)
			wantCode(t, err, "")
			_, err = cloud.Resolve(in, facts)
			if tc.field == "" {
				wantCode(t, err, "")
				return
			}
			failure, refused := errors.AsType[*cloud.Failure](err)
			if !refused || failure.Code != status.ReasonUnresolvable || failure.Resource != tc.field {
				t.Errorf("got %v; want %s to be unresolvable", err, tc.field)
			}
		})
	}
}
