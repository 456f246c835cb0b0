package sim

import (
	"context"
	"errors"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestAFaultStrikesWhatItMatchesSoManyTimes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpCreate, Type: typeAddress, Match: map[string]string{"tags.a.b/c": "hit"}, Error: "Throttling", Times: 2}), "")
	for _, call := range [][2]string{{"miss", ""}, {"hit", "Throttling"}, {"hit", "Throttling"}, {"hit", ""}} {
		_, err := w.create(t.Context(), us, typeAddress, w.properties(`"tags":{"a.b/c":"`+call[0]+`"}`))
		wantCode(t, err, call[1])
	}
	calls, err := w.Calls(t.Context())
	if want := len(w.ids) + 2; err != nil || len(calls) != want || len(w.all()) != want {
		t.Errorf("%d calls, %d resources, error %v; want %d of each", len(calls), len(w.all()), err, want)
	}
}

func TestAFaultStaysUntilCleared(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	access := spec.Access{Platform: spec.PlatformAWS, Region: stranger.region, RoleARN: stranger.principal}
	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpAssume, ID: access.RoleARN, Error: "AccessDenied"}), "")
	for range 3 {
		_, err := w.assume(t.Context(), access)
		wantCode(t, err, "AccessDenied")
	}
	wantCode(t, w.ClearFaults(t.Context()), "")
	if who, err := w.assume(t.Context(), access); err != nil || who != stranger {
		t.Errorf("got %+v, %v", who, err)
	}
}

func TestAHangingCallTakesEffect(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	wantCode(t, w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpCreate, Type: typeAddress, Hang: true}), "")
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	reply := make(chan error, 1)
	go func() {
		_, err := w.create(ctx, us, typeAddress, nil)
		reply <- err
	}()
	for len(w.all()) == len(w.ids) {
		if len(reply) > 0 {
			t.Fatalf("it replied %v", <-reply)
		}
	}
	giveUp()
	if err := <-reply; !errors.Is(err, context.Canceled) {
		t.Errorf("it replied %v", err)
	}
}

func TestFaultsThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, f := range []sandbox.Fault{
		{Op: "make", Type: typeVPC, Hang: true}, {Op: sandbox.OpCreate, Type: "vpc", Hang: true}, {Op: sandbox.OpAssume, Hang: true},
		{Op: sandbox.OpCreate, Type: typeVPC}, {Op: sandbox.OpCreate, Type: typeVPC, Hang: true, Error: "E"}, {Op: sandbox.OpCreate, Type: typeVPC, Hang: true, Times: -1},
		{Op: sandbox.OpUpdate, Type: typeVPC, Hang: true, Partway: true},
	} {
		if w.AddFault(t.Context(), f) == nil {
			t.Errorf("%+v was accepted", f)
		}
	}
}
