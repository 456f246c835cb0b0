package state

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec"
)

func custom(typ, name, id string, dependencies ...resource.URN) apitype.ResourceV3 {
	urn := resource.URN("urn:pulumi:x::berth::" + names.TypeNetwork + "$" + typ + "::" + name)
	return apitype.ResourceV3{URN: urn, Type: urn.Type(), Custom: true, ID: resource.ID(id), Dependencies: dependencies, Outputs: map[string]any{"id": id}}
}

func stateOf(resources ...apitype.ResourceV3) *State {
	return &State{envelope: apitype.UntypedDeployment{Version: 3}, deployment: apitype.DeploymentV3{Resources: resources}}
}

func (s *State) withPending(typ apitype.OperationType, r apitype.ResourceV3) *State {
	s.deployment.PendingOperations = append(s.deployment.PendingOperations, apitype.OperationV2{Type: typ, Resource: r})
	return s
}

// wantGraph stores the state and reads it back. Each line is an ID and the names that it depends on.
func wantGraph(t *testing.T, s *State, want ...string) {
	t.Helper()
	data, err := s.Export()
	stored, parseErr := ParseExport(data)
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, n := range stored.Nodes() {
		line := n.ID
		for _, urn := range n.Dependencies {
			line += " " + resource.URN(urn).Name()
		}
		if n.Replaced {
			line += " (replaced)"
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" || !s.Edited {
		t.Errorf("edited %v\n%s", s.Edited, diff)
	}
}

func TestAdoptSettlesOnePendingCreate(t *testing.T) {
	t.Parallel()
	subnet := custom(aws.TypeSubnet, "subnet", "")
	subnet.Inputs = map[string]any{"vpcId": "vpc-12"}
	s := stateOf(custom(aws.TypeVPC, "alike", "vpc-1"), custom(aws.TypeVPC, "vpc", "vpc-12")).
		withPending(apitype.OperationTypeCreating, subnet).withPending(apitype.OperationTypeCreating, custom(aws.TypeNAT, "nat", ""))
	create := s.Creates()[0]
	if s.Holds(create) {
		t.Error("it holds the create before adopting it")
	}
	s.Adopt(create, "subnet-1")
	wantGraph(t, s, "vpc-1", "vpc-12", "subnet-1 vpc")
	if diff := cmp.Diff([]string{create.URN}, s.Unread()); diff != "" || !s.Holds(create) || len(s.Creates()) != 1 {
		t.Errorf("holds %v, pending %v\n%s", s.Holds(create), s.Creates(), diff)
	}
}

func TestAdoptOrdersAReplacement(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		deleted bool
		want    []string
	}{
		"when the old one stands, it should follow its successor": {false, []string{"vpc-1", "new vpc", "old (replaced)", "nat-1 subnet"}},
		"when the old one is gone, it should be dropped":          {true, []string{"vpc-1", "new vpc", "nat-1 subnet"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, vpc := custom(aws.TypeSubnet, "subnet", "old"), custom(aws.TypeVPC, "vpc", "vpc-1")
			old.PendingReplacement = tc.deleted
			s := stateOf(old, custom(aws.TypeNAT, "nat", "nat-1", old.URN), vpc)
			s.Adopt(lifecycle.Create{URN: string(old.URN), Dependencies: []string{string(vpc.URN)}}, "new")
			wantGraph(t, s, tc.want...)
		})
	}
}

func TestClearChangesKeepsPendingCreates(t *testing.T) {
	t.Parallel()
	s := stateOf().withPending(apitype.OperationTypeCreating, custom(aws.TypeVPC, "vpc", "")).withPending(apitype.OperationTypeDeleting, custom(aws.TypeNAT, "nat", "nat-1"))
	s.ClearChanges()
	if len(s.deployment.PendingOperations) != 1 || len(s.Creates()) != 1 || s.Stamp().Empty {
		t.Errorf("pending %v, with %+v", s.deployment.PendingOperations, s.Stamp())
	}
}

func TestEditsLeaveNoNeedlessEdge(t *testing.T) {
	t.Parallel()
	vpc, role := custom(aws.TypeVPC, "vpc", "vpc-1"), custom(aws.TypeRole, "role", "role-1")
	zone := custom(aws.TypeZone, "zone", "zone-1", vpc.URN)
	s := stateOf(vpc, zone, role, custom(aws.TypeRolePolicy, "policy", "policy-1", role.URN, zone.URN))
	s.FreeIdentity()
	wantGraph(t, s, "vpc-1", "zone-1 vpc", "role-1", "policy-1 role")
	s.Forget(string(vpc.URN))
	wantGraph(t, s, "zone-1", "role-1", "policy-1 role")
}

func TestUseRolesNeverMovesAProvider(t *testing.T) {
	t.Parallel()
	provider := func(purpose spec.Purpose) apitype.ResourceV3 {
		r := custom("pulumi:providers:aws", string(purpose), "id")
		r.Inputs = map[string]any{"region": "r", "allowedAccountIds": `["1"]`, "assumeRole": `{"roleArn":"old"}`}
		return r
	}
	s := stateOf(provider(spec.ForCluster), provider(spec.ForDNS))
	renewed := spec.Access{Platform: spec.PlatformAWS, Account: "1", Region: "r", RoleARN: "new", ExternalID: "id"}
	s.UseRoles(spec.Accesses{spec.ForCluster: renewed, spec.ForDNS: {Account: "2", Region: "r", RoleARN: "elsewhere"}})
	want := spec.Accesses{spec.ForCluster: renewed, spec.ForDNS: {Platform: spec.PlatformAWS, Account: "1", Region: "r", RoleARN: "old"}}
	if diff := cmp.Diff(want, s.Accesses()); diff != "" || !s.Edited {
		t.Errorf("edited %v\n%s", s.Edited, diff)
	}
}

func TestFingerprintFollowsOutputsButNotTheProvidersNotes(t *testing.T) {
	t.Parallel()
	with := func(key, value string) string {
		vpc := custom(aws.TypeVPC, "vpc", "vpc-1")
		vpc.Outputs[key] = value
		return stateOf(vpc).Fingerprint(&spec.Resolved{}, nil)
	}
	if with("cidrBlock", "10.0.0.0/16") == with("cidrBlock", "10.1.0.0/16") {
		t.Error("a changed output left the fingerprint as it was")
	}
	for _, note := range []string{"__pulumi_raw_state_delta", "__inputs"} {
		if with(note, "one") != with(note, "two") {
			t.Errorf("%s changed the fingerprint", note)
		}
	}
}
