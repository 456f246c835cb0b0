//go:build emulated

package emulated

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAHundredClustersThroughThreeReplicasGetDistinctRanges(t *testing.T) {
	s := newSite(t)
	replicas := []*h.Berth{s.replica("same"), s.replica("same"), s.replica("same")}
	together(replicas...)
	// The pool has room for exactly 100 clusters, and a few more ask. The test does not wait for their updates.
	h.Must(replicas[0].SetPool(t.Context(), "prod", "10.0.0.0/14", "10.4.0.0/15", "10.6.0.0/18"))(t)
	const clusters, surplus = 100, 5
	file := []byte("spec: {aws: {region: us-east-1, account: '123456789012'}, network: {pool: prod}, paused: true}")
	errs := make([]error, clusters+surplus)
	var requests sync.WaitGroup
	for i := range errs {
		requests.Go(func() {
			_, errs[i] = replicas[i%len(replicas)].Put(t.Context(), fmt.Sprintf("c%03d", i), file, client.WriteOptions{})
		})
	}
	requests.Wait()

	holders := map[string]string{}
	for _, c := range h.Must(replicas[1].List(t.Context()))(t) {
		if other, taken := holders[c.Spec.Network.CIDR]; taken {
			t.Fatalf("%s and %s both have %s", other, c.Name, c.Spec.Network.CIDR)
		}
		holders[c.Spec.Network.CIDR] = c.Name
	}
	if len(holders) != clusters {
		t.Fatalf("%d clusters have a range; want %d. The refusals:\n%v", len(holders), clusters, errors.Join(errs...))
	}
	for _, err := range errs {
		if err != nil {
			h.Refused(t, err, status.CodePoolExhausted)
		}
	}
	h.Equal(t, "free addresses", h.Must(replicas[2].Pool(t.Context(), "prod"))(t).FreeAddresses, 0)
}
