package measure

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"

	h "github.com/berth-infra/berth/test/harness"
)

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

// CPU adds to some samples the CPU seconds that a process and all beneath it spend on some work.
func CPU(t *testing.T, root int, samples *[]float64, work func()) {
	spent := func() (ticks float64) {
		time.Sleep(300 * time.Millisecond) // Whatever is ending has been reaped by then, or is a zombie for good.
		for _, stat := range tree(t, root) {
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

// Peak is the most memory that a process's tree has during some work.
func Peak(t *testing.T, root int, work func()) float64 {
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

// ChildrensCPU adds to some samples the CPU seconds of the processes that some work starts and waits for.
func ChildrensCPU(t *testing.T, samples *[]float64, work func()) {
	spent := func() float64 {
		stat := h.Must(h.Must(procfs.Self())(t).Stat())(t)
		return float64(stat.CUTime+stat.CSTime) / 100
	}
	before := spent()
	work()
	*samples = append(*samples, spent()-before)
}
