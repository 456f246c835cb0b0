package plaincli

import (
	"encoding/json"
	"fmt"

	"github.com/berth-infra/berth/stacks/spec"
)

// decodeChoices reads the resolved spec that the last run kept in the stack, whichever release wrote it.
func decodeChoices(stored string) (*spec.Resolved, error) {
	var r spec.Resolved
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		return nil, fmt.Errorf("decoding the last run's choices: %w", err)
	}
	// The releases that did not name an access's cloud had two clouds, and only Azure's accesses had an environment.
	for purpose, access := range r.Access {
		if access.Platform != "" {
			continue
		}
		access.Platform = "aws"
		if access.Environment != "" {
			access.Platform = "azure"
		}
		r.Access[purpose] = access
	}
	return &r, nil
}
