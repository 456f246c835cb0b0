package engine

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// markerVariable is in the environment of every process of a run, as STACK/RUN/. Plugins leave the CLI's
// process group and outlive it, but they keep its environment, and unlike a PID a marker is never reused.
const markerVariable = "BERTH_RUN"

// reapTimeout is how long killed processes get to disappear.
const reapTimeout = 30 * time.Second

// reap kills the processes whose marker begins with prefix, apart from the calling process, and returns
// once they are gone.
func reap(prefix string) error {
	needle := []byte("\x00" + markerVariable + "=" + prefix)
	deadline := time.Now().Add(reapTimeout)
	for {
		pids, err := processes()
		if err != nil {
			return fmt.Errorf("listing processes: %w", err)
		}
		pids = slices.DeleteFunc(pids, func(pid int) bool {
			return pid == os.Getpid() || !bytes.Contains(append([]byte{0}, environment(pid)...), needle)
		})
		if len(pids) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the processes %v of an earlier run will not die", pids)
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may just have gone; the next round tells.
		}
		time.Sleep(10 * time.Millisecond)
	}
}
