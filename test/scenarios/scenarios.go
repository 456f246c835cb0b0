// Package scenarios is the suite that runs on every cloud: the sandbox and the emulated rig. Each
// scenario judges by what the cloud holds, not by what berth says, so the two cannot drift apart.
package scenarios

import (
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// scenario is one story. A long one tells of kinds that a short one has too, and is left out with -short.
type scenario struct {
	name string
	run  func(*testing.T, *h.Berth)
	long bool
}

// Run runs the scenarios side by side, each with a server and a cloud of its own.
func Run(t *testing.T, newCloud h.NewCloud, flags ...string) {
	for _, s := range []scenario{
		{name: "KillsDuringEveryCreateLeaveNoDuplicate", run: killsDuringCreates},
		{name: "WhatOthersAddIsFoundAndGoesOnlyWhenAsked", run: additions},
		{name: "PrivateClusterGetsItsWholeChain", run: privateCluster},
		{name: "SharedVPCWorksAcrossThreeAccounts", run: sharedVPC},
		{name: "BorrowedNetworkIsOnlyMarked", run: borrowedNetwork},
		{name: "WholeLifeKeepsOthersTags", run: awsLife, long: true},
		{name: "NetworkGrowsAndKeepsOthersTags", run: network, long: true},
		{name: "SubnetGrowsInPlace", run: subnetGrowsInPlace, long: true},
		{name: "HyperShiftPresetMakesRolesAndZones", run: hyperShift, long: true},
		{name: "HubTrustsOnlyAnAcceptedCluster", run: hub, long: true},
	} {
		if s.long && testing.Short() {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.run(t, h.Start(t, newCloud, flags...))
		})
	}
}
