//go:build bench && linux

// Package bench measures berth beside its peers on the sandbox. make bench runs it, with the comparison on the rig.
package bench

import (
	"os"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	h "github.com/berth-infra/berth/test/harness"
)

func TestMain(m *testing.M) {
	// Orphans then stay in this process's tree, and as zombies keep their CPU time.
	h.Main(m, func() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) })
}

// tree is a process and all beneath it.
func tree(t *testing.T, root int) (stats []procfs.ProcStat) {
	children := map[int][]procfs.ProcStat{}
	for _, process := range h.Must(procfs.AllProcs())(t) {
		if stat, err := process.Stat(); err == nil {
			if children[stat.PPID] = append(children[stat.PPID], stat); stat.PID == root {
				stats = append(stats, stat)
			}
		}
	}
	for i := 0; i < len(stats); i++ {
		stats = append(stats, children[stats[i].PID]...)
	}
	return stats
}

// cpu adds to some samples the CPU seconds that this process and all beneath it spend on some work.
func cpu(t *testing.T, samples *[]float64, work func()) {
	spent := func() (ticks float64) {
		time.Sleep(300 * time.Millisecond) // Whatever is ending has been reaped by then, or is a zombie for good.
		for _, stat := range tree(t, os.Getpid()) {
			ticks += float64(stat.UTime+stat.STime) + float64(stat.CUTime+stat.CSTime)
		}
		return ticks / 100
	}
	before := spent()
	work()
	*samples = append(*samples, spent()-before)
}

// megabytes is the memory of a process's tree, with each shared page divided among those that share it.
func megabytes(t *testing.T, root int) (total float64) {
	for _, stat := range tree(t, root) {
		if process, err := procfs.NewProc(stat.PID); err == nil {
			if memory, err := process.ProcSMapsRollup(); err == nil {
				total += float64(memory.Pss) / 1e6
			}
		}
	}
	return total
}

// peak is the most memory that a process's tree has during some work.
func peak(t *testing.T, root int, work func()) float64 {
	done, result := make(chan struct{}), make(chan float64, 1)
	go func() {
		for most := 0.0; ; most = max(most, megabytes(t, root)) {
			select {
			case <-done:
				result <- most
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	return <-result
}
