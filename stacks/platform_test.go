package stacks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// onPlatform returns a copy of r whose accesses all name one platform.
func onPlatform(r *spec.Resolved, platform string) *spec.Resolved {
	moved := *r
	moved.Access = spec.Accesses{}
	for purpose, access := range r.Access {
		access.Platform = platform
		moved.Access[purpose] = access
	}
	return &moved
}

func runOnMocks(program pulumi.RunFunc) ([]declared, error) {
	var r recorder
	err := pulumi.RunErr(program, pulumi.WithMocks("berth", "stack", &r))
	return r.resources, err
}

func described(resources []declared) []string {
	var lines []string
	for _, r := range resources {
		lines = append(lines, r.urn+" "+r.provider+" "+string(cloud.Encode(r.inputs)))
	}
	slices.Sort(lines)
	return lines
}

// Others' programs that were written before Access had a Platform leave it out.
func TestProgramTakesAccessesWithoutAPlatform(t *testing.T) {
	t.Parallel()
	for name, s := range declareAll(t, nil) {
		bare := onPlatform(s.Resolved, "")
		resources, err := runOnMocks(stacks.Program(bare))
		if diff := cmp.Diff(described(s.resources), described(resources)); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
		if bare.Platform() != "" {
			t.Errorf("%s: Program changed its argument", name)
		}
	}
}

// This is the program in docs/go-api.md, which uses only supported names.
func TestProgramTakesAResolvedSpecWrittenByHand(t *testing.T) {
	t.Parallel()
	layout, err := topology.Plan(topology.Request{
		InfraID: "dev", Ranges: []string{"10.0.0.0/16"}, Available: []string{"us-east-1a"}, Egress: topology.Single,
	})
	if err != nil {
		t.Fatal(err)
	}
	resources, err := runOnMocks(stacks.Program(&spec.Resolved{
		Name: "dev", InfraID: "dev", UID: "a-unique-id", Region: "us-east-1", Network: layout,
		Account: policy.Account{Partition: "aws", ID: "123456789012"},
		Access:  spec.Accesses{spec.ForCluster: {Account: "123456789012", Region: "us-east-1"}},
	}))
	isNetwork := func(r declared) bool { return r.typ == aws.TypeVPC && r.inputs["cidrBlock"] == "10.0.0.0/16" }
	if err != nil || !slices.ContainsFunc(resources, isNetwork) {
		t.Errorf("declared %v, with the error %v; want a VPC", described(resources), err)
	}
}

func TestAnUnknownCloudDeclaresNothing(t *testing.T) {
	t.Parallel()
	r := declareAll(t, nil)["aws-minimal"].Resolved
	for name, program := range map[string]pulumi.RunFunc{
		"Program on a third cloud":        stacks.Program(onPlatform(r, "third")),
		"ClusterProgram on a third cloud": stacks.ClusterProgram(onPlatform(r, "third")),
		"ClusterProgram on no cloud":      stacks.ClusterProgram(onPlatform(r, "")),
	} {
		resources, err := runOnMocks(program)
		if err == nil || !strings.Contains(err.Error(), "there is no program for the platform") || len(resources) > 0 {
			t.Errorf("%s declared %v, with the error %v", name, described(resources), err)
		}
	}
}

// berth reads from the state's providers where a cluster's resources really are.
func TestEachProviderReadsBackAsItsAccess(t *testing.T) {
	t.Parallel()
	for name, s := range declareAll(t, nil) {
		read := spec.Accesses{}
		for _, r := range s.resources {
			if c, isProvider := cloud.OfProvider(r.typ); isProvider {
				read[spec.Purpose(r.name)] = c.AccessOf(r.inputs)
			}
		}
		if _, found := read[spec.ForCluster]; !found {
			t.Errorf("%s has no provider for the cluster", name)
		}
		for purpose, got := range read {
			if want := s.Access[purpose]; got != want {
				t.Errorf("%s: the provider %s reads as %+v; want %+v", name, purpose, got, want)
			}
		}
	}
}
