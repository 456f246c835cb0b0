package plaincli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
)

func TestAStackWithNoServerKeepsItsImmutableFields(t *testing.T) {
	t.Parallel()
	const (
		onAWS        = "{name: a, spec: {aws: {region: us-east-1, account: '111111111111'}, network: {cidr: 10.0.0.0/16}}}"
		subscription = "00000000-0000-0000-0000-000000000001"
		onAzure      = "{name: a, spec: {azure: {location: eastus, subscription: " + subscription + "}}}"
	)
	for _, tc := range []struct{ old, from, to, field string }{
		{onAWS, "network:", "tags: {a: b}, network:", ""},
		{onAWS, "us-east-1", "us-west-2", "spec.aws.region"},
		{onAWS, "111111111111", "222222222222", "spec.aws.account"},
		{onAWS, "10.0.0.0/16", "10.1.0.0/16", "spec.network.cidr"},
		{onAWS, "cidr: 10.0.0.0/16", "id: vpc-0123456789abcdef0", "spec.network.id"},
		{onAWS, "name: a", "name: b", "spec.infraId"},
		{onAWS, onAWS, onAzure, "spec.azure"},
		{onAzure, "azure:", "tags: {a: b}, azure:", ""},
		{onAzure, "eastus", "westus", "spec.azure.location"},
		{onAzure, "01}", "02}", "spec.azure.subscription"},
		{onAzure, "location:", "resourceGroup: theirs, location:", "spec.azure.resourceGroup"},
	} {
		old := cloud.Stored("a", document.Read([]byte(tc.old)).Spec)
		previous, err := cloud.Forecast(cloud.Input{Name: "a", UID: "uid", Spec: old})
		if err != nil {
			t.Fatal(err)
		}
		stored, err := json.Marshal(old)
		if err != nil {
			t.Fatal(err)
		}
		next := document.Read([]byte(strings.Replace(tc.old, tc.from, tc.to, 1))).Cluster
		// The stacks of earlier releases have no stored spec.
		for _, text := range []string{string(stored), ""} {
			field := ""
			was, err := decodeSpec(text, previous, next.Spec)
			if err != nil {
				t.Fatal(err)
			}
			if faults := checkOwnUpdate(was, previous, next); len(faults) > 0 {
				field = faults[0].Field
			}
			if field != tc.field {
				t.Errorf("changing to %s, with the stored spec %q: the fault is at %q; want %q", tc.to, text, field, tc.field)
			}
		}
	}
}
