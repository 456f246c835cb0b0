//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// The CLI lists the directory of stacks at every checkpoint, so its work grows with the fleet if the state is in files.
func TestBenchBackend(t *testing.T) {
	b := serve(t, "--drift-interval", "0")
	b.Apply(private(t, "first"))
	var others int
	for _, size := range []int{0, 1000, 10_000} {
		for ; others < size; others++ {
			path := b.StatePath(fmt.Sprint("other", others))
			h.OK(t, os.WriteFile(path, nil, 0o600))
			h.OK(t, os.WriteFile(path+".bak", nil, 0o600))
		}
		create := &measure.Figure{What: fmt.Sprint("CPU to create, beside ", size, " stacks"), Unit: "s"}
		check := &measure.Figure{What: "CPU of its first drift check", Unit: "s"}
		for round := range measure.Rounds() {
			name := fmt.Sprint("c", size, "-", round)
			measure.CPU(t, b.PID(), &create.Ours, func() { b.Apply(private(t, name)) })
			measure.CPU(t, b.PID(), &check.Ours, func() { h.Equal(t, "the drift", b.Drift(name), nil) })
		}
		measure.Report(t, create, check)
	}
}
