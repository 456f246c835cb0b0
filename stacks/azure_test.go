package stacks_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestWithoutEgressOnlyBerthsOwnOutboundRuleGoes(t *testing.T) {
	t.Parallel()
	document := document.Read([]byte(`{name: x, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001},
		network: {egress: None}, identity: {preset: hypershift}}}`))
	for _, c := range []struct {
		rule      string
		frontends []string
		stays     bool
	}{
		{"x", []string{"x"}, false},
		{"X", []string{"more", "X"}, false},
		{"x", []string{"theirs"}, true},
		{"theirs", []string{"x"}, true},
	} {
		resolved, err := cloud.Forecast(cloud.Input{Name: "x", UID: "uid", Spec: document.Spec})
		if err != nil {
			t.Fatal(err)
		}
		var frontends []any
		for _, name := range c.frontends {
			frontends = append(frontends, map[string]any{"id": string(resolved.Azure.NodeBalancer.ID.Child("frontendIPConfigurations", name))})
		}
		rules := []any{map[string]any{"name": c.rule, "frontendIPConfigurations": frontends}}
		resolved.Existing = map[string]spec.Existing{"network-lb": {Properties: map[string]any{"outboundRules": rules}}}
		var r recorder
		if err := pulumi.RunErr(stacks.Program(resolved), pulumi.WithMocks("berth", "stack", &r)); err != nil {
			t.Fatal(err)
		}
		declared := map[string][]any{}
		for _, d := range r.resources {
			declared[d.name], _ = d.inputs["outboundRules"].([]any)
		}
		if stays := cmp.Equal(declared["network-lb"], rules); stays != c.stays {
			t.Errorf("the rule %s over %v: the program declares %v", c.rule, c.frontends, declared["network-lb"])
		}
	}
}
