// Package wiring chooses the Pulumi program and the cloud, which keeps the provider SDKs out of everything else.
package wiring

import (
	"os"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/cmd/internal/cli"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/aws"
	awsclient "github.com/berth-infra/berth/stacks/aws/client"
	"github.com/berth-infra/berth/stacks/aws/permissions"
	azureclient "github.com/berth-infra/berth/stacks/azure/client"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/plugin"
	ibmclient "github.com/berth-infra/berth/stacks/ibm/client"
	ibmprovider "github.com/berth-infra/berth/stacks/ibm/provider"
	"github.com/berth-infra/berth/stacks/spec"
)

// Real is the wiring of both commands.
var Real = cli.Wiring{
	Programs: automation.Programs{Cluster: stacks.ClusterProgram, Objects: stacks.ObjectsProgram},
	Cloud: inspect.Clouds{
		spec.PlatformAWS:   awsclient.Cloud{},
		spec.PlatformAzure: azureclient.Cloud{},
		spec.PlatformIBM:   ibmclient.Cloud{Getenv: os.Getenv},
	},
	Providers: map[string]func(func(string) string) plugin.Server{names.IBMPlugin: ibmprovider.New},
	Permissions: func(cluster spec.Cluster) (any, error) {
		roles, err := permissions.For(cluster)
		return api.List[permissions.Role]{Items: roles}, err
	},
	SurveyPermissions: permissions.Surveying(),
	HyperShiftFiles:   [2]func(*spec.ImportRequest, []byte) error{aws.AddHyperShiftInfra, aws.AddHyperShiftIAM},
}
