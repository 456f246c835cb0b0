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

// decodeSpec reads the spec that the last run kept in the stack. The first release kept only the result, so for its
// stacks the spec is next with the immutable fields that the result shows.
func decodeSpec(stored string, result *spec.Resolved, next spec.Spec) (spec.Spec, error) {
	if stored != "" {
		var s spec.Spec
		if err := json.Unmarshal([]byte(stored), &s); err != nil {
			return s, fmt.Errorf("decoding the last run's spec: %w", err)
		}
		return s, nil
	}
	s := next.Clone().On(result.Platform())
	s.InfraID = result.InfraID
	s.Network.ID = result.Network.NetworkID
	if s.Network.ID == "" && len(result.Network.Ranges) > 0 {
		s.Network.CIDR = result.Network.Ranges[0]
	}
	switch result.Platform() {
	case "aws":
		s.AWS.Region = result.Region
		s.AWS.Account = result.Account.ID
	case "azure":
		s.Azure.Location = result.Region
		s.Azure.Subscription = result.Account.ID
		s.Azure.Environment = result.Access[spec.ForCluster].Environment
		s.Azure.ResourceGroup = ""
		if result.Azure.BorrowedGroup {
			s.Azure.ResourceGroup = result.Azure.Group.GroupName()
		}
	}
	return s, nil
}
