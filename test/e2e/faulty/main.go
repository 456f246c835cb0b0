// Command faulty is a supervisor whose program misbehaves for the clusters named panics and hangs.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/spec"
)

func main() {
	if err := automation.Supervise(automation.Programs{Cluster: program}, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func program(r *spec.Resolved) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		switch r.Name {
		case "panics":
			// The SDK does not guard the goroutine of a callback.
			ctx.Export("value", pulumi.String("").ToStringOutput().ApplyT(func(string) string { panic("in a callback") }))
		case "hangs":
			_ = os.WriteFile(filepath.Join(filepath.Dir(os.Args[0]), "hanging"), nil, 0o600)
			select {}
		}
		return stacks.ClusterProgram(r)(ctx)
	}
}
