package webhook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/spec/status"
)

func load(t *testing.T, text string) ([]Hook, error) {
	path := filepath.Join(t.TempDir(), "webhooks")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestAFaultyFileNamesTheFieldAndRepeatsNoSecret(t *testing.T) {
	t.Parallel()
	const slack = "url: 'https://example.com/HIDDEN', format: Slack"
	for entry, field := range map[string]string{
		"url: example.com/HIDDEN, format: slack": "url", "url: 'https://example.com/HIDDEN'": "secret", slack + ", secret: HIDDEN!": "secret",
		slack + ", events: [drift]": "events", slack + ", events: []": "events", slack + ", selector: 'a in'": "selector", slack + ", secrett: HIDDEN": "secrett",
		slack + ", secret:whsec_HIDDEN": "secret", "format: slack, url:https://example.com/HIDDEN": "url",
	} {
		_, err := load(t, "- {"+slack+"}\n- {"+entry+"}")
		if err == nil || !strings.Contains(err.Error(), "[1]."+field+":") || strings.Contains(err.Error(), "HIDDEN") {
			t.Errorf("%s: %v; want a fault in %s", entry, err, field)
		}
	}
}

func TestASelectorLetsThroughTheRolloutsThatMayTouchItsClusters(t *testing.T) {
	t.Parallel()
	hooks, err := load(t, "- {url: 'https://example.com', format: slack, selector: env=prod}")
	if err != nil {
		t.Fatal(err)
	}
	dev := map[string]string{"env": "dev"}
	for _, c := range []struct {
		event status.FleetEvent
		want  bool
	}{
		{status.FleetEvent{Type: status.RolloutPaused}, true},
		{status.FleetEvent{Type: status.RolloutPaused, Labels: dev}, false},
		{status.FleetEvent{Type: status.ClusterFailed, Cluster: "a"}, false},
		{status.FleetEvent{Type: status.ClusterFailed, Cluster: "a", Labels: map[string]string{"env": "prod"}}, true},
	} {
		if got := hooks[0].wants(c.event); got != c.want {
			t.Errorf("%+v: %t", c.event, got)
		}
	}
}
