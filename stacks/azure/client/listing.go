package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"golang.org/x/sync/errgroup"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// parallelReads is how many calls one listing makes at once.
const parallelReads = 8

// collect reads every page. The SDK's pipeline waits and tries again when a page is throttled.
func collect[Page, Item any](ctx context.Context, pager *runtime.Pager[Page], items func(Page) []Item) ([]Item, error) {
	var all []Item
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// forEach makes a call for each input, several at once, and joins the results in the inputs' order.
func forEach[In, Out any](ctx context.Context, inputs []In, call func(context.Context, In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, input := range inputs {
		group.Go(func() (err error) {
			results[i], err = call(ctx, input)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

func refusedWith(err error, statuses ...int) bool {
	refusal, refused := errors.AsType[*inspect.Error](err)
	return refused && slices.Contains(statuses, refusal.HTTPStatus)
}

func subscriptionScope(id string) arm.ID { return arm.ID("/subscriptions/" + id) }

// lister lists something within a subscription or a resource group.
type lister[Item any] func(ctx context.Context, scope arm.ID) ([]Item, error)

// throughout lists something in the whole subscription of an ID. Credentials that have rights only on some
// resource groups may be denied that call. throughout then lists in each group that lets them, and fails if none does,
// or if the ID's own group does not.
func throughout[Item any](ctx context.Context, s *subscription, home arm.ID, list lister[Item]) ([]Item, error) {
	scope := subscriptionScope(home.Subscription())
	found, denial := list(ctx, scope)
	if !refusedWith(denial, http.StatusForbidden) {
		return found, denial
	}
	groups, err := s.groups(ctx, scope, nil)
	if err != nil {
		return nil, err
	}
	allowed, err := forEach(ctx, groups, func(ctx context.Context, group arm.ID) ([][]Item, error) {
		found, err := list(ctx, group)
		if refusedWith(err, http.StatusForbidden) && !home.Within(group) {
			return nil, nil
		}
		return [][]Item{found}, err
	})
	if err == nil && len(allowed) == 0 {
		return nil, denial
	}
	return slices.Concat(allowed...), err
}

// everywhere lists something throughout every subscription that the credentials can see. A denial is an error
// only in home's subscription, since berth needs no rights in the others.
func everywhere[Item any](ctx context.Context, s *subscription, home arm.ID, list lister[Item]) ([]Item, error) {
	scopes, err := s.subscriptions(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing subscriptions: %w", err)
	}
	return forEach(ctx, scopes, func(ctx context.Context, scope arm.ID) ([]Item, error) {
		if home.Within(scope) {
			return throughout(ctx, s, home, list)
		}
		found, err := throughout(ctx, s, scope, list)
		return found, unlessDenied(err)
	})
}

func unlessDenied(err error) error {
	if refusedWith(err, http.StatusForbidden) {
		return nil
	}
	return err
}

// groups lists the resource groups of a subscription that the credentials can see. filter may be nil.
func (s *subscription) groups(ctx context.Context, scope arm.ID, filter *string) ([]arm.ID, error) {
	found, err := with(s, scope, armresources.NewResourceGroupsClient,
		func(c *armresources.ResourceGroupsClient) ([]*armresources.ResourceGroup, error) {
			pager := c.NewListPager(&armresources.ResourceGroupsClientListOptions{Filter: filter})
			return collect(ctx, pager, func(page armresources.ResourceGroupsClientListResponse) []*armresources.ResourceGroup {
				return page.Value
			})
		})
	var ids []arm.ID
	for _, group := range of(found) {
		ids = append(ids, arm.ID(of(group.ID)))
	}
	return ids, err
}

type listedResource = *armresources.GenericResourceExpanded

// resources lists what is in a subscription or a resource group. filter may be nil. The listing lags: for a
// while it still has what was deleted.
func (s *subscription) resources(ctx context.Context, scope arm.ID, filter *string) ([]arm.ID, error) {
	found, err := with(s, scope, armresources.NewClient, func(c *armresources.Client) ([]listedResource, error) {
		if scope.GroupName() == "" {
			pager := c.NewListPager(&armresources.ClientListOptions{Filter: filter})
			return collect(ctx, pager, func(page armresources.ClientListResponse) []listedResource { return page.Value })
		}
		pager := c.NewListByResourceGroupPager(scope.GroupName(), &armresources.ClientListByResourceGroupOptions{Filter: filter})
		return collect(ctx, pager, func(page armresources.ClientListByResourceGroupResponse) []listedResource { return page.Value })
	})
	var ids []arm.ID
	for _, resource := range of(found) {
		ids = append(ids, arm.ID(of(resource.ID)))
	}
	return ids, err
}

// quoted is a text as a literal in a filter.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
