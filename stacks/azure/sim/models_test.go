package sim

import (
	"encoding/json"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func TestInputsMustFitAzuresOwnModels(t *testing.T) {
	t.Parallel()
	for text, fits := range map[string]bool{
		`{"location": "eastus", "probes": [{"name": "p", "protocol": "Tcp", "port": 443}]}`: true,
		`{"probes": [{"protocol": "TCP"}]}`:                                                 false,
		`{"probes": [{"port": "443"}]}`:                                                     false,
		`{"probes": [{"Port": 443}]}`:                                                       false,
		`{"probes": [{"path": "/"}]}`:                                                       false,
		`{"subnets": ["a"]}`:                                                                false,
	} {
		var body sandbox.Properties
		if err := json.Unmarshal([]byte(text), &body); err != nil {
			t.Fatal(err)
		}
		if err := conform(kinds[typeLoadBalancer].model, body); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}
