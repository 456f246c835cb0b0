package sim

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

var (
	us       = caller{account: AmbientAccount, region: "us-east-1", principal: "arn:aws:iam::" + AmbientAccount + ":role/us"}
	stranger = caller{account: "222222222222", region: "us-east-1", principal: "arn:aws:iam::222222222222:role/them"}
)

// world is a cloud with a small network. In properties, $name stands for the ID of the resource of that name.
type world struct {
	*sandbox.Cloud
	*backend
	t   *testing.T
	ids map[string]string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	box, err := sandbox.Open(t.Context(), t.TempDir(), []sandbox.Simulation{Simulation{}})
	wantCode(t, err, "")
	t.Cleanup(func() { wantCode(t, box.Close(), "") })
	api, err := box.API(Simulation{}.Profile().Plugin.Name)
	wantCode(t, err, "")
	w := &world{Cloud: box, backend: &backend{api: api}, t: t, ids: map[string]string{}}
	for _, r := range [][3]string{
		{"vpc", typeVPC, `"cidrBlock":"10.0.0.0/16"`},
		{"a1", typeSubnet, `"vpcId":"$vpc","cidrBlock":"10.0.0.0/24","availabilityZone":"us-east-1a"`},
		{"a2", typeSubnet, `"vpcId":"$vpc","cidrBlock":"10.0.1.0/24","availabilityZone":"us-east-1a"`},
		{"b1", typeSubnet, `"vpcId":"$vpc","cidrBlock":"10.0.2.0/24","availabilityZone":"us-east-1b"`},
		{"eip", typeAddress, ``},
		{"nlb", typeLoadBalancer, `"name":"nlb","subnets":["$a1"]`},
		{"service", typeService, `"networkLoadBalancerArns":["$nlb"],"serviceName":"svc"`},
		{"zone", typeHostedZone, `"name":"x.local","vpcs":[{"vpcId":"$vpc"}]`},
		{"role", typeRole, `"name":"r","assumeRolePolicy":"{\"Statement\":{\"Effect\":\"Allow\"}}"`},
	} {
		w.make(r[0], r[1], r[2])
	}
	return w
}

func (w *world) properties(text string) (p sandbox.Properties) {
	w.t.Helper()
	for name, id := range w.ids {
		text = strings.ReplaceAll(text, "$"+name, id)
	}
	wantCode(w.t, json.Unmarshal([]byte("{"+text+"}"), &p), "")
	return p
}

func (w *world) make(name, typ, properties string) {
	w.t.Helper()
	r, err := w.create(w.t.Context(), us, typ, w.properties(properties))
	wantCode(w.t, err, "")
	w.ids[name] = r.ID
}

func (w *world) all() []sandbox.Resource {
	w.t.Helper()
	list, err := w.List(w.t.Context())
	wantCode(w.t, err, "")
	return list
}

func TestTheSandboxKnowsEveryKind(t *testing.T) {
	t.Parallel()
	for typ, want := range (aws.Cloud{}).Traits().Kinds {
		if got := kinds[typ]; got == nil || want.TagLimit != got.maxTags && (got.tagsPerCall == 0 || want.TagLimit != got.tagsPerCall) {
			t.Errorf("%s: got %+v; want a kind that takes %d tags", typ, got, want.TagLimit)
		}
	}
}

func TestCreatesAreAsStrictAsOnAWS(t *testing.T) {
	t.Parallel()
	const inA, toService = `"vpcId":"$vpc","availabilityZone":"us-east-1a",`, `"vpcId":"$vpc","serviceName":"svc",`
	for _, tc := range [][4]string{
		{"a VPC is too large", typeVPC, `"cidrBlock":"10.0.0.0/8"`, "InvalidVpc.Range"},
		{"a subnet is outside its VPC", typeSubnet, inA + `"cidrBlock":"10.1.0.0/24"`, "InvalidSubnet.Range"},
		{"subnets overlap", typeSubnet, inA + `"cidrBlock":"10.0.0.0/20"`, "InvalidSubnet.Conflict"},
		{"the zone does not exist", typeSubnet, `"vpcId":"$vpc","cidrBlock":"10.0.9.0/24","availabilityZone":"us-east-1z"`, "InvalidParameterValue"},
		{"the VPC does not exist", typeRouteTable, `"vpcId":"vpc-0"`, "InvalidVpcID.NotFound"},
		{"a load balancer's name is taken", typeLoadBalancer, `"name":"NLB","subnets":["$b1"]`, "DuplicateLoadBalancerName"},
		{"a load balancer's tag has a comma", typeLoadBalancer, `"name":"n","subnets":["$b1"],"tags":{"k":"a,b"}`, "InvalidParameterValue"},
		{"an endpoint has two subnets in a zone", typeEndpoint, toService + `"subnetIds":["$a1","$a2"]`, "DuplicateSubnetsInSameZone"},
		{"the service lacks the zone", typeEndpoint, toService + `"subnetIds":["$b1"]`, "InvalidParameter"},
		{"the VPC has a zone of that name", typeHostedZone, `"name":"x.local.","vpcs":[{"vpcId":"$vpc"}]`, "ConflictingDomainExists"},
		{"a record is outside its zone", typeRecord, `"zoneId":"$zone","name":"api.y.local","type":"CNAME","records":["t"]`, "InvalidChangeBatch"},
		{"a role's name differs only in case", typeRole, `"name":"R"`, entityExists},
		{"a role's tags differ only in case", typeRole, `"name":"s","tags":{"k":"","K":""}`, "InvalidParameterValue"},
		{"a role trusts one that is absent", typeRole, `"name":"s","assumeRolePolicy":"{\"Statement\":{\"Effect\":\"Allow\",\"Principal\":{\"AWS\":\"arn:aws:iam::222222222222:role/x\"}}}"`, malformed},
		{"an issuer has no thumbprint", typeOIDCProvider, `"url":"https://i.test"`, "OpenIdIdpCommunicationError"},
		{"an issuer has six thumbprints", typeOIDCProvider, `"url":"https://i.test","thumbprintLists":["1","2","3","4","5","6"]`, "InvalidInput"},
		{"an access entry's role is absent", aws.TypeAccessEntry, `"clusterName":"hub","principalArn":"arn:aws:iam::222222222222:role/x"`, "InvalidParameterException"},
	} {
		t.Run("when "+tc[0]+", it should refuse with "+tc[3], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			before := w.all()
			_, err := w.create(t.Context(), us, tc[1], w.properties(tc[2]))
			wantCode(t, err, tc[3])
			if diff := cmp.Diff(before, w.all()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDeletesGoOnlyInOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.make("endpoint", typeEndpoint, `"vpcId":"$vpc","serviceName":"svc","subnetIds":["$a2"]`)
	w.make("record", typeRecord, `"zoneId":"$zone","name":"api.x.local","type":"CNAME","records":["t"]`)
	w.make("attachment", aws.TypeRoleAttachment, `"role":"r","policyArn":"p"`)
	for _, step := range [][3]string{
		{typeVPC, "vpc", dependencyViolation}, {typeSubnet, "a2", dependencyViolation}, {typeLoadBalancer, "nlb", "ResourceInUse"},
		{typeService, "service", "ExistingVpcEndpointConnections"}, {typeHostedZone, "zone", "HostedZoneNotEmpty"}, {typeRole, "role", "DeleteConflict"},
		{typeRecord, "record"}, {typeHostedZone, "zone"}, {typeEndpoint, "endpoint"}, {typeService, "service"}, {typeLoadBalancer, "nlb"},
		{typeSubnet, "a1"}, {typeSubnet, "a2"}, {typeSubnet, "b1"}, {typeAddress, "eip"}, {typeVPC, "vpc"}, {typeVPC, "vpc"},
		{aws.TypeRoleAttachment, "attachment"}, {typeRole, "role"},
	} {
		wantCode(t, w.delete(t.Context(), us, step[0], w.ids[step[1]]), step[2])
	}
	if left := w.all(); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAnotherAccountReachesOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	balancer := func(subnet string) error {
		_, err := w.create(t.Context(), stranger, typeLoadBalancer, sandbox.Properties{"name": "nlb", "subnets": []any{subnet}})
		return err
	}
	wantCode(t, balancer(w.ids["a1"]), "InvalidSubnetID.NotFound")
	shared, err := w.Add(t.Context(), sandbox.Resource{Type: typeSubnet, SharedWith: []string{stranger.account},
		Properties: w.properties(`"vpcId":"$vpc","cidrBlock":"10.0.9.0/24","availabilityZone":"us-east-1a"`)})
	wantCode(t, err, "")
	wantCode(t, balancer(shared.ID), "")

	vpc, err := w.create(t.Context(), stranger, typeVPC, sandbox.Properties{"cidrBlock": "10.0.0.0/16"})
	wantCode(t, err, "")
	endpoint := sandbox.Properties{"vpcId": vpc.ID, "serviceName": "svc"}
	_, err = w.create(t.Context(), stranger, typeEndpoint, endpoint)
	wantCode(t, err, "InvalidServiceName")
	wantCode(t, w.Set(t.Context(), w.ids["service"], map[string]any{"allowedPrincipals": []any{stranger.principal}}), "")
	_, err = w.create(t.Context(), stranger, typeEndpoint, endpoint)
	wantCode(t, err, "")
}

func TestAnUpdateSendsOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	wantCode(t, w.Set(t.Context(), w.ids["vpc"], map[string]any{"tags.old": "1", "tags.kubernetes.io/theirs": "2"}), "")
	_, err := w.update(t.Context(), us, typeVPC, w.ids["vpc"], w.properties(`"tags":{"old":"1"}`), w.properties(`"tags":{"new":"3"}`))
	wantCode(t, err, "")
	if diff := cmp.Diff(map[string]string{"new": "3", "kubernetes.io/theirs": "2"}, w.all()[0].Properties.Tags()); diff != "" {
		t.Error(diff)
	}
	_, err = w.update(t.Context(), us, typeLoadBalancer, w.ids["nlb"], w.properties(`"subnets":["$a1"]`), w.properties(`"subnets":["$b1"]`))
	wantCode(t, err, "ValidationError")
}

// wantCode takes the empty code for success.
func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if refusal, ok := errors.AsType[*inspect.Error](err); ok && refusal.Code != code || !ok && (err != nil || code != "") {
		t.Fatalf("got %v; want %q", err, code)
	}
}
