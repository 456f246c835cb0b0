package e2e

import (
	"testing"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAzureRefusalsAreToldApart(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: azure.TypeNAT, Error: "403"})
	b.Fails(b.Submit(onAzure("a", "")), "AuthorizationFailed")
	b.Expect("a", status.NetworkReady, status.False, status.ReasonAccessDenied)
	cloud.Heal()

	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: azure.TypeGroup, Error: "503", Times: 1, Match: map[string]string{"tags.k": "b"}})
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: azure.TypeAddress, Error: "PublicIPCountLimitReached", Match: map[string]string{"tags.k": "b"}})
	op := b.Fails(b.Submit(onAzure("b", "tags: {k: b}")), status.ReasonQuotaExceeded)
	h.Equal(t, "attempts, of which the first met a 503", op.Attempt, 2)
	h.Contains(t, op.Error.Message, "network.egress: None")
	b.Expect("b", status.NetworkReady, status.False, status.ReasonQuotaExceeded)
}
