package client

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	sdk "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// with makes a call through a client for the subscription of an ID. What does not exist gives nil.
func with[Client, Result any](
	s *subscription, id arm.ID, newClient func(string, azcore.TokenCredential, *sdk.ClientOptions) (Client, error), call func(Client) (Result, error),
) (*Result, error) {
	client, err := newClient(id.Subscription(), s.credential, s.options)
	if err != nil {
		return nil, err
	}
	result, err := call(client)
	refusal, refused := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !refused:
		return &result, err
	case refusal.StatusCode == http.StatusNotFound && refusal.ErrorCode != "SubscriptionNotFound":
		// SubscriptionNotFound is no proof of absence, since credentials of another tenant get it too.
		return nil, nil
	}
	statusName := strings.ReplaceAll(http.StatusText(refusal.StatusCode), " ", "")
	failure := &inspect.Error{Code: cmp.Or(refusal.ErrorCode, statusName), HTTPStatus: refusal.StatusCode, Err: err}
	if refusal.StatusCode == http.StatusTooManyRequests {
		failure.Code = "TooManyRequests"
	}
	if refusal.RawResponse != nil {
		seconds, _ := strconv.Atoi(refusal.RawResponse.Header.Get("Retry-After")) // Without one, berth's own backoff applies.
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return nil, failure
}

// of is what a pointer points to, or the zero value. Every field of the SDK's models is optional.
func of[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func texts(tags map[string]*string) map[string]string {
	plain := map[string]string{}
	for key, value := range tags {
		plain[key] = of(value)
	}
	return plain
}
