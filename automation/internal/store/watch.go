package store

import (
	"context"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// watchPoll is how late a watcher may notice a change that another server made.
const watchPoll = 500 * time.Millisecond

// Until calls check now and after each change to a cluster, until it is done or fails, or ctx ends.
func (s *Store) Until(ctx context.Context, cluster string, check func() (done bool, err error)) error {
	changed := make(chan struct{}, 1)
	defer s.watchers.add(cluster, changed)()
	poll := time.NewTicker(watchPoll)
	defer poll.Stop()
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-poll.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type watchers struct {
	mu       sync.Mutex
	clusters map[chan<- struct{}]string
}

func (w *watchers) add(cluster string, changed chan<- struct{}) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clusters == nil {
		w.clusters = map[chan<- struct{}]string{}
	}
	w.clusters[changed] = lifecycle.Subject(cluster)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.clusters, changed)
	}
}

func (w *watchers) wake(cluster string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for changed, watched := range w.clusters {
		if watched == lifecycle.Subject(cluster) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
}
