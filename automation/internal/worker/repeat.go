package worker

import (
	"context"
	"sync"
	"time"
)

// Repeat does some work every second or sooner, until ctx ends. It logs each error under complaint. The work is also done
// as soon as the workers fall idle, so that they do not stand still between a rollout's waves.
func (p *Pool) Repeat(ctx context.Context, complaint string, work func(context.Context) error) {
	ticker := time.NewTicker(max(min(p.Lease/4, p.Policy.RetryBase/2, time.Second), 50*time.Millisecond))
	defer ticker.Stop()
	for {
		idle := p.busy.nextIdle()
		if err := work(ctx); err != nil && ctx.Err() == nil {
			p.Log.Error(complaint, "error", err)
		}
		select {
		case <-ticker.C:
		case <-idle:
		case <-ctx.Done():
			return
		}
	}
}

// busyness counts the workers that are making an attempt.
type busyness struct {
	mu      sync.Mutex
	workers int
	idle    chan struct{}
}

func (b *busyness) add(workers int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.workers += workers
	if b.workers == 0 && b.idle != nil {
		close(b.idle)
		b.idle = nil
	}
}

// nextIdle is closed when the last busy worker next finishes.
func (b *busyness) nextIdle() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.idle == nil {
		b.idle = make(chan struct{})
	}
	return b.idle
}
