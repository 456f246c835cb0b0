// Package scenarios is the suite that runs on every cloud: the sandbox and the emulated rig. Each
// scenario judges by what the cloud holds, not by what berth says, so the two cannot drift apart.
package scenarios

import (
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// Run runs every scenario side by side, each with a server and a cloud of its own.
func Run(t *testing.T, newCloud h.NewCloud, flags ...string) {
	for _, scenario := range []struct {
		name string
		run  func(*testing.T, *h.Berth)
	}{
		{"KillsDuringEveryCreateLeaveNoDuplicate", killsDuringCreates},
		{"WholeLifeKeepsOthersTags", awsLife},
		{"PrivateClusterGetsItsWholeChain", privateCluster},
		{"SharedVPCWorksAcrossThreeAccounts", sharedVPC},
		{"NetworkGrowsAndKeepsOthersTags", network},
		{"BorrowedNetworkIsOnlyMarked", borrowedNetwork},
		{"WhatOthersAddIsFoundAndGoesOnlyWhenAsked", additions},
		{"SubnetGrowsInPlace", subnetGrowsInPlace},
		{"HyperShiftPresetMakesRolesAndZones", hyperShift},
		{"HubTrustsOnlyAnAcceptedCluster", hub},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			scenario.run(t, h.Start(t, newCloud, flags...))
		})
	}
}
