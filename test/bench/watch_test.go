//go:build bench && linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

const perAccount = 50

// inAccount is the private example in an account of its own number, which berth reaches through a role.
func inAccount(t *testing.T, name string, number int) string {
	return strings.Replace(private(t, name), `account: "123456789012"`, fmt.Sprintf(`account: "2000000000%02d", roleArn: "arn:aws:iam::2000000000%02[1]d:role/berth"`, number), 1)
}

// watchedFleet is a server whose clusters have each had a full drift check.
func watchedFleet(t *testing.T, clusters int) *h.Berth {
	b := serve(t, "--drift-interval", "0", "--workers", "4")
	inChunks := func(begin func(name string, account int) string) {
		for first := 0; first < clusters; first += perAccount {
			var ids []string
			for i := first; i < first+perAccount; i++ {
				ids = append(ids, begin(fmt.Sprint("c", i), first/perAccount))
			}
			for _, id := range ids {
				b.Succeeds(id)
			}
		}
	}
	inChunks(func(name string, account int) string { return b.Submit(inAccount(t, name, account)) })
	full := &measure.Figure{What: "full drift checks, the first after a change", Unit: "clusters a second"}
	measure.Wall(&full.Ours, func() {
		inChunks(func(name string, _ int) string { return h.Must(b.Refresh(t.Context(), name))(t).ID })
	})
	full.Ours[0] = float64(clusters) / full.Ours[0]
	measure.Report(t, full)
	return b
}

func TestBenchWatch(t *testing.T) {
	accounts, _ := strconv.Atoi(os.Getenv("ACCOUNTS"))
	clusters := cmp.Or(accounts, 20) * perAccount
	b := watchedFleet(t, clusters)
	b.Kill()
	b.Flags = append(b.Flags, "--drift-interval", "1s") // Every cluster is always due.
	b.Restart()
	began := time.Now()

	const quiet = `berth_quiet_checks_total{result="unchanged"}`
	rate := &measure.Figure{What: fmt.Sprint("quiet drift checks of ", clusters, " clusters"), Unit: "clusters a second", Target: "16.7"}
	spent := &measure.Figure{What: "CPU for each", Unit: "ms"}
	memory := &measure.Figure{What: "the server's peak meanwhile", Unit: "MB", Target: "500"}
	pass := func() float64 {
		before := b.Metric(quiet)
		h.Eventually(t, "there have been as many checks as clusters", func() bool { return b.Metric(quiet) >= before+float64(clusters) })
		h.Equal(t, "the checks that needed a provider", b.Metric(`berth_quiet_checks_total{result="referred"}`), 0)
		return b.Metric(quiet) - before
	}
	for range measure.Rounds() {
		var checks float64
		var wall, cpu []float64
		memory.Ours = append(memory.Ours, measure.Peak(t, b.PID(), func() {
			measure.Wall(&wall, func() { measure.CPU(t, b.PID(), &cpu, func() { checks = pass() }) })
		}))
		rate.Ours = append(rate.Ours, checks/wall[0])
		spent.Ours = append(spent.Ours, 1000*cpu[0]/checks)
	}
	pass() // Now even an account that had to wait for its turn has had it.
	if delay := b.Metric("berth_quiet_check_delay_seconds"); delay >= time.Since(began).Seconds()-1 {
		t.Errorf("a cluster has waited for its check throughout, for %.0f s", delay)
	}
	measure.Report(t, rate, spent, memory)
	for _, service := range []string{aws.ServiceEC2, aws.ServiceIAM, aws.ServiceBalancing, aws.ServiceRoute53} {
		calls := b.Metric(`berth_quiet_check_calls_total{service="` + service + `"}`)
		measure.Report(t, &measure.Figure{What: "calls to " + service, Unit: "for each cluster", Ours: []float64{calls / b.Metric(quiet)}})
	}
}
