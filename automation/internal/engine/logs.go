package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// removeLogs deletes the debug log that the CLI writes of every command, under its PID or its stack's name. It
// would keep each for a week, and look at all of them whenever it starts.
func removeLogs(stack string, pid int) {
	const stamp = "????????T??????"
	dir, _ := workspace.GetPulumiPath("logs") // Without a home there are none.
	for _, pattern := range []string{fmt.Sprintf("pulumi-%s-%d-*.log", stamp, pid), "organization+" + Project + "+" + stack + "-" + stamp + "*.log"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}
