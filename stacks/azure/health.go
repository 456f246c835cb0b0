package azure

import (
	"strings"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// HealthOf translates a provisioningState. Azure has three final states, and any
// other value means that a write is under way. Kinds whose writes are instant have no state.
func HealthOf(provisioningState string) inspect.Health {
	switch strings.ToLower(provisioningState) {
	case "", "succeeded":
		return inspect.Sound
	case "failed", "canceled":
		return inspect.Broken
	}
	return inspect.Busy
}
