package automation_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// TestTheZeroCallerMayDoNothing calls every use case of a service that has no database, so a use case that went on
// without checking its caller would panic.
func TestTheZeroCallerMayDoNothing(t *testing.T) {
	t.Parallel()
	withoutCaller := []string{
		"Authenticate", "BeginSession", "EndSession", "HasSession", "SessionKey", // These find out who the caller is.
		"Close", "Metrics", "Ready", "Run", "Sandbox", "Writable", // These are about the process.
	}
	for method, call := range reflect.ValueOf(&automation.Service{}).Methods() {
		if slices.Contains(withoutCaller, method.Name) {
			continue
		}
		t.Run(method.Name, func(t *testing.T) {
			var args []reflect.Value
			for parameter := range call.Type().Ins() {
				if parameter == reflect.TypeFor[context.Context]() {
					args = append(args, reflect.ValueOf(t.Context()))
				} else {
					args = append(args, reflect.Zero(parameter))
				}
			}
			results := call.Call(args)
			err, _ := results[len(results)-1].Interface().(error)
			if refusal, ok := errors.AsType[*automation.Refusal](err); !ok || refusal.Code != status.CodeUnauthorized {
				t.Errorf("got %v; want a refusal with %s", err, status.CodeUnauthorized)
			}
		})
	}
}
