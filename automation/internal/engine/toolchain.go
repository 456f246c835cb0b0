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
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// Version is that of the Pulumi CLI which berth installs, and the oldest that it uses.
var Version = semver.MustParse("3.277.0")

// The module from which the CLI is built where its installer cannot be reached. It is kept apart from
// berth's own, whose users should not inherit the CLI's dependencies.
var (
	//go:embed pulumi.mod
	toolModule []byte
	//go:embed pulumi.sum
	toolSums []byte
	//go:embed languagehost/main.go
	languageHost []byte
)

// FindCLI returns the path of a Pulumi CLI: beside this executable, on PATH, or in the user's cache. If
// there is none it installs one there, saying so to progress. With fromSource it does not try the installer.
func FindCLI(ctx context.Context, fromSource bool, progress io.Writer) (string, error) {
	cli, err := findCLI(ctx, fromSource, progress)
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

func findCLI(ctx context.Context, fromSource bool, progress io.Writer) (string, error) {
	if self, err := os.Executable(); err == nil {
		if beside := filepath.Join(filepath.Dir(self), "pulumi"); usable(ctx, beside) {
			return filepath.EvalSymlinks(beside)
		}
	}
	if onPath, err := exec.LookPath("pulumi"); err == nil && usable(ctx, onPath) {
		return filepath.Abs(onPath)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no pulumi %s or later is on PATH, and there is nowhere to install one: %w", Version, err)
	}
	root := filepath.Join(cache, "berth", cacheName)
	cli := filepath.Join(root, "bin", "pulumi")
	if usable(ctx, cli) {
		return cli, nil
	}
	var downloadErr error
	if !fromSource {
		_, _ = fmt.Fprintf(progress, "Installing Pulumi %s in %s\n", Version, root)
		limited, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		if _, downloadErr = auto.InstallPulumiCommand(limited, &auto.PulumiCommandOptions{Root: root, Version: Version}); downloadErr == nil {
			return cli, nil
		}
	}
	_, _ = fmt.Fprintf(progress, "Building Pulumi %s from its Go module in %s. This happens once, and takes some minutes.\n", Version, root)
	if err := build(ctx, cli, "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", progress); err != nil {
		return "", fmt.Errorf("could not get Pulumi; put pulumi %s or later on PATH: %w", Version, errors.Join(downloadErr, err))
	}
	return cli, nil
}

func usable(ctx context.Context, path string) bool {
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	out, err := cmd.Output()
	if err != nil {
		return false
	}
	version, err := semver.ParseTolerant(string(out))
	return err == nil && version.GTE(Version)
}

// build makes a program of a package in the CLI's module, whose own package is the language host.
func build(ctx context.Context, program, pkg string, progress io.Writer) (err error) {
	if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(program), "build-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, data := range map[string][]byte{"go.mod": toolModule, "go.sum": toolSums, "main.go": languageHost} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	stamp := "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + Version.String()
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags", stamp, "-o", "program", pkg) //nolint:gosec // Both packages are constants.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), progress, progress
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, "program"), program)
}
