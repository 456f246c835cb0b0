package sims

import (
	"io"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

func open(t *testing.T, simulations []sandbox.Simulation) *sandbox.Cloud {
	t.Helper()
	box, err := sandbox.Open(t.Context(), t.TempDir(), simulations)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Error(err)
		}
	})
	return box
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want an error with %q", err, text)
	}
}

func TestEveryKindHasOneSimulation(t *testing.T) {
	t.Parallel()
	owners := map[string]int{}
	for _, simulation := range All() {
		for typ := range simulation.Profile().Types {
			owners[typ]++
		}
	}
	for typ := range cloud.AllKinds() {
		if owners[typ] != 1 {
			t.Errorf("%d simulations have %s", owners[typ], typ)
		}
	}
}

func TestWhatNoSimulationHasIsAnError(t *testing.T) {
	t.Parallel()
	box := open(t, All())
	_, err := box.Add(t.Context(), sandbox.Resource{Type: "other:index:Network"})
	wantError(t, err, `the sandbox has no type "other:index:Network"`)
	err = box.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpRead, Type: "other:index:Network", Hang: true})
	wantError(t, err, `the sandbox has no type "other:index:Network"`)
	wantError(t, box.ServeProvider("other", io.Discard), `the sandbox has no provider "other"`)
	_, err = open(t, nil).Open(t.Context(), spec.Access{Account: "1"})
	wantError(t, err, `does not simulate the cloud of account "1"`)
}

func TestASimulationSeesOnlyItsOwnResources(t *testing.T) {
	t.Parallel()
	box := open(t, All())
	vpc, err := box.Add(t.Context(), sandbox.Resource{Type: "aws:ec2/vpc:Vpc", Properties: sandbox.Properties{"cidrBlock": "10.0.0.0/16"}})
	if err != nil {
		t.Fatal(err)
	}
	group := sandbox.Resource{Type: "azure-native:resources:ResourceGroup", Properties: sandbox.Properties{"name": "g", "managedBy": vpc.ID}}
	if _, err := box.Add(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	if err := box.Remove(t.Context(), vpc.ID); err != nil {
		t.Fatal(err)
	}
	left, err := box.List(t.Context())
	if err != nil || len(left) != 1 || left[0].Type != group.Type {
		t.Errorf("left %v, error %v; want the group alone", left, err)
	}
	api, err := box.API("aws")
	if err != nil {
		t.Fatal(err)
	}
	err = api.Call(t.Context(), sandbox.OpRead, []*sandbox.Resource{&group}, func(*sandbox.Tx) error { return nil })
	wantError(t, err, "the sandbox has no type")
}

func TestMessagesNameTheLongID(t *testing.T) {
	t.Parallel()
	box := open(t, All())
	for _, account := range []string{"111111111111", "222222222222"} {
		role := sandbox.Resource{Type: "aws:iam/role:Role", Account: account, Properties: sandbox.Properties{"name": "r"}}
		if _, err := box.Add(t.Context(), role); err != nil {
			t.Fatal(err)
		}
	}
	const first, second = "arn:aws:iam::111111111111:role/r", "arn:aws:iam::222222222222:role/r"
	wantError(t, box.Remove(t.Context(), "r"), `2 resources have the ID "r"; give one of their ARNs: `+first+", "+second)
	if err := box.Remove(t.Context(), second); err != nil {
		t.Error(err)
	}
	wantError(t, box.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpAssume, Hang: true}), "--op assume needs --id with the role's ARN")
}
