package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"

	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// What a run is taken to need, in MiB: the supervisor with the CLI, and each provider's process. The server's own
// share includes its quiet drift checks.
const (
	serverMemory          = 500
	runMemory             = 300
	providerMemory        = 400
	sandboxProviderMemory = 100
)

// Admission shares out a server's memory among its runs.
type Admission struct {
	// budget is how many MiB all runs together may use, and perProvider what one provider's process is taken to need.
	budget, perProvider int64
	memory              *semaphore.Weighted
}

// MemoryLimits configure an Admission.
type MemoryLimits struct {
	// TotalMiB is what the server and its runs may use together. Zero stands for the container's limit, or else the machine's.
	TotalMiB int
	// Sandbox says that the providers are the sandbox's, which are smaller.
	Sandbox bool
}

// NewAdmission returns an Admission with all of its memory free.
func NewAdmission(limits MemoryLimits) *Admission {
	total := limits.TotalMiB
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); total == 0 && err == nil {
			total = int(bytes >> 20)
		}
	}
	budget := int64(max(total-serverMemory, 1))
	a := &Admission{budget: budget, perProvider: providerMemory, memory: semaphore.NewWeighted(budget)}
	if limits.Sandbox {
		a.perProvider = sandboxProviderMemory
	}
	return a
}

// need is how many MiB a run of a spec is taken to use. The Kubernetes stack runs afterwards, and so adds nothing.
func (a *Admission) need(name string, written spec.Spec) int64 {
	s := cloud.Defaulted(name, written)
	need := int64(runMemory)
	for purpose := range s.Accesses() {
		if s.Uses(purpose) {
			need += a.perProvider
		}
	}
	return min(need, a.budget)
}

// admit waits, first come first served, until there is memory for a cluster's run. A run that needs more than
// the whole budget runs alone.
func (p *Pool) admit(ctx context.Context, name string) (release func(), err error) {
	record, err := p.Store.Record(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return func() {}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	header := record.Header()
	need := p.Admission.need(header.Cluster, header.Spec)
	if err := p.Admission.memory.Acquire(ctx, need); err != nil {
		return nil, fmt.Errorf("waiting for memory: %w", err)
	}
	return func() { p.Admission.memory.Release(need) }, nil
}
