package inspect_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func TestABatchSharesAnswersAndNoFailures(t *testing.T) {
	var reads atomic.Int64
	read := func() (int64, error) {
		if n := reads.Add(1); n > 1 {
			return n, nil
		}
		return 0, errors.New("denied")
	}
	batched := inspect.WithBatch(t.Context(), &inspect.Batch{})
	if _, err := inspect.Shared(batched, "a", read); err == nil {
		t.Fatal("the failure is lost")
	}
	var readers sync.WaitGroup
	for range 10 {
		readers.Go(func() {
			if got, err := inspect.Shared(batched, "a", read); got != 2 || err != nil {
				t.Errorf("want the second read, have %d and %v", got, err)
			}
		})
	}
	readers.Wait()
	for i, ctx := range []context.Context{t.Context(), t.Context(), inspect.WithBatch(t.Context(), &inspect.Batch{})} {
		if got, _ := inspect.Shared(ctx, "a", read); got != int64(3+i) {
			t.Errorf("outside the batch, read %d was shared", got)
		}
	}
}

// The clock in a synctest bubble is not the machine's.
func TestCallsKeepWithinTheirAllowanceAndGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counted := 0
		pacer := &inspect.Pacer{Count: func(string) { counted++ }}
		seconds := func(ctx context.Context, buckets ...string) float64 {
			began := time.Now()
			for range 102 {
				for _, bucket := range buckets {
					if err := inspect.Pace(ctx, inspect.Allowance{Bucket: bucket, PerSecond: 4}); err != nil {
						t.Fatal(err)
					}
				}
			}
			return time.Since(began).Round(time.Millisecond).Seconds()
		}
		paced, yielding := inspect.WithPacer(t.Context(), pacer, false), inspect.WithPacer(t.Context(), pacer, true)
		got := [...]float64{seconds(t.Context(), "a"), seconds(paced, "a"), seconds(paced, "b", "c"), seconds(yielding, "d")}
		if want := [...]float64{0, 25, 25, 50.5}; got != want || counted != 4*102 {
			t.Errorf("want %v seconds, have %v, and %d calls counted", want, got, counted)
		}
	})
}

func TestADigestIgnoresOnlyOrderAndWhatIsRestless(t *testing.T) {
	type object = map[string]any
	digest := func(value any) string {
		digests, err := inspect.Digests([]inspect.Stored{{}}, func(inspect.Stored) []string { return []string{"used"} },
			func(inspect.Stored) (any, error) { return value, nil })
		if err != nil {
			t.Fatal(err)
		}
		return digests[0]
	}
	for _, c := range []struct {
		a, b any
		same bool
	}{
		{[]any{"a", "b"}, []any{"b", "a"}, true},
		{object{"in": object{"used": 1}}, object{"in": object{"used": 2}}, true},
		{object{"tags": object{"used": "1"}}, object{"tags": object{"used": "2"}}, false},
		{object{"a": "x", "b": "y"}, object{"a": "y", "b": "x"}, false},
		{[]any{"a,b"}, []any{"a", "b"}, false},
		{[]any{"a"}, []any{"a", "a"}, false},
		{object{"port": 1}, object{"port": "1"}, false},
		{object{}, nil, false},
	} {
		if same := digest(c.a) == digest(c.b); same != c.same {
			t.Errorf("%v and %v: same is %t", c.a, c.b, same)
		}
	}
}
