package inspect

import (
	"context"
	"sync"
)

// Batch lets the drift checks of some clusters share their reads. An answer is kept for as long as the batch is, so a batch
// must be short-lived, and must not span a write.
type Batch struct {
	// UIDs are those of the batch's clusters. A client may list all that bears one of their marks in one call.
	UIDs []string

	answers, kept sync.Map
}

// answer is the result of one read, once that has succeeded.
type answer struct {
	mu    sync.Mutex
	known bool
	value any
}

type batchKey struct{}

// WithBatch returns a context under which the clients share their reads.
func WithBatch(ctx context.Context, batch *Batch) context.Context {
	return context.WithValue(ctx, batchKey{}, batch)
}

// BatchOf is nil outside a drift check.
func BatchOf(ctx context.Context) *Batch {
	batch, _ := ctx.Value(batchKey{}).(*Batch)
	return batch
}

// Shared makes a read once in a batch, and every time outside one. The key must name the account and all else that
// decides the answer. A failure is never shared, since the next cluster has its own credentials. No caller may change the result.
func Shared[T any](ctx context.Context, key string, read func() (T, error)) (T, error) {
	batch := BatchOf(ctx)
	if batch == nil {
		return read()
	}
	stored, _ := batch.answers.LoadOrStore(key, &answer{})
	kept := stored.(*answer) //nolint:forcetypeassert // Nothing else is stored.
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.known {
		return kept.value.(T), nil //nolint:forcetypeassert // A key belongs to one read.
	}
	value, err := read()
	if err == nil {
		kept.value = value
		kept.known = true
	}
	return value, err
}

// Keep shares one of several answers that a call gave.
func Keep[T any](ctx context.Context, key string, value T) {
	if batch := BatchOf(ctx); batch != nil {
		batch.kept.Store(key, value)
	}
}

// Recall returns what Keep was given.
func Recall[T any](ctx context.Context, key string) (value T, known bool) {
	if batch := BatchOf(ctx); batch != nil {
		stored, _ := batch.kept.Load(key)
		value, known = stored.(T)
	}
	return value, known
}
