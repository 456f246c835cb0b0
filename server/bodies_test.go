package server

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// admitted counts how many of 100 requests get their turn while none gives it back.
func admitted(t *testing.T, wait func(context.Context, bodyBudget) (func(), error)) (count int) {
	synctest.Test(t, func(t *testing.T) {
		budget := newBodyBudget()
		for range 100 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := wait(ctx, budget); err == nil {
				count++
			}
			cancel()
		}
	})
	return count
}

func TestLargeBodiesTakeTurns(t *testing.T) {
	t.Parallel()
	const unknownLength = -1
	for length, want := range map[int64]int{1000: 100, maxBody: 32, 100 * maxBody: 32, unknownLength: 32} {
		got := admitted(t, func(ctx context.Context, budget bodyBudget) (func(), error) {
			return budget.hold((&http.Request{ContentLength: length}).WithContext(ctx), &huma.Operation{})
		})
		if got != want {
			t.Errorf("%d bodies of length %d are read at once, want %d", got, length, want)
		}
	}
	for size, want := range map[int]int{1000: 16, maxBody: 2} {
		request := &putRequest{Text: Text{data: make([]byte, size)}}
		got := admitted(t, func(ctx context.Context, budget bodyBudget) (func(), error) { return budget.decode(ctx, request) })
		if got != want {
			t.Errorf("%d bodies of %d bytes are decoded at once, want %d", got, size, want)
		}
	}
}
