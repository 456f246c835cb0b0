package e2e

import (
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAzureCreateThatACancelAbortsIsAdopted(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: azure.TypeSubnet, Delay: time.Hour, Times: 1})
	id := b.Submit(onAzure("a", ""))
	began(b, id, azure.TypeSubnet)
	h.Eventually(t, "the call has reached the cloud", func() bool { return len(h.Must(cloud.Faults(t.Context()))(t)) == 0 })
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	b.Tidy()
	b.Mend("a")
	h.Equal(t, "creates of a subnet", len(cloud.Writes(sandbox.OpCreate, azure.TypeSubnet)), 1)
	b.Destroy("a")
}
