package inspect

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/time/rate"
)

// Allowance is the part of one of a cloud's rate limits that berth's own checks may use. The rest is left to users' work,
// and to whatever else calls that cloud.
type Allowance struct {
	// Service names the cloud's service, for the metrics. Bucket names all that the cloud counts together.
	Service, Bucket string
	// PerSecond is zero for a limit that berth comes nowhere near.
	PerSecond float64
}

// Pacer keeps the calls that nobody waits for within their allowances.
type Pacer struct {
	// Count is told of each call.
	Count func(service string)

	buckets sync.Map
}

// A call takes one token, or yieldingCost while it gives way. A bucket holds no more than that, so there are no bursts.
const yieldingCost = 2

type pacing struct {
	pacer    *Pacer
	yielding bool
}

type pacingKey struct{}

// WithPacer returns a context under which calls wait for their turn. If yielding is true, they go at half the rate.
func WithPacer(ctx context.Context, pacer *Pacer, yielding bool) context.Context {
	return context.WithValue(ctx, pacingKey{}, pacing{pacer: pacer, yielding: yielding})
}

// Paced reports whether calls under a context wait for their turn.
func Paced(ctx context.Context) bool { return ctx.Value(pacingKey{}) != nil }

// Pace waits until one more call fits all its allowances, of which the first names the service. It does not hold up a
// context without a Pacer.
func Pace(ctx context.Context, allowances ...Allowance) error {
	p, paced := ctx.Value(pacingKey{}).(pacing)
	if !paced {
		return nil
	}
	service := allowances[0].Service
	p.pacer.Count(service)
	cost := 1
	if p.yielding {
		cost = yieldingCost
	}
	for _, allowance := range allowances {
		if allowance.PerSecond == 0 {
			continue
		}
		bucket, _ := p.pacer.buckets.LoadOrStore(allowance.Bucket, rate.NewLimiter(rate.Limit(allowance.PerSecond), yieldingCost))
		limiter := bucket.(*rate.Limiter) //nolint:forcetypeassert // Nothing else is stored.
		if err := limiter.WaitN(ctx, cost); err != nil {
			return fmt.Errorf("waiting for a turn to call %s: %w", service, err)
		}
	}
	return nil
}
