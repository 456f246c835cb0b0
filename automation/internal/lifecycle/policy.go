package lifecycle

import (
	"regexp"
	"time"
)

// Moment is the time of a decision, with the chance that the decision may draw on.
type Moment struct {
	Now time.Time
	// NewID returns a unique ID.
	NewID func() string
	// Chance returns a number from 0 up to 1.
	Chance func() float64
}

// Policy is how the server was told to behave.
type Policy struct {
	RetryBase, RetryMax           time.Duration
	CleanupTimeout, DeleteTimeout time.Duration
	// DriftInterval is zero if drift is checked only on request.
	DriftInterval time.Duration
	// FullCheckInterval is how long the survey alone may vouch that nothing has changed. With zero it never does.
	FullCheckInterval time.Duration
	AutoApprove       []*regexp.Regexp
}

// Backoff is the wait after the nth consecutive failure. It doubles up to the maximum, and its second half
// is random, so that clusters that failed together do not come back together.
func (p Policy) Backoff(n int, chance float64) time.Duration {
	wait := p.RetryBase
	for ; n > 1 && wait < p.RetryMax; n-- {
		wait *= 2
	}
	wait = min(wait, p.RetryMax)
	return wait/2 + time.Duration(chance*float64(wait/2))
}

// retryTime is when to try again after the nth consecutive failure.
func (p Policy) retryTime(m Moment, n int) time.Time { return m.Now.Add(p.Backoff(n, m.Chance())) }
