package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	maxBody = 1 << 20
	// maxPlanBody holds the files of some ten thousand clusters.
	maxPlanBody = 16 << 20
	// A body up to smallBody is read at once, since it costs no more than its request's headers may. Larger bodies
	// wait until they fit in maxHeld bytes together.
	smallBody = 64 << 10
	maxHeld   = 32 << 20
	// Decoding a body takes hundreds of times its size, so bodies take turns: 16 small bodies at once, or 2 large.
	decodingShares = 16
	bytesPerShare  = 16 << 10
	maxShares      = 8
)

var (
	errTooLarge     = newProblem(status.CodeTooLarge, "the body is larger than 1 MiB; a cluster needs far less")
	errPlanTooLarge = newProblem(status.CodeTooLarge, "the body is larger than 16 MiB; make several plans, each of some of the files")
	errCutOff       = newProblem(status.CodeBadRequest, "the body did not arrive whole; send it again")
)

// Text is a body as it was typed. It bypasses huma's decoding, which would read 0042 as a number and
// stop short of reporting every fault. The Content-Type does not matter, since the text tells JSON from YAML.
type Text struct {
	data []byte
}

// Resolve implements huma.Resolver.
func (t *Text) Resolve(ctx huma.Context) []error {
	limit, tooLarge := bodyLimit(ctx.Operation())
	data, err := io.ReadAll(io.LimitReader(ctx.BodyReader(), limit+1))
	switch {
	case int64(len(data)) > limit:
		return []error{tooLarge}
	case err != nil:
		return []error{errCutOff}
	}
	t.data = data
	return nil
}

// bodyLimit is the size of a route's largest body, with the refusal of a larger one.
func bodyLimit(op *huma.Operation) (int64, error) {
	if op.Path == plansPath {
		return maxPlanBody, errPlanTooLarge
	}
	return maxBody, errTooLarge
}

func (t *Text) size() int { return len(t.data) }

// bodyPresence says whether a route's request must have a body.
type bodyPresence int

const (
	bodyRequired bodyPresence = iota
	bodyOptional
)

// textBody documents a body that Text reads and that is decoded into T.
func textBody[T any](s *server, presence bodyPresence, mediaTypes ...string) *huma.RequestBody {
	body := &huma.RequestBody{Required: presence == bodyRequired, Content: map[string]*huma.MediaType{}}
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	for _, mediaType := range append(mediaTypes, "application/yaml") {
		body.Content[mediaType] = &huma.MediaType{Schema: schema}
	}
	return body
}

// bodyBudget bounds the memory that requests' bodies take, however many arrive at once. Reading and decoding
// have a bound each, so that a client that sends slowly does not hold up the decoding of others' bodies.
type bodyBudget struct {
	held, decoding *semaphore.Weighted
}

func newBodyBudget() bodyBudget {
	return bodyBudget{held: semaphore.NewWeighted(maxHeld), decoding: semaphore.NewWeighted(decodingShares)}
}

// hold waits until there is room to read a request's body.
func (b bodyBudget) hold(request *http.Request, op *huma.Operation) (release func(), err error) {
	limit, _ := bodyLimit(op)
	size := request.ContentLength
	switch {
	case size < 0 || size > limit:
		size = limit
	case size <= smallBody:
		return func() {}, nil
	}
	return acquire(request.Context(), b.held, size)
}

// decode waits until there is room to decode the body of a route's input, if it has one.
func (b bodyBudget) decode(ctx context.Context, input any) (release func(), err error) {
	text, ok := input.(interface{ size() int })
	if !ok {
		return func() {}, nil
	}
	return acquire(ctx, b.decoding, int64(min(1+text.size()/bytesPerShare, maxShares)))
}

func acquire(ctx context.Context, budget *semaphore.Weighted, amount int64) (release func(), err error) {
	if err := budget.Acquire(ctx, amount); err != nil {
		return nil, fmt.Errorf("waiting for room for the body: %w", err)
	}
	return func() { budget.Release(amount) }, nil
}
