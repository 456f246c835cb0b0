package lifecycle

import "time"

// resumeAfter is when work that must not be dropped comes back after a cancel.
const resumeAfter = time.Minute

// Schedule holds the operations that berth will start on a cluster by itself. The three kinds of work fail for
// different reasons, so each backs off on its own.
type Schedule struct {
	// Up retries an up or a repair, or carries out a denial.
	Up *Retry `json:"up,omitempty"`
	// Tags retries a Retag.
	Tags *Retry `json:"tags,omitempty"`
	// Objects retries writing the Kubernetes objects.
	Objects *Retry `json:"objects,omitempty"`
}

// Retry is one entry of a schedule.
type Retry struct {
	Action Action    `json:"action"`
	At     time.Time `json:"at"`
	// ConsecutiveFailures sets the backoff of Tags and Objects. The count for Up is the cluster's, since the entry
	// is cleared whenever an up is queued.
	ConsecutiveFailures int `json:"consecutiveFailures,omitempty"`
}

// next returns the earliest entry, or nil.
func (s Schedule) next() *Retry {
	var earliest *Retry
	for _, retry := range []*Retry{s.Up, s.Tags, s.Objects} {
		if retry != nil && (earliest == nil || retry.At.Before(earliest.At)) {
			earliest = retry
		}
	}
	return earliest
}

// retryAfter makes the entry that follows a failure. previous is the entry that led to the failed operation, or nil.
func (p Policy) retryAfter(m Moment, action Action, previous *Retry) *Retry {
	failures := 1
	if previous != nil {
		failures += previous.ConsecutiveFailures
	}
	return &Retry{Action: action, At: p.retryTime(m, failures), ConsecutiveFailures: failures}
}
