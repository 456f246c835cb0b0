package change_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
)

func TestDifferencesGoByTheNamesOfEntries(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, next, want string }{
		{"identity: {roles: [{name: a}, {name: b}]}", "identity: {roles: [{name: b}, {name: a}]}", `null`},
		{"identity: {roles: [{name: a}, {name: b}]}", "identity: {roles: [{name: b, services: [x]}]}",
			`[{"path":"spec.identity.roles[a]","from":{"name":"a"}},{"path":"spec.identity.roles[b].services","to":["x"]}]`},
		{"network: {zones: [a]}", "network: {zones: [a, b]}", `[{"path":"spec.network.zones","from":["a"],"to":["a","b"]}]`},
		{"tags: {a: ''}", "deletionProtection: false", `[{"path":"spec.deletionProtection","to":false},{"path":"spec.tags.a","from":""}]`},
	} {
		got := change.Differences(document.Read([]byte("spec: {"+c.old+"}")).Cluster, document.Read([]byte("spec: {"+c.next+"}")).Cluster)
		if text := string(cloud.Encode(got)); text != c.want {
			t.Errorf("from %s to %s:\n%s\nwant %s", c.old, c.next, text, c.want)
		}
	}
}
