// Package export writes a cluster's outputs for a shell. It is pure.
package export

import (
	"fmt"
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/envvars"
)

// Env is the outputs as exports for a POSIX shell.
func Env(outputs *spec.Outputs) ([]byte, error) {
	variables, err := envvars.Of(outputs)
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text = fmt.Appendf(text, "export %s=%s\n", name, shellescape.Quote(variables[name]))
	}
	return text, nil
}
