package clouds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
)

func TestOnlyTheCredentialsThatLeaveNoRoomGoFirst(t *testing.T) {
	t.Parallel()
	accounts := func(from, to int) (list []string) {
		for i := from; i < to; i++ {
			list = append(list, fmt.Sprint("a/n", i))
		}
		return list
	}
	existing := []cloud.Resource{{Type: azure.TypeCredential, Name: "trust-credential-r2/a/other"}}
	for _, account := range accounts(0, 19) {
		existing = append(existing, cloud.Resource{Type: azure.TypeCredential, Name: "trust-credential-r/" + account})
	}
	for _, c := range []struct {
		wanted, first []string
	}{
		{accounts(0, 20), nil},
		{accounts(1, 20), nil},
		{accounts(5, 22), []string{"trust-credential-r/a/n0", "trust-credential-r/a/n1"}},
	} {
		document := onAzure("identity: {issuerUrl: 'https://a.example', roles: [{name: r, serviceAccounts: [" + strings.Join(c.wanted, ", ") + "]}]}")
		r, err := cloud.Forecast(cloud.Input{Name: "x", UID: "u", Spec: document.Spec})
		if err != nil {
			t.Fatal(err)
		}
		if got := (azure.Cloud{}).Crowding(r, existing); !slices.Equal(got, c.first) {
			t.Errorf("for %v, %v go first, want %v", c.wanted, got, c.first)
		}
	}
}
