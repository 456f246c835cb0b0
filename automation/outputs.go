package automation

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/export"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Export returns the outputs of a cluster's last successful up, and their media type. format is empty for
// the stack's own, or one of hypershift-infra, hypershift-iam and env.
func (s *Service) Export(ctx context.Context, caller Caller, name, format string) (data []byte, mediaType string, err error) {
	c, err := s.record(ctx, caller, name)
	if err != nil {
		return nil, "", err
	}
	if c.Outputs == nil {
		return nil, "", lifecycle.Refuse(status.CodeNoOutputsYet, "no up of %s has succeeded yet; its conditions say why", name)
	}
	source := export.Source{Outputs: c.Outputs, Spec: c.Spec.Defaulted(name)}
	if c.Applied != nil {
		source.Spec = c.Applied.Spec.Defaulted(name)
	}
	var file any
	switch format {
	case "":
		file = c.Outputs
	case "env":
		data, err = source.Env()
		return data, "text/plain; charset=utf-8", err
	case "hypershift-infra":
		file = source.Infra()
	case "hypershift-iam":
		if !source.HasOperators() {
			return nil, "", lifecycle.Refuse(status.CodeNoPreset, "%s has no roles for HyperShift; apply it with spec.identity.preset: hypershift and an issuerUrl", name)
		}
		file = source.IAM()
	default:
		return nil, "", lifecycle.Refuse(status.CodeBadRequest, "there is no format %q; use hypershift-infra, hypershift-iam or env", format)
	}
	data, err = json.MarshalIndent(file, "", "  ")
	if err != nil {
		return nil, "", fmt.Errorf("encoding the outputs: %w", err)
	}
	return append(data, '\n'), "application/json", nil
}
