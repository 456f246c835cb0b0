package automation

import (
	"context"
	"errors"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
)

// What a run is taken to need, in MiB: the supervisor with the CLI, and each provider's process.
const (
	serverMemory          = 200
	runMemory             = 300
	providerMemory        = 400
	sandboxProviderMemory = 100
)

// budget is how many MiB all runs together may use.
func (c Config) budget() int64 {
	total := c.MemoryMiB
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); total == 0 && err == nil {
			total = int(bytes >> 20)
		}
	}
	return int64(max(total-serverMemory, 1))
}

// need is how many MiB a run of a spec is taken to use. Its Kubernetes stack runs afterwards, not beside it.
func (c Config) need(name string, s spec.Spec) int64 {
	s = s.Defaulted(name)
	providers := map[spec.Purpose]bool{}
	for purpose := range s.Accesses() {
		if s.Uses(purpose) {
			providers[purpose] = true
		}
	}
	if c.Sandbox {
		return int64(runMemory + len(providers)*sandboxProviderMemory)
	}
	return int64(runMemory + len(providers)*providerMemory)
}

// admit waits, first come first served, until there is memory for a record's run. One that needs more than
// all of it runs alone.
func (s *Service) admit(ctx context.Context, name string) (release func(), err error) {
	c, err := s.store.Cluster(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	need := min(s.config.need(c.Name, c.Subject()), s.budget)
	return func() { s.memory.Release(need) }, s.memory.Acquire(ctx, need)
}
