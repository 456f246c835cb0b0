package aws

import "github.com/berth-infra/berth/stacks/cloud/inspect"

// The services that a survey calls, by the names that their SDK clients have.
const (
	ServiceEC2       = "EC2"
	ServiceBalancing = "Elastic Load Balancing v2"
	ServiceRoute53   = "Route 53"
	ServiceIAM       = "IAM"
	ServiceEKS       = "EKS"
)

// Allowance is how fast berth's own checks may call one action of a service.
func Allowance(service, action, account, region string) inspect.Allowance {
	allowance := inspect.Allowance{Service: service, Bucket: service + " " + account}
	switch service {
	case ServiceEC2: // AWS allows each action 20 a second in a region.
		allowance.Bucket += " " + region + " " + action
		allowance.PerSecond = 10
	case ServiceBalancing: // AWS allows all reads together 10 a second in a region.
		allowance.Bucket += " " + region
		allowance.PerSecond = 7
	case ServiceRoute53: // AWS allows the whole account 5 a second.
		allowance.PerSecond = 3
	case ServiceIAM: // AWS publishes no figure.
		allowance.PerSecond = 8
	case ServiceEKS:
		allowance.Bucket += " " + region
		allowance.PerSecond = 5
	}
	return allowance
}
