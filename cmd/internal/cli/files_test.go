package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws/permissions"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

func TestValidateNeedsNoServerAndGivesEveryLine(t *testing.T) {
	aimAt(t, "")
	for _, path := range h.Must(filepath.Glob(filepath.Join(h.Root(), "examples", "*.yaml")))(t) {
		h.Contains(t, run(t, 0, "", "validate -f "+path), "is valid")
	}
	h.Contains(t, run(t, 1, "name: a\nspec:\n  aws: {region: us-east-1}\n  netwokr: {}\n", "validate -f -"),
		"-:3: spec.aws.account: is required", `-:4: spec.netwokr: unknown field; did you mean "network"?`)
	h.Equal(t, "a fault for a program", decode[api.Problem](t, run(t, 1, small("a", "tgas: {}"), "validate -f - -o json --server unused")).Errors[0].Field, "spec.tgas")
}

func TestPermissionsNeedNoServer(t *testing.T) {
	aimAt(t, "")
	roles := decode[api.List[permissions.Role]](t, run(t, 0, h.Example(t, "aws-hub"), "permissions -f -")).Items
	h.Equal(t, "roles", len(roles), 2)
	h.Equal(t, "the server's purposes", roles[0].Purposes, []spec.Purpose{permissions.ForServer, spec.ForHub})
	h.Equal(t, "the cluster's role", roles[1].RoleARN, "arn:aws:iam::567890123456:role/berth")
	h.Contains(t, run(t, 0, small("a", ""), "permissions -f - -o yaml --server unused"), "- ec2:CreateVpc\n")
	h.Contains(t, run(t, 1, small("a", "tgas: {}"), "permissions -f -"), "-:2: spec.tgas: unknown field")
	h.Contains(t, run(t, 1, h.Example(t, "azure-private"), "permissions -f -"), "spec.azure: ", "AWS only")
}

func repositoryFile(t *testing.T, path string) string {
	return string(h.Must(os.ReadFile(filepath.Join(h.Root(), path)))(t))
}

func TestPublishedSchemasAreCurrentAndFitTheExamples(t *testing.T) {
	aimAt(t, "")
	for _, name := range []string{"cluster", "outputs"} {
		h.Equal(t, "docs/schemas, which make schemas writes", repositoryFile(t, "docs/schemas/"+name+".json"), run(t, 0, "", "schema "+name))
	}
	schema := h.Must(jsonschema.CompileString("cluster.json", repositoryFile(t, "docs/schemas/cluster.json")))(t)
	fits := func(text string) error {
		return schema.Validate(decode[any](t, string(h.Must(yaml.YAMLToJSON([]byte(text)))(t))))
	}
	for _, path := range h.Must(filepath.Glob(filepath.Join(h.Root(), "examples", "*.yaml")))(t) {
		h.OK(t, fits(repositoryFile(t, "examples/"+filepath.Base(path))))
	}
	h.OK(t, fits(small("a", "identity: {roles: [{name: r, policy: {Statement: [{Effect: Allow, Action: 's3:*', Resource: [a], Condition: {Bool: {k: 'true'}}}]}}]}")))
	if fits(small("a", "tgas: {}")) == nil || fits(small("a", "endpointAccess: Secret")) == nil {
		t.Fatal("the schema lets a mistake pass")
	}
}
