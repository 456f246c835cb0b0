package client

import (
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// An account's rate limits are shared by the whole fleet, so a throttled call is tried more often than the SDK's
// three times. The waits between its attempts add up to at most 66 seconds, which leaves time for the other calls.
const (
	throttledAttempts = 10
	firstBackoff      = 100 * time.Millisecond
)

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = throttledAttempts
		o.Backoff = retry.BackoffDelayerFunc(backoff)
		o.RateLimiter = ratelimit.None
	})
}

// backoff is the wait after a failed attempt: a random time up to a limit that doubles. The error that it returns
// ends the attempts, which keeps an endpoint that is down from holding up a run.
func backoff(attempt int, err error) (time.Duration, error) {
	throttled := retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
	if !throttled && attempt >= retry.DefaultMaxAttempts {
		return 0, err
	}
	limit := min(firstBackoff<<min(attempt, throttledAttempts), retry.DefaultMaxBackoff)
	return rand.N(limit), nil //nolint:gosec // It only spreads the calls out.
}
