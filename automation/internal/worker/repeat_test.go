package worker

import "testing"

func TestWorkersFallIdleWhenTheLastOneFinishes(t *testing.T) {
	var busy busyness
	for range 2 {
		idle := busy.nextIdle()
		for _, step := range []struct {
			workers int
			idle    bool
		}{{1, false}, {1, false}, {-1, false}, {-1, true}} {
			busy.add(step.workers)
			var got bool
			select {
			case <-idle:
				got = true
			default:
			}
			if got != step.idle {
				t.Fatalf("with %d busy, idle is %t", busy.workers, got)
			}
		}
	}
}
