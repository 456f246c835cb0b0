package client_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// The sandbox's tests change each real property. This one shows that the real client loses no part of a body, whatever its kind.
func TestASnapshotOfAnyKindChangesWithAnyPartOfTheBody(t *testing.T) {
	const original = `{"etag": "e1", "zones": ["z1"], "sku": {"name": "s1"}, "tags": {"etag": "t1"},
		"properties": {"plain": "p1", "rules": [{"name": "r", "properties": {"nested": "n1"}}]}}`
	for kind := range (azure.Cloud{}).Traits().Kinds {
		t.Run(kind, func(t *testing.T) {
			var status int
			var body string
			account := open(t, wire(func(*http.Request) (int, string) { return status, body }))
			digest := func(nextStatus int, nextBody string) string {
				status, body = nextStatus, nextBody
				digests, err := account.Snapshot(t.Context(), []inspect.Stored{{Resource: cloud.Resource{Type: kind, ID: in + "things/a"}}})
				if err != nil {
					t.Fatal(err)
				}
				return digests[0]
			}
			before := digest(http.StatusOK, original)
			for value, counts := range map[string]bool{"z1": true, "s1": true, "t1": true, "p1": true, "n1": true, "e1": false} {
				if changed := digest(http.StatusOK, strings.Replace(original, value, "other", 1)) != before; changed != counts {
					t.Errorf("in place of %s, another value changes the snapshot: %t; want %t", value, changed, counts)
				}
			}
			if gone := digest(http.StatusNotFound, `{"error": {"code": "ResourceNotFound"}}`); gone != "" {
				t.Errorf("a resource that is gone has the snapshot %q", gone)
			}
		})
	}
}
