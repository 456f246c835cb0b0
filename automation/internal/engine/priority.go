package engine

import (
	"fmt"
	"os"
	"syscall"
)

// lowerPriority lowers the priority of a CLI and of the plugins that it will start, so that a busy machine still answers
// requests and renews leases. Outside containers Linux may schedule by session, which has a priority of its own.
// Where either is refused the run goes on as it is.
func lowerPriority(pid int) {
	const niceness = 7
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, pid, niceness)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), fmt.Append(nil, niceness), 0o600)
}
