package run

import (
	"errors"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Failures is the error of a step that failed in one or more ways.
type Failures []cloud.Failure

func (f Failures) Error() string { return f[0].Error() }

// asError is nil for an empty list, which as an error would not be.
func (f Failures) asError() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

// with adds a failure unless the list has the same message already.
func (f Failures) with(failure cloud.Failure) Failures {
	if slices.ContainsFunc(f, func(seen cloud.Failure) bool { return seen.Message == failure.Message }) {
		return f
	}
	return append(f, failure)
}

// ErrStopped is the error of a step that was cut short on purpose.
var ErrStopped = errors.New("stopped")

// FailuresOf unpacks any error of an attempt. An error that nobody classified comes from the database or the disk.
func FailuresOf(err error) Failures {
	if list, ok := errors.AsType[Failures](err); ok {
		return list
	}
	if failure, ok := errors.AsType[*cloud.Failure](err); ok {
		return Failures{*failure}
	}
	if err == nil || errors.Is(err, ErrStopped) {
		return nil
	}
	return Failures{{Code: status.ReasonInterrupted, Message: "berth could not record its progress", Detail: err.Error()}}
}
