package automation

import "github.com/berth-infra/berth/automation/internal/engine"

// Toolchain finds a Pulumi CLI that berth can use, and installs one if there is none.
type Toolchain = engine.Toolchain

// TestedCLIVersions names the versions of the Pulumi CLI that berth uses by default.
func TestedCLIVersions() string { return engine.TestedVersions() }
