package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/berth-infra/berth/server/api"
)

// rateLimitRetries is how often a request is repeated after a 429.
const rateLimitRetries = 3

type request struct {
	method, route string
	query         url.Values
	header        map[string]string
	body          []byte
}

func fetch[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	_, _, err = c.call(ctx, r, &answer)
	return answer, err
}

// fetchWith is fetch for a request whose body is a value in JSON.
func fetchWith[T any](ctx context.Context, c *Client, r request, value any) (answer T, err error) {
	r.body, err = json.Marshal(value)
	if err != nil {
		return answer, fmt.Errorf("encoding the request: %w", err)
	}
	return fetch[T](ctx, c, r)
}

// call sends a request, decodes the body into answer, and returns the header and the status.
func (c *Client) call(ctx context.Context, r request, answer any) (http.Header, int, error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNoContent {
		return response.Header, response.StatusCode, nil
	}
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return response.Header, response.StatusCode, fmt.Errorf("reading the server's answer: %w", err)
	}
	return response.Header, response.StatusCode, nil
}

// send returns a response only if it is a success. It waits out a rate limit a few times, since a limited request had no effect.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	for tries := 1; ; tries++ {
		response, err := c.sendOnce(ctx, r)
		problem, ok := errors.AsType[*api.Problem](err)
		limited := ok && problem.Status == http.StatusTooManyRequests
		if !limited || tries > rateLimitRetries {
			return response, err
		}
		select {
		case <-time.After(time.Duration(tries) * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, r request) (*http.Response, error) {
	query := url.Values{}
	if r.method != http.MethodGet {
		query = optional("message", c.Message)
	}
	maps.Copy(query, r.query)
	address := strings.TrimSuffix(strings.TrimRight(c.URL, "/")+r.route+"?"+query.Encode(), "?")
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	if len(r.body) > 0 {
		req.Header.Set("Content-Type", "application/yaml") // JSON is YAML too.
	}
	for name, value := range r.header {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	var problem api.Problem
	if json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as berth does; check the server's address", c.URL, response.Status)
	}
	return nil, &problem
}
