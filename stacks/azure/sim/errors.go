package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// armError is a refusal by Azure Resource Manager. One from a gateway on the way has a status and no code.
type armError struct {
	status        int
	code, message string
	// late is true if Azure accepted the write before it failed.
	late bool
}

// Error has the words in which the provider reports a refusal.
func (e *armError) Error() string {
	if e.code == "" {
		return fmt.Sprintf("Status=%d Message=%q", e.status, e.message)
	}
	return fmt.Sprintf("Status=%d Code=%q Message=%q", e.status, e.code, e.message)
}

// body is the response's, which the provider quotes when the check before a create fails.
func (e *armError) body() string {
	if e.code == "" {
		return e.message
	}
	return sandbox.Encode(map[string]any{"error": map[string]string{"code": e.code, "message": e.message}})
}

// classified is the error as a direct call reports it.
func (e *armError) classified() *inspect.Error {
	return &inspect.Error{Code: cmp.Or(e.code, strings.ReplaceAll(http.StatusText(e.status), " ", "")), HTTPStatus: e.status, Err: fmt.Errorf("sandbox: %w", e)}
}

var statusOfCode = map[string]int{
	"AuthorizationFailed": http.StatusForbidden, "ResourceNotFound": http.StatusNotFound, "ResourceGroupNotFound": http.StatusNotFound,
	"ParentResourceNotFound": http.StatusNotFound, "Conflict": http.StatusConflict, "AnotherOperationInProgress": http.StatusConflict,
	"TooManyRequests": http.StatusTooManyRequests, "InternalServerError": http.StatusInternalServerError,
}

// reject is a refusal with one of Azure's codes.
func reject(code, format string, args ...any) error {
	refusal := &armError{status: cmp.Or(statusOfCode[code], http.StatusBadRequest), code: code, message: fmt.Sprintf(format, args...)}
	return refusal.classified()
}

// alreadyExists is the provider's own error, from CanCreate in azure/client_azcore.go.
func alreadyExists(id string) error {
	return fmt.Errorf("cannot create already existing resource '%s'", id)
}

// usualCodes are what Azure sends with the statuses that it has one usual code for.
var usualCodes = map[string]string{"403": "AuthorizationFailed", "404": "ResourceNotFound", "409": "Conflict", "429": "TooManyRequests"}

// FaultError implements sandbox.Simulation. A fault gives a code or a status.
func (Simulation) FaultError(f sandbox.Fault) error {
	code := cmp.Or(usualCodes[f.Error], f.Error)
	refusal := &armError{status: cmp.Or(statusOfCode[code], http.StatusBadRequest), code: code, message: sandbox.Injected, late: f.Partway}
	if status, err := strconv.Atoi(code); err == nil {
		refusal.status = status
		refusal.code = ""
	}
	if f.RetryAfter > 0 {
		refusal.message += fmt.Sprintf(". Please try again after '%d' seconds.", (f.RetryAfter+time.Second-1)/time.Second)
	}
	err := refusal.classified()
	err.RetryAfter = f.RetryAfter
	return err
}
