package azure

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// Allowances say how fast berth's own checks may read a path of Resource Manager's.
func Allowances(access spec.Access, path string) []inspect.Allowance {
	subscription := arm.ID(path).Subscription()
	// Azure allows an identity 25 reads a second in a subscription, and in China 12,000 an hour.
	allowances := []inspect.Allowance{{Service: "Azure Resource Manager", Bucket: "subscription " + subscription, PerSecond: 15}}
	if access.Environment == "china" {
		allowances[0].PerSecond = 2
	}
	if strings.Contains(strings.ToLower(path), "/providers/microsoft.managedidentity/") {
		// Azure allows 5 lists of these a second in a subscription, and 15 in a tenant. It allows twice as many gets.
		allowances = append(allowances,
			inspect.Allowance{Bucket: "identities in subscription " + subscription, PerSecond: 4},
			inspect.Allowance{Bucket: "identities in tenant " + access.Tenant, PerSecond: 12})
	}
	return allowances
}
