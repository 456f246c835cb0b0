package server

import (
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

// The types here are exported only because huma fills embedded structs by reflection.

// Named is a route's cluster.
type Named struct {
	Name string `path:"name"`
}

// Selected chooses clusters by their labels.
type Selected struct {
	Labels []string `query:"label,explode" doc:"A Kubernetes label selector, such as env=prod,tier!=edge. A cluster must match all of them."`
}

// Paged chooses a page of a list.
type Paged struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
}

func (p Paged) page() automation.Page { return automation.Page{Cursor: p.Cursor, Limit: p.Limit} }

// Newest chooses a page of a list that is in the order of its IDs, newest first.
type Newest struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" format:"uuid" doc:"The nextCursor of the page before."`
}

func (n Newest) page() automation.Page { return Paged(n).page() }

func list[T any](items []T, next string, err error) (*reply[api.List[T]], error) {
	return &reply[api.List[T]]{api.List[T]{Items: items, NextCursor: next}}, err
}

// Conditional holds a request's preconditions.
type Conditional struct {
	IfMatch     string `header:"If-Match"`
	IfNoneMatch string `header:"If-None-Match"`
}

func (c Conditional) preconditions() automation.Preconditions { return automation.Preconditions(c) }

// decodeParams undoes the escapes that echo leaves in a path which is not spelled as Go would. A slash stays
// escaped, since no name has one.
func decodeParams(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		values := c.ParamValues()
		for i, value := range values {
			if decoded, err := url.PathUnescape(value); err == nil && c.Request().URL.RawPath != "" && !strings.Contains(decoded, "/") {
				values[i] = decoded
			}
		}
		c.SetParamValues(values...)
		return next(c)
	}
}
