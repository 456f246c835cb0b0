package azure_test

import (
	"testing"

	"github.com/berth-infra/berth/stacks/azure/sim"
	"github.com/berth-infra/berth/stacks/cloud/cloudtest"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	cloudtest.Run(t, cloudtest.Subject{
		Platform:   spec.PlatformAzure,
		Simulation: sim.Simulation{},
		Examples:   []string{"../../examples/azure-*.yaml", "../testdata/azure-*.yaml", "testdata/*.yaml"},
		ProviderInputs: func(access spec.Access) map[string]any {
			return map[string]any{"subscriptionId": access.Account, "location": access.Region, "environment": access.Environment}
		},
		Refusal:   func(code string) string { return `Status=400 Code="` + code + `" Message="no"` },
		QuotaCode: "VnetCountLimitReached",
		Network: func() sandbox.Properties {
			return sandbox.Properties{
				"resourceGroupName": "g", "virtualNetworkName": "n",
				"addressSpace": map[string]any{"addressPrefixes": []any{"10.0.0.0/16"}},
			}
		},
	})
}
