package client

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/smithy-go"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// classify gives an error its code. The codes in absent mean that there is nothing, which is no error.
func classify(err error, absent ...string) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	switch {
	case !ok:
		return err
	case slices.Contains(absent, refusal.ErrorCode()):
		return nil
	}
	return &inspect.Error{Code: refusal.ErrorCode(), Err: err}
}

type pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (Page, error)
}

// all collects the items of every page.
func all[Page, Options, Item any](ctx context.Context, pages pager[Page, Options], items func(Page) []Item, absent ...string) ([]Item, error) {
	var list []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, classify(err, absent...)
		}
		list = append(list, items(page)...)
	}
	return list, nil
}
