package engine

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func TestCodeOf(t *testing.T) {
	t.Parallel()
	const reply = "operation error X: Y, https response error StatusCode: 400, RequestID: 1f-2e, "
	for name, tc := range map[string]struct{ text, want string }{
		"when the error is generic, it should take its code":          {reply + "api error InvalidVpcID.NotFound: no such VPC", "InvalidVpcID.NotFound"},
		"when the error is modelled, it should take its code":         {reply + "EntityAlreadyExists: Role with name r already exists.", "EntityAlreadyExists"},
		"when a wait ends on a cloud error, it should take that":      {"timeout while waiting for state (last error: " + reply + "api error DependencyViolation: in use)", "DependencyViolation"},
		"when a NAT gateway fails, it should take its failure code":   {"unexpected state 'failed', wanted target 'available'. last error: Gateway.NotAttached: no gateway", "Gateway.NotAttached"},
		"when a wait just ends, it should be a timeout":               {"timeout while waiting for state to become 'available'", status.CodeTimedOut},
		"when the account is not allowed, it should say so":           {"AWS account ID not allowed: 222222222222", status.ReasonWrongAccount},
		"when there are no credentials, it should say so":             {"No valid credential sources found", status.CodeNoCredentials},
		"when the cloud refuses to connect, it should be unreachable": {"request send failed, Post: dial tcp: connection refused", status.CodeUnreachable},
		"when a plugin dies, it should be an interruption":            {"rpc error: code = Unavailable desc = error reading from server: EOF", status.ReasonInterrupted},
		"when the disk is full, it should be an interruption":         {"saving the snapshot: no space left on device", status.ReasonInterrupted},
		"when the program panics, it should blame the program":        {"go inline source runtime error, an unhandled error occurred", status.CodeProgramFailed},
		"when Azure refuses, it should take its code":                 {`autorest/azure: Service returned an error. Status=409 Code="AnotherOperationInProgress" Message="x"`, "AnotherOperationInProgress"},
		"when azure-native finds a namesake, it should say so":        {`cannot create already existing resource "/subscriptions/s"`, status.ReasonAlreadyExists},
		"when nothing is known, it should blame the engine":           {"something else", status.CodeEngineFailed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := readError(tc.text).Code; got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestAFailuresMessageLeavesOutWhatVaries(t *testing.T) {
	t.Parallel()
	const text = "RequestID: 1f-2e, api error Throttling: slow down"
	got := []cloud.Failure{failureOf("urn:pulumi:x::berth::"+names.TypeNetwork+"$"+aws.TypeSubnet+"::a", "create", text), failureOf("", "", text)}
	want := []cloud.Failure{
		{Code: "Throttling", Part: spec.PartNetwork, Resource: "a", Message: "could not create subnet a: Throttling", Detail: text},
		{Code: "Throttling", Message: "the run failed: Throttling", Detail: text},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyOurOwnProcessesLockIsOurs(t *testing.T) {
	t.Parallel()
	since := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	locks := locksIn(Result{Failures: []cloud.Failure{{Detail: `error: the stack is currently locked by 4 lock(s).
  file://state/locks/1.json: created by berth@host (pid 7) at 2030-01-02T04:04:05+01:00
  file://state/locks/2.json: created by ann@corp@laptop (pid 7) at 2030-01-02T03:04:05Z
  file://state/locks/3.json: created by ann@host (pid 7) at 2030-01-03T03:04:05Z
  file://state/locks/4.json: created by berth@host (pid 7) at sometime`}}})
	want := []lock{{"berth", "host", 7, since}, {"ann@corp", "laptop", 7, since}, {"ann", "host", 7, since.AddDate(0, 0, 1)}, {"berth", "host", 7, time.Time{}}}
	if diff := cmp.Diff(want, locks); diff != "" {
		t.Fatal(diff)
	}
	var log lifecycle.RunLog
	log.Note(lifecycle.Process{Host: "host", PID: 7, Started: since.Add(-time.Second)})
	for i, l := range locks {
		if got := log.Took(l.process()); got != (i == 0) {
			t.Errorf("%+v taken for ours: %v", l, got)
		}
	}
}
