// Package wiring chooses the Pulumi program and the cloud, which keeps the provider SDKs out of everything else.
package wiring

import (
	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/inspect/awsinspect"
	"github.com/berth-infra/berth/automation/inspect/azureinspect"
	"github.com/berth-infra/berth/cmd/internal/cli"
	"github.com/berth-infra/berth/stacks"
)

// Real is the wiring of both commands.
var Real = cli.Wiring{
	Programs: automation.Programs{Cluster: stacks.Program, Objects: stacks.ObjectsProgram},
	Cloud:    inspect.Clouds{AWS: awsinspect.Cloud{}, Azure: azureinspect.Cloud{}},
}
