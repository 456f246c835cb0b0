package client

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// fake answers the calls of one account, and counts them by action.
type fake struct {
	aws.Account
	calls map[string]int
}

// reply is a status with a body. For a refusal the body is its code.
type reply struct {
	status int
	body   string
}

func ok(format string, args ...any) reply { return reply{http.StatusOK, fmt.Sprintf(format, args...)} }

// openFake takes a REST call's path for its action. answer gets the body within the service's outermost element.
func openFake(t *testing.T, answer func(action string, form url.Values, count int) reply) fake {
	t.Helper()
	f := fake{calls: map[string]int{}}
	account, failure := openOn(t, "exported", func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // The SDK made it.
		action := r.Form.Get("Action")
		if action == "GetCallerIdentity" {
			_, _ = fmt.Fprint(w, "<R><GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult></R>")
			return
		}
		if action == "" {
			action = r.URL.Path
		}
		f.calls[action]++
		got := answer(action, r.Form, f.calls[action])
		if got.status != http.StatusOK {
			// EC2 wraps an error in one more element than the other services do.
			got.body = fmt.Sprintf("<Errors><Error><Code>%s</Code></Error></Errors><Error><Code>%[1]s</Code></Error>", got.body)
		}
		w.WriteHeader(got.status)
		_, _ = fmt.Fprint(w, "<R>"+got.body+"</R>")
	})
	if failure != nil {
		t.Fatal(failure)
	}
	f.Account = account.(aws.Account)
	return f
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func codeOf(err error) string {
	refusal, refused := errors.AsType[*inspect.Error](err)
	if !refused {
		return fmt.Sprint("no refusal: ", err)
	}
	return refusal.Code
}

var (
	memberMark = fmt.Sprintf("<Tags><member><Key>%s</Key><Value>uid</Value></member><member><Key>%s</Key><Value>n</Value></member></Tags>", tags.KeyUID, tags.KeyResource)
	itemMark   = strings.NewReplacer("Tags>", "tagSet>", "member>", "item>", "Key>", "key>", "Value>", "value>").Replace(memberMark)
)

func markOn(types ...string) inspect.Mark {
	return inspect.Mark{UID: "uid", InfraID: "x", Types: types}
}

func TestASearchWaitsWhenThrottledAndFollowsPages(t *testing.T) {
	f := openFake(t, func(_ string, form url.Values, count int) reply {
		const page = "<natGatewaySet><item><natGatewayId>%s</natGatewayId><state>%s</state>%s</item></natGatewaySet><nextToken>%s</nextToken>"
		if count <= 4 {
			return reply{http.StatusServiceUnavailable, "RequestLimitExceeded"}
		}
		return map[string]reply{
			"": ok(page, "nat-1", "available", itemMark, "2"), "2": ok(page, "nat-2", "deleting", itemMark, "3"),
			"3": ok(page, "nat-3", "deleted", itemMark, "4"), "4": ok(page, "nat-4", "pending", itemMark, ""),
		}[form.Get("NextToken")]
	})
	found, err := f.Marked(t.Context(), markOn(aws.TypeNAT))
	equal(t, "the error", err, nil)
	equal(t, "the gateways", found, []inspect.Marked{{Type: aws.TypeNAT, Name: "n", ID: "nat-1", UID: "uid"}, {Type: aws.TypeNAT, Name: "n", ID: "nat-4", UID: "uid"}})
	equal(t, "calls", f.calls, map[string]int{"DescribeNatGateways": 8})
}

func TestAServiceThatIsDownIsNotWaitedFor(t *testing.T) {
	f := openFake(t, func(string, url.Values, int) reply { return reply{http.StatusInternalServerError, "InternalError"} })
	_, err := f.Marked(t.Context(), markOn(aws.TypeVPC))
	equal(t, "the error", codeOf(err), "InternalError")
	equal(t, "calls", f.calls, map[string]int{"DescribeVpcs": 3})
}

func TestADeniedSurveyIsAnError(t *testing.T) {
	f := openFake(t, func(string, url.Values, int) reply { return reply{http.StatusForbidden, "AccessDenied"} })
	for _, kind := range searchers {
		mark := markOn(kind.typ)
		mark.Names = []string{"EKS cluster x"}
		_, err := f.Marked(t.Context(), mark)
		if err == nil || kind.typ != aws.TypePodIdentity && codeOf(err) != "AccessDenied" {
			t.Errorf("searching for %s got %v", kind.typ, err)
		}
	}
	for _, table := range []map[string][]attachmentLister{grantListers, dependentListers} {
		for typ, listers := range table {
			for i, lister := range listers {
				_, err := lister(f.Account.(*account), t.Context(), "hub:id")
				// EKS speaks JSON, and so cannot read this refusal's code.
				if err == nil || typ != aws.TypeAccessEntry && codeOf(err) != "AccessDenied" {
					t.Errorf("list %d of %s got %v", i, typ, err)
				}
			}
		}
	}
	for pair := range detachers {
		err := f.Detach(t.Context(), cloud.Resource{Type: pair[0], ID: "hub:id"}, inspect.Attachment{Type: pair[1], ID: "id"})
		if err == nil || pair[0] != aws.TypeAccessEntry && codeOf(err) != "AccessDenied" {
			t.Errorf("detaching a %s got %v", pair[1], err)
		}
	}
}

func TestAHiddenRoleFailsTheSearchOnlyIfItMayBeTheClusters(t *testing.T) {
	for hidden, want := range map[string]string{"security-audit": codeOf(nil), "x-web": "AccessDenied"} {
		f := openFake(t, func(action string, _ url.Values, _ int) reply {
			if action == "ListRoles" {
				return ok("<ListRolesResult><Roles><member><RoleName>%s</RoleName><Path>/</Path></member></Roles></ListRolesResult>", hidden)
			}
			return reply{http.StatusForbidden, "AccessDenied"}
		})
		_, err := f.Marked(t.Context(), markOn(aws.TypeRole))
		equal(t, "the error with "+hidden+" hidden", codeOf(err), want)
	}
}

func TestALargeAccountCostsFewCalls(t *testing.T) {
	members := func(form string) string {
		var list strings.Builder
		for i := range 500 {
			fmt.Fprintf(&list, "<member>"+form+"</member>", fmt.Sprint("theirs-", i))
		}
		return list.String()
	}
	const role, group = "<RoleName>%s</RoleName><Path>/</Path>", "<TargetGroupName>%s</TargetGroupName><TargetGroupArn>%[1]s</TargetGroupArn>"
	f := openFake(t, func(action string, form url.Values, _ int) reply {
		more := form.Get("Marker") == ""
		switch {
		case action == "ListRoles" && more:
			return ok("<ListRolesResult><Roles>%s</Roles><IsTruncated>true</IsTruncated><Marker>2</Marker></ListRolesResult>", members(role))
		case action == "ListRoles":
			return ok("<ListRolesResult><Roles><member>"+role+"</member></Roles></ListRolesResult>", "x-stray")
		case action == "GetRole":
			return ok("<GetRoleResult><Role>%s</Role></GetRoleResult>", memberMark)
		case action == "DescribeTargetGroups" && more:
			return ok("<DescribeTargetGroupsResult><TargetGroups>%s</TargetGroups><NextMarker>2</NextMarker></DescribeTargetGroupsResult>", members(group))
		case action == "DescribeTargetGroups":
			return ok("<DescribeTargetGroupsResult><TargetGroups><member>%s</member><member>%s</member></TargetGroups></DescribeTargetGroupsResult>",
				fmt.Sprintf(group, "x-gone"), fmt.Sprintf(group, "x-stray"))
		case form.Get("ResourceArns.member.1") == "x-gone":
			return reply{http.StatusBadRequest, "TargetGroupNotFound"}
		}
		return ok("<DescribeTagsResult><TagDescriptions><member><ResourceArn>x-stray</ResourceArn>%s</member></TagDescriptions></DescribeTagsResult>", memberMark)
	})
	found, err := f.Marked(t.Context(), markOn(aws.TypeRole, aws.TypeTargetGroup))
	equal(t, "the error", err, nil)
	equal(t, "strays", found, []inspect.Marked{{Type: aws.TypeTargetGroup, Name: "n", ID: "x-stray", UID: "uid"}, {Type: aws.TypeRole, Name: "n", ID: "x-stray", UID: "uid"}})
	equal(t, "calls", f.calls, map[string]int{"ListRoles": 2, "GetRole": 1, "DescribeTargetGroups": 2, "DescribeTags": 3})
}

func TestAZonesNamesakeIsFoundOnALaterPage(t *testing.T) {
	f := openFake(t, func(action string, form url.Values, _ int) reply {
		const page = "<HostedZoneSummaries><HostedZoneSummary><HostedZoneId>%s</HostedZoneId><Name>%s</Name></HostedZoneSummary></HostedZoneSummaries>"
		switch {
		case !strings.HasSuffix(action, "/hostedzonesbyvpc"):
			return ok("")
		case form.Get("nexttoken") == "":
			return ok(page+"<NextToken>2</NextToken>", "Z1", "other.internal.")
		}
		return ok(page, "Z2", "x.internal.")
	})
	found, err := f.Candidates(t.Context(), inspect.Create{Type: aws.TypeZone, Inputs: aws.Inputs{Name: "x.internal", VPCID: "vpc-1"}})
	equal(t, "the error", err, nil)
	equal(t, "candidates", found, []inspect.Candidate{{ID: "Z2"}})
}

func TestSourcesSayWhatMakesThemUnfit(t *testing.T) {
	f := openFake(t, func(string, url.Values, int) reply {
		return ok("<DescribeLoadBalancersResult><LoadBalancers><member><LoadBalancerArn>arn</LoadBalancerArn><Type>network</Type>" +
			"<State><Code>failed</Code></State></member></LoadBalancers></DescribeLoadBalancersResult>" +
			"<serviceDetailSet><item><serviceType><item><serviceType>GatewayLoadBalancer</serviceType></item></serviceType>" +
			"<supportedIpAddressTypeSet><item>ipv6</item></supportedIpAddressTypeSet></item></serviceDetailSet>")
	})
	balancer, err := f.LoadBalancer(t.Context(), "kas")
	equal(t, "the error", err, nil)
	equal(t, "the load balancer", balancer, &cloud.Source{ID: "arn", Failed: true})
	service, err := f.Service(t.Context(), "svc")
	equal(t, "the error", err, nil)
	equal(t, "the service", service, &cloud.Source{ID: "svc", EndpointTypes: []string{"GatewayLoadBalancer"}, AddressTypes: []string{"ipv6"}})
}

func TestEveryMarkedKindIsSearched(t *testing.T) {
	t.Parallel()
	var want, searched []string
	for _, typ := range slices.Sorted(maps.Keys((aws.Cloud{}).Traits().Kinds)) {
		proof := cloud.KindOf(typ).Proof
		if (proof == cloud.ByTags || proof == cloud.ByComment) && typ != aws.TypeAccessEntry {
			want = append(want, typ)
		}
	}
	for _, kind := range searchers {
		searched = append(searched, kind.typ)
	}
	equal(t, "the kinds that are searched", slices.Sorted(slices.Values(searched)), want)
	asked := func(s spec.Spec) []string {
		s.AWS = &spec.AWS{Region: "us-east-1", Account: "111111111111"}
		defaulted := cloud.Defaulted("x", s)
		return aws.MarkedTypes(defaulted, defaulted.Accesses().For(spec.ForCluster))
	}
	rare := func(typ string) bool {
		return typ == aws.TypeTransit || typ == aws.TypeFlowLog || typ == aws.TypePodIdentity
	}
	equal(t, "the kinds that every cluster asks for", asked(spec.Spec{}), slices.DeleteFunc(slices.Clone(want), rare))
	equal(t, "the kinds that are asked for", asked(spec.Spec{
		Network:  spec.Network{TransitGateway: &spec.TransitGateway{ID: "tgw-1"}, FlowLogs: &spec.FlowLogs{}},
		Identity: spec.Identity{Roles: []spec.Role{{Name: "r", ServiceAccounts: []string{"n/s"}, PodIdentity: true}}},
	}), want)
}

func TestAnAttachmentIsKnownByItsInterfacesAndItsState(t *testing.T) {
	state := ""
	f := openFake(t, func(action string, _ url.Values, _ int) reply {
		if action == "DescribeNetworkInterfaces" {
			return ok("<networkInterfaceSet><item><networkInterfaceId>eni-1</networkInterfaceId><subnetId>subnet-1</subnetId>" +
				"<description>Network Interface for Transit Gateway Attachment tgw-attach-1</description></item></networkInterfaceSet>")
		}
		return ok("<transitGatewayVpcAttachments><item><transitGatewayAttachmentId>tgw-attach-1</transitGatewayAttachmentId>"+
			"<state>%s</state>%s</item></transitGatewayVpcAttachments>", state, itemMark)
	})
	occupants, err := f.Occupants(t.Context(), []string{"subnet-1"})
	equal(t, "the error", err, nil)
	equal(t, "the occupants", occupants, []inspect.Occupant{{ID: "tgw-attach-1", Noun: "transit gateway attachment", SubnetID: "subnet-1"}})
	for name, want := range map[string]string{
		"available": "", "pendingAcceptance": "", "modifying": "busy", "rejected": "gone", "failed": "gone", "deleted": "gone",
	} {
		state = name
		description, err := f.Describe(t.Context(), cloud.Resource{Type: aws.TypeTransit, ID: "tgw-attach-1"})
		equal(t, "the error", err, nil)
		got := "gone"
		if description != nil {
			got = string(description.Health)
		}
		equal(t, "an attachment that is "+state, got, want)
	}
}
