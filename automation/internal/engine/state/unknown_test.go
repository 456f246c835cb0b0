package state

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

func TestEditsKeepUnknownFields(t *testing.T) {
	t.Parallel()
	const head = `"later": 9007199254740993, "metadata": {"later": 1}, "secrets_providers": {"type": "passphrase", "later": 2},
		"manifest": {"time": "2030-01-01T00:00:00Z", "magic": "", "version": "", "later": 3},
		"pending_operations": [{"type": "creating", "later": 4, "resource": {"urn": "p", "custom": true, "type": "t", "later": 5}}]`
	state, err := parseDeployment(apitype.UntypedDeployment{Version: 3, Deployment: []byte(`{` + head + `, "resources": [
		{"urn": "a", "id": "1", "custom": true, "type": "t", "later": "a", "outputs": {"stays": 1, "goes": 2}, "customTimeouts": {"create": 1, "later": 6}},
		{"urn": "b", "id": "1", "custom": true, "type": "t", "later": "b", "protect": true},
		{"urn": "c", "id": "1", "custom": true, "type": "t", "later": "live"},
		{"urn": "c", "id": "1", "custom": true, "type": "t", "later": "replaced", "delete": true},
		{"urn": "d", "id": "1", "custom": true, "type": "t", "later": "forgotten"}]}`)})
	if err != nil {
		t.Fatal(err)
	}
	resources := state.deployment.Resources
	delete(resources[0].Outputs, "goes")
	resources[1].Delete = true
	resources[1].Protect = false
	resources[4] = apitype.ResourceV3{URN: "b", ID: "2", Custom: true, Type: "t"}
	slices.Reverse(resources)

	data, err := state.Export()
	var got, want any
	if err := errors.Join(err, json.Unmarshal(data, &got), json.Unmarshal([]byte(`{"version": 3, "deployment": {`+head+`, "resources": [
		{"urn": "b", "id": "2", "custom": true, "type": "t"},
		{"urn": "c", "id": "1", "custom": true, "type": "t", "later": "replaced", "delete": true},
		{"urn": "c", "id": "1", "custom": true, "type": "t", "later": "live"},
		{"urn": "b", "id": "1", "custom": true, "type": "t", "later": "b", "delete": true},
		{"urn": "a", "id": "1", "custom": true, "type": "t", "later": "a", "outputs": {"stays": 1}, "customTimeouts": {"create": 1, "later": 6}}]}}`), &want)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(string(data), "9007199254740993") {
		t.Errorf("%s\n%s", data, diff)
	}
}
