package state

import (
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// Export encodes the state, with its edits, as the input of pulumi stack import.
func (s *State) Export() ([]byte, error) {
	deployment, err := s.encodeDeployment()
	if err != nil {
		return nil, err
	}
	envelope := s.envelope
	envelope.Deployment = deployment
	data, err := json.Marshal(envelope)
	if err != nil {
		return nil, fmt.Errorf("encoding the export: %w", err)
	}
	return data, nil
}

// Checkpoint encodes the state, with its edits, as the file in which a backend keeps a stack.
func (s *State) Checkpoint(project, stack string) ([]byte, error) {
	deployment, err := s.encodeDeployment()
	if err != nil {
		return nil, err
	}
	envelope := s.envelope
	envelope.Deployment = deployment
	return encodeCheckpoint(project, stack, envelope)
}

// EmptyCheckpoint returns the file that pulumi stack init writes.
func EmptyCheckpoint(project, stack string) ([]byte, error) {
	return encodeCheckpoint(project, stack, apitype.UntypedDeployment{Version: apitype.DeploymentSchemaVersionCurrent})
}

func encodeCheckpoint(project, stack string, envelope apitype.UntypedDeployment) ([]byte, error) {
	body, err := json.Marshal(checkpointBody{Stack: "organization/" + project + "/" + stack, Latest: envelope.Deployment})
	if err != nil {
		return nil, fmt.Errorf("encoding the checkpoint: %w", err)
	}
	data, err := json.Marshal(apitype.VersionedCheckpoint{Version: envelope.Version, Features: envelope.Features, Checkpoint: body})
	if err != nil {
		return nil, fmt.Errorf("encoding the checkpoint's file: %w", err)
	}
	return data, nil
}

// encodeDeployment encodes the edited deployment together with the unknown fields that it had when it was read.
func (s *State) encodeDeployment() ([]byte, error) {
	edited, err := json.Marshal(s.deployment)
	if err != nil {
		return nil, fmt.Errorf("encoding the deployment: %w", err)
	}
	merged, _, err := keepUnknown[*apitype.DeploymentV3](s.envelope.Deployment, edited)
	return merged, err
}

// storedCheckpoint is all that the tested CLI keeps of a stack's file.
type storedCheckpoint struct {
	Version    int                  `json:"version"`
	Features   []string             `json:"features,omitempty"`
	Checkpoint apitype.CheckpointV3 `json:"checkpoint"`
}

// RestoreUnknown takes the checkpoint that the CLI wrote when it imported this state, and returns it with the
// fields that the CLI dropped because it does not know them. restored is false if the CLI dropped nothing.
func (s *State) RestoreUnknown(checkpoint []byte) (whole []byte, restored bool, err error) {
	stored, err := ParseCheckpoint(checkpoint)
	if err != nil {
		return nil, false, fmt.Errorf("reading the state back: %w", err)
	}
	return keepUnknown[storedCheckpoint](s.file, stored.file)
}
