package sim

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func (w *world) aws() rpc.ResourceProviderServer {
	return &provider{cloud: w.backend, who: us}
}

func urnOf(typ string) string { return "urn:pulumi:s::p::" + typ + "::r" }

// stored is what the cloud holds under an ID.
func (w *world) stored(typ, id string) sandbox.Properties {
	w.t.Helper()
	for _, r := range w.all() {
		if r.Type == typ && r.ID == id {
			return r.Properties
		}
	}
	w.t.Fatalf("the cloud has no %s %q", typ, id)
	return nil
}

// partialFailure requires an error that carries a state and mentions a code.
func partialFailure(t *testing.T, err error, code string) *rpc.ErrorResourceInitFailed {
	t.Helper()
	if refusal, ok := rpcerror.FromError(err); ok && err != nil && strings.Contains(err.Error(), code+": ") {
		for _, detail := range refusal.Details() {
			if failure, ok := detail.(*rpc.ErrorResourceInitFailed); ok {
				return failure
			}
		}
	}
	t.Fatalf("got %v; want a partial failure with %s", err, code)
	return nil
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func numberedTags(prefix string, count int) map[string]any {
	tags := map[string]any{}
	for i := range count {
		tags[fmt.Sprint(prefix, i)] = "v"
	}
	return tags
}

func TestACreateThatFailsPartwayLeavesHalfAndReportsAll(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ typ, inputs, missing string }{
		{aws.TypeInstanceProfile, `"name":"p","role":"r"`, "role"},
		{typeService, `"acceptanceRequired":true,"networkLoadBalancerArns":["$spare"],"allowedPrincipals":["*"]`, "allowedPrincipals"},
		{typeGroup, `"name":"g","vpcId":"$vpc","ingress":[{"protocol":"tcp"}]`, "ingress"},
		{typeGateway, `"vpcId":"$vpc"`, "vpcId"},
		{typeVPC, `"cidrBlock":"10.1.0.0/16","enableDnsHostnames":true`, "enableDnsHostnames"},
		{typeLoadBalancer, `"name":"n","subnets":["$b1"],"enableCrossZoneLoadBalancing":true`, "enableCrossZoneLoadBalancing"},
		{typeHostedZone, `"name":"y.local","tags":{"k":"v"}`, "tags"},
	} {
		t.Run(tc.typ, func(t *testing.T) {
			t.Parallel()
			w, ctx, urn := newWorld(t), t.Context(), urnOf(tc.typ)
			w.make("spare", typeLoadBalancer, `"name":"spare","subnets":["$a1"]`)
			inputs, before := w.properties(tc.inputs), w.all()
			wantCode(t, w.AddFault(ctx, sandbox.Fault{Op: sandbox.OpCreate, Type: tc.typ, Error: "AccessDenied", Partway: true}), "")
			wantCode(t, w.AddFault(ctx, sandbox.Fault{Op: sandbox.OpCreate, Type: tc.typ, Error: "Throttling", Times: 1}), "")
			_, err := w.aws().Create(ctx, &rpc.CreateRequest{Urn: urn, Properties: sandbox.Wire(inputs)})
			wantCode(t, err, "Throttling")
			wantEqual(t, w.all(), before)

			_, err = w.aws().Create(ctx, &rpc.CreateRequest{Urn: urn, Properties: sandbox.Wire(inputs)})
			failure := partialFailure(t, err, "AccessDenied")
			wantEqual(t, sandbox.PropertiesOf(failure.GetProperties())[tc.missing], inputs[tc.missing])
			wantEqual(t, w.stored(tc.typ, failure.GetId())[tc.missing], nil)

			read, err := w.aws().Read(ctx, &rpc.ReadRequest{Urn: urn, Id: failure.GetId(), Properties: failure.GetProperties(), Inputs: sandbox.Wire(inputs)})
			wantCode(t, err, "")
			_, err = w.aws().Update(ctx, &rpc.UpdateRequest{Urn: urn, Id: failure.GetId(), Olds: read.GetProperties(), News: sandbox.Wire(inputs)})
			wantCode(t, err, "")
			wantEqual(t, w.stored(tc.typ, failure.GetId())[tc.missing], inputs[tc.missing])
		})
	}
}

func TestARuleThatRefusesALaterCallLeavesTheResource(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, err := w.aws().Create(t.Context(), &rpc.CreateRequest{Urn: urnOf(aws.TypeInstanceProfile), Properties: sandbox.Wire(sandbox.Properties{"name": "p", "role": "absent"})})
	wantEqual(t, partialFailure(t, err, noSuchEntity).GetId(), "p")
	wantEqual(t, w.stored(aws.TypeInstanceProfile, "p")["role"], nil)
}

func TestAPartwayHangStopsACreateAndADelayDoesNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeInstanceProfile, ID: "slow", Delay: time.Millisecond, Partway: true}), "")
	w.make("slow", aws.TypeInstanceProfile, `"name":"slow","role":"r"`)
	wantEqual(t, w.stored(aws.TypeInstanceProfile, "slow")["role"], "r")

	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeInstanceProfile, Hang: true, Partway: true}), "")
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	reply := make(chan error, 1)
	go func() {
		_, err := w.create(ctx, us, aws.TypeInstanceProfile, sandbox.Properties{"name": "hung", "role": "r"})
		reply <- err
	}()
	for len(w.all()) == len(w.ids) && len(reply) == 0 {
		time.Sleep(time.Millisecond)
	}
	giveUp()
	wantEqual(t, fmt.Sprint(<-reply), context.Canceled.Error())
	wantEqual(t, w.stored(aws.TypeInstanceProfile, "hung")["role"], nil)
}

func TestAFailedNATGatewayLooksSoundToTheProvider(t *testing.T) {
	t.Parallel()
	w, ctx, urn := newWorld(t), t.Context(), urnOf(typeNAT)
	inputs := sandbox.Wire(w.properties(`"subnetId":"$a1","allocationId":"$eip"`))
	fail := func(code string) {
		t.Helper()
		_, err := w.aws().Create(ctx, &rpc.CreateRequest{Urn: urn, Properties: inputs})
		failure := partialFailure(t, err, "last error: "+code)
		wantEqual(t, w.stored(typeNAT, failure.GetId())["state"], natFailed)
		read, err := w.aws().Read(ctx, &rpc.ReadRequest{Urn: urn, Id: failure.GetId(), Properties: failure.GetProperties(), Inputs: inputs})
		wantCode(t, err, "")
		wantEqual(t, read.GetId(), failure.GetId())
		wantEqual(t, sandbox.PropertiesOf(read.GetProperties())["state"], nil)
		wantCode(t, w.delete(ctx, us, typeNAT, failure.GetId()), "")
		wantEqual(t, len(w.all()), len(w.ids))
	}
	fail("Gateway.NotAttached")
	w.make("igw", typeGateway, `"vpcId":"$vpc"`)
	wantCode(t, w.AddFault(ctx, sandbox.Fault{Op: sandbox.OpCreate, Type: typeNAT, Error: "InternalError", Partway: true, Times: 1}), "")
	fail("InternalError")
	w.make("first", typeNAT, `"subnetId":"$a1","allocationId":"$eip"`)
	fail("Resource.AlreadyAssociated")
	wantCode(t, w.Set(ctx, w.ids["first"], map[string]any{"state": natFailed}), "")
	w.make("second", typeNAT, `"subnetId":"$a1","allocationId":"$eip"`)
}

func TestARefusedUpdateKeepsItsTagsAndReportsAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	olds := w.stored(typeRole, "r")
	news := sandbox.Properties{"name": "r", "assumeRolePolicy": "{}", "tags": map[string]any{"k": "v"}}
	_, err := w.aws().Update(t.Context(), &rpc.UpdateRequest{Urn: urnOf(typeRole), Id: "r", Olds: sandbox.Wire(olds), News: sandbox.Wire(news)})
	wantEqual(t, sandbox.PropertiesOf(partialFailure(t, err, malformed).GetProperties())["assumeRolePolicy"], "{}")
	olds["tags"] = news["tags"]
	wantEqual(t, w.stored(typeRole, "r"), olds)
}

func TestAStateThatIsTheCloudsOwnPropertiesShowsNoDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const inputs = `"url":"https://i.test/a","clientIdLists":["sts"],"tags":{"k":"v"}`
	w.make("issuer", typeOIDCProvider, inputs+`,"thumbprintLists":["`+strings.Repeat("a", 40)+`"]`)
	olds := w.stored(typeOIDCProvider, w.ids["issuer"])
	wantEqual(t, olds[tagsAll], nil)
	diff, err := w.aws().Diff(t.Context(), &rpc.DiffRequest{Urn: urnOf(typeOIDCProvider), Olds: sandbox.Wire(olds), News: sandbox.Wire(w.properties(inputs))})
	wantCode(t, err, "")
	wantEqual(t, diff.GetChanges(), rpc.DiffResponse_DIFF_NONE)
}

func TestAComputedInputGoesOnlyIfItIsGivenEmpty(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	olds := sandbox.Wire(sandbox.Properties{"acceptanceRequired": true, "allowedPrincipals": []any{"*"}})
	for news, want := range map[string]rpc.DiffResponse_DiffChanges{``: rpc.DiffResponse_DIFF_NONE, `,"allowedPrincipals":[]`: rpc.DiffResponse_DIFF_SOME} {
		diff, err := w.aws().Diff(t.Context(), &rpc.DiffRequest{Urn: urnOf(typeService), Olds: olds, News: sandbox.Wire(w.properties(`"acceptanceRequired":true` + news))})
		wantCode(t, err, "")
		wantEqual(t, diff.GetChanges(), want)
	}
}

func TestAZoneTakesFiftyTagsButTenInACall(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	retag := func(from, to int) error {
		_, err := w.update(ctx, us, typeHostedZone, w.ids["zone"], sandbox.Properties{"tags": numberedTags("k", from)}, sandbox.Properties{"tags": numberedTags("k", to)})
		return err
	}
	wantCode(t, retag(0, 11), "InvalidInput")
	for count := 10; count <= 50; count += 10 {
		wantCode(t, retag(count-10, count), "")
	}
	wantCode(t, retag(50, 51), "TagLimitExceeded")
	wantCode(t, retag(50, 39), "InvalidInput")
	wantEqual(t, len(w.stored(typeHostedZone, w.ids["zone"]).Tags()), 50)

	_, err := w.aws().Create(ctx, &rpc.CreateRequest{Urn: urnOf(typeHostedZone), Properties: sandbox.Wire(sandbox.Properties{"name": "y", "tags": numberedTags("k", 11)})})
	wantEqual(t, w.stored(typeHostedZone, partialFailure(t, err, "InvalidInput").GetId())["tags"], nil)
}
