package client

import (
	"context"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	sdk "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// subscriptions lists the subscriptions that the credentials can see, the cluster's own first. It asks Azure once.
func (s *subscription) subscriptions(ctx context.Context) ([]arm.ID, error) {
	s.visibleLock.Lock()
	defer s.visibleLock.Unlock()
	if s.visible != nil {
		return s.visible, nil
	}
	own := subscriptionScope(s.id)
	found, err := inspect.Shared(ctx, s.key("subscriptions"), func() (*[]listedSubscription, error) {
		return with(s, own, newPlainClient, func(c *sdk.Client) ([]listedSubscription, error) {
			return collect(ctx, subscriptionPager(c), func(page subscriptionPage) []listedSubscription { return page.Value })
		})
	})
	if err != nil {
		return nil, err
	}
	s.visible = []arm.ID{own}
	for _, listed := range of(found) {
		if !listed.ID.Is(own) && !strings.EqualFold(listed.State, "Deleted") {
			s.visible = append(s.visible, listed.ID)
		}
	}
	return s.visible, nil
}

type listedSubscription struct {
	ID    arm.ID `json:"id"`
	State string `json:"state"`
}

type subscriptionPage struct {
	Value    []listedSubscription `json:"value"`
	NextLink string               `json:"nextLink"`
}

// newPlainClient is for the one call that none of the SDK's modules in use has.
func newPlainClient(_ string, credential azcore.TokenCredential, options *sdk.ClientOptions) (*sdk.Client, error) {
	return sdk.NewClient("berth", "v1.0.0", credential, options)
}

func subscriptionPager(c *sdk.Client) *runtime.Pager[subscriptionPage] {
	first := func(ctx context.Context) (*policy.Request, error) {
		return runtime.NewRequest(ctx, http.MethodGet, runtime.JoinPaths(c.Endpoint(), "subscriptions")+"?api-version="+subscriptionVersion)
	}
	return runtime.NewPager(runtime.PagingHandler[subscriptionPage]{
		More: func(page subscriptionPage) bool { return page.NextLink != "" },
		Fetcher: func(ctx context.Context, last *subscriptionPage) (page subscriptionPage, _ error) {
			response, err := runtime.FetcherForNextLink(ctx, c.Pipeline(), of(last).NextLink, first, nil) //nolint:bodyclose // UnmarshalAsJSON closes it.
			if err != nil {
				return page, err
			}
			err = runtime.UnmarshalAsJSON(response, &page)
			return page, err
		},
	})
}
