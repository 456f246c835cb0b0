package engine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/mod/modfile"
)

func TestOnlyTheTestedMinorVersionIsUsedByDefault(t *testing.T) {
	install := func(path, version string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\necho v"+version), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(name, home)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	onPath := filepath.Join(home, "pulumi")
	cached := filepath.Join(cache, "berth", cacheName, "bin", "pulumi")
	install(cached, Version.String())
	install(cached+"-language-go", "")

	patched, later, earlier := Version, Version, Version
	patched.Patch++
	later.Minor++
	earlier.Minor--
	for _, tc := range []struct {
		version       string
		allowUntested bool
		want          string
	}{
		{Version.String(), false, onPath},
		{patched.String(), false, onPath},
		{later.String(), false, cached},
		{later.String(), true, onPath},
		{earlier.String(), true, cached},
	} {
		install(onPath, tc.version)
		got, err := Toolchain{FromSource: true, AllowUntested: tc.allowUntested}.Find(t.Context(), io.Discard)
		if err != nil || got != tc.want {
			t.Errorf("with %+v, found %s and %v", tc, got, err)
		}
	}
}

// One difference deep in the graph makes a first build compile gRPC and Pulumi's SDK twice.
func TestTheCLIIsBuiltWithBerthsOwnVersions(t *testing.T) {
	versions := func(text []byte) map[string]string {
		file, err := modfile.Parse("go.mod", text, nil)
		if err != nil {
			t.Fatal(err)
		}
		required := map[string]string{}
		for _, r := range file.Require {
			required[r.Mod.Path] = r.Mod.Version
		}
		return required
	}
	text, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	ours := versions(text)
	for path, version := range versions(toolModule) {
		if ours[path] != "" && ours[path] != version {
			t.Errorf("%s is %s in pulumi.mod and %s in go.mod; raise the lower one", path, version, ours[path])
		}
	}
}
