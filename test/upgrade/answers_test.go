package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	h "github.com/berth-infra/berth/test/harness"
)

// answer is the body of a GET. It is kept as it came, since today's types could drop a field on both sides of a
// comparison.
type answer struct {
	Route string          `json:"route"`
	Body  json.RawMessage `json:"body"`
}

// ask gets a route. A stream of events is read until it or ctx ends, and becomes a list with the events as its items.
func ask(ctx context.Context, b *h.Berth, route string) answer {
	b.T.Helper()
	request := h.Must(http.NewRequestWithContext(ctx, http.MethodGet, b.URL+route, nil))(b.T)
	request.Header.Set("Authorization", "Bearer "+h.Token)
	response, err := http.DefaultClient.Do(request)
	h.OK(b.T, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if ctx.Err() == nil {
		h.OK(b.T, err)
	}
	h.Equal(b.T, fmt.Sprintf("the status of %s, with %.300s", route, body), response.StatusCode, http.StatusOK)
	if !strings.HasSuffix(route, "/events") {
		return answer{Route: route, Body: body}
	}
	var events []string
	for line := range strings.Lines(string(body)) {
		if event, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, event)
		}
	}
	return answer{Route: route, Body: json.RawMessage(`{"items":[` + strings.Join(events, ",") + `]}`)}
}

// leaves flattens a JSON value into a map from each leaf's path to its value. The length of a list is a leaf too.
func leaves(path string, value any, into map[string]any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			leaves(path+"."+key, member, into)
		}
	case []any:
		into[path+".length"] = len(value)
		for i, element := range value {
			leaves(fmt.Sprintf("%s[%s]", path, keyOf(path, i, element)), element, into)
		}
	default:
		into[path] = value
	}
}

// keyOf names an element of a list. Items and conditions go by their identity, so that a new one displaces no other.
func keyOf(path string, index int, element any) string {
	fields, _ := element.(map[string]any)
	if strings.HasSuffix(path, ".items") || strings.HasSuffix(path, ".conditions") {
		for _, key := range []string{"name", "id", "cluster", "type"} {
			if fields[key] != nil {
				return fmt.Sprint(fields[key])
			}
		}
	}
	return fmt.Sprint(index)
}
