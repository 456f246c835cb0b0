//go:build emulated

package emulated

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestReplicasShareAPlanARolloutAndAWebhook(t *testing.T) {
	s := newSite(t)
	var mu sync.Mutex
	told := map[string]bool{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var payload struct{ Data api.FleetEvent }
		if err := json.NewDecoder(r.Body).Decode(&payload); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		told[fmt.Sprint(payload.Data.Cluster, payload.Data.Message)] = true
	}))
	t.Cleanup(receiver.Close)
	hooks := filepath.Join(t.TempDir(), "webhooks.yaml")
	h.OK(t, os.WriteFile(hooks, []byte("[{url: '"+receiver.URL+"', secret: whsec_c2VjcmV0IG9mIGEgdGVzdA==, events: [ready]}]"), 0o600))
	one, other := s.replica("same", "--webhooks", hooks), s.replica("same", "--webhooks", hooks)
	together(one, other)

	const clusters = 3
	var request api.PlanRequest
	for i := range clusters {
		request.Files = append(request.Files, api.File{Name: fmt.Sprint(i), Text: fmt.Sprintf(
			"{name: c%d, labels: {env: prod}, spec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], egress: None}}}", i)})
	}
	plan := h.Must(other.AwaitPlan(t.Context(), h.Must(one.CreatePlan(t.Context(), request))(t).ID))(t)
	h.Equal(t, "the plan's state", plan.State, status.Planned)
	// Both are asked to apply it, and each change is made once.
	for _, b := range []*h.Berth{one, other} {
		h.Equal(t, "the status", b.Raw("POST", "/v1/plans/"+plan.ID+"/apply?wait=0s", "").Status, http.StatusAccepted)
	}
	for _, change := range h.Must(other.AwaitPlan(t.Context(), plan.ID))(t).Clusters {
		other.Succeeds(change.Operation)
	}

	patch := status.Patch{"spec": map[string]any{"tags": map[string]any{"a": "b"}}}
	id := h.Must(one.StartRollout(t.Context(), api.RolloutRequest{Selector: "env=prod", Patch: patch}))(t).ID
	one.Kill()
	h.Eventually(t, "the rollout has ended", func() bool { return h.Must(other.Rollout(t.Context(), id))(t).State != status.Running })
	h.Equal(t, "the clusters that took the patch", h.Must(other.Rollout(t.Context(), id))(t).Succeeded, clusters)
	for i := range clusters {
		h.Equal(t, "revisions", len(h.Must(other.Revisions(t.Context(), fmt.Sprint("c", i)))(t)), 2)
	}
	h.Eventually(t, "the receiver knows of both generations of each cluster", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(told) == 2*clusters
	})
}
