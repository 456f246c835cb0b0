// Command berth is the server and its client.
package main

import (
	"os"

	"github.com/berth-infra/berth/cmd/internal/cli"
	"github.com/berth-infra/berth/cmd/internal/wiring"
)

func main() { os.Exit(cli.Main(wiring.Real)) }
