package inspect

import (
	"errors"
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Error is a refusal by the cloud.
type Error struct {
	Code string
	Err  error
	// HTTPStatus is set by a cloud whose codes cannot all be listed.
	HTTPStatus int
	// RetryAfter is how long the cloud asked its caller to wait.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Failed classifies an error of this package. doing completes "could not".
func Failed(err error, part spec.Part, resource, doing string) *cloud.Failure {
	if failure, ok := errors.AsType[*cloud.Failure](err); ok {
		return failure
	}
	refusal, refused := errors.AsType[*Error](err)
	if !refused {
		refusal = &Error{Code: status.CodeUnreachable}
	}
	return &cloud.Failure{
		Code:       refusal.Code,
		HTTPStatus: refusal.HTTPStatus,
		RetryAfter: refusal.RetryAfter,
		Part:       part,
		Resource:   resource,
		Message:    fmt.Sprintf("could not %s: %s", doing, refusal.Code),
		Detail:     err.Error(),
	}
}
