package azure_test

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestACallCountsWhereItGoes(t *testing.T) {
	home := spec.Access{Account: "home", Tenant: "ours"}
	for path, want := range map[string]string{
		"/subscriptions/Other/providers/Microsoft.Authorization/roleAssignments":                                                         "[subscription other: 15]",
		"/subscriptions/home/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i/federatedIdentityCredentials": "[subscription home: 15 identities in subscription home: 4 identities in tenant ours: 12]",
	} {
		var got []string
		for _, allowance := range azure.Allowances(home, path) {
			got = append(got, fmt.Sprint(allowance.Bucket, ": ", allowance.PerSecond))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s has the allowances %v", path, got)
		}
	}
}
