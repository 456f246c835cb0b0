package worker

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestAReplicaLosesNothingThatItsPeerWouldKeep(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	log := slog.New(slog.DiscardHandler)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := store.Open(ctx, filepath.Join(t.TempDir(), "berth.db"), clockwork.NewRealClock(), log)
	check(err)
	t.Cleanup(func() { check(db.Close()) })
	join := func(settings Settings) *Replicas {
		settings.DataDir = t.TempDir()
		settings.Shared = true
		r, err := OpenReplicas(ctx, settings, db, log)
		check(err)
		check(db.Announce(ctx, r.self(), peerRemembered))
		return r
	}
	usual := Settings{Retention: 30 * 24 * time.Hour}
	careful := usual
	careful.KeepTagPrefixes = []string{"cost/"}
	careful.Retention *= 3
	careful.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	check(os.WriteFile(careful.Kubeconfig, []byte("contexts: [{name: hub, context: {cluster: hub}}]"), 0o600))
	plain := join(usual)
	peer := join(careful)

	for name, contextName := range map[string]string{"on-hub": "hub", "elsewhere": "retired"} {
		_, err := db.Update(ctx, name, func(_ *store.Tx, c *lifecycle.Cluster) error {
			c.UID = name
			c.Spec.AWS = &spec.AWS{Region: "us-east-1", Account: "123456789012"}
			c.Sync.Known = []cloud.Object{{Context: contextName}}
			return nil
		})
		check(err)
	}
	for _, tc := range []struct {
		replica *Replicas
		cluster string
		passed  bool
	}{{plain, "on-hub", true}, {plain, "elsewhere", false}, {plain, "deleted", false}, {peer, "on-hub", false}} {
		passed, err := tc.replica.passOn(ctx, tc.cluster)
		check(err)
		if passed != tc.passed {
			t.Errorf("the replica with --kubeconfig %q passed on %s: %v", tc.replica.settings.Kubeconfig, tc.cluster, passed)
		}
	}
	if got := plain.KeepTagPrefixes(); !slices.Equal(got, []string{"cost/"}) {
		t.Errorf("kept prefixes are %v", got)
	}
	if got := plain.retention(); got != 90*24*time.Hour {
		t.Errorf("retention is %s", got)
	}
	if got := differingFlags(plain.self(), plain.known()[0]); got != "--keep-tag-prefix --kubeconfig --retention" {
		t.Errorf("the flags that differ are %q", got)
	}
}
