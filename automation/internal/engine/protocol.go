package engine

import (
	"encoding/json"
	"io"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// order is a line from the server to a supervisor.
type order struct {
	// Alive is how much longer the supervisor may go on without another order.
	Alive time.Duration `json:"alive,omitempty"`
	Job   *job          `json:"job,omitempty"`
	// Proceed lets a process that was reported run.
	Proceed bool `json:"proceed,omitempty"`
	// Interrupt asks the CLI to finish its steps in flight and stop.
	Interrupt bool `json:"interrupt,omitempty"`
}

// job is a request with all that a supervisor needs to carry it out.
type job struct {
	Request
	Stack           string        `json:"stack"`
	CLI             string        `json:"cli"`
	Kubeconfig      string        `json:"kubeconfig,omitempty"`
	SecretsProvider string        `json:"secretsProvider,omitempty"`
	Secrets         state.Secrets `json:"secrets,omitzero"`
	State           []byte        `json:"state,omitempty"`
	// managed and spec are set only where a person runs the CLI. managed is the program's input, and spec is
	// the cluster for that person to read.
	managed string
	spec    string
}

// report is a line from a supervisor to the server.
type report struct {
	// Process waits for Proceed, so that it is on record before it can take a lock.
	Process *lifecycle.Process `json:"process,omitempty"`
	Event   *Event             `json:"event,omitempty"`
	Done    *done              `json:"done,omitempty"`
}

// done is the outcome of a job.
type done struct {
	Failed bool `json:"failed,omitempty"`
	// Killed is true if the CLI did not exit by itself.
	Killed bool   `json:"killed,omitempty"`
	Error  string `json:"error,omitempty"`
}

// receiveAll decodes lines of JSON into a channel, and closes the channel when the other side has gone.
func receiveAll[T any](lines io.Reader, received chan<- T) {
	defer close(received)
	decoder := json.NewDecoder(lines)
	for {
		var message T
		if err := decoder.Decode(&message); err != nil {
			return
		}
		received <- message
	}
}
