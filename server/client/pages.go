package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/berth-infra/berth/server/api"
)

// largestPage is the most that the server gives in one answer.
const largestPage = 1000

// Page is a part of a list.
type Page struct {
	// Cursor is the Next of the page before, or empty for the first.
	Cursor string
	// Limit is 0 for all the rest.
	Limit int
	// Next is set by the call, and is empty if the list has ended.
	Next string
}

// Paged returns a client whose lists are only that page. It serves one call at a time.
func (c *Client) Paged(page *Page) *Client {
	paged := *c
	paged.page = page
	return &paged
}

// all follows a list's pages to its end or, unless most is 0, until it has that many items.
func all[T any](ctx context.Context, c *Client, route string, query url.Values, most int) ([]T, error) {
	page := cmp.Or(c.page, &Page{})
	most = cmp.Or(page.Limit, most)
	items := []T{}
	cursor := page.Cursor
	for {
		if cursor != "" {
			query.Set("cursor", cursor)
		}
		if most > 0 {
			query.Set("limit", strconv.Itoa(min(most-len(items), largestPage)))
		}
		answer, err := fetch[api.List[T]](ctx, c, request{method: http.MethodGet, route: route, query: query})
		items = append(items, answer.Items...)
		cursor = answer.NextCursor
		if err != nil || cursor == "" || most > 0 && len(items) >= most {
			page.Next = cursor
			return items, err
		}
	}
}
