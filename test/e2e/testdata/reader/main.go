// Command reader is a program that knows a cluster only by its stack's name.
package main

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		cluster, err := pulumi.NewStackReference(ctx, "organization/berth/a", nil)
		if err == nil {
			ctx.Export("network", cluster.GetOutput(pulumi.String("network")))
		}
		return err
	})
}
