package inspect

import "strings"

// AzureHealth is the health that a provisioningState stands for. Azure has three final states, and any
// other value means that a write is under way. Kinds whose writes are instant have no state.
func AzureHealth(provisioningState string) Health {
	switch strings.ToLower(provisioningState) {
	case "", "succeeded":
		return Sound
	case "failed", "canceled":
		return Broken
	}
	return Busy
}
