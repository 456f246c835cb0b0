// Package wiring chooses the Pulumi program and the cloud, which keeps the provider SDKs out of everything else.
package wiring

import (
	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/cmd/internal/cli"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks"
	awsclient "github.com/berth-infra/berth/stacks/aws/client"
	"github.com/berth-infra/berth/stacks/aws/permissions"
	azureclient "github.com/berth-infra/berth/stacks/azure/client"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// Real is the wiring of both commands.
var Real = cli.Wiring{
	Programs: automation.Programs{Cluster: stacks.ClusterProgram, Objects: stacks.ObjectsProgram},
	Cloud:    inspect.Clouds{spec.PlatformAWS: awsclient.Cloud{}, spec.PlatformAzure: azureclient.Cloud{}},
	Permissions: func(cluster spec.Cluster) (any, error) {
		roles, err := permissions.For(cluster)
		return api.List[permissions.Role]{Items: roles}, err
	},
}
