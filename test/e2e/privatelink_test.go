package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	awssim "github.com/berth-infra/berth/stacks/aws/sim"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

// addService makes an endpoint service of another account's in one zone, and returns its name.
func addService(b *h.Berth, zone string, acceptanceRequired bool) string {
	network := scenarios.AddNetwork(b, scenarios.ServiceAccount, "10.6", nil, zone)
	balancer := b.Cloud.Add(h.Resource{Type: aws.TypeLoadBalancer, Account: scenarios.ServiceAccount, Properties: h.Properties{
		"name": "nlb-" + zone, "subnets": []any{network[1].ID},
	}})
	return b.Cloud.Add(h.Resource{Type: aws.TypeEndpointService, Account: scenarios.ServiceAccount, Properties: h.Properties{
		"networkLoadBalancerArns": []any{balancer.ID}, "acceptanceRequired": acceptanceRequired, "allowedPrincipals": []any{"arn:aws:iam::123456789012:root"},
	}}).Properties.Text("serviceName")
}

func connecting(service string) string {
	return "endpointAccess: Private, privateLink: {services: [{name: db, port: 5432, records: [db], serviceName: " + service + "}]}"
}

func TestEndpointThatAwaitsAcceptanceIsNotReady(t *testing.T) {
	b, cloud := start(t)
	b.Fails(b.Submit(small("a", connecting(addService(b, "a", true)))), status.ReasonPendingAcceptance)
	b.Expect("a", status.EndpointAvailable, status.False, status.ReasonPendingAcceptance)
	b.Expect("a", status.Ready, status.False, "")
	h.Equal(t, "services of ours", cloud.List().Marked().Of(aws.TypeEndpointService).IDs(), nil)
	cloud.Set(cloud.List().Named(t, "link-db-endpoint"), "state", "available")
	b.Becomes("a", status.Ready)
}

func TestZonesAreMatchedByIDAcrossAccounts(t *testing.T) {
	b, cloud := start(t)
	// The service's account calls the first zone c.
	cloud.Add(h.Resource{Type: "aws:index/availabilityZone:AvailabilityZone", Account: scenarios.ServiceAccount, Properties: h.Properties{"name": "us-east-1c", "zoneId": "use1-az1"}})
	h.Contains(t, b.Fails(b.Submit(small("a", connecting(addService(b, "b", false)))), status.ReasonUnresolvable).Error.Message, "use1-az2")
	b.Apply(small("a", connecting(addService(b, "c", false))))
}

func TestConditionsTellWhichSideFailed(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeEndpointService, Error: "UnauthorizedOperation"})
	b.Fails(b.Submit(small("a", linked+", paused: true")), "UnauthorizedOperation")
	b.Expect("a", status.EndpointServiceAvailable, status.False, status.ReasonAccessDenied)
	b.Expect("a", status.EndpointAvailable, status.Unknown, "")
	cloud.Heal()
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeRecord, Error: "AccessDenied"})
	b.Fails(b.Submit(small("a", linked+", paused: true")), "AccessDenied")
	b.Expect("a", status.EndpointServiceAvailable, status.True, "")
	b.Expect("a", status.EndpointAvailable, status.False, status.ReasonAccessDenied)
}

func TestChainsComeAndChangeInPlace(t *testing.T) {
	b, cloud := start(t)
	b.Apply(small("a", ""))
	b.Change("a", "{endpointAccess: PublicAndPrivate}")
	endpoints := cloud.List().Of(aws.TypeEndpoint).IDs()
	b.Force("a", "{network: {zones: [us-east-1a, us-east-1b]}, privateLink: {services: [{name: private-router, port: 8443, records: [api]}, {name: kube-apiserver-private, records: [kas]}]}}")
	after := cloud.List()
	h.Equal(t, "endpoints", after.Of(aws.TypeEndpoint).IDs(), endpoints)
	router := after.Named(t, "link-private-router-endpoint")
	h.Equal(t, "its subnets", len(router.Properties.Texts("subnetIds")), 2)
	h.Equal(t, "the record that moved", after.With("name", "api.a.hypershift.local").One(t).Properties.Texts("records"), router.Properties.Texts("dnsEntries.dnsName"))
	h.Equal(t, "target groups", len(after.Of(aws.TypeTargetGroup)), 2)
	b.Destroy("a")
}

func TestOthersRecordsAndBorrowedZonesAreLeftAlone(t *testing.T) {
	b, cloud := start(t)
	theirs := scenarios.AddNetwork(b, awssim.AmbientAccount, "10.8", nil, "a")
	zone := cloud.Add(h.Resource{Type: aws.TypeZone, Properties: h.Properties{"name": "corp.internal", "vpcs": []any{map[string]any{"vpcId": theirs[0].ID}}}})
	record := cloud.Add(h.Resource{Type: aws.TypeRecord, Properties: h.Properties{"zoneId": zone.ID, "name": "api.corp.internal", "type": "CNAME", "records": []any{"elsewhere"}}})
	b.Fails(b.Submit(fmt.Sprintf("name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, network: {id: %s, zones: [us-east-1a]}, endpointAccess: Private, dns: {localZoneId: %s}}",
		theirs[0].ID, zone.ID)), status.ReasonAlreadyExists)
	b.Destroy("a", append(theirs, zone, record)...)
}

func TestZoneTakesTenTagsAndSaysWhichItLacks(t *testing.T) {
	b, cloud := start(t)
	var pairs []string
	for i := range 10 {
		pairs = append(pairs, fmt.Sprintf("k%d: v", i))
	}
	b.Apply(small("a", linked+", tags: {"+strings.Join(pairs, ", ")+"}"))
	h.Equal(t, "the zone's tags", len(cloud.List().Named(t, "dns-local").Properties.Tags()), 10)
	h.Contains(t, b.Expect("a", status.TagsPropagated, status.False, status.ReasonTagsLeftOff).Message, "k8, k9")
	b.Expect("a", status.Ready, status.True, "")
	b.Steady("a")
}
