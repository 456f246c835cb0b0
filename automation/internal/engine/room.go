package engine

import (
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// minimumRoom is in bytes. It lets the steps in flight of many runs finish.
var minimumRoom uint64 = 32 << 20

// checkRoom fails if the state is on a disk that is nearly full. The CLI replaces a checkpoint even with one that it could
// not write in full, and at its next checkpoint the backup too.
func (e *Engine) checkRoom(action Action) *cloud.Failure {
	dir, local := e.local()
	if !local || action == Preview || action == unlock || action == remove {
		return nil
	}
	root := filepath.Dir(string(dir))
	var disk syscall.Statfs_t
	// A directory that cannot be reached fails the run by itself.
	if err := syscall.Statfs(root, &disk); err != nil || disk.Blocks == 0 || disk.Bavail*uint64(disk.Bsize) >= minimumRoom { //nolint:gosec // A size is not negative.
		return nil //nolint:nilerr // See above.
	}
	message := fmt.Sprintf("the disk of %s has less than %d MiB free, which could damage the state; make room, and berth goes on", root, minimumRoom>>20)
	return &cloud.Failure{Code: status.CodeEngineFailed, Message: message}
}
