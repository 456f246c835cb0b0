package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// outage is how long Follow waits for a server that has gone away. The operation outlives a restart.
const outage = 2 * time.Minute

func operationPath(id string) string { return "/v1/operations/" + url.PathEscape(id) }

// Operations returns the newest operations of a cluster, or with "" of all. most is 0 for no limit.
func (c *Client) Operations(ctx context.Context, cluster string, most int) ([]api.Operation, error) {
	return all[api.Operation](ctx, c, "/v1/operations", optional("cluster", cluster), most)
}

// Operation returns an operation once it has ended, or as it is after wait.
func (c *Client) Operation(ctx context.Context, id string, wait time.Duration) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{method: http.MethodGet, route: operationPath(id), query: url.Values{"wait": {wait.String()}}})
}

// Cancel asks for an operation to end once its steps in flight are done.
func (c *Client) Cancel(ctx context.Context, id string) (api.Operation, error) {
	return c.start(ctx, operationPath(id)+"/cancel", nil)
}

// Follow passes each of an operation's events to see, once and in order, and returns the operation when
// it has ended. If the stream breaks, it resumes.
func (c *Client) Follow(ctx context.Context, id string, see func(api.Event)) (api.Operation, error) {
	var last api.Event
	err := persist(ctx, func() (done bool, err error) {
		_, err = streamEvents(ctx, c, request{route: operationPath(id) + "/events"}, last.ID, func(event api.Event) {
			last = event
			see(event)
		})
		return last.Type == status.EventFinished, err
	})
	if err != nil {
		return api.Operation{}, err
	}
	return c.Operation(ctx, id, 0)
}

// Await returns an operation when it has ended. It outlasts a restart of the server.
func (c *Client) Await(ctx context.Context, id string) (op api.Operation, err error) {
	err = persist(ctx, func() (done bool, err error) {
		op, err = c.Operation(ctx, id, pollFor)
		return !op.State.Live(), err
	})
	return op, err
}

// persist repeats a request until it is done. Once the server has answered, it bears with an outage.
func persist(ctx context.Context, try func() (done bool, err error)) error {
	var heard time.Time
	for {
		done, err := try()
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			heard = time.Now()
		case isRefusal(err), time.Since(heard) > outage:
			return err
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isRefusal reports whether the server answered with a problem that waiting does not mend.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Code != status.CodeUnavailable
}

// streamEvents passes on a stream's events after a given ID, until the stream ends. whole is true if the server ended it.
// It fails only if the stream cannot be opened.
func streamEvents[Event any](ctx context.Context, c *Client, r request, after int64, see func(Event)) (whole bool, err error) {
	r.method = http.MethodGet
	r.header = map[string]string{"Last-Event-ID": strconv.FormatInt(after, 10)}
	response, err := c.send(ctx, r)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	reader := bufio.NewReader(response.Body)
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return errors.Is(err, io.EOF), nil
		}
		var event Event
		if data, ok := strings.CutPrefix(line, "data: "); ok && json.Unmarshal([]byte(data), &event) == nil {
			see(event)
		}
	}
}
