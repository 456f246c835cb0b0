package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestPlantedCredentialsAppearNowhere(t *testing.T) {
	t.Parallel()
	b := h.New(t, h.NewSandbox, "--log-requests", "--log-format", "text", "--stop-grace", "1ms")
	const cloudKey, databaseKey, passphrase = "plantedCloudKey", "plantedDatabaseKey", "plantedPassphrase"
	b.Env = []string{"AWS_SECRET_ACCESS_KEY=" + cloudKey, "ARM_CLIENT_SECRET=" + cloudKey, "PGPASSWORD=" + databaseKey, "BERTH_PASSPHRASE=" + passphrase}
	b.Restart()
	cloud, ci := b.Sandbox(), as(b, "ci", "--role operator")
	absent := func(where, text string, secrets ...string) {
		t.Helper()
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s is in %s", secret, where)
			}
		}
	}
	secrets := []string{databaseKey, passphrase, h.Token, ci.Token, cloudKey}

	cloud.HangCreate(aws.TypeVPC)
	hung := ci.Submit(tiny("a", withRole[1:]))
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	children := b.Children()
	if len(children) < 3 {
		t.Fatalf("want the supervisor, the CLI and a provider; have %d processes", len(children))
	}
	for _, words := range children {
		// The providers need the cloud's credentials, and get them only through the environment.
		text := regexp.MustCompile(`(AWS_SECRET_ACCESS_KEY|ARM_CLIENT_SECRET)=\w+`).ReplaceAllString(strings.Join(words, " "), "")
		absent("the process "+words[0], text, secrets...)
	}
	h.Must(b.Cancel(t.Context(), hung))(t)
	b.Await(hung)
	ci.Apply(tiny("a", withRole[1:]))

	// Some errors repeat the request that they refuse.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeVPC, Error: "AuthFailure: signed with " + cloudKey})
	failed := ci.Ends(h.Must(ci.Propose("a", "{paused: true, tags: {a: b}}", false))(t), status.Failed)
	h.Contains(t, b.Raw("GET", "/v1/operations/"+failed.ID+"/events", "").Body, "signed with [redacted]")
	for _, path := range []string{"clusters", "clusters/a/outputs", "operations", "operations/" + failed.ID + "/events", "audit", "tokens", "tokens/" + ci.Token} {
		absent(path, b.Raw("GET", "/v1/"+path, "").Body, secrets...)
	}
	h.OK(t, filepath.WalkDir(b.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if name := entry.Name(); err != nil || entry.IsDir() || name == "passphrase" || strings.HasPrefix(name, "cloud.db") {
			return err
		}
		data, _ := os.ReadFile(path) // The server may just have removed it.
		absent(path, string(data), secrets...)
		return nil
	}))
}

func TestOldOperationsArePrunedButAClustersLatest(t *testing.T) {
	e := embed(t, func(c *automation.Config) { c.Retention = time.Second })
	first := e.Apply(tiny("a", ""))
	latest := e.Change("a", "{tags: {a: b}}")
	h.Equal(t, "operations within the retention", len(h.Must(e.Operations(t.Context(), "", 0))(t)), 2)
	e.clock.Advance(time.Minute)
	h.Eventually(t, "the first is gone", func() bool { return e.Raw("GET", "/v1/operations/"+first.ID+"/events", "").Status == 404 })
	h.Equal(t, "the one that stays", h.Must(e.Operations(t.Context(), "", 0))(t)[0].ID, latest.ID)
}

func TestMetricsAndTheUnhealthyListTellOfTrouble(t *testing.T) {
	b, cloud := start(t, "--workers", "1")
	b.Succeeds(func() string { id := crashAt(b, aws.TypeVPC, tiny("drifts", "")); b.Restart(); return id }())
	cloud.Set(cloud.List().Of(aws.TypeVPC).One(t), "tags.cluster", "other")
	b.Drift("drifts")
	b.Apply(tiny("fine", ""))
	for _, name := range []string{"lost-1", "lost-2"} {
		b.Fails(b.Submit(strings.Replace(tiny(name, ""), "123456789012", "210987654321", 1)), status.ReasonWrongAccount)
	}
	cloud.HangCreate(aws.TypeVPC)
	began(b, b.Submit(tiny("busy", "")), aws.TypeVPC)
	b.Submit(tiny("waits", ""))

	metrics := b.Raw("GET", "/metrics", "").Body
	h.Contains(t, metrics, `berth_operations_total{kind="up",result="failed"} 2`+"\n", `berth_operation_duration_seconds_count{kind="refresh"} 1`+"\n",
		`berth_queue_wait_seconds_count{kind="up"} 4`+"\n", "berth_queue_depth 1\n", `berth_clusters{condition="Stalled",reason="WrongAccount",status="True"} 2`+"\n",
		"berth_drifted_clusters 1\n", "berth_orphaned_clusters 0\n", "berth_recoveries_total 1\n", "\nberth_recovered_resources_total ")
	h.Contains(t, metrics, regexp.MustCompile(`berth_\w+`).FindAllString(source(t, "examples/deploy/alerts.yaml"), -1)...)

	list := regexp.MustCompile(`(?m)^(  \S+).*`).ReplaceAllString(run(b, 0, "", "get --unhealthy"), "$1")
	h.Equal(t, "the list", list, "Stalled: WrongAccount (2)\n  lost-1\n  lost-2\nDrifted: DriftDetected (1)\n  drifts\n")
}

func TestRunLeavesNoTraceInTheStateAndNoDebugLog(t *testing.T) {
	b, _ := startWithPassphrase(t)
	b.Apply(tiny("a", ""))
	h.Equal(t, "the state has Go's stack traces", strings.Contains(string(h.Must(os.ReadFile(b.StatePath("a")))(t)), ".go#"), false)
	h.Equal(t, "the CLI's logs", len(h.Must(os.ReadDir(filepath.Join(b.DataDir, "sandbox", "pulumi", "logs")))(t)), 0)
}
