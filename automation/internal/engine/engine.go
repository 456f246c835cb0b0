// Package engine runs Pulumi. Each attempt at an operation gets a supervisor, a child process that hosts
// the inline program and drives the CLI through the automation API. A panic or hang in the program
// therefore ends one operation, not the server. The supervisor kills the CLI and its plugins when the server's
// heartbeat stops.
//
// Package backend reads and writes the files of a state backend, and package state knows what is in them.
package engine

import (
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Project is the Pulumi project of every stack.
const Project = "berth"

// SupervisorCommand is the first argument with which the engine runs its executable. The executable must then call Supervise.
const SupervisorCommand = "__supervise"

// Programs make the Pulumi programs of a cluster's two stacks.
type Programs struct {
	Cluster func(*spec.Resolved) pulumi.RunFunc
	Objects func(*cloud.Objects) pulumi.RunFunc
}

// Engine says how to run Pulumi.
type Engine struct {
	// Executable is the program that serves SupervisorCommand.
	Executable string
	// CLI is the path of the pulumi program.
	CLI string
	// StateURL is a Pulumi backend.
	StateURL string
	// SecretsProvider encrypts new stacks. If it is empty, the passphrase in PassphraseFile does.
	SecretsProvider string
	PassphraseFile  string
	// Passphrase is what PassphraseFile held when it was checked against the stacks.
	Passphrase string
	// Kubeconfig is the path of the only kubeconfig that a run may use.
	Kubeconfig string
	// WorkDir holds a directory for each run while it lasts.
	WorkDir string
	// Env is added to the environment of every child.
	Env []string
	// Grace is how long steps in flight get to finish after a stop.
	Grace time.Duration
	// RunTimeout bounds one run of the CLI.
	RunTimeout time.Duration
	Clock      clockwork.Clock
}

// Action is one thing that a supervisor can do to a stack.
type Action string

// The actions that run the providers.
const (
	Up      Action = "up"
	Refresh Action = "refresh"
	Destroy Action = "destroy"
	Preview Action = "preview"
)

// The actions on the state alone.
const (
	create      Action = "create"
	importState Action = "import"
	unlock      Action = "unlock"
	remove      Action = "remove"
)

// Request describes one run of the CLI.
type Request struct {
	Action Action `json:"action"`
	// Resolved is the program's input. A refresh and a destroy run without the program.
	Resolved *spec.Resolved `json:"resolved,omitempty"`
	// Objects is the input of the second stack's program.
	Objects *cloud.Objects `json:"objects,omitempty"`
	// Targets and Excludes are URNs.
	Targets  []string `json:"targets,omitempty"`
	Excludes []string `json:"excludes,omitempty"`

	// Deadline ends the run, with almost no grace for the steps in flight.
	Deadline time.Time `json:"-"`
	// Patience is the timeout of a single step. A step that exceeds it ends the run as the deadline does.
	Patience time.Duration `json:"-"`
	// Slow holds, by URN, a longer timeout for the steps that need it.
	Slow map[string]time.Duration `json:"-"`
}
