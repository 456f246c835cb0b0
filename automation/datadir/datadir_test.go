package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Pulumi reads ~ as the home directory, and what follows ? as parameters. berth would make a directory of that very name.
func TestAStateURLThatPulumiReadsOtherwiseIsRefused(t *testing.T) {
	for _, path := range []string{"~", "~/state", "state?no_tmp_dir=true"} {
		t.Run(path, func(t *testing.T) {
			work := t.TempDir()
			t.Chdir(work)
			dir := Dir{StateURL: "file://" + path}

			_, err := dir.stateLocation()
			if err == nil || !strings.Contains(err.Error(), "--state") || !strings.Contains(err.Error(), "file:///var/lib/berth/state") {
				t.Errorf("got %v, want a refusal that names the flag and gives an example", err)
			}
			if made, _ := os.ReadDir(work); len(made) > 0 {
				t.Fatalf("the directory %s was made", made[0].Name())
			}

			if err := os.MkdirAll(filepath.Join(path, ".pulumi"), 0o700); err != nil {
				t.Fatal(err)
			}
			got, err := dir.stateLocation()
			if want := "file://" + filepath.Join(work, strings.ReplaceAll(path, "?", "%3F")); got != want || err != nil {
				t.Errorf("a state that is stored there opens as %q, %v; want %q", got, err, want)
			}
		})
	}
}
