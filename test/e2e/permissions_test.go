package e2e

import (
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws/permissions"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

func TestPermissionsNeedNoServer(t *testing.T) {
	t.Parallel()
	b := h.New(t, h.NewSandbox)
	roles := decode[api.List[permissions.Role]](t, run(b, 0, h.Example(t, "aws-hub"), "permissions -f -")).Items
	h.Equal(t, "roles", len(roles), 2)
	h.Equal(t, "the server's purposes", roles[0].Purposes, []spec.Purpose{permissions.ForServer, spec.ForHub})
	h.Equal(t, "the cluster's role", roles[1].RoleARN, "arn:aws:iam::567890123456:role/berth")
	h.Contains(t, run(b, 0, small("a", ""), "permissions -f - -o yaml --server unused"), "- ec2:CreateVpc\n")
	h.Contains(t, run(b, 1, small("a", "tgas: {}"), "permissions -f -"), "-:2: spec.tgas: unknown field")
	h.Contains(t, run(b, 1, h.Example(t, "azure-private"), "permissions -f -"), "spec.azure: ", "AWS only")
}
