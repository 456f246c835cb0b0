// Package azure is what berth knows of Microsoft Azure: defaults, validation, resolving, the table of kinds and error
// codes. It is pure. Beneath it, program is the Pulumi program, client makes the direct calls, and sim is the cloud's
// part of the sandbox.
package azure

import (
	"sync"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// PluginVersion is the version of Pulumi's azure-native provider that every stack asks for.
const PluginVersion = "2.92.3"

// Cloud is Azure.
type Cloud struct{}

var (
	_ cloud.Cloud       = Cloud{}
	_ inspect.Inspector = Cloud{}
)

const starter = `name: dev
labels: {env: dev}
spec:
  azure:
    location: eastus
    subscription: 00000000-0000-0000-0000-000000000001
  network:
    cidr: 10.30.0.0/16
`

// Traits implements cloud.Cloud.
func (Cloud) Traits() cloud.Traits { return traits() }

// cluster is a spec on this cloud, and resolved the result of resolving one. They carry this package's methods.
type (
	cluster  struct{ cloud.Spec }
	resolved struct{ *spec.Resolved }
)

var traits = sync.OnceValue(func() cloud.Traits {
	return cloud.Traits{
		Platform:        spec.PlatformAzure,
		Title:           "Azure",
		AccountNoun:     "Subscription",
		Starter:         starter,
		BlockFields:     "its location and subscription",
		Plugin:          "azure-native",
		PluginVersion:   PluginVersion,
		Kinds:           withAddress(kinds),
		Parts:           parts,
		RegionalSubnets: true,
		InlineRanges:    true,
		AccountLimit:    access.Subscriptions,
		IdentityField:   "clientId",
		Presets:         []string{spec.PresetHyperShift, spec.PresetAKS},
		Cuts:            cuts,
		HubDrivers:      []cloud.HubDriver{cloud.CSRDriver()},
		PrincipalNoun:   "subscription",
		SignInRemedy:    "run az login or set the ARM_ variables",
		Errors:          errorCodes,
		Exports:         exports,
		Adoptions:       adoptions,
	}
})
