package engine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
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
