package engine

import (
	"os"

	"golang.org/x/sys/unix"
)

func processes() ([]int, error) {
	list, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	pids := make([]int, len(list))
	for i := range list {
		pids[i] = int(list[i].Proc.P_pid)
	}
	return pids, err
}

// environment also holds the arguments. It is empty for a process that is dead.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}
