package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const webhookSecret = "whsec_c2VjcmV0IG9mIGEgdGVzdCwgYW5kIG9mIG5vIG1vcmU="

// receiver checks each delivery's signature, and keeps those that it has answered with success.
type receiver struct {
	*httptest.Server
	mu sync.Mutex
	// answer is a status, or 0 to keep the sender waiting.
	answer      int
	tried       []string
	ids, bodies []string
}

func newReceiver(t *testing.T, answer int) *receiver {
	r := &receiver{answer: answer}
	verifier := h.Must(standardwebhooks.NewWebhook(webhookSecret))(t)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if err := verifier.Verify(body, request.Header); err != nil {
			t.Errorf("the signature of %s: %v", body, err)
		}
		r.mu.Lock()
		answer := r.answer
		r.tried = append(r.tried, request.Header.Get("Webhook-Id"))
		if answer == http.StatusOK {
			r.ids = append(r.ids, request.Header.Get("Webhook-Id"))
			r.bodies = append(r.bodies, string(body))
		}
		r.mu.Unlock()
		if answer == 0 {
			<-request.Context().Done()
			return
		}
		w.WriteHeader(answer)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) answers(code int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = code
}

// await returns once a list of the receiver's has some length.
func (r *receiver) await(t *testing.T, list *[]string, count int) (got []string) {
	t.Helper()
	h.Eventually(t, fmt.Sprint("a receiver has had ", count, " deliveries"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got = slices.Clone(*list)
		return len(got) >= count
	})
	return got
}

// told returns the cluster and the type of each event, once there are some number.
func (r *receiver) told(t *testing.T, count int) (events []string) {
	t.Helper()
	for _, body := range r.await(t, &r.bodies, count) {
		var payload struct{ Data api.FleetEvent }
		h.OK(t, json.Unmarshal([]byte(body), &payload))
		events = append(events, payload.Data.Cluster+" "+string(payload.Data.Type))
	}
	return events
}

func TestWebhooksSurviveAKillAndASlowReceiverHoldsUpNothing(t *testing.T) {
	slow, down, slack := newReceiver(t, 0), newReceiver(t, http.StatusServiceUnavailable), newReceiver(t, http.StatusOK)
	file := filepath.Join(t.TempDir(), "webhooks.yaml")
	h.OK(t, os.WriteFile(file, fmt.Appendf(nil, `
- {url: %[2]s/hidden-path, secret: %[1]s}
- {url: %[3]s/hidden-path, secret: %[1]s, selector: team=a}
- {url: %[4]s, secret: %[1]s, format: slack, events: [changed, drifted]}`, webhookSecret, slow.URL, down.URL, slack.URL), 0o600))
	b, sandboxed := start(t, "--webhooks", file)

	b.Message = "<!channel> see <https://example.com|this> & *that*"
	b.Apply(withRoles("a", webRole))
	b.Message = ""
	role := sandboxed.List().Of(aws.TypeRole).One(t)
	sandboxed.Set(role, "tags.by", "hand")
	b.Drift("a")
	b.Drift("a") // It finds nothing new.
	sandboxed.DenyWrites(h.Create, aws.TypeVPC)
	b.Fails(b.Submit(small("other", "")), "UnauthorizedOperation")
	h.Eventually(t, "berth has tried again", func() bool { return len(h.Must(b.Operations(t.Context(), "other", 0))(t)) > 2 })

	var message struct {
		Text   string
		Mrkdwn *bool
	}
	h.OK(t, json.Unmarshal([]byte(slack.await(t, &slack.bodies, 3)[0]), &message))
	h.Equal(t, "the text for Slack", message.Text,
		"berth (sandbox): a changed: generation 1, by admin: &lt;!channel&gt; see &lt;https://example.com|this&gt; &amp; *that*")
	h.Equal(t, "its markup", message.Mrkdwn, new(false))

	// The server dies with one delivery in flight, and another that has failed.
	inFlight := slow.await(t, &slow.tried, 1)[0]
	down.await(t, &down.tried, 2)
	b.Kill()
	slow.answers(http.StatusOK)
	down.answers(http.StatusOK)
	b.Restart()
	sandboxed.Set(role, "tags.and", "again")
	b.Drift("a")

	h.Equal(t, "the troubles of the fleet", slow.told(t, 3), []string{"a drifted", "other failed", "a drifted"})
	h.Equal(t, "those of the team", down.told(t, 2), []string{"a drifted", "a drifted"})
	h.Equal(t, "the ID of the repeated delivery", slow.await(t, &slow.ids, 1)[0], inFlight)
	h.Equal(t, "whether the log has an address", strings.Contains(b.Log(), "hidden-path"), false)
	h.Contains(t, b.Log(), "the receiver answered 503")
}

func TestAWebhookHearsOfAStallAPausedRolloutAndOrphansByDefault(t *testing.T) {
	listener := newReceiver(t, http.StatusOK)
	b, sandboxed := start(t, "--delete-timeout", "1s", "--retry-base", "1h", "--retry-max", "1h",
		"--webhooks", file(t, "[{url: '"+listener.URL+"', secret: "+webhookSecret+"}]"))
	b.Apply(withRoles("a", ""))
	b.Apply(withRoles("b", ""))
	b.Fails(b.Submit("{name: stalls, spec: {aws: {region: us-east-1, account: '210987654321'}}}"), status.ReasonWrongAccount)
	sandboxed.DenyWrites(h.Create, aws.TypeRole)
	run(b, 1, "spec: {identity: {roles: ["+webRole+"]}}", "rollouts start -l team=a -f -")
	sandboxed.DenyWrites(h.Delete, aws.TypeVPC)
	b.Ends(b.Remove("b"), status.Failed)

	want := []string{"stalls failed", "stalls stalled", "a failed", " rollout-paused", "b failed", "b orphaned"}
	h.Equal(t, "what it has heard", listener.told(t, len(want)), want)
}
