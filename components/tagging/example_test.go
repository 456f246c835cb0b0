package tagging_test

import (
	"fmt"

	"github.com/berth-infra/berth/components/tagging"
)

// Policy.Option gives the same tags to any resource, and to all beneath it.
func ExamplePolicy_For() {
	policy := tagging.Policy{Tags: map[string]string{"team": "payments"}}
	fmt.Println(policy.For("aws:ec2/vpc:Vpc", "net-vpc", map[string]string{"Name": "dev"}))
	// Output: map[Name:dev team:payments] []
}
