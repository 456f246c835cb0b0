package server

import (
	"io"
	"net/url"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const maxBody = 1 << 20

// The types here are exported only because huma fills embedded structs by reflection.

// Named is a route's cluster.
type Named struct {
	Name string `path:"name"`
}

// Paged chooses a page of a list.
type Paged struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
}

func (p Paged) page() automation.Page { return automation.Page{Cursor: p.Cursor, Limit: p.Limit} }

func list[T any](items []T, next string, err error) (*reply[api.List[T]], error) {
	return &reply[api.List[T]]{api.List[T]{Items: items, NextCursor: next}}, err
}

// Conditional holds a request's preconditions.
type Conditional struct {
	IfMatch     string `header:"If-Match"`
	IfNoneMatch string `header:"If-None-Match"`
}

func (c Conditional) preconditions() automation.Preconditions { return automation.Preconditions(c) }

// Text is a body as it was typed. It bypasses huma's decoding, which would read 0042 as a number and
// stop short of reporting every fault. The Content-Type does not matter, since the text tells JSON from YAML.
type Text struct {
	data []byte
}

// Resolve implements huma.Resolver.
func (t *Text) Resolve(ctx huma.Context) []error {
	data, err := io.ReadAll(io.LimitReader(ctx.BodyReader(), maxBody+1))
	switch t.data = data; {
	case len(data) > maxBody:
		return []error{newProblem(status.CodeTooLarge, "the body is larger than 1 MiB; a cluster needs far less")}
	case err != nil:
		return []error{newProblem(status.CodeBadRequest, "the body did not arrive whole; send it again")}
	}
	return nil
}

// textBody documents a body that Text reads and that is decoded into T.
func textBody[T any](s *server, required bool, mediaTypes ...string) *huma.RequestBody {
	body := &huma.RequestBody{Required: required, Content: map[string]*huma.MediaType{}}
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	for _, mediaType := range append(mediaTypes, "application/yaml") {
		body.Content[mediaType] = &huma.MediaType{Schema: schema}
	}
	return body
}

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
