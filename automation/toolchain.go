package automation

import (
	"io"

	"github.com/berth-infra/berth/automation/internal/engine"
)

// Toolchain finds a Pulumi CLI that berth can use, and installs one if there is none.
type Toolchain = engine.Toolchain

// TestedCLIVersions names the versions of the Pulumi CLI that berth uses by default.
func TestedCLIVersions() string { return engine.TestedVersions() }

// SupervisorCommand is the first argument with which a Service runs Config.Executable, whose main
// function must then call Supervise.
const SupervisorCommand = engine.SupervisorCommand

// Programs make the Pulumi programs of a cluster's two stacks.
type Programs = engine.Programs

// Supervise is the main function of the child process that runs Pulumi for one operation.
func Supervise(programs Programs, orders io.Reader, reports io.Writer) error {
	return engine.Supervise(programs, orders, reports)
}

// CLIVersion is the oldest Pulumi CLI that berth uses.
func CLIVersion() string { return engine.Version.String() }
