package spec_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/stacks/spec"
)

func TestMergeGivesEachInputToItsWriter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ typ, input, declared, held, want string }{
		{spec.TypeAzureService, "visibility", "{subscriptions: [a]}", "{subscriptions: [a, '*']}", "{subscriptions: [a]}"},
		{spec.TypeAzureService, "visibility", "{subscriptions: [a, b]}", "{subscriptions: [b, a]}", "{subscriptions: [b, a]}"},
		{spec.TypeAzureService, "enableProxyProtocol", "false", "", ""},
		{spec.TypeAzureService, "enableProxyProtocol", "false", "true", "false"},
		{spec.TypeAzureCredential, "subject", "system:a", "system:A", "system:a"},
		{spec.TypeAzureNetwork, "addressSpace", "{addressPrefixes: [10.0.0.0/16]}", "{addressPrefixes: [10.1.0.0/16]}", "{addressPrefixes: [10.1.0.0/16, 10.0.0.0/16]}"},
		{spec.TypeAzureNetwork, "enableDdosProtection", "false", "true", "true"},
		{spec.TypeAzureNetwork, "subnets", "", "[]", ""},
		{spec.TypeAzureSubnet, "defaultOutboundAccess", "false", "", ""},
		{spec.TypeAzureSubnet, "natGateway", "{id: /ours}", "{id: /theirs, name: x}", "{id: /ours}"},
		{spec.TypeAzureEndpoint, "subnet", "{id: /a, privateEndpointNetworkPolicies: Disabled}", "{id: /A}", "{id: /A}"},
		{spec.TypeAzureLoadBalancer, "probes", "[{name: default, port: 2}]", "[{name: x, port: 9}, {name: default, port: 1, id: /p}]", "[{name: x, port: 9}, {name: default, port: 2, id: /p}]"},
		{spec.TypeAzureLoadBalancer, "backendAddressPools", "[{name: default}]", "[{name: default, members: [m]}]", ""},
		{spec.TypeAzureLoadBalancer, "backendAddressPools", "[{name: default}]", "[{name: x, members: [m]}]", "[{name: x, members: [m]}, {name: default}]"},
	} {
		parse := func(text string) (value any) {
			if err := yaml.Unmarshal([]byte(text), &value); err != nil {
				t.Fatal(err)
			}
			return value
		}
		if diff := cmp.Diff(parse(c.want), spec.Kinds[c.typ].Writers.Merge(c.input, parse(c.declared), parse(c.held))); diff != "" {
			t.Errorf("%s, %s over %s:\n%s", c.input, c.declared, c.held, diff)
		}
	}
}

func TestMergeKeepsOthersElementsAndSettlesAtOnce(t *testing.T) {
	t.Parallel()
	writers := spec.Kinds[spec.TypeAzureLoadBalancer].Writers
	rules := func(t *rapid.T, label string) (list []any) {
		for _, name := range rapid.SliceOfNDistinct(rapid.IntRange(0, 5), 1, 4, rapid.ID).Draw(t, label) {
			list = append(list, map[string]any{"name": fmt.Sprint("rule", name), "port": float64(rapid.IntRange(1, 3).Draw(t, "port"))})
		}
		return list
	}
	rapid.Check(t, func(t *rapid.T) {
		declared, held := rules(t, "declared"), rules(t, "held")
		want := map[any]any{}
		for _, rule := range slices.Concat(held, declared) {
			want[rule.(map[string]any)["name"]] = rule
		}
		merged := writers.Merge("probes", declared, held).([]any)
		if len(merged) != len(want) {
			t.Fatalf("merged to %v, want %v", merged, want)
		}
		for _, rule := range merged {
			if !cmp.Equal(rule, want[rule.(map[string]any)["name"]]) {
				t.Fatalf("merged to %v, want %v", merged, want)
			}
		}
		if again := writers.Merge("probes", declared, merged); !cmp.Equal(again, any(merged)) {
			t.Fatalf("a second merge changes %v to %v", merged, again)
		}
	})
}
