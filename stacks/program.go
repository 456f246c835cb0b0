// Package stacks is the Pulumi program of a cluster: providers and components composed from a resolved
// spec. The same input always declares the same resources.
package stacks

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	awsprogram "github.com/berth-infra/berth/stacks/aws/program"
	azureprogram "github.com/berth-infra/berth/stacks/azure/program"
	"github.com/berth-infra/berth/stacks/cloud/program"
	_ "github.com/berth-infra/berth/stacks/clouds" // The programs read the clouds' tables of kinds.
	"github.com/berth-infra/berth/stacks/spec"
)

// programs has each cloud's program, by platform.
var programs = map[string]program.Steps{
	spec.PlatformAWS:   awsprogram.Steps,
	spec.PlatformAzure: azureprogram.Steps,
}

// Program returns the program of a cluster.
func Program(r *spec.Resolved) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		steps, known := programs[r.Platform()]
		if !known {
			return fmt.Errorf("there is no program for the platform %q; set Platform in the cluster's access to one that berth knows",
				r.Platform())
		}
		return program.Run(ctx, r, steps)
	}
}
