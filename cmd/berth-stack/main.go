// Command berth-stack is a cluster's program for the plain pulumi CLI, with the spec in the config value berth:spec.
package main

import (
	"os"

	"github.com/berth-infra/berth/cmd/internal/cli"
	"github.com/berth-infra/berth/cmd/internal/wiring"
)

func main() { os.Exit(cli.StackMain(wiring.Real)) }
