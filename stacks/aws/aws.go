// Package aws is what berth knows of Amazon Web Services: defaults, validation, resolving, the table of kinds and
// error codes. It is pure. Beneath it, program is the Pulumi program, client makes the direct calls, sim is the
// cloud's part of the sandbox, and permissions works out berth's own IAM policies.
package aws

import (
	"sync"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
)

const (
	// PluginVersion is the version of Pulumi's AWS provider that every stack asks for.
	PluginVersion = "6.83.4"
	// SessionName is how berth shows in CloudTrail when it assumes a role.
	SessionName = "berth"
)

// Cloud is AWS.
type Cloud struct{}

var (
	_ cloud.Cloud       = Cloud{}
	_ inspect.Inspector = Cloud{}
)

const starter = `name: dev
labels: {env: dev}
spec:
  aws:
    region: us-east-1
    account: "123456789012"
  network:
    cidr: 10.20.0.0/16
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
		Platform:              spec.PlatformAWS,
		Title:                 "AWS",
		AccountNoun:           "Account",
		Starter:               starter,
		BlockFields:           "its region and account",
		Plugin:                "aws",
		PluginVersion:         PluginVersion,
		Kinds:                 kinds,
		Parts:                 parts,
		PermissionsBoundaries: true,
		AccountLimit:          access.Accounts,
		IdentityField:         "roleArn",
		Presets:               []string{spec.PresetHyperShift, spec.PresetEKS},
		PlacedTags:            placedTags,
		Openings:              openings,
		HubDrivers:            []cloud.HubDriver{irsaDriver(), cloud.CSRDriver()},
		PrincipalNoun:         "principal",
		SignInRemedy:          "set AWS_PROFILE or run with a role",
		Errors:                errorCodes(),
		Exports:               exports,
		Adoptions:             adoptions,
		SystemTagPrefix:       "aws:",
	}
})
