// Package engine runs Pulumi. Each attempt at an operation gets a supervisor, a child process that hosts
// the inline program and drives the CLI through the automation API. A panic or hang in the program so
// ends one operation, not the server, and the supervisor kills the CLI and its plugins when the server's
// heartbeat stops.
package engine

import (
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// Project is the Pulumi project of every stack.
const Project = "berth"

// SupervisorCommand is the first argument with which the engine runs its executable. That must then call Supervise.
const SupervisorCommand = "__supervise"

// Programs make the Pulumi programs of a cluster's two stacks.
type Programs struct {
	Cluster func(*spec.Resolved) pulumi.RunFunc
	Objects func(*spec.Objects) pulumi.RunFunc
}

// Engine says how to run Pulumi.
type Engine struct {
	// Executable serves SupervisorCommand. CLI is the pulumi program.
	Executable, CLI string
	// StateURL is a Pulumi backend. SecretsProvider is empty for the passphrase in PassphraseFile.
	StateURL, SecretsProvider, PassphraseFile string
	// Passphrase is what PassphraseFile held when it was checked against the stacks.
	Passphrase string
	// Kubeconfig is the path of the only kubeconfig that a run may use.
	Kubeconfig string
	// WorkDir holds a directory for each run while it lasts.
	WorkDir string
	// Env is added to the environment of every child.
	Env []string
	// Grace is how long steps in flight get to finish after a stop. RunTimeout bounds one run of the CLI.
	Grace, RunTimeout time.Duration
	Clock             clockwork.Clock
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

// Request is one run.
type Request struct {
	Action Action `json:"action"`
	// Resolved is the program's input. A refresh and a destroy run without the program.
	Resolved *spec.Resolved `json:"resolved,omitempty"`
	// Objects is the input of the second stack's program.
	Objects *spec.Objects `json:"objects,omitempty"`
	// Targets and Excludes are URNs.
	Targets  []string `json:"targets,omitempty"`
	Excludes []string `json:"excludes,omitempty"`

	// Deadline, and a single step that takes longer than Patience, end the run with next to no grace.
	Deadline time.Time     `json:"-"`
	Patience time.Duration `json:"-"`
	// Slow holds, by URN, the patience for resources that need more.
	Slow map[string]time.Duration `json:"-"`
}

// order is a line from the server to a supervisor.
type order struct {
	// Alive is how much longer the supervisor may go on without another word.
	Alive time.Duration `json:"alive,omitempty"`
	Job   *job          `json:"job,omitempty"`
	// Proceed lets a process that was reported run.
	Proceed bool `json:"proceed,omitempty"`
	// Interrupt asks the CLI to finish its steps in flight and stop.
	Interrupt bool `json:"interrupt,omitempty"`
}

type job struct {
	Request
	Stack           string  `json:"stack"`
	CLI             string  `json:"cli"`
	Kubeconfig      string  `json:"kubeconfig,omitempty"`
	SecretsProvider string  `json:"secretsProvider,omitempty"`
	Secrets         secrets `json:"secrets,omitzero"`
	State           []byte  `json:"state,omitempty"`
	// Where a person runs the CLI, managed is the program's input, and spec the cluster for them to read.
	managed, spec string
}

// secrets is how a stack's state is encrypted, as its settings file wants to be told.
type secrets struct {
	Salt         string `json:"salt,omitempty"`
	URL          string `json:"url,omitempty"`
	EncryptedKey string `json:"encryptedkey,omitempty"`
}

// report is a line from a supervisor to the server.
type report struct {
	// Process waits for Proceed, so that it is on record before it can take a lock.
	Process *lifecycle.Process `json:"process,omitempty"`
	Event   *Event             `json:"event,omitempty"`
	Done    *done              `json:"done,omitempty"`
}

type done struct {
	Failed bool `json:"failed,omitempty"`
	// Killed is true if the CLI did not exit by itself.
	Killed bool   `json:"killed,omitempty"`
	Error  string `json:"error,omitempty"`
}
