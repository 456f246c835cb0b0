package lifecycle

import (
	"bytes"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Unfinished lists the ups that have begun since the last one that ran to its end, if they grant other access than that one.
// Whatever one of them grants may be in the cloud, even if a later spec has taken it back.
func (s *Stack) Unfinished() []*spec.Resolved {
	unfinished := slices.Clone(s.Overtaken)
	if s.Resolved == nil || s.Applied != nil && sameGrants(s.Resolved, s.Applied.Resolved) {
		return unfinished
	}
	return append(unfinished, s.Resolved)
}

func sameGrants(a, b *spec.Resolved) bool {
	return bytes.Equal(cloud.Encode([]any{a.Identity, a.Services, a.Hub}), cloud.Encode([]any{b.Identity, b.Services, b.Hub}))
}

// AwaitsRequest reports whether the stored spec is carried out only if someone asks for it again: its change was cancelled,
// or has stopped at a loss that nobody had been shown.
func (c *Cluster) AwaitsRequest() bool {
	return c.Cancelled || c.stalled() && c.Failures[0].Code == status.ReasonDestructiveChange
}
