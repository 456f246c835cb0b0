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
	var heard time.Time
	remember := func(event api.Event) {
		last = event
		see(event)
	}
	for {
		err := c.streamEvents(ctx, id, last.ID, remember)
		switch {
		case err == nil && last.Type == status.EventFinished:
			return c.Operation(ctx, id, 0)
		case err == nil:
			heard = time.Now()
		case isRefusal(err), time.Since(heard) > outage:
			return api.Operation{}, err
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return api.Operation{}, ctx.Err()
		}
	}
}

// isRefusal reports whether the server answered with a problem that waiting does not mend.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Code != status.CodeUnavailable
}

// streamEvents passes on an operation's events after a given ID, until the stream ends. It fails only if the
// stream cannot be opened.
func (c *Client) streamEvents(ctx context.Context, id string, after int64, see func(api.Event)) error {
	response, err := c.send(ctx, request{
		method: http.MethodGet,
		route:  operationPath(id) + "/events",
		header: map[string]string{"Last-Event-ID": strconv.FormatInt(after, 10)},
	})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	readEvents(response.Body, see)
	return nil
}

// readEvents returns at the stream's end, however it ends.
func readEvents(stream io.Reader, see func(api.Event)) {
	reader := bufio.NewReader(stream)
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		var event api.Event
		if data, ok := strings.CutPrefix(line, "data: "); ok && json.Unmarshal([]byte(data), &event) == nil {
			see(event)
		}
	}
}
