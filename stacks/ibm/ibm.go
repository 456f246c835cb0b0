// Package ibm is what berth knows of IBM Cloud VPC: defaults, validation, resolving, the table of kinds and error codes.
// It is pure. Beneath it, program is the Pulumi program, client makes the direct calls, and sim is the cloud's part of
// the sandbox. IBM Cloud has no official Pulumi provider, so provider is berth's own. It and client both call the cloud
// through api.
package ibm

import (
	"sync"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// Cloud is IBM Cloud. berth makes only the network there.
type Cloud struct{ cloud.NetworkOnly }

var (
	_ cloud.Cloud       = Cloud{}
	_ inspect.Inspector = Cloud{}
)

const starter = `name: dev
labels: {env: dev}
spec:
  ibm:
    region: us-south
    account: 0123456789abcdef0123456789abcdef
  network:
    cidr: 10.40.0.0/16
`

// Traits implements cloud.Cloud.
func (Cloud) Traits() cloud.Traits { return traits() }

var traits = sync.OnceValue(func() cloud.Traits {
	return cloud.Traits{
		Platform:        spec.PlatformIBM,
		Title:           "IBM Cloud",
		AccountNoun:     "Account",
		Starter:         starter,
		BlockFields:     "its region and account",
		Plugin:          names.IBMPlugin,
		PluginVersion:   names.IBMPluginVersion,
		BuiltInPlugin:   true,
		Kinds:           kinds,
		Parts:           map[string]spec.Part{names.TypeIBMNetwork: spec.PartNetwork},
		AddressPrefixes: true,
		AccountLimit:    access.Accounts,
		IdentityField:   "trustedProfileId",
		HubDrivers:      []cloud.HubDriver{cloud.CSRDriver()},
		SignInRemedy:    "set IBMCLOUD_API_KEY",
		Errors:          errorCodes,
		Exports:         exports,
	}
})
