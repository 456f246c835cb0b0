package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// A limit on the size of files fails the server's writes as a full disk does, and needs no root.
func TestFullDiskRefusesNewRequestsAndLosesNoAcceptedOne(t *testing.T) {
	b, cloud := startWithPassphrase(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Hang: true, Times: 1})
	accepted := b.Submit(small("a", ""))
	h.Eventually(t, "the create hangs", func() bool { return len(cloud.List().Of(aws.TypeVPC)) == 1 })

	h.OK(t, unix.Prlimit(b.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: unix.RLIM_INFINITY}, nil))
	_, err := b.Put(t.Context(), "b", []byte(small("b", "")), client.WriteOptions{})
	h.Refused(t, err, status.CodeUnavailable)
	b.Raw("GET", "/readyz", "").Problem(t, 503, status.CodeUnavailable)
	h.Equal(t, "the status of /healthz", b.Raw("GET", "/healthz", "").Status, 200)
	h.Eventually(t, "the run, whose lease cannot be renewed, is dead", func() bool { return len(b.Processes("")) == 0 })
	h.OK(t, unix.Prlimit(b.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))

	h.Equal(t, "the status of /readyz with room again", b.Raw("GET", "/readyz", "").Status, 200)
	b.Succeeds(accepted)
	h.Equal(t, "clusters and VPCs", []int{len(h.Must(b.List(t.Context()))(t)), len(cloud.List().Of(aws.TypeVPC))}, []int{1, 1})
}
