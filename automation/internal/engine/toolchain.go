package engine

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// Version is that of the Pulumi CLI which berth installs, and is tested with.
var Version = semver.MustParse("3.277.0")

// The module from which the CLI is built where its installer cannot be reached. It is kept apart from
// berth's own, whose users should not inherit the CLI's dependencies. What both need has one version in both, so
// that it is compiled once.
var (
	//go:embed pulumi.mod
	toolModule []byte
	//go:embed pulumi.sum
	toolSums []byte
	//go:embed languagehost/main.go
	languageHost []byte
)

// Toolchain says which Pulumi CLI may be used, and how to get one.
type Toolchain struct {
	// FromSource builds a missing CLI without trying the installer.
	FromSource bool
	// AllowUntested admits any CLI from Version on. Without it the minor version must be Version's: another
	// may write a state, events or errors that berth misreads.
	AllowUntested bool
}

// Find returns the path of a Pulumi CLI: beside this executable, on PATH, or in the user's cache. If there is
// none it installs a CLI in the cache, saying so to progress.
func (t Toolchain) Find(ctx context.Context, progress io.Writer) (string, error) {
	cli, err := t.find(ctx, progress)
	if err != nil {
		return "", err
	}
	// Only a CLI that berth built itself lacks the official host.
	host := filepath.Join(filepath.Dir(cli), "pulumi-language-go")
	if _, err := os.Stat(host); err == nil || filepath.Base(filepath.Dir(filepath.Dir(cli))) != cacheName {
		return cli, nil
	}
	return cli, build(ctx, host, ".", progress)
}

var cacheName = "pulumi-v" + Version.String()

func (t Toolchain) find(ctx context.Context, progress io.Writer) (string, error) {
	if self, err := os.Executable(); err == nil {
		if beside := filepath.Join(filepath.Dir(self), "pulumi"); t.usable(ctx, beside) {
			return filepath.EvalSymlinks(beside)
		}
	}
	onPath, err := exec.LookPath("pulumi")
	if err == nil && t.usable(ctx, onPath) {
		return filepath.Abs(onPath)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no pulumi %s is on PATH, and there is nowhere to install one: %w", TestedVersions(), err)
	}
	root := filepath.Join(cache, "berth", cacheName)
	cli := filepath.Join(root, "bin", "pulumi")
	if t.usable(ctx, cli) {
		return cli, nil
	}
	if onPath != "" {
		_, _ = fmt.Fprintf(progress, "%s is not Pulumi %s, which berth is tested with; --allow-untested-pulumi admits a later one.\n", onPath, TestedVersions())
	}
	var downloadErr error
	if !t.FromSource {
		_, _ = fmt.Fprintf(progress, "Installing Pulumi %s in %s\n", Version, root)
		limited, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		_, downloadErr = auto.InstallPulumiCommand(limited, &auto.PulumiCommandOptions{Root: root, Version: Version})
		if downloadErr == nil {
			return cli, nil
		}
	}
	_, _ = fmt.Fprintf(progress, "Building Pulumi %s from its Go module in %s. This happens once, and takes some minutes.\n", Version, root)
	if err := build(ctx, cli, "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", progress); err != nil {
		return "", fmt.Errorf("could not get Pulumi; put pulumi %s on PATH: %w", TestedVersions(), errors.Join(downloadErr, err))
	}
	return cli, nil
}

// TestedVersions names the versions that are used by default, for a person.
func TestedVersions() string { return fmt.Sprintf("%d.%d.x", Version.Major, Version.Minor) }

// usable reports whether path is a Pulumi CLI of an admitted version.
func (t Toolchain) usable(ctx context.Context, path string) bool {
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	out, err := cmd.Output()
	if err != nil {
		return false
	}
	version, err := semver.ParseTolerant(string(out))
	if err != nil || version.LT(Version) {
		return false
	}
	return t.AllowUntested || version.Major == Version.Major && version.Minor == Version.Minor
}

// build makes a program of a package in the CLI's module, whose own package is the language host.
func build(ctx context.Context, program, pkg string, progress io.Writer) (err error) {
	if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
		return fmt.Errorf("creating the toolchain's directory: %w", err)
	}
	dir, err := os.MkdirTemp(filepath.Dir(program), "build-")
	if err != nil {
		return fmt.Errorf("creating a directory to build in: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, data := range map[string][]byte{"go.mod": toolModule, "go.sum": toolSums, "main.go": languageHost} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return fmt.Errorf("writing the CLI's module: %w", err)
		}
	}
	stamp := "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + Version.String()
	// The tag leaves out Envoy's API, which only Google Cloud Storage's direct gRPC connections need.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-tags", "disable_grpc_modules", "-ldflags", stamp, "-o", "program", pkg) //nolint:gosec // Both packages are constants.
	cmd.Dir = dir
	// The compiler saves a quarter of its time by collecting no garbage below this limit. The user's own settings win.
	cmd.Env = slices.Concat([]string{"GOGC=off", "GOMEMLIMIT=1GiB"}, os.Environ(), []string{"GOWORK=off"})
	cmd.Stdout = progress
	cmd.Stderr = progress
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("building %s: %w", filepath.Base(program), err)
	}
	if err := os.Rename(filepath.Join(dir, "program"), program); err != nil {
		return fmt.Errorf("installing %s: %w", filepath.Base(program), err)
	}
	return nil
}
