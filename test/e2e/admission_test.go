package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

// inTurn demands that some operations succeed, and that no two of them ran at once.
func inTurn(b *h.Berth, ids ...string) {
	var ops []api.Operation
	for _, id := range ids {
		ops = append(ops, b.Succeeds(id))
	}
	slices.SortFunc(ops, func(x, y api.Operation) int { return x.StartedAt.Compare(*y.StartedAt) })
	for i := 1; i < len(ops); i++ {
		if ops[i].StartedAt.Before(*ops[i-1].FinishedAt) {
			b.T.Fatalf("%s began before %s had ended", ops[i].Cluster, ops[i-1].Cluster)
		}
	}
}

func TestRunsWaitForMemoryAndOneThatIsTooBigRunsAlone(t *testing.T) {
	b, _ := start(t, "--memory-mib", "300")
	inTurn(b, b.Submit(tiny("a", "")), b.Submit(tiny("b", "")), b.Submit(tiny("c", "")))
}

func TestAFullAccountHoldsUpNoOther(t *testing.T) {
	b, cloud := start(t, "--account-workers", "1", "--workers", "2", "--stop-grace", "1ms")
	cloud.HangCreate(aws.TypeVPC)
	hung := b.Submit(tiny("hung", ""))
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	waiting := []string{b.Submit(tiny("a", "")), b.Submit(tiny("b", ""))}
	b.Apply(strings.Replace(tiny("elsewhere", ""), "'123456789012'", "'210987654321', roleArn: 'arn:aws:iam::210987654321:role/berth'", 1))
	h.Equal(t, "VPCs while the account is full", len(cloud.List().Of(aws.TypeVPC)), 2)
	h.Must(b.Cancel(t.Context(), hung))(t)
	inTurn(b, waiting...)
}
