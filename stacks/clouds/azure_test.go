package clouds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

const (
	subscription = "00000000-0000-0000-0000-00000000000a"
	inAzure      = "/subscriptions/" + subscription + "/resourceGroups/g/providers/Microsoft.Network/"
)

func onAzure(body string) document.Document {
	return document.Read([]byte("{name: x, spec: {azure: {location: eastus, subscription: " + subscription + "}, " + body + "}}"))
}

func TestAzureFaultsNameTheirField(t *testing.T) {
	t.Parallel()
	accounts := "a/b"
	for i := range 20 {
		accounts += fmt.Sprint(", a/n", i)
	}
	for body, want := range map[string]string{
		"aws: {region: us-east-1, account: '123456789012'}":                                                "azure",
		"network: {zones: ['1']}":                                                                          "network.zones",
		"network: {egress: PerZone}":                                                                       "network.egress",
		"network: {id: vpc-1}":                                                                             "network.id",
		"network: {id: " + inAzure + "loadBalancers/n}":                                                    "network.id",
		"network: {id: " + inAzure + "virtualNetworks/..}":                                                 "network.id",
		"network: {cidr: 168.63.0.0/16}":                                                                   "network.cidr",
		"network: {workerSubnets: [{name: a, zone: '1'}]}":                                                 "network.workerSubnets[0].zone",
		"network: {workerSubnets: [{name: a}, {name: A}]}":                                                 "network.workerSubnets[1].name",
		"privateLink: {allowedPrincipals: ['*']}":                                                          "privateLink.allowedPrincipals[0]",
		"privateLink: {allowedCidrs: [10.0.0.0/8]}":                                                        "privateLink.allowedCidrs",
		"privateLink: {services: [{name: a, port: 1, serviceName: a}]}":                                    "privateLink.services[0].serviceName",
		"dns: {localZone: local}":                                                                          "dns.localZone",
		"identity: {audiences: [a, b]}":                                                                    "identity.audiences",
		"identity: {roles: [{name: r, serviceAccounts: [" + accounts + "]}]}":                              "identity.roles[0].serviceAccounts",
		"identity: {preset: hypershift, roles: [{name: Disk, serviceAccounts: [a/b]}]}":                    "identity.roles[0].name",
		"identity: {roles: [{name: r, serviceAccounts: [a/b], assignments: [{roleDefinitionId: Owner}]}]}": "identity.roles[0].assignments[0].roleDefinitionId",
		"hub: {driver: awsirsa}":                                                                           "hub.driver",
		"tags: {a/b: c}":                                                                                   "tags.a/b",
		"endpointAccess: Private, privateLink: {subscription: 00000000-0000-0000-0000-00000000000b}":       "privateLink.services[0].loadBalancer",
		"hub: {}, tags: {'a:b': 'c,d'}, network: {cidr: 10.0.0.0/8, workerSubnets: [{name: a, cidr: 10.0.0.0/29}]}": "",
	} {
		var fields []string
		for _, fault := range onAzure(body).Check() {
			fields = append(fields, strings.TrimPrefix(fault.Field, "spec."))
		}
		if !slices.Equal(fields, strings.Fields(want)) {
			t.Errorf("%s: got %v, want a fault in %q", body, onAzure(body).Check(), want)
		}
	}
}

func TestAzureSpecIsTheSameHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	plain, typed := onAzure("").Spec, onAzure("network: {egress: Single}").Spec
	typed.Azure.Location, typed.Azure.Subscription = "East US", strings.ToUpper(subscription)
	if faults := cloud.CheckUpdate("x", plain, typed); len(faults) > 0 || !cloud.Equivalent("x", plain, typed) {
		t.Errorf("the two differ: %v", faults)
	}
	typed.Azure.ResourceGroup = "g"
	for want, next := range map[string]spec.Spec{"spec.azure.resourceGroup": typed, "spec.aws": {AWS: &spec.AWS{}}} {
		if faults := cloud.CheckUpdate("x", plain, next); len(faults) != 1 || faults[0].Field != want {
			t.Errorf("got %v, want a fault in %s", faults, want)
		}
	}
}
