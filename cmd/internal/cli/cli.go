// Package cli is berth's command line: flags, wiring and printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/plaincli"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/plugin"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

// Wiring hands in the parts that depend on the providers' SDKs, which this package must not import.
type Wiring struct {
	Programs automation.Programs
	// Cloud is used without --sandbox.
	Cloud inspect.Cloud
	// Providers makes berth's own Pulumi providers, by the plugin's name.
	Providers map[string]func(getenv func(string) string) plugin.Server
	// Permissions returns the document that the command permissions prints for a cluster.
	Permissions func(spec.Cluster) (any, error)
	// SurveyPermissions is the document that it prints for the commands import and scan.
	SurveyPermissions any
	// HyperShiftFiles complete a request from HyperShift's file of the infrastructure, and from its file of the roles.
	HyperShiftFiles [2]func(*spec.ImportRequest, []byte) error
}

// errReported is the error of a command that has already said what went wrong.
var errReported = errors.New("reported")

// exitCode is the error of a command that has nothing more to print, and ends with a particular exit code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// Main runs the command line, and returns its exit code.
func Main(w Wiring) int {
	var err error
	args := os.Args[1:]
	pluginName, isPlugin := strings.CutPrefix(filepath.Base(os.Args[0]), pluginPrefix)
	switch {
	case isPlugin:
		err = serveBuiltInProvider(w, pluginName)
	case len(args) > 0 && args[0] == automation.SupervisorCommand:
		err = automation.Supervise(w.Programs, os.Stdin, os.Stdout)
	case len(args) > 2 && args[0] == sandbox.PluginCommand:
		err = serveSandboxProvider(args[1], args[2])
	case len(args) > 0 && args[0] == plaincli.ProgramCommand:
		return StackMain(w)
	default:
		err = root(w).ExecuteContext(context.Background())
	}
	return conclude(os.Stderr, err)
}

// conclude prints a command's error, unless the command has already, and returns the exit code.
func conclude(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if !errors.Is(err, errReported) {
		printf(stderr, "berth: %s\n", plain(err.Error()))
	}
	return 1
}
