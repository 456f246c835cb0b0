//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// probe reads a cluster and changes another's labels, in turn and for as long as it is told to, and adds the p99 of each.
// It logs the slowest too, since a stall is only one sample.
func probe(b *h.Berth, reads, writes *[]float64, goOn func(turn int) bool) {
	var read, written []float64
	for turn := 0; goOn(turn); turn++ {
		measure.Wall(&read, func() { fetch(b, fmt.Sprint("/v1/clusters/c", rand.IntN(10_000))) })
		measure.Wall(&written, func() {
			h.Must(b.Patch(b.T.Context(), "probed", fmt.Appendf(nil, "{labels: {turn: '%d'}}", rand.Int32()), client.WriteOptions{}))(b.T)
		})
		time.Sleep(20 * time.Millisecond)
	}
	b.T.Logf("the slowest of %d reads took %.3f s, and of the writes %.3f s", len(read), slices.Max(read), slices.Max(written))
	*reads = append(*reads, 1000*measure.Quantile(read, 0.99))
	*writes = append(*writes, 1000*measure.Quantile(written, 0.99))
}

func TestBenchEnlisting(t *testing.T) {
	b := stocked(t, 10_000)
	b.Apply(private(t, "probed"))
	// This operation holds a lease throughout.
	b.Cloud.HangCreate(aws.TypeVPC)
	held := b.Submit(private(t, "held"))
	h.Eventually(t, "the create hangs", func() bool { return b.Cloud.Hung() == 1 })

	for _, kind := range []struct{ name, method, path, body string }{
		{"a patch", http.MethodPost, "/v1/rollouts", "{selector: shard, patch: {spec: {tags: {round: '%d'}}}}"},
		{"tags", http.MethodPut, "/v1/platform/tags", "{tags: {fleet: '%d'}}"},
	} {
		reads := &measure.Figure{What: "p99 of reads as a rollout of " + kind.name + " starts, against idle", Unit: "ms", Target: "5"}
		writes := &measure.Figure{What: "p99 of writes, the same", Unit: "ms", Target: "5"}
		took := &measure.Figure{What: "enlisting 10,000 clusters", Unit: "s"}
		for round := range measure.Rounds() {
			probe(b, &reads.Theirs, &writes.Theirs, func(turn int) bool { return turn < 300 })
			answered := make(chan h.Answer, 1)
			go func() { answered <- b.Raw(kind.method, kind.path, fmt.Sprintf(kind.body, round)) }()
			var rollout api.Rollout
			measure.Wall(&took.Ours, func() {
				probe(b, &reads.Ours, &writes.Ours, func(turn int) bool {
					if turn%10 != 9 {
						return true
					}
					rollout = h.Must(b.Rollouts(t.Context()))(t)[0]
					return rollout.Enlisting
				})
			})
			if answer := <-answered; answer.Status >= http.StatusBadRequest || rollout.Total < 10_000 {
				t.Fatalf("the rollout has %d clusters, and the answer was %s", rollout.Total, answer.Body)
			}
			b.Raw(http.MethodPost, "/v1/rollouts/"+rollout.ID+"/abort", "")
			time.Sleep(3 * time.Second) // Its first cluster has no stack, and fails by then.
		}
		measure.Report(t, reads, writes, took)
	}
	h.Equal(t, "the attempts of the operation that held a lease", h.Must(b.Operation(t.Context(), held, 0))(t).Attempt, 1)
}
