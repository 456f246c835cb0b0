package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// checkpointBody is the part of a stack's file that follows the version.
type checkpointBody struct {
	Stack  string          `json:"stack"`
	Latest json.RawMessage `json:"latest,omitempty"`
}

// ParseCheckpoint reads the file in which a backend keeps a stack, or a copy of that file. It fails unless the
// data is a whole state of a version that berth knows. The error describes the damage, for a person.
func ParseCheckpoint(data []byte) (*State, error) {
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	// The CLI too tells a compressed file by its content, so a copy can be restored under any extension.
	format := encoding.Compress(encoding.JSON, encoding.DetectCompression(data))
	var text json.RawMessage
	if err := format.Unmarshal(data, &text); err != nil {
		return nil, err
	}
	var file apitype.VersionedCheckpoint
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	if err := checkVersion(file.Version); err != nil {
		return nil, err
	}
	var body checkpointBody
	if err := json.Unmarshal(file.Checkpoint, &body); err != nil || body.Stack == "" {
		return nil, errors.New("the file names no stack")
	}
	s, err := parseDeployment(apitype.UntypedDeployment{Version: file.Version, Features: file.Features, Deployment: body.Latest})
	if err != nil {
		return nil, err
	}
	if err := s.checkReferences(); err != nil {
		return nil, err
	}
	s.file = text
	return s, nil
}

// ParseExport reads the output of pulumi stack export.
func ParseExport(data []byte) (*State, error) {
	var envelope apitype.UntypedDeployment
	if err := json.Unmarshal(data, &envelope); err != nil {
		return nil, fmt.Errorf("decoding the exported state: %w", err)
	}
	if err := checkVersion(envelope.Version); err != nil {
		return nil, err
	}
	return parseDeployment(envelope)
}

func parseDeployment(envelope apitype.UntypedDeployment) (*State, error) {
	s := &State{Exists: true, envelope: envelope}
	if len(envelope.Deployment) == 0 {
		return s, nil
	}
	if err := json.Unmarshal(envelope.Deployment, &s.deployment); err != nil {
		return nil, err
	}
	return s, nil
}

// UnknownVersionError is the error of a state that may be whole, but that berth must not interpret.
type UnknownVersionError struct {
	Version int
}

func (e UnknownVersionError) Error() string {
	return fmt.Sprintf("it has version %d, and this berth knows %d and %d",
		e.Version, apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentSchemaVersionLatest)
}

// checkVersion admits the two versions that Pulumi decodes as apitype.DeploymentV3.
func checkVersion(version int) error {
	switch version {
	case apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentSchemaVersionLatest:
		return nil
	case 0:
		return errors.New("the file has no version")
	}
	return UnknownVersionError{Version: version}
}

// checkReferences finds the damage that leaves valid JSON. The CLI would refuse such a state too, but only
// after berth had taken its missing resources for deleted.
func (s *State) checkReferences() error {
	present := map[resource.URN]bool{"": true}
	for _, r := range s.deployment.Resources {
		if !r.URN.IsValid() {
			return fmt.Errorf("a resource has the URN %q", r.URN)
		}
		present[r.URN] = true
	}
	for _, op := range s.deployment.PendingOperations {
		if !op.Resource.URN.IsValid() {
			return fmt.Errorf("a pending operation has the URN %q", op.Resource.URN)
		}
	}
	for _, r := range s.deployment.Resources {
		for _, urn := range slices.Concat(r.Dependencies, []resource.URN{r.Parent}) {
			if !present[urn] {
				return fmt.Errorf("%s refers to %s, which the state lacks", r.URN.Name(), urn)
			}
		}
	}
	return nil
}
