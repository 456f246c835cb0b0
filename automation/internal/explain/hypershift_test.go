package explain_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func wantEffects(t *testing.T, before, after *spec.Resolved, want ...status.Effect) {
	t.Helper()
	if diff := cmp.Diff(want, explain.Change{Before: before, After: after}.Effects()); diff != "" {
		t.Error(diff)
	}
}

func TestThumbprintsAreToldAsAccess(t *testing.T) {
	const identity, right = "identity: {issuerUrl: 'https://a.example'", " the right to vouch for the issuer https://a.example"
	thumbprint := strings.Repeat("a", 40)
	plain, pinned, fetched := resolved(t, identity+"}"), resolved(t, identity+", thumbprints: ["+thumbprint+"]}"), resolved(t, identity+"}")
	fetched.Identity.Thumbprints = nil
	gained := status.Effect{Kind: status.EffectAccessGained, Message: "the certificate authority " + thumbprint + " gains" + right}
	wantEffects(t, nil, plain)
	wantEffects(t, fetched, fetched)
	wantEffects(t, plain, pinned, gained)
	wantEffects(t, pinned, plain, status.Effect{Kind: status.EffectAccessLost, Message: "the certificate authority " + thumbprint + " loses" + right})
	wantEffects(t, fetched, pinned, gained, status.Effect{Kind: status.EffectAccessLost, Message: "the certificate authority that IAM looked up loses" + right})
	if diff := cmp.Diff([]string{thumbprint}, explain.Trust(pinned, nil).Thumbprints); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsAddedToAPresetsRoleIsTold(t *testing.T) {
	const identity, statement = "identity: {preset: hypershift, issuerUrl: 'https://a.example'", `{"Effect":"Allow","Action":"sqs:*","Resource":"*"}`
	wide := resolved(t, identity+", roles: [{name: node-pool, policy: {Statement: ["+statement+"]}}]}")
	wantEffects(t, resolved(t, identity+"}"), wide, status.Effect{Kind: status.EffectAccessGained, Message: "role a-node-pool gains the statement " + statement})
	var got []status.TrustedRole
	for _, role := range explain.Trust(wide, nil).Roles {
		if role.Name == "a-node-pool" {
			got = append(got, role)
		}
	}
	want := []status.TrustedRole{{
		Name: "a-node-pool", Trusts: []string{"kube-system/capa-controller-manager"}, Permits: []string{"inline: " + statement, "HyperShift's policy for that operator"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
