//go:build bench && linux

// Package bench measures berth beside its peers on the sandbox. make bench runs it, with the comparison on the rig.
package bench

import (
	"testing"

	"golang.org/x/sys/unix"

	h "github.com/berth-infra/berth/test/harness"
)

func TestMain(m *testing.M) {
	// Orphans then stay in this process's tree, and as zombies keep their CPU time.
	h.Main(m, func() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) })
}
